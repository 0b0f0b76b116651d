"""All that the controller keeps of a mesh: its nodes, its flows, and what follows them."""

from collections.abc import Callable

from testbed.mesh.debugging.gdb_stub import GdbStub
from testbed.mesh.flows.flows import Flows
from testbed.mesh.flows.log_reader import LogReader
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.mesh.life_cycle.life_cycle import LifeCycle
from testbed.mesh.nodes import faults
from testbed.mesh.nodes.cli.node import Observer
from testbed.mesh.nodes.cli.nodes import CliNodes
from testbed.mesh.nodes.devices import Devices
from testbed.mesh.nodes.managed_node import Host, ManagedNode, ProbeNode
from testbed.mesh.nodes.notices import Notices
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.outages import Outages
from testbed.mesh.nodes.rcp_node import RcpNode
from testbed.mesh.nodes.replies.replies import Replies
from testbed.mesh.nodes.role_outcomes import RoleOutcomes
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.mesh.nodes.typed_lines import TypedLines
from testbed.mesh.routes.route_log import RouteLog
from testbed.mesh.routes.rpl import RplTree
from testbed.results.folder import ResultFolder
from testbed.scenario.model import SERVER, OpenThreadFirmware, ProbeFirmware, RcpFirmware, Scenario
from testbed.simulation.simulation import Simulation
from testbed.wire import console, link


class Parts:
    def __init__(self, simulation: Simulation, folder: ResultFolder, observer: Observer) -> None:
        self.simulation = simulation
        self.folder = folder
        scenario = simulation.scenario
        firmware = dict(enumerate(scenario.nodes[name].firmware for name in simulation.names))
        stacks = [ThreadNode(simulation, n) for n, f in firmware.items() if isinstance(f, OpenThreadFirmware)]
        self.probes = [ProbeNode(simulation, n) for n, f in firmware.items() if isinstance(f, ProbeFirmware)]
        self.rcps = [RcpNode(simulation, n) for n, f in firmware.items() if isinstance(f, RcpFirmware)]
        self.air = OnAir(simulation, folder.capture)
        self.clis = CliNodes(simulation, self.air, observer)
        self.thread_nodes: dict[str, Stack] = {node.name: node for node in (*stacks, *self.clis.values())}
        self.nodes: dict[str, ManagedNode] = {node.name: node for node in (*stacks, *self.probes, *self.rcps)}
        if scenario.border_routers:
            self.nodes[SERVER] = ManagedNode(simulation, link.SERVER_NODE)
        self.life_cycle = LifeCycle(simulation, self.thread_nodes, self.air, self.note)
        self.routes = RouteLog(simulation, self.air, folder.tables.routes, self.thread_nodes)
        self.rpl = RplTree(self.air, self.routes.report)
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
        self.notices = Notices(simulation)
        self.on_other_record: Callable[[str, console.Message], None] = lambda name, record: None
        self.gdb: GdbStub | None = None
        self.number_event = folder.tables.frames.number_event
        self.failures: list[str] = []  # raised when the air next stands
        self.changed: set[str] = set()  # whose role, power or counts may have, since the meter last looked

    @property
    def scenario(self) -> Scenario:
        return self.simulation.scenario

    def fail(self, name: str, time_ns: int, what: str) -> None:
        self.note(name, time_ns, "failure", what)
        self.failures.append(faults.describe_failure(self.simulation, name, time_ns, what))

    def note(self, name: str, time_ns: int, event: str, detail: str | None) -> None:
        self.folder.tables.events.note(time_ns, event, name, detail)
        if name != SERVER:  # it has no log
            self.log_reader.note(name, time_ns, f"{event}: {detail}" if detail else event)

    def _on_line(self, name: str, time_ns: int, line: str) -> None:
        self.typed.read(name, time_ns, line)
        self.replies.read(name, time_ns, line)
