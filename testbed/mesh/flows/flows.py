"""All the flows of a mesh: tells their ends of them when it is time, and hands each its records."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.flows.cli.ends import Ends
from testbed.mesh.flows.groups.group_flows import GroupFlows
from testbed.mesh.flows.handshakes import Handshakes
from testbed.mesh.flows.journeys.journeys import Journeys
from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.flows.log_reader import LogReader
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.server_side import ServerSide
from testbed.mesh.flows.stats import MemberStats, Window
from testbed.mesh.nodes.managed_node import Host, ManagedNode
from testbed.mesh.nodes.on_air import OnAir
from testbed.results.tables import Tables
from testbed.scenario.model import SERVER
from testbed.simulation.simulation import Simulation
from testbed.wire import console
from testbed.wire.link import NEVER_NS

# A node takes only so many commands at once. While a flow is about to start, the rest follow this soon.
_FOLLOW_UP_NS = 20 * MILLISECOND


class Flows:
    """A flow with `added` is unknown here until its time, whether a script or the file brings it."""

    def __init__(
        self,
        simulation: Simulation,
        hosts: Mapping[str, Host],
        air: OnAir,
        log_reader: LogReader,
        tables: Tables,
    ) -> None:
        self.stats: list[MemberStats] = []  # a member's number is its place
        self.by_name: dict[str, list[MemberStats]] = {}
        self.members: list[FlowMember] = []  # all but those of `log` flows
        self.server_side = ServerSide(simulation)
        self.handshakes = Handshakes(simulation)
        self.journeys = Journeys(simulation, self.stats, tables)
        self.need_commands = False
        self._simulation = simulation
        self._ends = Ends(hosts, air, tables)
        self._groups = GroupFlows(hosts, tables)
        self._log_reader = log_reader
        self._tables = tables
        self._window: Window | None = None
        self._awaited: list[ManagedNode] = []
        self._follow_up_ns, self._hurry_until_ns = NEVER_NS, 0
        flows = simulation.scenario.flows
        added_ns = {name: flow.added_ns for name, flow in flows.items() if flow.added_ns is not None}
        self._coming = deque(sorted(added_ns.items(), key=lambda entry: entry[1]))
        for name in sorted(flows.keys() - added_ns.keys()):
            self._enlist(name)

    @property
    def next_ns(self) -> int:
        added_ns = self._window.start_ns + self._coming[0][1] if self._window and self._coming else NEVER_NS
        return min(added_ns, self._follow_up_ns, self._ends.next_ns)

    @property
    def has_work(self) -> bool:
        """On the next whole second, even without news. A plug-in's store may fail at any message."""
        is_watching = self._groups.has_waiting or self.server_side.has_own_store
        return self.need_commands or (self._window is not None and is_watching)

    @property
    def needs_news(self) -> bool:
        """Whether time must stop whenever a node prints."""
        return self._window is not None and self.handshakes.needs_news

    @property
    def reads_logs(self) -> bool:
        return self._window is not None and len(self.members) < len(self.stats)

    def brief(self, start_ns: int) -> None:
        """Until now, no node has heard of any flow."""
        self._window = Window(start_ns)
        self._tell(self.stats)

    def add(self, name: str) -> None:
        """The scenario has just got this flow, added at this moment."""
        self.hand_over()
        self._tell(self._enlist(name))

    def hand_over(self) -> None:
        now_ns = self._simulation.now_ns
        if self._follow_up_ns <= now_ns:
            self._transmit(self._awaited if now_ns < self._hurry_until_ns else [])
        self._ends.hand_over(now_ns)
        while self._window and self._coming and self._window.start_ns + self._coming[0][1] <= now_ns:
            self._tell(self._enlist(self._coming.popleft()[0]))
            self._ends.hand_over(now_ns)

    def stop(self, drain_end_ns: int) -> None:
        """Measuring has ended. A source that did not know that it would is told now."""
        assert self._window
        self.hand_over()
        self._window.drain_end_ns = drain_end_ns
        now_ns = self._simulation.now_ns
        if cut := [member for member in self.stats if member.stop_ns > now_ns]:
            for member in cut:
                member.cut_short(now_ns)
            self._command(cut)
        self.enlist_rest()

    def enlist_rest(self) -> None:
        """A flow whose time never came has figures too, all of them null."""
        while self._coming:
            self._enlist(self._coming.popleft()[0])

    def give_commands(self) -> None:
        self._ends.count_unprinted()
        self.need_commands |= self._groups.hand_on_turns(self._simulation.now_ns)
        if self.need_commands:
            self.need_commands = False
            for member in self.members:
                member.give_commands(self._simulation.now_ns)

    def members_of(self, record: console.FlowRecord, node: str) -> Sequence[FlowMember]:
        """Those for whom the node's record counts."""
        member = self.stats[record.flow] if record.flow < len(self.stats) else None
        return member.concerned(record, node) if isinstance(member, FlowMember) else ()

    def ask_for_records(self, members: Iterable[MemberStats]) -> None:
        for node in _ends(members):
            if node.has_booted:
                node.console.give(console.Flush())
                node.console.transmit()

    def up_to_date(self, members: Sequence[MemberStats]) -> list[MemberStats]:
        """As they would be if their ends had sent all records. The members themselves do not change."""
        self.journeys.ask()
        unsent: dict[FlowMember, list[tuple[int, console.Message, str]]] = {}
        for node in _ends(members):
            for time_ns, record in node.console.unsent_records():
                if isinstance(record, console.FlowRecord):
                    for member in self.members_of(record, node.name):
                        unsent.setdefault(member, []).append((time_ns, record, node.name))
        return [m.preview(unsent[m]) if isinstance(m, FlowMember) and m in unsent else m for m in members]

    def _enlist(self, name: str) -> list[MemberStats]:
        scenario, tables = self._simulation.scenario, self._tables
        flow = scenario.flows[name]
        numbered = list(enumerate(sorted(flow.ends), len(self.stats)))
        if flow.patterns:
            logged = [LogMember(scenario, name, label, number, tables) for number, label in numbered]
            self._log_reader.follow(logged)
            self.by_name[name] = [*logged]
        else:
            own = self._groups.members(scenario, name, numbered) or [
                self._ends.member(scenario, name, label, number) for number, label in numbered
            ]
            for member in own:
                self.server_side.enlist(member)
            self.handshakes.enlist(own)
            self.members += own
            self.by_name[name] = [*own]
        self.stats += self.by_name[name]
        return self.by_name[name]

    def _tell(self, members: Sequence[MemberStats]) -> None:
        assert self._window
        for member in members:
            if member.flow.is_secure and SERVER in (member.source_name, member.target_name):
                self._simulation.secure_server()
            member.schedule(self._window)
            self.journeys.follow(member)
        self._command(members)

    def _command(self, members: Sequence[MemberStats]) -> None:
        now_ns = self._simulation.now_ns
        for member in members:
            if isinstance(member, FlowMember):
                member.give_commands(now_ns)
        self._hurry_until_ns = now_ns + SECOND
        self._transmit([*self._awaited, *_ends(members)])

    def _transmit(self, nodes: Sequence[ManagedNode]) -> None:
        self._awaited = [node for node in dict.fromkeys(nodes) if node.console.is_waiting]
        for node in self._awaited:
            node.console.transmit()
        self._follow_up_ns = self._simulation.now_ns + _FOLLOW_UP_NS if self._awaited else NEVER_NS


def _ends(members: Iterable[MemberStats]) -> list[ManagedNode]:
    return list(dict.fromkeys(e for m in members if isinstance(m, FlowMember) for e in m.managed_ends))
