"""Gives a mesh's nodes their commands, and hands what they report to flows, logs and tables."""

from collections import Counter
from collections.abc import Callable, Sequence

from testbed.basics import MILLISECOND, SECOND
from testbed.boards.board import BoardNews
from testbed.errors import RunError
from testbed.mesh.debugging.gdb_stub import GdbStub
from testbed.mesh.flows.flows import Flows
from testbed.mesh.flows.log_reader import LogReader
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.mesh.life_cycle.life_cycle import RECORDS as LIFE_CYCLE_RECORDS
from testbed.mesh.life_cycle.life_cycle import LifeCycle
from testbed.mesh.nodes import faults
from testbed.mesh.nodes.cli.nodes import CliNodes
from testbed.mesh.nodes.core_faults import HandledFaults
from testbed.mesh.nodes.devices import Devices
from testbed.mesh.nodes.image_consoles import ImageConsoles
from testbed.mesh.nodes.managed_node import Host, ManagedNode, ProbeNode
from testbed.mesh.nodes.notices import Notices
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.outages import Outages
from testbed.mesh.nodes.rcp_node import RcpNode
from testbed.mesh.nodes.registration import describe_unregistered
from testbed.mesh.nodes.replies.replies import Replies
from testbed.mesh.nodes.role_outcomes import RoleOutcomes
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.mesh.nodes.typed_lines import TypedLines
from testbed.mesh.routes.route_log import RouteLog
from testbed.mesh.routes.rpl import RplTree
from testbed.results.folder import ResultFolder
from testbed.scenario.model import SERVER, OpenThreadFirmware, ProbeFirmware, RcpFirmware, Scenario
from testbed.scenario.model.stage import ExpectedAnswer
from testbed.simulation.images import describe_address
from testbed.simulation.simulation import Simulation
from testbed.wire import (
    board,
    border,
    console,
    debugging,
    drops,
    emulated,
    journeys,
    link,
    rcp,
    secure,
    services,
    trace,
)
from testbed.wire.protocol import CONSOLE

_BOOT_WITHIN_NS = 5 * SECOND
_SHELL_READY_NS = SECOND
_SHELL_BUFFER_BYTES = 64  # RIOT's, which loses the rest while a command prints
_LINE_GAP_NS = 100 * MILLISECOND
_ROUTER_BITS = 0xFC00
_POWER_WORDS = {link.PowerOn(): "power on", link.PowerOff(): "power off", link.Reset(): "reset"}


class Network:
    def __init__(self, simulation: Simulation, folder: ResultFolder) -> None:
        self.simulation = simulation
        scenario = simulation.scenario
        firmware = dict(enumerate(scenario.nodes[name].firmware for name in simulation.names))
        stacks = [ThreadNode(simulation, n) for n, f in firmware.items() if isinstance(f, OpenThreadFirmware)]
        self.probes = [ProbeNode(simulation, n) for n, f in firmware.items() if isinstance(f, ProbeFirmware)]
        self.rcps = [RcpNode(simulation, n) for n, f in firmware.items() if isinstance(f, RcpFirmware)]
        self.air = OnAir(simulation, folder.capture)
        self.clis = CliNodes(simulation, self.air, self)
        self.thread_nodes: dict[str, Stack] = {node.name: node for node in (*stacks, *self.clis.values())}
        self.nodes: dict[str, ManagedNode] = {node.name: node for node in (*stacks, *self.probes, *self.rcps)}
        if scenario.border_routers:
            self.nodes[SERVER] = ManagedNode(simulation, link.SERVER_NODE)
        self.life_cycle = LifeCycle(simulation, self.thread_nodes, self.air, self._note)
        self.routes = RouteLog(simulation, self.air, folder.tables.routes, self.thread_nodes)
        self._rpl = RplTree(self.air, self.routes.report)
        self.registrations = {node.name: node.registration for node in stacks if node.registration}
        self.outages = Outages()
        minimal = {node.name for node in stacks if scenario.nodes[node.name].stack_device == "mtd"}
        self.typed = TypedLines({node.name for node in stacks}, minimal)
        terminals = {name: cli.terminal for name, cli in self.clis.items()}
        self.replies = Replies(simulation, {node.name for node in stacks}, terminals)
        self.by_role = RoleOutcomes(simulation)
        self.log_reader = LogReader(scenario, self.outages, self.air, folder.logs, self._on_line)
        hosts: dict[str, Host] = {**self.nodes, **self.clis}
        self.flows = Flows(simulation, hosts, self.air, self.log_reader, folder.tables)
        self.stack_drops = StackDrops(simulation, folder.tables.frames.culprits)
        self.devices = Devices(simulation, folder.tables.devices)
        self.on_other_record: Callable[[str, console.Message], None] = lambda name, record: None
        self.gdb: GdbStub | None = None
        self.number_event = folder.tables.frames.number_event
        self._folder = folder
        self._image_consoles = ImageConsoles(scenario, folder.logs)
        self._failures: list[str] = []
        self.notices = Notices(simulation)
        self._handled_faults = HandledFaults(simulation)
        self._board_news: Counter[tuple[str, str]] = Counter()
        self._untyped: dict[str, int] = {}  # when each node gets its boot commands

    @property
    def scenario(self) -> Scenario:
        return self.simulation.scenario

    @property
    def awaits_answers(self) -> bool:
        return any(node.console.is_waiting for node in self.nodes.values())

    def takes_commands(self, name: str) -> bool:
        """Whether a line that is typed now would be carried out, as far as can be known."""
        if cli := self.clis.get(name):
            return cli.has_booted and not cli.terminal.has_users_line
        node = self.nodes.get(name)
        is_starting = name in self._untyped or (node and (not node.has_booted or node.console.is_waiting))
        return not is_starting and not self.typed.is_busy(name, self.simulation.now_ns)

    def power_on(self) -> None:
        if self.gdb:
            self.gdb.halt()
        for number in range(len(self.simulation.names)):
            self.simulation.send(number, link.PowerOn())
        if SERVER in self.nodes:
            self.simulation.start_server()

    def advance(self, until_ns: int, *, stops_at_news: bool = False) -> None:
        self._run(until_ns, stops_at_news or self.flows.handshakes.needs_news)
        while self.flows.handshakes.needs_news and not stops_at_news and self.simulation.now_ns < until_ns:
            self._run(until_ns, True)

    def _run(self, until_ns: int, stops_at_news: bool) -> None:
        for number, time_ns, message in self.simulation.run_until(until_ns, stops_at_news=stops_at_news):
            self._handle(
                SERVER if number == link.SERVER_NODE else self.simulation.names[number], time_ns, message
            )
        self.catch_up()
        if self._failures:
            first = self._failures[0]
            self._failures.clear()
            raise RunError(first)
        self.flows.handshakes.take_readings()

    def take_arrivals(self, rows: bytes) -> None:
        self._folder.tables.frames.add_packed(rows)
        self.air.take(rows)

    def catch_up(self) -> None:
        self.air.catch_up()
        self.log_reader.settle()
        self._rpl.settle()
        self.routes.settle()

    def brief(self, start_ns: int) -> None:
        """Tells the nodes of the experiment, which starts then."""
        self.flows.brief(start_ns)
        self.devices.brief(start_ns)
        self.give_commands()

    def give_commands(self) -> None:
        now_ns = self.simulation.now_ns
        self.simulation.tell_short_addresses()
        self.flows.give_commands()
        self.stack_drops.watch_for(self.flows.stats)
        self.life_cycle.give_commands()
        self.routes.on_second()
        self.clis.on_second(self.thread_nodes)
        if self.gdb:
            self.gdb.poll()
        for name in [name for name, at_ns in self._untyped.items() if at_ns <= now_ns]:
            del self._untyped[name]
            lines = self.simulation.scenario.nodes[name].boot_commands
            at_ns = self.simulation.soonest_ns + MILLISECOND
            if name in self.nodes or len("\n".join(lines).encode()) < _SHELL_BUFFER_BYTES:
                self.type_lines(name, lines, at_ns)
            else:
                for index, line in enumerate(lines):
                    self.type_lines(name, [line], at_ns + index * _LINE_GAP_NS)
            if isinstance(stack := self.nodes.get(name), ThreadNode):
                stack.on_boot_commands_typed(now_ns)
        for node in self.nodes.values():
            if node.console.is_waiting:
                node.console.transmit()
                if node.console.is_deaf:
                    raise self._unresponsive(node, "it does not answer on its console")
            elif node.booting_since_ns is not None and now_ns - node.booting_since_ns >= _BOOT_WITHIN_NS:
                raise self._unresponsive(node, "it never boots")

    def type_lines(
        self,
        name: str,
        lines: Sequence[str],
        time_ns: int,
        *,
        is_off: bool = False,
        expected: ExpectedAnswer | None = None,
    ) -> None:
        if any("extaddr" in line for line in lines):
            self.air.follow(name)
        if name in self.clis and not is_off:
            for line in lines:
                ask = self.clis[name].terminal.type_for_user(line, time_ns)
                self.replies.add(name, line, time_ns, expected, ask)
            return
        for line in () if is_off else filter(None, "\n".join(lines).splitlines()):
            self.replies.add(name, line, time_ns, expected)
        self.typed.add(name, time_ns, lines, is_off=is_off)
        if name in self.nodes:
            self.nodes[name].console.type_lines(lines, time_ns)
        else:
            data = "".join(f"{line}\n" for line in lines).encode()
            self.simulation.send(self.simulation.names.index(name), link.ConsoleInput(data), time_ns)

    def warnings(self) -> list[str]:
        found = (
            self._handled_faults.warnings()
            + self.notices.warnings()
            + self.log_reader.warnings()
            + self.clis.warnings()
            + self.life_cycle.warnings()
            + self.routes.warnings()
        )
        found += self.by_role.warnings() + describe_unregistered(self.registrations.values())
        found += self.typed.warnings(self.simulation.now_ns) + self._image_consoles.warnings()
        found += [
            f"{node.console.damaged_frames} batches of records from {name} were damaged, and are not counted"
            for name, node in self.nodes.items()
            if node.console.damaged_frames
        ]
        found += [
            f"the board {name} {what}{f', {count} times' if count > 1 else ''}"
            for (name, what), count in self._board_news.items()
        ]
        return found

    def on_ready(self, node: Stack, time_ns: int) -> None:
        self.flows.need_commands = True
        self._note(node.name, time_ns, "boot", None)

    def on_role(self, node: Stack, time_ns: int, record: console.RoleChanged) -> None:
        self.routes.on_role(node.name, time_ns, record)
        eid = node.address
        if node.on_role(time_ns, record):
            self._note(node.name, time_ns, "role", record.role.name.lower())
            if node.is_attached:
                self.life_cycle.on_attached(node, time_ns)
        self.flows.need_commands |= node.address != eid or node.name in self.clis
        self._find_parent(node, time_ns)
        if node.name in self.clis and node.role > console.ThreadRole.CHILD:  # its children may tell sooner
            for child in self.thread_nodes.values():
                if child.rloc16 is not None and child.rloc16 & _ROUTER_BITS == node.rloc16:
                    self._find_parent(child, time_ns)

    def on_failure(self, node: Stack, time_ns: int, what: str) -> None:
        self._fail(node.name, time_ns, what)

    def _unresponsive(self, node: ManagedNode, what: str) -> RunError:
        if (pc := self.simulation.usage().pcs.get(node.number)) is not None:
            what += f"; it is in {describe_address(self.simulation.images[node.name], pc)}"
        return RunError(faults.describe_failure(self.simulation, node.name, self.simulation.now_ns, what))

    def _handle(self, name: str, time_ns: int, message: link.Message) -> None:
        if (
            isinstance(message, emulated.UnheardInput)
            and name in self.clis
            and not self.clis[name].has_booted
        ):
            return  # it is greeted until it answers
        message = self._image_consoles.sift(name, time_ns, message)
        match message:
            case link.Arrivals(rows=rows):
                self.take_arrivals(rows)
            case drops.StackDropped():
                self.stack_drops.take(name, message)
            case journeys.Hops() | journeys.Verdicts():
                self.flows.journeys.take(message)
            case link.Switches(rows=rows):
                self._folder.tables.radio.add_packed(rows)
            case trace.Notes(rows=rows):
                self.routes.take_notes(rows)
            case link.ConsoleOutput(data=data) if name in self.nodes:
                self._read_console(self.nodes[name], time_ns, data)
            case link.ConsoleOutput(data=data):
                self.notices.on_output(self.simulation.names.index(name))
                shown = self.clis[name].terminal.read(data, time_ns) if name in self.clis else data
                self.log_reader.write(name, time_ns, shown)
            case emulated.OwnReset() if name in self.clis:
                self._on_power(name, time_ns, link.Reset())
            case emulated.OwnReset():
                self.outages.note_stop(name, time_ns)
            case link.PowerOn() | link.PowerOff() | link.Reset():
                self._on_power(name, time_ns, message)
            case link.Fault():
                busy_limit_ns = self.simulation.scenario.nodes[name].busy_limit_ns
                image = self.simulation.images[name]
                chip = self.notices.chip_of(self.simulation.names.index(name))
                self._fail(name, time_ns, faults.describe_fault(message, image, busy_limit_ns, chip))
            case emulated.CoreFault():
                self._handled_faults.add(name, message)
            case BoardNews(event, what):
                self._note(name, time_ns, event, what)
                self._board_news[name, what] += 1
            case emulated.DeviceChanged():
                self.devices.take(name, time_ns, message)
            case emulated.Notice():
                self.notices.add(self.simulation.names.index(name), message)
            case debugging.Halted() if self.gdb:
                self.gdb.on_halted(message)

    def _on_line(self, name: str, time_ns: int, line: str) -> None:
        self.typed.read(name, time_ns, line)
        self.replies.read(name, time_ns, line)

    def _on_power(self, name: str, time_ns: int, change: link.Message) -> None:
        if cli := self.clis.get(name):
            self.log_reader.write(name, time_ns, cli.clear_terminal())
            cli.on_down(time_ns)
            cli.booting_since_ns = None if isinstance(change, link.PowerOff) else time_ns
        if time_ns:
            self.log_reader.note(name, time_ns, _POWER_WORDS[change])
        self._rpl.on_power(name, time_ns)
        self.routes.on_power(name, time_ns, is_on=not isinstance(change, link.PowerOff))
        self._untyped.pop(name, None)
        self.typed.on_boot(name)
        self.replies.on_down(name, time_ns)
        if not isinstance(change, link.PowerOn):
            self.outages.note_stop(name, time_ns)
        if isinstance(change, link.PowerOff):
            self.outages.begin(name, time_ns)
        else:
            self.outages.end(name, time_ns)
            if name not in self.nodes and not cli:
                self._await_shell(name, time_ns + _SHELL_READY_NS)
        if node := self.nodes.get(name):
            node.on_down(time_ns)
            is_awaited = not isinstance(change, link.PowerOff) and not node.console.is_on_board
            node.booting_since_ns = time_ns if is_awaited else None

    def _await_shell(self, name: str, ready_ns: int) -> None:
        if name != SERVER and self.simulation.scenario.nodes[name].boot_commands:
            self._untyped[name] = ready_ns

    def _read_console(self, node: ManagedNode, end_ns: int, data: bytes) -> None:
        damaged_frames = node.console.damaged_frames
        try:
            for time_ns, item in node.console.read(data, end_ns):
                if isinstance(item, bytes):
                    self.log_reader.write(node.name, time_ns, item)
                else:
                    self._on_record(node, time_ns, item)
        except RunError as refusal:
            self._fail(node.name, end_ns, str(refusal))
        if node.console.damaged_frames > damaged_frames and isinstance(node, ThreadNode):
            node.give(("role", end_ns // SECOND), board.ReportRole())

    def _on_record(self, node: ManagedNode, time_ns: int, record: console.Message) -> None:
        match record:
            case console.FlowRecord() if members := self.flows.members_of(record, node.name):
                for member in members:
                    self.flows.server_side.route(member, time_ns, record, node.name)
            case _ if isinstance(record, border.FOR_THE_WIRE):
                self.simulation.send_to_wire(node.number, record)
            case secure.HandshakeBegan():
                self.flows.handshakes.on_begin(node.name, time_ns, record)
            case secure.HandshakeCompleted():
                self.flows.handshakes.on_completion(node.name, time_ns, record)
            case secure.SessionSecret():
                self._folder.key_log.add_secret(record.random_and_secret)
            case rcp.Spinel(data=data) if isinstance(node, RcpNode):
                node.to_host(data)
            case console.Booted(version=version):
                if version != CONSOLE.version:
                    raise RunError("its firmware speaks another version of the console's messages")
                if isinstance(node, ThreadNode):
                    self.life_cycle.boot(node, time_ns)
                else:
                    node.on_boot(time_ns)
                self.typed.on_boot(node.name)
                self.replies.on_down(node.name, time_ns)  # it may have reset itself
                self.flows.need_commands = True
                if node.name != SERVER:
                    self._note(node.name, time_ns, "boot", None)
            case console.Configured(address=address):
                node.address = address
                if isinstance(node, ThreadNode) and node.awaits_boot_commands:
                    self._await_shell(node.name, time_ns)  # only now, or the settings would undo its commands
                self.flows.need_commands = True
            case console.RoleChanged() if isinstance(node, ThreadNode):
                self.on_role(node, time_ns, record)
            case services.ServiceChanged() if registration := self.registrations.get(node.name):
                if registration.take(time_ns, record):
                    self._note(node.name, time_ns, "registered", registration.service)
            case console.QueueDropped() if isinstance(node, ThreadNode):
                node.counts["queue_drops"] += 1
            case console.OutOfBuffers() if isinstance(node, ThreadNode):
                node.counts["buffer_drops"] += 1
            case console.MemoryTaken() if isinstance(node, ThreadNode):
                node.on_memory_taken(record)
            case console.Failed(address=address, reason=reason):
                place = describe_address(
                    self.simulation.images[node.name], address - 2
                )  # it is a return address
                self._fail(node.name, time_ns, f"{reason.decode(errors='replace')}, in {place}")
            case _ if isinstance(record, LIFE_CYCLE_RECORDS) and isinstance(node, ThreadNode):
                self.life_cycle.on_record(node, time_ns, record)
            case _:
                self.on_other_record(node.name, record)

    def _find_parent(self, child: Stack, time_ns: int) -> None:
        """A child's short address starts with its parent's."""
        if child.role != console.ThreadRole.CHILD or child.rloc16 is None:
            return
        wanted = (child.rloc16 & _ROUTER_BITS, child.partition)
        parent = next((n.name for n in self.thread_nodes.values() if (n.rloc16, n.partition) == wanted), None)
        if parent and parent != child.parent:
            child.counts["parent_changes"] += child.parent is not None
            child.parent = parent
            self._note(child.name, time_ns, "parent", parent)

    def _fail(self, name: str, time_ns: int, what: str) -> None:
        self._note(name, time_ns, "failure", what)
        self._failures.append(faults.describe_failure(self.simulation, name, time_ns, what))

    def _note(self, name: str, time_ns: int, event: str, detail: str | None) -> None:
        self._folder.tables.events.note(time_ns, event, name, detail)
        if name != SERVER:  # it has no log
            self.log_reader.note(name, time_ns, f"{event}: {detail}" if detail else event)
