"""Moves a mesh's air on, takes what it reports, and gives the commands that are due."""

from collections.abc import Iterable

from testbed.basics import SECOND
from testbed.errors import RunError
from testbed.mesh.network.commands import Commands
from testbed.mesh.network.messages import Messages
from testbed.mesh.network.parts import Parts
from testbed.mesh.network.records import Records
from testbed.mesh.network.roles import Roles
from testbed.mesh.nodes.registration import describe_unregistered
from testbed.results.folder import ResultFolder
from testbed.scenario.model import SERVER
from testbed.simulation.connection import Envelope
from testbed.simulation.simulation import Simulation
from testbed.wire import link, reports


class Network(Parts):
    def __init__(self, simulation: Simulation, folder: ResultFolder) -> None:
        roles = Roles(self)
        super().__init__(simulation, folder, roles)
        self._commands = Commands(self)
        self._records = Records(self, roles, self._commands)
        self._messages = Messages(self, self._records, self._commands)
        self.takes_commands = self._commands.takes_commands
        self.type_lines = self._commands.type_lines
        self.take_arrivals = self._messages.take_arrivals
        self._passed_ns = 0

    @property
    def awaits_answers(self) -> bool:
        return self._commands.awaits_answers

    @property
    def next_ns(self) -> int:
        """As one of the loop's chores."""
        has_work = (
            self._commands.has_work
            or self.flows.has_work
            or self.stack_drops.has_unseen(self.flows.stats)
            or self.clis
            or self.gdb
        )
        return 0 if has_work else self.life_cycle.next_ns

    @property
    def needs_each_waypoint(self) -> bool:
        """What is learnt from frames, or waits for that, must not depend on where the air cuts a batch."""
        return self.air.follows_any or self.routes.has_strangers or self.flows.reads_logs

    def power_on(self) -> None:
        self._records.have_air_sift()
        if self.gdb:
            self.gdb.halt()
        for number in range(len(self.simulation.names)):
            self.simulation.send(number, link.PowerOn())
        if SERVER in self.nodes:
            self.simulation.start_server()

    def advance(self, until_ns: int) -> None:
        """With no commands on the way."""
        while self.simulation.now_ns < until_ns:
            self.take(self.simulation.run_until(until_ns, stops_at_news=self.flows.needs_news))

    def take(self, envelopes: Iterable[Envelope]) -> None:
        """All that the air reports until it stands."""
        for number, time_ns, message in envelopes:
            if type(message) is not reports.Passed:
                self._messages.take(number, time_ns, message)
            elif time_ns > self._passed_ns:
                self._passed_ns = time_ns
                self.catch_up(message.captured_frames)
                if not time_ns % SECOND:
                    self.routes.on_second()
        self.catch_up()
        if self.failures:
            first = self.failures[0]
            self.failures.clear()
            raise RunError(first)
        self.flows.handshakes.take_readings()

    def catch_up(self, captured_frames: int | None = None) -> None:
        """While the air runs on, the capture has more frames than those that it has told of."""
        self.folder.tables.radio.order.told_ns = self.simulation.now_ns
        self.air.catch_up(captured_frames)
        self.log_reader.settle()
        self.rpl.settle()
        self.routes.settle()

    def brief(self, start_ns: int) -> None:
        """Tells the nodes of the experiment, which starts then."""
        self.flows.brief(start_ns)
        self.devices.brief(start_ns)
        self.on_second()

    def on_second(self) -> None:
        self.simulation.tell_short_addresses()
        self.flows.give_commands()
        self.stack_drops.watch_for(self.flows.stats)
        self.life_cycle.give_commands()
        self.routes.on_second()
        self.clis.on_second(self.thread_nodes)
        if self.gdb:
            self.gdb.poll()
        self._commands.on_second()

    def warnings(self) -> list[str]:
        return [
            *self._messages.handled_faults.warnings(),
            *self.notices.warnings(),
            *self.log_reader.warnings(),
            *self.clis.warnings(),
            *self.life_cycle.warnings(),
            *self.routes.warnings(),
            *self.by_role.warnings(),
            *describe_unregistered(self.registrations.values()),
            *self.typed.warnings(self.simulation.now_ns),
            *self._messages.image_consoles.warnings(),
            *self._records.warnings(),
            *self._messages.board_warnings(),
        ]
