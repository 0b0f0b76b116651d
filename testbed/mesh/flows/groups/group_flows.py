"""Makes the members of multicast flows and of transfers, and keeps the transfers' turns."""

from collections.abc import Mapping, Sequence

from testbed.mesh.flows.groups.multicast import MulticastMember
from testbed.mesh.flows.groups.transfer import TransferMember
from testbed.mesh.flows.groups.turns import Turns
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.nodes.managed_node import Host
from testbed.results.tables import Tables
from testbed.scenario.model import Scenario


class GroupFlows:
    def __init__(self, hosts: Mapping[str, Host], tables: Tables) -> None:
        self._hosts = hosts
        self._tables = tables
        self._turns: list[Turns] = []

    @property
    def has_waiting(self) -> bool:
        return any(turns.has_waiting for turns in self._turns)

    def members(self, scenario: Scenario, name: str, numbered: Sequence[tuple[int, str]]) -> list[FlowMember]:
        """None for a flow of another kind."""
        flow = scenario.flows[name]
        arguments = [(scenario, name, label, number, self._hosts, self._tables) for number, label in numbered]
        if flow.is_multicast:
            group: dict[str, MulticastMember] = {}
            return [MulticastMember(group, *each) for each in arguments]
        transfers = [TransferMember(*each) for each in arguments] if flow.is_transfer else []
        if flow.at_once:
            self._turns.append(Turns(transfers, flow.at_once))
        return [*transfers]

    def hand_on_turns(self, now_ns: int) -> bool:
        """Whether any source is to be told of another member."""
        begun = [turns.hand_on(now_ns) for turns in self._turns]
        return any(begun)
