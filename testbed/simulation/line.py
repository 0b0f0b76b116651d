"""The controller's line to the air, on which a warm-up that has been run before is only played back.

The air's answers follow from what it is sent. So as long as a run sends the very bytes that a kept mesh got,
it is given that mesh's answers and capture, and no process runs. When it sends anything else, it gets a copy
of a mesh that has come just that far, or else a new air that is first told all that the run has said.
"""

import hashlib
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from testbed.simulation.processes import Process, new_page
from testbed.simulation.reuse import kept
from testbed.simulation.reuse.forks import fork, read_exactly
from testbed.simulation.reuse.kept import KeptMesh, Repeats, Turn
from testbed.toolchain.builds import Program
from testbed.wire.layout import fixed_size
from testbed.wire.link import Header

_SILENCE_LIMIT_S = 600
_BACKLOG_BYTES = 4 << 20  # by which the air may get ahead, as far as the system allows
_MOST_RECORDED_BYTES = 256 << 20
_HEADER_BYTES = fixed_size(Header)
_CAPTURE = "capture.pcap"


def digest_question(sent: bytes | bytearray, scratch: Path) -> bytes:
    """The scratch folder's name is left out, and the files that are named there count by their content."""
    folder = scratch.name.encode()
    digest = hashlib.sha256(sent.replace(folder, bytes(len(folder))))
    for file in sorted(scratch.iterdir()) if folder in sent else ():
        # A path has no mark at its end, so the next message may look like more of the name.
        if file.name != _CAPTURE and b"%b/%b" % (folder, os.fsencode(file.name)) in sent:
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.digest()


class Line:
    """Like a socket. The files that the air reads lie in `scratch`, or in the cache, where none changes."""

    def __init__(
        self,
        air: Program,
        hosts: Sequence[Program],
        scratch: Path,
        capture: Path | None,
        repeats: Repeats,
    ) -> None:
        self.process: Process | None = None  # none while answers are played back
        self.is_reused = False
        self.capture = capture  # as the air is to name it
        self._launch = partial(Process.started, air, hosts, scratch=scratch)
        self._scratch, self._repeats = scratch, repeats
        self._cleanup = ExitStack()
        self._is_recording = bool(capture) and repeats is not Repeats.NONE and kept.is_allowed()
        self._matching: list[KeptMesh] = []
        self._turns: list[Turn] = []
        self._untold: list[bytes] = []  # what was sent in each turn that was played back
        self._sent = bytearray()  # for the next turn
        self._question: bytes | None = None  # of the turn that is being recorded
        self._answer = bytearray()
        self._unread = memoryview(b"")
        self._is_streaming = False
        self._recorded_bytes = 0
        if capture and self._is_recording:
            self.capture = scratch / _CAPTURE  # so that the run's own paths all start alike
            self.capture.symlink_to(capture)
            self._capture_file = self._cleanup.enter_context(capture.open("w+b"))
            self._setting = (air, hosts, kept.surroundings())
            self._matching = [mesh for mesh in kept.meshes() if mesh.setting == self._setting]
        if not self._matching:
            self._connect()

    @property
    def is_playing(self) -> bool:
        return self.process is None

    def sendall(self, data: bytearray) -> None:
        if self._is_streaming and self._question is not None:
            self._stop_recording()  # it may cut the answer short, at a place that the wall time decides
        self._end_turn()
        if self._is_recording:
            self._sent += data
        if self.process:
            self._air.sendall(data)

    def recv_into(self, buffer: memoryview) -> int:
        if not self.process and not self._unread:
            self._play_turn()
        if self._unread:
            part, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
            buffer[: len(part)] = part
            return len(part)
        count = self._air.recv_into(buffer)
        if self._is_recording:
            self._begin_turn()
            self._answer += buffer[:count]
        return count

    @contextmanager
    def streaming(self) -> Iterator[None]:
        """Around a question and its answer, if the air runs meanwhile."""
        self._end_turn()
        self._is_streaming = True
        try:
            yield
        finally:
            self._is_streaming = False

    def end_forming(self) -> None:
        """From here on a process answers. Unless that is a copy of this very mesh, one is kept."""
        if not self._is_recording:
            return
        self._end_turn()
        if not self.process:
            self._connect()
        if self._is_recording and not self.is_reused and not self._sent:
            self._keep()
        self._stop_recording()

    def close(self) -> None:
        self._stop_recording()
        with suppress(OSError):  # the capture tries again what a full disk has refused
            self._cleanup.close()

    def _begin_turn(self) -> None:
        if self._question is None:
            self._question = digest_question(self._sent, self._scratch)
            self._sent.clear()

    def _end_turn(self) -> None:
        if self._question is None:
            return
        captured_bytes = os.fstat(self._capture_file.fileno()).st_size
        self._turns.append(Turn(self._question, bytes(self._answer), captured_bytes))
        self._recorded_bytes += len(self._answer)
        self._question, self.is_reused = None, False
        self._answer.clear()
        if self._recorded_bytes + captured_bytes > _MOST_RECORDED_BYTES:
            self._stop_recording()

    def _stop_recording(self) -> None:
        self._is_recording, self._question = False, None
        self._turns, self._matching, self._untold = [], [], []

    def _play_turn(self) -> None:
        """Connects instead, if no kept mesh was sent the same."""
        sent, number = bytes(self._sent), len(self._turns)
        question = digest_question(sent, self._scratch)
        meshes = [
            mesh
            for mesh in self._matching
            if number < len(mesh.turns) and mesh.turns[number].question == question
        ]
        if not meshes:
            self._connect()
            return
        turn = meshes[-1].turns[number]
        self._matching = meshes
        self._sent.clear()
        self._untold.append(sent)
        self._turns.append(turn)
        self._unread = memoryview(turn.answer)
        self._capture_file.write(meshes[-1].capture[self._capture_file.tell() : turn.captured_bytes])
        self._capture_file.flush()

    def _connect(self) -> None:
        """To an air that has come as far as the turns that were played back."""
        ours, airs = socket.socketpair()
        self._air = self._cleanup.enter_context(ours)
        ours.settimeout(_SILENCE_LIMIT_S)
        with airs:
            airs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BACKLOG_BYTES)
            for mesh in self._matching:
                if not self.process and len(mesh.turns) == len(self._turns):
                    self.process = Process.forked(mesh.fork, airs, self._capture_file, self._scratch)
            self.is_reused = bool(self.process)
            self.process = self.process or self._launch(airs)
        self._cleanup.callback(self.process.stop)
        if not self.is_reused:
            for sent, turn in zip(self._untold, self._turns, strict=True):
                ours.sendall(sent)
                self._pass_over(turn.answer)
        self._matching, self._untold = [], []
        ours.sendall(self._sent)

    def _pass_over(self, answer: bytes) -> None:
        """Reads the same answer again. How its rows are batched depends on the wall time, but not its end."""
        kinds, place = [], 0
        while place < len(answer):
            header = Header.unpack(answer[place : place + _HEADER_BYTES])
            kinds.append(header.kind)
            place += _HEADER_BYTES + header.size
        awaited = kinds.count(kinds[-1])
        while awaited:
            header = Header.unpack(read_exactly(self._air, _HEADER_BYTES))
            read_exactly(self._air, header.size)
            awaited -= header.kind == kinds[-1]

    def _keep(self) -> None:
        """The run goes on whether or not this succeeds. If the air has gone, its next question finds out."""
        assert self.process
        with suppress(OSError), ExitStack() as unused:
            tape_bytes = sum(len(turn.answer) for turn in self._turns) + self._turns[-1].captured_bytes
            size_bytes = kept.private_bytes(self.process.pid) + tape_bytes
            if not kept.has_room(size_bytes, self._repeats):
                return
            capture = os.pread(self._capture_file.fileno(), self._turns[-1].captured_bytes, 0)
            page = unused.enter_context(new_page(self._scratch, "kept-whereabouts"))
            void = unused.enter_context(Path(os.devnull).open("wb"))
            ours, airs = map(unused.enter_context, socket.socketpair())
            if copy := fork(self._air, [airs.fileno(), void.fileno(), void.fileno(), page.fileno()]):
                line = socket.socket(fileno=ours.detach())
                line.settimeout(_SILENCE_LIMIT_S)
                kept.add(KeptMesh(self._setting, self._turns, capture, copy, line, size_bytes))
