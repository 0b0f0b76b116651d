"""A member of a flow with `observe`, whose target asks the source for its messages."""

from msgspec.structs import replace

from testbed.mesh.flows.member import FlowMember
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.simulation.identity import derive
from testbed.wire import console


class ObservedMember(FlowMember):
    @property
    def has_drained(self) -> bool:
        """The source keeps its queue for the simulated target, which Linux may have replaced."""
        return not self.sees_arrivals or super().has_drained

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        if not isinstance(record, console.ObserverRegistered):
            super().on_record(time_ns, record, node)
            return
        self.registrations += 1
        if self._tables:
            self._tables.events.note(time_ns, "observing", self.target.name, self.name)

    def _plan(self) -> console.StartFlow:
        """The source keeps one place of its queue free, so that the newest message always finds room."""
        return replace(super()._plan(), is_observed=True, queue=self.flow.queue_messages + 1)

    def _tell_target(self) -> None:
        target = self.target
        assert isinstance(target, ManagedNode)
        peer = self.source.address_for(target)
        if peer and target.has_booted and not target.has(key := (self.number, peer)):
            seed = derive(
                self._scenario.seed, "observer", self.name, self.label, str(target.boots), size_bytes=4
            )
            start_us, stop_us = map(target.console.node_time_us, (self.start_ns, self.stop_ns))
            target.give(key, replace(self._plan(), peer=peer, start_us=start_us, stop_us=stop_us, seed=seed))
