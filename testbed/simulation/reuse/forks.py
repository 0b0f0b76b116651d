"""Copies of the air's process. Each is a child of this one, and dies with it, whichever thread asked."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress

from testbed.wire import forks
from testbed.wire.layout import fixed_size
from testbed.wire.link import Header, Message
from testbed.wire.protocol import LINK

_ATTEMPTS = 3
_POLL_S = 0.005

_alive: set["Fork"] = set()


class Fork:
    """Like a `subprocess.Popen`."""

    def __init__(self, pid: int, lifeline: int) -> None:
        self.pid = pid
        self._lifeline = lifeline
        self._status: int | None = None
        _alive.add(self)

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self, timeout: float | None = None) -> int:
        began_s = time.monotonic()
        while (status := self._reap(0 if timeout is None else os.WNOHANG)) is None:
            if timeout is not None and time.monotonic() - began_s > timeout:
                raise subprocess.TimeoutExpired("air", timeout)
            time.sleep(_POLL_S)
        return status

    def let_go(self, status: int = 0) -> None:
        self._status = status
        with suppress(KeyError):
            _alive.remove(self)
            os.close(self._lifeline)

    def _reap(self, options: int) -> int | None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, options)
            except ChildProcessError:  # the program has collected it, or ignores its children
                pid, status = self.pid, 0
            if pid:
                self.let_go(os.waitstatus_to_exitcode(status))
        return self._status


def fork(air: socket.socket, files: Sequence[int]) -> Fork | None:
    """Of an air that stands. `files` are the copy's socket, output, capture and whereabouts.

    None if the process is in no state to be copied. Raises OSError if it has gone.
    """
    for _ in range(_ATTEMPTS):
        watched, lifeline = os.pipe()
        try:
            answer = _ask(air, [*files, watched])
            if not answer.pid:
                return None
            # The kernel signals the owner of a pipe's end when the other end is closed.
            fcntl.fcntl(watched, fcntl.F_SETOWN, answer.pid)
            fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(watched, fcntl.F_SETFL, os.O_ASYNC)
            copy = Fork(answer.pid, os.dup(lifeline))
        finally:
            os.close(watched)
            os.close(lifeline)
        if answer.is_sound:
            return copy
        copy.kill()
        copy.wait()
    return None


def read_exactly(air: socket.socket, count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (part := air.recv(count - len(data))):
            raise ConnectionResetError("the other process has gone")
        data += part
    return bytes(data)


def _ask(air: socket.socket, files: Sequence[int]) -> forks.Forked:
    air.sendall(Header(0, LINK.kinds[forks.Fork], 0, 0).pack())
    _expect(air, forks.Fork)
    socket.send_fds(air, [b"\0"], files)
    return forks.Forked.unpack(_expect(air, forks.Forked))


def _expect(air: socket.socket, kind: type[Message]) -> bytes:
    header = Header.unpack(read_exactly(air, fixed_size(Header)))
    if header.kind != LINK.kinds[kind]:
        raise ConnectionError(f"{header} does not answer a fork")
    return read_exactly(air, header.size)


def _disown() -> None:
    """A fork of this program must not keep them alive, nor end them."""
    for copy in list(_alive):
        copy.let_go()


os.register_at_fork(after_in_child=_disown)
