"""The process of a run: the air with its hosts. It also ends by itself when its starter dies."""

import os
import signal
import socket
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from testbed.simulation.reuse.forks import Fork
from testbed.toolchain.builds import Program
from testbed.wire.link import NO_NODE

_SHOWN_LINES = 12
_OUTPUT, _WHEREABOUTS = "output.txt", "whereabouts"
_PAGE = struct.Struct("<QH6xH6x")  # as in emulators/ns3/sync/whereabouts.h


class Whereabouts(NamedTuple):
    """What the process began last."""

    time_ns: int
    host: int | None  # none while the air itself ran
    node: int | None


def new_page(scratch: Path, name: str = _WHEREABOUTS) -> BinaryIO:
    (scratch / name).write_bytes(bytes(_PAGE.size))
    return (scratch / name).open("r+b")


class Process:
    def __init__(self, process: subprocess.Popen[bytes] | Fork, scratch: Path) -> None:
        self._process = process
        self._output, self._page = scratch / _OUTPUT, scratch / _WHEREABOUTS

    @classmethod
    def started(cls, air: Program, hosts: Sequence[Program], end: socket.socket, scratch: Path) -> Self:
        """It takes the socket over."""
        # Renode would otherwise read the user's own settings, and leave files in the shared temporary folder.
        env = {**os.environ, **dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME"), str(scratch))}
        for program in (air, *hosts):
            env |= program.env
        with end, (scratch / _OUTPUT).open("wb") as output, new_page(scratch) as page:
            descriptors = [end.fileno(), page.fileno()]
            libraries = [word for host in hosts for word in ("--host", *host.argv)]
            process = subprocess.Popen(
                [*air.argv, *map(str, descriptors), *libraries],
                env=env,
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is the controller's to handle
            )
        return cls(process, scratch)

    @classmethod
    def forked(
        cls, fork: Callable[[list[int]], Fork | None], end: socket.socket, capture: BinaryIO, scratch: Path
    ) -> Self | None:
        with (scratch / _OUTPUT).open("wb") as output, new_page(scratch) as page:
            process = fork([file.fileno() for file in (end, output, capture, page)])
        return cls(process, scratch) if process else None

    @property
    def pid(self) -> int:
        return self._process.pid

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def whereabouts(self) -> Whereabouts:
        time_ns, node, place = _PAGE.unpack(self._page.read_bytes())
        return Whereabouts(time_ns, place - 1 if place else None, node if place and node != NO_NODE else None)

    def describe_end(self) -> str:
        try:
            status = self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return "stopped answering"
        ending = (
            f"was ended by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
        )
        complaint = self._output.read_text(errors="replace").splitlines()[:_SHOWN_LINES]
        return "\n  ".join([ending, *complaint])
