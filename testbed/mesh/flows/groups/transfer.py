"""A reliable flow with a `count`, such as an update. What has not arrived outlasts the source's memory."""

from typing import Any

from msgspec.structs import replace

from testbed.basics import SECOND
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.wire import console

_PATIENCE_NS = 120 * SECOND  # more than the 93 s in which a CoAP exchange fails


class TransferMember(FlowMember):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.awaits_turn = False
        self._turn = self._turns_begun = 0
        self._given_turn = (0, 0)  # the source's boot and the turn in which it last got the flow
        self._sign_of_life_ns = 0
        target = self._scenario.nodes.get(self.target_name)
        self._patience_ns = _PATIENCE_NS + (target.idle_poll_ns if target and target.role == "sleepy" else 0)

    @property
    def is_done(self) -> bool:
        return self.finished_ns is not None or self.completed_ns is not None

    @property
    def has_drained(self) -> bool:
        return self.is_done and not (self.sealed and self.sealed.readers.awaits_key)

    def is_stuck(self, now_ns: int) -> bool:
        oldest_ns = next(iter(self._under_way.values()), now_ns)
        return now_ns - max(oldest_ns, self._sign_of_life_ns) > self._patience_ns

    def begin_turn(self, turn: int, now_ns: int) -> None:
        """`turn` tells which of the source's flows gives way to it."""
        self._turn, self._sign_of_life_ns = turn, now_ns
        self._turns_begun += 1
        self.awaits_turn = False

    def unmade(self, until_ns: int) -> int:
        """They are made up for when the source gets the flow."""
        if self._is_served or self._traffic.arrivals == "poisson":
            return 0
        return max(0, self._due_before(until_ns) - self.sent)

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        if isinstance(record, console.TransportSample) and not record.timeouts:
            self._sign_of_life_ns = time_ns
        if not (isinstance(record, console.MessageSent) and record.sequence < self.sent):
            super().on_record(time_ns, record, node)

    @property
    def _is_served(self) -> bool:
        is_given = self._given_turn == (self.source.boots, self._turns_begun)
        return self.source.has_booted and is_given and not self.awaits_turn

    def _tell_source(self, now_ns: int) -> None:
        assert isinstance(self.source, ManagedNode)
        key = (self.number, peer := self._peer, self.stop_ns, self._turns_begun)
        if not peer or not self.source.has_booted or self.source.has(key) or self.awaits_turn or self.is_done:
            return
        for sequence in range(self.sent, self.sent + self.unmade(now_ns)):
            due_ns = self._periods.start_ns(sequence // self._traffic.burst)
            self.on_record(min(due_ns, now_ns), console.MessageSent(self.number, sequence), self.source_name)
        self._given_turn = (self.source.boots, self._turns_begun)
        self._sign_of_life_ns = now_ns
        plan = self._source_plan(peer, now_ns)
        backlog = self.sent - min(self._under_way, default=self.sent)
        self.source.give(key, replace(plan, first_sequence=self.sent, backlog=backlog, turn=self._turn))
