"""The formed meshes that this process keeps: each a copy of the air, with all that was said to get there."""

import atexit
import os
import resource
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from testbed.simulation.reuse.forks import Fork, fork

MOST_MESHES = 4
MOST_BYTES = 1 << 30  # of all but the latest

# While its run goes on, a kept mesh takes up to its size again. Only a small one is kept on a mere chance.
_SMALL_BYTES = 256 << 20
_SWITCH = "TESTBED_REUSE"
# With these the process writes files of its own, which would lack a warm-up that it has not run.
_RECORDERS = ("TESTBED_SPIN_COUNTS", "TESTBED_LEAD_COUNTS", "TESTBED_BLOCK_PROFILE", "DOTNET_PerfMapEnabled")
_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE)


class Repeats(Enum):
    """Whether other runs of this process form the same mesh."""

    NONE = auto()
    POSSIBLE = auto()
    EXPECTED = auto()


@dataclass(frozen=True)
class Turn:
    """What the air said between two times at which it stood."""

    question: bytes  # a digest of what it was sent
    answer: bytes
    captured_bytes: int  # by the end


@dataclass(eq=False)
class KeptMesh:
    setting: object
    turns: Sequence[Turn]
    capture: bytes
    process: Fork
    air: socket.socket
    size_bytes: int
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def fork(self, files: Sequence[int]) -> Fork | None:
        """None if it has been released, or has died."""
        copy = None
        try:
            with self._lock, suppress(OSError):
                copy = fork(self.air, files)
        finally:
            with _lock:
                if is_kept := self in _meshes:
                    _meshes.remove(self)
                if is_kept and copy:
                    _meshes.append(self)
            if not copy:
                self.release()
        return copy

    def release(self) -> None:
        with self._lock:
            self.process.kill()
            self.process.wait()
            self.air.close()


_lock = threading.Lock()
_meshes: list[KeptMesh] = []  # the one that was used last is last
_are_repeats_likely = False


def is_allowed() -> bool:
    return os.environ.get(_SWITCH) != "0" and not any(name in os.environ for name in _RECORDERS)


def surroundings() -> object:
    """What a new process would inherit, and might go by."""
    environment = frozenset(pair for pair in os.environ.items() if pair[0] != "PYTEST_CURRENT_TEST")
    return environment, frozenset(os.sched_getaffinity(0)), tuple(map(resource.getrlimit, _LIMITS))


def meshes() -> list[KeptMesh]:
    with _lock:
        return list(_meshes)


def expect_repeats() -> None:
    global _are_repeats_likely
    _are_repeats_likely = True


def has_room(size_bytes: int, repeats: Repeats) -> bool:
    """Asked once for each mesh that has formed. A process that forms a second is likely to form more."""
    is_likely_used = _are_repeats_likely or repeats is Repeats.EXPECTED
    expect_repeats()
    return (is_likely_used or size_bytes <= _SMALL_BYTES) and 2 * size_bytes <= _free_bytes()


def add(mesh: KeptMesh) -> None:
    with _lock:
        _meshes.append(mesh)
        dropped = []
        while len(_meshes) > MOST_MESHES or sum(older.size_bytes for older in _meshes[:-1]) > MOST_BYTES:
            dropped.append(_meshes.pop(0))
    for older in dropped:
        older.release()


@atexit.register
def release_all() -> None:
    with _lock:
        dropped = list(_meshes)
        _meshes.clear()
    for mesh in dropped:
        mesh.release()


def private_bytes(pid: int) -> int:
    _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
    return (resident - shared) * resource.getpagesize()


def _free_bytes() -> int:
    """Of the machine, and of the container if there is one."""
    free_bytes = _figure("/proc/meminfo", "MemAvailable:") * 1024
    with suppress(OSError, ValueError):  # it may say "max"
        most_bytes = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free_bytes = min(free_bytes, most_bytes - _figure("/sys/fs/cgroup/memory.stat", "anon"))
    return free_bytes


def _figure(path: str, name: str) -> int:
    words = Path(path).read_text().split()
    return int(words[words.index(name) + 1])


def _forget() -> None:
    """In a fork of this program: they are the parent's."""
    global _lock, _are_repeats_likely
    for mesh in _meshes:
        mesh.air.close()
    _meshes.clear()
    _lock, _are_repeats_likely = threading.Lock(), False


os.register_at_fork(after_in_child=_forget)
