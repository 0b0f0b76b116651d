"""One member's part of a multicast flow. The source has a single flow, under the first member's number."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from testbed.basics import SECOND
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.mesh.nodes.stack import Stack
from testbed.simulation.identity import derive
from testbed.wire import console

# A child tells its parent of a new group after 100 ms, and again a second later if that was lost.
_JOINING_NS = 2 * SECOND


class MulticastMember(FlowMember):
    def __init__(self, group: dict[str, "MulticastMember"], *arguments: Any) -> None:
        """It enters itself in `group`, which has the flow's members by name."""
        super().__init__(*arguments)
        group[self.label] = self
        self._group: Mapping[str, MulticastMember] = group
        self._first = next(iter(group.values()))
        self.port = self._first.port
        self._routable = self.target.routable_address
        number = 1 + sorted(self._scenario.groups).index(self.flow.target)
        self._address = console.GROUP_PREFIX.to_bytes(2) + number.to_bytes(14)
        self._has_sleepy_members: bool = (
            any(self._scenario.nodes[name].role == "sleepy" for name in self.flow.targets)
            if self._first is self
            else self._first._has_sleepy_members
        )

    def give_commands(self, now_ns: int) -> None:
        """A member joins as it boots, like a product that has its groups in flash."""
        assert isinstance(self.target, ManagedNode)
        self.target.give(self._address, console.JoinGroup(self._address))
        super().give_commands(now_ns)

    def concerned(self, record: console.FlowRecord, node: str) -> Sequence[FlowMember]:
        if isinstance(record, console.MemberAnswered):
            return [member for member in self._group.values() if member._answers_from(record.address)]
        if node != self.source_name:
            return [self._group[node]]
        return [self] if isinstance(record, console.Corrupted) else list(self._group.values())

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        if isinstance(record, console.MemberAnswered):
            record = console.MessageDelivered(record.flow, record.sequence)
        super().on_record(time_ns, record, node)

    def _plan(self) -> console.StartFlow:
        """Each member draws its own waits before it answers."""
        seed = derive(self._scenario.seed, "leisure", self.name, self.label, size_bytes=4)
        return replace(super()._plan(), seed=seed)

    def _answers_from(self, address: bytes) -> bool:
        assert isinstance(self.target, Stack)
        return address in (self.target.address, self._routable) or address in self.target.addresses

    @property
    def wire_number(self) -> int:
        return self._first.number

    @property
    def _peer(self) -> bytes:
        return self._address

    @property
    def _stream(self) -> str:
        return ""

    @property
    def _first_ns(self) -> int:
        """The sleepy members of a flow that is added have yet to tell their parents."""
        added_ns = self.flow.added_ns
        if added_ns is None or not self._has_sleepy_members:
            return super()._first_ns
        return super()._first_ns + max(0, added_ns + _JOINING_NS - self.flow.begin_ns)
