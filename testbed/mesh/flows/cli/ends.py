"""Picks the kind of member for a flow's two ends, and keeps time for the sources on command lines."""

from collections.abc import Mapping

from testbed.mesh.flows.cli.datagrams import Socket, ToCli, UdpSource
from testbed.mesh.flows.cli.entered import Entered
from testbed.mesh.flows.cli.pings import Pinger, PingSource
from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.observed import ObservedMember
from testbed.mesh.nodes.cli.node import CliNode
from testbed.mesh.nodes.managed_node import Host
from testbed.mesh.nodes.on_air import OnAir
from testbed.results.tables import Tables
from testbed.scenario.model import Scenario
from testbed.wire.link import NEVER_NS


class Ends:
    def __init__(self, hosts: Mapping[str, Host], air: OnAir, tables: Tables) -> None:
        self._hosts = hosts
        self._air = air
        self._tables = tables
        self._sources: list[CliSource] = []
        self._pingers: dict[str, Pinger] = {}
        self._sockets: dict[str, Socket] = {}
        self._entered: dict[str, Entered] = {}

    @property
    def next_ns(self) -> int:
        return min((source.next_ns for source in self._sources), default=NEVER_NS)

    def hand_over(self, now_ns: int) -> None:
        for source in self._sources:
            source.hand_over(now_ns)

    def count_unprinted(self) -> None:
        for pinger in self._pingers.values():
            pinger.count_unprinted()

    def member(self, scenario: Scenario, name: str, label: str, number: int) -> FlowMember:
        flow, common = scenario.flows[name], (scenario, name, label, number, self._hosts, self._tables)
        if flow.is_observed:
            return ObservedMember(*common)
        source, target = (self._hosts[end] for end in flow.ends[label])
        is_ping = flow.transport.echoes
        target_socket = self._socket(target) if isinstance(target, CliNode) and not is_ping else None
        if not isinstance(source, CliNode):
            return ToCli(target_socket, *common) if target_socket else FlowMember(*common)
        if is_ping and source.name not in self._pingers:
            self._pingers[source.name] = Pinger(source, self._air)
        entered = self._entered.setdefault(source.name, Entered())
        self._sources.append(
            PingSource(self._pingers[source.name], entered, *common)
            if is_ping
            else UdpSource(self._socket(source), target_socket, entered, *common)
        )
        return self._sources[-1]

    def _socket(self, node: CliNode) -> Socket:
        if node.name not in self._sockets:
            self._sockets[node.name] = Socket(node)
        return self._sockets[node.name]
