"""Serves gdb's remote protocol for one emulated node (the GDB manual, "Remote Protocol")."""

import logging
import re
import select
import socket
import threading

from testbed.errors import InputError
from testbed.mesh.debugging.own_user import accept_own_user
from testbed.simulation.simulation import Simulation
from testbed.wire import debugging

DEFAULT_PORT = 3333

_PACKET = re.compile(rb"\$([^#]*)#..|\x03", re.DOTALL)
_INTERRUPT = "\x03"
_MOST_PACKET_BYTES = 4096
_POLL_S = 0.2
_ERROR = "E01"
_REGISTERS = (*(f"r{n}" for n in range(13)), "sp", "lr", "pc", "xpsr")
_TYPES = {"sp": "data_ptr", "pc": "code_ptr"}
_TARGET = (
    '<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">'
    + "".join(f'<reg name="{name}" bitsize="32" type="{_TYPES.get(name, "int")}"/>' for name in _REGISTERS)
    + "</feature></target>"
)

_log = logging.getLogger(__name__)


class GdbStub:
    """The node halts at its first instruction until gdb attaches. When gdb leaves, the run goes on."""

    def __init__(self, simulation: Simulation, name: str, port: int, interrupt: threading.Event) -> None:
        nodes = simulation.scenario.nodes
        if name not in nodes or nodes[name].backend != "renode":
            cause = f"runs on the {nodes[name].backend} back end" if name in nodes else "is no node"
            raise InputError(f"--gdb needs a node that runs in Renode, but {name!r} {cause}")
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen for gdb on port {port}: {error.strerror}") from error
        self._simulation = simulation
        self._number = simulation.names.index(name)
        self._interrupt = interrupt
        self._gdb: socket.socket | None = None
        self._caller: socket.socket | None = None  # it becomes `_gdb` once the node has halted
        self._unread = b""
        self._traps: set[tuple[int, int]] = set()
        self._registers = bytearray()
        self._stop = ""
        self._has_met_gdb = self._was_interrupted = False

    def halt(self) -> None:
        self._simulation.send(self._number, debugging.Halt())

    def poll(self) -> None:
        """While the node runs: for Ctrl-C in gdb, a gdb that has gone, or a new one."""
        if self._gdb is None:
            if not self._caller and select.select([self._listener], [], [], 0)[0]:
                self._caller = accept_own_user(self._listener)
            if self._caller:
                self.halt()
        elif self._read_packet(waits=False) == _INTERRUPT:
            self._was_interrupted = True
            self.halt()

    def on_halted(self, halted: debugging.Halted) -> None:
        """Returns when the network may go on."""
        self._registers = bytearray(halted.registers)
        watch = f"watch:{halted.watched_address:x};" if halted.watched_address else ""
        self._stop = "T02" if self._was_interrupted else f"T05{watch}"
        self._was_interrupted = False
        if self._gdb:
            self._send(self._stop)
        else:
            self._accept()
        steps = False
        while (packet := self._read_packet(waits=True)) is not None:
            if packet.startswith("vCont;") or packet in ("c", "s"):
                steps = packet.removeprefix("vCont;")[:1].lower() == "s"
                break
            if packet.startswith(("D", "k", "vKill")):
                self._send("OK")
                self._hang_up()
            elif packet != _INTERRUPT:
                self._send(self._answer(packet))
        self._simulation.send(self._number, debugging.Resume(steps))

    def close(self) -> None:
        if self._gdb:
            self._send("W00")
        if self._gdb:
            self._gdb.close()
        self._listener.close()

    def _accept(self) -> None:
        if not self._has_met_gdb:
            elves = self._simulation.images[self._simulation.names[self._number]].elves
            image = elves[-1] if elves else "-ex 'set architecture armv7'"  # the application comes last
            port = self._listener.getsockname()[1]
            _log.info("Waiting for: gdb-multiarch %s -ex 'target remote 127.0.0.1:%d'", image, port)
        self._has_met_gdb = True
        while not self._caller and self._await(self._listener, waits=True):
            self._caller = accept_own_user(self._listener)
        self._gdb, self._caller = self._caller, None
        if self._gdb:
            self._gdb.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def _answer(self, packet: str) -> str:
        try:
            return self._obey(packet[:1], packet[1:])
        except (ValueError, IndexError):
            return _ERROR

    def _obey(self, letter: str, rest: str) -> str:
        """An empty answer tells gdb that we lack the command."""
        match letter, re.split("[,:=]", rest):
            case "?", _:
                return self._stop
            case "q", ["Supported", *_]:
                return f"PacketSize={_MOST_PACKET_BYTES:x};qXfer:features:read+;vContSupported+"
            case "q", ["Xfer", "features", "read", "target.xml", offset, count]:
                part = _TARGET[_word(offset) :][: _word(count)]
                return ("m" if part else "l") + part
            case "q", ["Attached", *_]:
                return "1"
            case "v", ["Cont?"]:
                return "vCont;c;C;s;S"
            case "H", _:
                return "OK"
            case "g", _:
                return self._registers.hex()
            case "P", [number, value]:
                return self._set_register(_word(number), bytes.fromhex(value))
            case "m", [address, count]:
                return self._peek(_word(address), _word(count)).hex() or _ERROR
            case "M", [address, _, digits]:
                data = bytes.fromhex(digits)
                if not self._peek(_word(address), len(data)):
                    return _ERROR
                self._simulation.send(self._number, debugging.Poke(_word(address), data))
                return "OK"
            case "Z" | "z", ["0" | "1" | "2" as kind, address, size]:
                watched_bytes = _word(size) if kind == "2" else 0
                if not self._peek(_word(address), watched_bytes or 2):
                    return _ERROR
                self._set_trap((_word(address), watched_bytes), is_set=letter == "Z")
                return "OK"
        return ""

    def _peek(self, address: int, count: int) -> bytes:
        return self._simulation.peek(self._number, address, min(count, _MOST_PACKET_BYTES))

    def _set_register(self, place: int, value: bytes) -> str:
        if place >= len(_REGISTERS) or len(value) != 4:
            return _ERROR
        self._registers[4 * place : 4 * place + 4] = value
        self._simulation.send(self._number, debugging.SetRegister(place, int.from_bytes(value, "little")))
        return "OK"

    def _set_trap(self, trap: tuple[int, int], *, is_set: bool) -> None:
        (self._traps.add if is_set else self._traps.discard)(trap)
        self._simulation.send(self._number, debugging.SetTrap(*trap, is_set))

    def _hang_up(self) -> None:
        if self._gdb:
            self._gdb.close()
        self._gdb, self._unread = None, b""
        for trap in list(self._traps):
            self._set_trap(trap, is_set=False)

    def _await(self, end: socket.socket, *, waits: bool) -> bool:
        while not select.select([end], [], [], _POLL_S if waits else 0)[0]:
            if not waits or self._interrupt.is_set():
                return False
        return True

    def _read_packet(self, *, waits: bool) -> str | None:
        while not (match := _PACKET.search(self._unread)):
            if self._gdb is None or not self._await(self._gdb, waits=waits):
                if waits:
                    self._hang_up()
                return None
            try:
                data = self._gdb.recv(_MOST_PACKET_BYTES)
            except OSError:
                data = b""
            self._unread += data
            if not data or len(self._unread) > 4 * _MOST_PACKET_BYTES:
                self._hang_up()
        self._unread = self._unread[match.end() :]
        if match[1] is None:
            return _INTERRUPT
        self._write(b"+")  # TCP has checked it already
        return match[1].decode("latin-1")

    def _send(self, text: str) -> None:
        self._write(b"$%s#%02x" % (text.encode(), sum(text.encode()) % 256))

    def _write(self, data: bytes) -> None:
        try:
            if self._gdb:
                self._gdb.sendall(data)
        except OSError:
            self._hang_up()


def _word(digits: str) -> int:
    if not 0 <= (value := int(digits, 16)) < 2**32:
        raise ValueError(digits)
    return value
