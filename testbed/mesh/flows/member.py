"""One source's part of a flow of our own firmware: the commands that start it, and its records."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

from msgspec.structs import replace

from testbed.basics import MICROSECOND, SECOND
from testbed.mesh.flows.periods import Periods
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.managed_node import Host, ManagedNode
from testbed.results.tables import Tables
from testbed.scenario.model import Flow, Periodic, Scenario
from testbed.simulation.clocks import Crystal
from testbed.simulation.identity import derive
from testbed.wire import console
from testbed.wire.layout import constant

_FIRST_PORT = 41000  # Wireshark takes none of the next hundreds for another protocol
_BULK = Periodic(every_ns=0)


def _buffers(flow: Flow) -> dict[str, Any]:
    return {
        "segment_bytes": flow.segment_bytes,
        "send_window_bytes": flow.send_window_bytes or flow.window_bytes,
        "receive_window_bytes": flow.receive_window_bytes or flow.window_bytes,
    }


class FlowMember(MemberStats):
    _transport: console.Transport | None = None  # if the firmware is to use another than the flow's

    def __init__(
        self,
        scenario: Scenario,
        name: str,
        label: str,
        number: int,
        nodes: Mapping[str, Host],
        tables: Tables,
    ) -> None:
        super().__init__(scenario, name, label, number, tables)
        self.source = nodes[self.source_name]
        self.target = nodes[self.target_name]
        self.port = _FIRST_PORT + number
        # Sessions on one port serve one another's flows, so only those with equal buffers can share it.
        shared_port, buffers = self.flow.transport.shared_port, _buffers(self.flow)
        if shared_port and self.target.shared_ports.setdefault(shared_port, buffers) == buffers:
            self.port = shared_port
        self.security: dict[str, Any] = {}  # a secure flow's part of its plan
        self.has_lacked_peer = False  # its source was up, and could not be told where to send
        self._early: dict[int, int] = {}  # deliveries whose sender has not yet reported
        self._started_boot = 0  # the source's boot in which it last got the flow
        self._skipped = 0  # messages that were due before the source last got the flow, and were not made
        self._missed_ns = 0  # for how long it was without the flow until then

    @property
    def managed_ends(self) -> list[ManagedNode]:
        return [end for end in (self.source, self.target) if isinstance(end, ManagedNode)]

    @property
    def has_drained(self) -> bool:
        if self.flow.transport.runs_on == "probe":
            return True  # nothing holds a frame back, or sends it again
        if self.sealed and self.sealed.readers.awaits_key:
            return False
        awaits_arrivals = self.sees_arrivals and not self.flow.transport.is_reliable
        return self.finished_ns is not None and not (awaits_arrivals and self._under_way)

    @property
    def is_answered(self) -> bool:
        return self.flow.transport.echoes or self._traffic.reply_bytes > 0

    def give_commands(self, now_ns: int) -> None:
        """Gives what its two ends lack; after a reboot, that is all of it again."""
        # Keys come first: without them, the source would acknowledge news that it cannot take.
        if self.sealed:  # a real sensor has them from the factory, so they need not wait for the mesh
            self.sealed.give_keys()
        if not self.window:
            return
        if self.sealed:
            self.sealed.give_rotations(self.window.start_ns, self.start_ns, now_ns)
        if self.flow.transport.starts_target:
            self._tell_target()
        self._tell_source(now_ns)

    def unmade(self, until_ns: int) -> int:
        traffic = self._traffic
        if traffic.arrivals == "poisson":
            missed = round((self._missed_ns + self._missing_ns(until_ns)) / traffic.every_ns) * traffic.burst
            return self._within_count(self.sent + missed) - self.sent
        if self.source.has_booted and self._started_boot == self.source.boots:
            return self._skipped
        return max(self._skipped, self._due_before(until_ns) - self.sent)

    def due_ns(self, sequence: int) -> int | None:
        is_random = self._traffic.arrivals == "poisson"
        return None if is_random else self._periods.start_ns(sequence // self._traffic.burst)

    def has_arrived_unannounced(self, sequence: int) -> bool:
        """Its source has not told of making it."""
        return sequence in self._early

    def concerned(self, record: console.FlowRecord, node: str) -> Sequence["FlowMember"]:
        """The members for whom a record with this one's number counts."""
        return (self,)

    def preview(self, records: Iterable[tuple[int, console.Message, str]]) -> Self:
        """A copy that has taken these records too."""
        twin = copy(self)
        vars(twin).update({name: copy(v) for name, v in vars(self).items() if isinstance(v, dict | array)})
        twin._tables, twin.losses, twin.latencies = (
            None,
            self.losses.for_preview(),
            self.latencies.for_preview(),
        )
        for time_ns, record, node in records:
            twin.on_record(time_ns, record, node)
        return twin

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        match record:
            case console.StreamReceived(size_bytes=size_bytes):
                self._deliver(time_ns, size_bytes)
            case console.TransportSample():
                self._sample(time_ns, record, node)
            case console.MessageSent(sequence=sequence) if time_ns < self._cut_ns:
                self.sent += 1
                self._under_way[sequence] = time_ns
                # A copy of an older message can come late, but not before this one was made.
                if (delivered_ns := self._early.pop(sequence, 0)) >= time_ns:
                    self._deliver(delivered_ns, self._message_bytes, sequence)
                self.losses.on_sent(sequence, time_ns, has_arrived=sequence not in self._under_way)
            case console.MessageDelivered(sequence=sequence) if sequence in self._under_way:
                self._deliver(time_ns, self._message_bytes, sequence)
            case console.MessageDelivered(sequence=sequence):
                self._early.setdefault(sequence, time_ns)
            case console.MessageProgress(sequence=sequence, size_bytes=size_bytes):
                self._take_part(time_ns, sequence, size_bytes)
            case console.MessageDropped(sequence=sequence):
                self.queue_drops += 1
                if (due_ns := self._under_way.pop(sequence, None)) is not None:
                    self.losses.drop(sequence, time_ns, due_ns)
            case console.SourceFinished():
                self.finished_ns = time_ns
            case console.StreamBroken():
                self.breaks += 1
                if self._tables:
                    self._tables.events.note(time_ns, "connection_broken", self.source.name, self.name)
            case console.Corrupted():
                self.corrupted += 1

    @cached_property
    def _message_bytes(self) -> int:
        """With its reply."""
        return self.flow.message_bytes + self._traffic.reply_bytes

    @property
    def _traffic(self) -> Periodic:
        return self.flow.traffic if isinstance(self.flow.traffic, Periodic) else _BULK

    @property
    def wire_number(self) -> int:
        """By which its ends know it."""
        return self.number

    @property
    def _peer(self) -> bytes | None:
        return self.target.address_for(self.source)

    def _tell_target(self) -> None:
        assert isinstance(self.target, ManagedNode)
        if not self.target.has(self.number):
            self.target.give(self.number, self._plan())

    def _tell_source(self, now_ns: int) -> None:
        assert isinstance(self.source, ManagedNode)
        key = (self.wire_number, peer := self._peer, self.stop_ns)
        if not peer or not self.source.has_booted:
            self.has_lacked_peer |= self.source.has_booted
            return
        if self._started_boot != self.source.boots:
            self._missed_ns += self._missing_ns(now_ns)
            self._started_boot = self.source.boots
            self._skipped = max(self._skipped, self._due_before(now_ns) - self.sent)
        if not self.source.has(key):
            self.source.give(key, self._source_plan(peer, now_ns))

    def _within_count(self, messages: int) -> int:
        return min(messages, self.flow.count or messages)

    def _plan(self) -> console.StartFlow:
        flow, traffic = self.flow, self._traffic
        return console.StartFlow(
            flow=self.wire_number,
            transport=self._transport or console.Transport[constant(flow.protocol)],
            is_source=False,
            peer=self.source.routable_address,
            port=self.port,
            first_sequence=0,
            start_us=0,
            stop_us=0,
            every_us=traffic.every_ns // MICROSECOND,
            jitter_us=traffic.jitter_ns // MICROSECOND,
            is_poisson=traffic.arrivals == "poisson",
            seed=0,
            size_bytes=flow.message_bytes + flow.overhead_bytes,
            reply_bytes=traffic.reply_bytes,
            is_counted=traffic.count is not None,
            count=0,
            backlog=0,
            turn=0,
            burst=traffic.burst,
            batch=traffic.batch,
            queue=flow.queue_messages,
            **_buffers(flow),
            block_bytes=flow.block_bytes,
            is_sealed=flow.scheme is not None,
            is_observed=False,
            connects_per_request=flow.connects_per_request and flow.transport.is_stream,
            **self.security,
        )

    @property
    def _stream(self) -> str:
        """Bursts stand for something that all the nodes notice together."""
        return "" if self._traffic.burst > 1 else self.label

    @property
    def _first_ns(self) -> int:
        traffic = self._traffic
        is_spread = traffic.arrivals == "poisson" or traffic.jitter_ns == traffic.every_ns
        if is_spread or self.flow.start_ns is not None:
            return self.start_ns
        return (
            self.start_ns + derive(self._scenario.seed, "phase", self.name, self._stream) % traffic.every_ns
        )

    def _missing_ns(self, until_ns: int) -> int:
        """How much of the flow's time has passed since its source lost it, or before it first got it."""
        lost_ns = self.source.boot_ends_ns.get(self._started_boot, until_ns)
        return max(0, min(until_ns, self.stop_ns) - max(lost_ns, self.start_ns))

    @property
    def _periods(self) -> Periods:
        crystal = self.source.console.crystal if isinstance(self.source, ManagedNode) else Crystal()
        return Periods(self._traffic, crystal, self._first_ns, self.stop_ns)

    def _due_before(self, time_ns: int) -> int:
        return self._within_count(self._periods.due_before(time_ns) * self._traffic.burst)

    def _source_plan(self, peer: bytes, now_ns: int) -> console.StartFlow:
        assert isinstance(self.source, ManagedNode)
        traffic, periods = self._traffic, self._periods
        passed = periods.before(now_ns)  # while the node was not up
        start_ns, first_sequence = periods.start_ns(passed), passed * traffic.burst
        stream = self.label
        if traffic.arrivals == "poisson":
            start_ns, stream = max(self.start_ns, now_ns), self._stream
            first_sequence += self.sent  # past all that it has used, even those whose records were lost
        return replace(
            self._plan(),
            is_source=True,
            peer=peer,
            first_sequence=first_sequence % 2**32,
            count=max(0, (traffic.count or 0) - self.sent - self.unmade(now_ns)),
            start_us=self.source.console.node_time_us(start_ns),
            stop_us=periods.stop_us(self.source.console, passed),
            every_us=periods.every_us,
            seed=derive(self._scenario.seed, "flow", self.name, stream, str(self.source.boots), size_bytes=4),
        )

    def _sample(self, time_ns: int, sample: console.TransportSample, node: str) -> None:
        self.segments += sample.segments
        self.retransmissions += sample.retransmissions
        self.timeouts += sample.timeouts
        self.fast_retransmissions += sample.fast_retransmissions
        if sample.rtt_ms:
            self.srtts_ms[sample.rtt_ms] += 1
        if not self._tables:
            return
        row = (time_ns / SECOND, self.name, self.source.name, self.target.name)
        totals = (self.segments, self.retransmissions, self.timeouts)
        if self.flow.transport.is_stream:
            state = (sample.cwnd_bytes or None, sample.ssthresh_bytes or None, sample.rtt_ms or None)
            self._tables.tcp.add(*row, node, *state, *totals, self.fast_retransmissions)
        else:
            self._tables.coap.add(*row, sample.rtt_ms or None, *totals)
