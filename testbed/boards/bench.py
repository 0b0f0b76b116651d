"""A simulation in which some or all of the nodes are boards."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from testbed.boards.board import Board
from testbed.boards.line import Line
from testbed.errors import InputError
from testbed.scenario.model import Scenario
from testbed.simulation.connection import Envelope
from testbed.simulation.images import flash_content
from testbed.simulation.real_time import RealTimeSimulation
from testbed.simulation.simulation import Stepping
from testbed.simulation.usage import Usage
from testbed.wire import link

_POWER = (link.PowerOn, link.PowerOff, link.Reset)


def ports_of(scenario: Scenario) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in scenario.boards:
        place = f"{scenario.locate('nodes', name, 'port')}: nodes.{name}"
        if not (port := scenario.nodes[name].port):
            raise InputError(f"{place}: a board needs a `port`, or a line in the file of --bench")
        if names.setdefault(port, name) != name:
            raise InputError(f"{place}: {port} is already the port of {names[port]!r}")
    return {name: port for port, name in names.items()}


class BenchSimulation(RealTimeSimulation):
    """Making one opens the ports and checks the firmware. Each board's number in the air is its modem's."""

    def __init__(self, scenario: Scenario, stepping: Stepping | None = None) -> None:
        ports = ports_of(scenario)
        super().__init__(scenario, stepping)
        self._boards: dict[int, Board] = {}
        self._has_started = False
        try:
            for name, port in ports.items():
                self._add_board(name, port)
        except BaseException:
            self.close()
            raise

    def follow_wall_clock(self) -> None:
        """Only once: the boards' clocks go on through any wait."""
        if not self._has_started:
            self._has_started = True
            super().follow_wall_clock()
            for board in self._boards.values():
                board.start()
                self._cleanup.callback(board.stop)

    def send(self, node: int, message: link.Message, at_ns: int | None = None) -> None:
        if node in self._boards and isinstance(message, (link.ConsoleInput, *_POWER)):
            self.call_at(at_ns or self.now_ns, partial(self._boards[node].obey, message))
        else:
            super().send(node, message, at_ns)

    def run_until(self, time_ns: int, *, stops_at_news: bool = False) -> Iterator[Envelope]:
        self.follow_wall_clock()
        return super().run_until(time_ns, stops_at_news=stops_at_news)

    def usage(self, *, counts_ram: bool = False) -> Usage:
        usage = super().usage(counts_ram=counts_ram)
        for number, board in self._boards.items():
            board.usage.fill(usage, number, has_radio=self.scenario.air == "real")
        return usage

    def _add_board(self, name: str, port: str) -> None:
        number, flash = self.names.index(name), flash_content(self.images[name].paths[0])
        try:
            line = self._cleanup.enter_context(closing(Line(port)))
            line.check_firmware(flash)
        except InputError as error:
            raise InputError(f"node {name}: {error}") from error
        to_modem = partial(super().send, number) if self.scenario.air == "simulated" else None
        self._boards[number] = Board(self, number, line, flash, to_modem)

    def _step(self, time_ns: int) -> Iterator[Envelope]:
        for envelope in super()._step(time_ns):
            number, at_ns, message = envelope
            if number in self._boards and isinstance(message, link.ConsoleOutput):
                self._boards[number].write_from_modem(message.data)
            elif isinstance(message, link.ConsoleInput):  # from the server, to its border router
                self.send(number, message, at_ns)
            elif number not in self._boards or not isinstance(message, _POWER):
                yield envelope
