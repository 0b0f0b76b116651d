"""One board in a run. To the controller it looks like a node of any host."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.boards.line import WAKE, Line, matches, question
from testbed.boards.usage import BoardUsage
from testbed.simulation.connection import Envelope
from testbed.simulation.real_time import RealTimeSimulation
from testbed.wire import board, console, framing, link

_LOOK_EVERY_NS = 250 * MILLISECOND
_ASK_EVERY_NS = 2 * SECOND  # erasing the settings and starting the slow crystal take 0.6 s
_SILENCE_NS = 6 * SECOND  # it reports each second
_REPORT_BEFORE_SECOND_NS = 100 * MILLISECOND  # so that the report is here for the sample
_DAMAGED = bytes([console.FRAME_END])
_FOR_MODEM = (board.RadioState, board.RadioSend, board.RadioScan, board.RadioProbing)


class BoardNews(link.Message, frozen=True):
    """Something that the scenario did not ask for."""

    event: str
    what: str


class _Phase(Enum):
    UNKNOWN = auto()  # it is asked for its firmware
    RESTARTING = auto()
    IDLE = auto()  # it has booted, but stands for a node without power and so is told nothing
    UP = auto()


class Board:
    """Its methods run on the run's own thread. `to_modem` is None on real air."""

    def __init__(
        self,
        simulation: RealTimeSimulation,
        number: int,
        line: Line,
        flash: bytes,
        to_modem: Callable[[link.Message], None] | None,
    ) -> None:
        self.usage = BoardUsage()
        self._simulation = simulation
        self._number = number
        self._line = line
        self._flash = flash
        self._to_modem = to_modem
        is_sleepy = simulation.scenario.nodes[simulation.names[number]].role == "sleepy"
        self._wake = WAKE if is_sleepy and not to_modem else b""
        self._decoder = framing.Decoder()
        self._phase = _Phase.IDLE
        self._has_power = self._has_begun = False
        self._heard_ns = self._asked_ns = self._boot_ns = 0

    def start(self) -> None:
        post, simulation = self._simulation.post, self._simulation
        self._line.listen(
            lambda data: post(partial(self._read, data, simulation.wall_ns)),
            lambda: post(partial(self._lose, f"was unplugged from {self._line.url}")),
        )
        self._look()

    def stop(self) -> None:
        """A board that is left alone would go on sending."""
        self._line.write(WAKE + framing.encode(board.Restart(erases_settings=False)))

    def obey(self, message: link.Message) -> None:
        if isinstance(message, link.ConsoleInput):
            if self._phase is _Phase.UP:
                self._line.write(self._wake + message.data)
        elif self._has_power != isinstance(message, link.PowerOn):
            self._has_power = not isinstance(message, link.PowerOff)
            if self._phase is _Phase.UP:
                self._go_down(message)
            self.usage.restart(self._simulation.now_ns, is_off=not self._has_power)
            self._enter(_Phase.UNKNOWN if self._phase is _Phase.UNKNOWN else _Phase.RESTARTING)

    def write_from_modem(self, data: bytes) -> None:
        if self._phase is _Phase.UP:
            self._line.write(data)

    def _report(self, message: link.Message, time_ns: int | None = None) -> None:
        at_ns = self._simulation.now_ns if time_ns is None else time_ns
        self._simulation.report(Envelope(self._number, at_ns, message))

    def _go_down(self, message: link.Message) -> None:
        self._report(message)
        if self._to_modem:
            self._to_modem(link.PowerOff())

    def _enter(self, phase: _Phase) -> None:
        self._phase = phase
        self._ask()

    def _ask(self) -> None:
        self._asked_ns = now_ns = self._simulation.now_ns
        if self._phase is _Phase.UNKNOWN:
            self._line.write(question(self._flash))
        elif self._phase is _Phase.RESTARTING:
            self._line.write(WAKE + framing.encode(board.Restart(erases_settings=not self._has_begun)))
        elif self._phase is _Phase.UP and not self.usage.is_reported:
            first_ns = (now_ns // SECOND + 1) * SECOND - _REPORT_BEFORE_SECOND_NS
            first_us = max(0, first_ns - self._boot_ns) // MICROSECOND
            self._line.write(WAKE + framing.encode(board.ReportUsage(first_us)))

    def _look(self) -> None:
        now_ns = self._simulation.now_ns
        if self._phase is _Phase.UP and now_ns - self._heard_ns > _SILENCE_NS:
            self._lose(f"fell silent on {self._line.url}")
        elif now_ns - self._asked_ns >= _ASK_EVERY_NS:
            self._ask()
        self._simulation.call_at(now_ns + _LOOK_EVERY_NS, self._look)

    def _lose(self, what: str) -> None:
        if self._phase is not _Phase.UNKNOWN:
            self._report(BoardNews("board_lost", what))
            self._go_down(link.PowerOff())
            self.usage.restart(self._simulation.now_ns, is_off=not self._has_power)
            self._decoder = framing.Decoder()
            self._enter(_Phase.UNKNOWN)

    def _read(self, data: bytes, time_ns: int) -> None:
        for part in self._decoder.feed(data):
            if isinstance(part, framing.Frame):
                self._heard_ns = time_ns
                self._take(part, time_ns)
            elif self._phase is _Phase.UP:
                self._report(link.ConsoleOutput(part if isinstance(part, bytes) else _DAMAGED), time_ns)

    def _take(self, frame: framing.Frame, time_ns: int) -> None:
        first = frame.records[0]
        boots = [record for record in frame.records if isinstance(record.message, console.Booted)]
        if isinstance(first.message, board.Identity) and self._phase is _Phase.UNKNOWN:
            if matches(first.message, self._flash):
                self._enter(_Phase.RESTARTING)
            else:
                self._report(
                    BoardNews("board_refused", f"came back to {self._line.url} with another firmware")
                )
        elif boots and self._phase is not _Phase.UNKNOWN:
            self._on_boot(time_ns, boots[0].time_us)
        if self._phase is not _Phase.UP:
            return
        if isinstance(first.message, _FOR_MODEM) and self._to_modem:
            self._to_modem(link.ConsoleInput(frame.raw))
            return
        if isinstance((last := frame.records[-1]).message, board.Spent):
            self.usage.add(last.time_us, last.message)
        self._report(link.ConsoleOutput(frame.raw), time_ns)

    def _on_boot(self, time_ns: int, own_time_us: int) -> None:
        self._boot_ns, self._has_begun = time_ns - own_time_us * MICROSECOND, True
        if self._phase is _Phase.UP:
            self._report(BoardNews("board_reset", "reset itself"), time_ns)
            self._go_down(link.Reset())
        elif self._has_power:
            self._report(link.PowerOn(), time_ns)
        if self._has_power and self._to_modem:
            self._to_modem(link.PowerOn())
        self.usage.restart(self._simulation.now_ns, is_off=not self._has_power)
        self._enter(_Phase.UP if self._has_power else _Phase.IDLE)
