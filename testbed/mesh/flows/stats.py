"""What has been counted of one source's part of a flow."""

from abc import ABC, abstractmethod
from array import array
from collections import Counter
from dataclasses import dataclass

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.flows.latencies import Latencies
from testbed.mesh.flows.losses import MemberLosses
from testbed.mesh.flows.sealed import SealedSource
from testbed.results.tables import Tables
from testbed.scenario.model import Flow, Periodic, Scenario
from testbed.wire.link import NEVER_NS


@dataclass
class Window:
    """The measured time, from power-on. Its end is not known until it comes."""

    start_ns: int
    drain_end_ns: int = NEVER_NS


class MemberStats(ABC):
    def __init__(self, scenario: Scenario, name: str, label: str, number: int, tables: Tables) -> None:
        self.name = name
        self.label = label  # among the members of its flow
        self.flow: Flow = scenario.flows[name]
        self.number = number
        self.source_name, self.target_name = self.flow.ends[label]
        self.start_ns = self.stop_ns = 0
        self.window: Window | None = None
        self.sees_arrivals = True  # not those at a program outside the run
        self.is_followed = False  # by the air, which then tells of its journeys and losses
        self.losses = MemberLosses(self.source_name)

        self.sent = self.delivered = self.corrupted = 0
        self.bytes_by_sample: Counter[int] = Counter()  # while the flow was on
        self.late_bytes = 0  # after that
        self.latencies = Latencies(tables.spool)
        self.sequences = array("I")  # of a multicast flow: the message that each latency belongs to
        self.srtts_ms: Counter[int] = Counter()
        self.segments = self.retransmissions = self.timeouts = self.fast_retransmissions = 0
        self.breaks = self.queue_drops = self.registrations = 0
        self.last_delivery_ns = self.longest_gap_ns = 0
        self.sealed: SealedSource | None = None
        self.finished_ns: int | None = None  # when the source had sent all that it would

        self._latest_ns = 0  # of all deliveries, even in the drain
        self._latest_part_ns = 0
        self._partial_bytes: dict[int, int] = {}  # of the long messages that are arriving
        self._furthest_bytes: dict[int, int] = {}  # the most that they had, as one may start again

        self._scenario = scenario
        self._tables: Tables | None = tables  # a preview writes no rows
        self._cut_ns = NEVER_NS
        self._under_way: dict[int, int] = {}  # when each message was sent

    @property
    def under_way(self) -> dict[int, int]:
        """When each message was sent that has not arrived, be it lost or not."""
        return self._under_way

    @property
    def is_answered(self) -> bool:
        return False

    @property
    def counts_bytes(self) -> bool:
        return self.flow.has_sizes and self.sees_arrivals

    @property
    def has_drained(self) -> bool:
        return not self._under_way

    @property
    def has_arrivals(self) -> bool:
        return bool(self.delivered or self.late_bytes or self.bytes_by_sample.total())

    @property
    def completed_ns(self) -> int | None:
        return self._latest_ns if self.delivered == self.flow.count else None

    @property
    def progress(self) -> float:
        """The share of a counted flow that has arrived."""
        assert self.flow.count
        return (
            self.delivered + sum(self._partial_bytes.values()) / self.flow.message_bytes
        ) / self.flow.count

    @property
    def delivered_bytes(self) -> int:
        """While the flow was on. A last batch could not leave sooner, so it counts if the source kept up."""
        if self.flow.count:
            return self.bytes_by_sample.total() + self.late_bytes
        traffic, held_bytes = self.flow.traffic, 0
        if isinstance(traffic, Periodic) and traffic.batch > 1 and not self.queue_drops:
            held_bytes = traffic.batch * traffic.size_bytes
        return self.bytes_by_sample.total() + min(self.late_bytes, held_bytes)

    @abstractmethod
    def unmade(self, until_ns: int) -> int:
        """Messages that were due while the source was down."""

    def due_ns(self, sequence: int) -> int | None:
        """Of a message that was not made. None if its traffic has no timetable."""
        return None

    def unfinished(self, until_ns: int) -> int | None:
        """Messages of its count that are neither delivered nor lost."""
        if self.flow.count is None:
            return None
        if self.flow.is_transfer and self.sees_arrivals:
            return self.flow.count - self.delivered
        return self.flow.count - self.sent - self.unmade(until_ns)

    def off_ns(self, until_ns: int) -> int:
        """Until when it was on. A flow with a count is over when that has been sent."""
        off_ns = min(self.stop_ns, until_ns)
        if not self.flow.count:
            return off_ns
        return self.completed_ns or max(
            min(off_ns, self.finished_ns or off_ns), self._latest_ns, self._latest_part_ns
        )

    def schedule(self, window: Window) -> None:
        self.window = window
        self.last_delivery_ns = self.start_ns = window.start_ns + self.flow.begin_ns
        stop_ns = self._scenario.horizon_ns if self.flow.stop_ns is None else self.flow.stop_ns
        self.stop_ns = window.start_ns + stop_ns

    def cut_short(self, end_ns: int) -> None:
        """Measuring has ended before the flow's own stop."""
        self.stop_ns = self._cut_ns = end_ns

    def _deliver(self, time_ns: int, size_bytes: int | None, sequence: int | None = None) -> None:
        assert self.window
        if time_ns > self.window.drain_end_ns:
            return
        latency_ms, new_bytes = None, size_bytes or 0
        if sequence is not None:
            self.delivered += 1
            self._latest_ns = max(self._latest_ns, time_ns)
            self._partial_bytes.pop(sequence, None)
            new_bytes -= self._furthest_bytes.pop(sequence, 0)
            # A log may tell of a message only after it has arrived. Its latency is then unknown.
            if (latency_ns := time_ns - self._under_way.pop(sequence)) >= 0:
                self.latencies.add(latency_ms := latency_ns / MILLISECOND)
                if self.flow.is_multicast:
                    self.sequences.append(sequence)
        if self._tables:
            ends = (self.source_name, self.target_name)
            self._tables.deliveries.add(time_ns / SECOND, self.name, *ends, sequence, size_bytes, latency_ms)
        self._count_arrival(time_ns, new_bytes)

    def _take_part(self, time_ns: int, sequence: int, size_bytes: int) -> None:
        """So much of a long message has arrived. An update's goodput does not wait for its last byte."""
        assert self.window
        if time_ns > self.window.drain_end_ns or (sequence < self.sent and sequence not in self._under_way):
            return
        self._partial_bytes[sequence] = size_bytes
        if (new_bytes := size_bytes - self._furthest_bytes.get(sequence, 0)) > 0:
            self._furthest_bytes[sequence] = size_bytes
            self._latest_part_ns = max(self._latest_part_ns, time_ns)
            self._count_arrival(time_ns, new_bytes)

    def _count_arrival(self, time_ns: int, size_bytes: int) -> None:
        assert self.window
        if time_ns < self.stop_ns:
            sample = (time_ns - self.window.start_ns) // self._scenario.sample_every_ns
            self.bytes_by_sample[sample] += size_bytes
            self.longest_gap_ns = max(self.longest_gap_ns, time_ns - self.last_delivery_ns)
            self.last_delivery_ns = max(self.last_delivery_ns, time_ns)
        else:
            self.late_bytes += size_bytes
