"""What built-in nodes have dropped. Their stacks know the cause, where the capture shows only a silence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.mesh.flows.journeys.journeys import can_follow
from testbed.mesh.flows.journeys.reasons import REASONS
from testbed.mesh.flows.stats import MemberStats
from testbed.results.loss import Loss
from testbed.results.sniffer.lowpan import Start, read_ipv6
from testbed.results.sniffer.packets import Packet
from testbed.simulation.simulation import Simulation
from testbed.wire import drops
from testbed.wire.journeys import Reason
from testbed.wire.link import NO_NODE

_HELD_AT_MOST_NS = 600 * SECOND  # after that, a packet with the same checksum is another


class Drop(NamedTuple):
    end: Loss
    packet: Packet  # its start alone, with no hops


class StackDrops:
    def __init__(self, simulation: Simulation, culprits: Sequence[str]) -> None:
        self._simulation = simulation
        self._culprits = culprits
        self._members_seen = 0
        self._is_watching = False
        self._of_frames: dict[tuple[str, int], Loss] = {}
        self._of_packets: defaultdict[str, dict[object, list[Drop]]] = defaultdict(dict)

    def has_unseen(self, members: Sequence[MemberStats]) -> bool:
        return len(members) > self._members_seen

    def watch_for(self, members: Sequence[MemberStats]) -> None:
        """All that there are so far."""
        new, self._members_seen = members[self._members_seen :], len(members)
        if not self._is_watching and any(m.flow.transport.is_routed and not can_follow(m) for m in new):
            self._is_watching = True
            self._simulation.tell(drops.WatchDrops())

    def take(self, node: str, drop: drops.StackDropped) -> None:
        culprit = None if drop.culprit == NO_NODE else self._culprits[drop.culprit]
        end = Loss(drop.dropped_ns, node, *REASONS[Reason(drop.why)], culprit=culprit)
        if not drop.head:
            self._of_frames.setdefault((node, drop.mic), end)
        elif piece := read_ipv6(drop.head):
            assert piece.start
            packet = Packet(piece.start, node, end.time_ns, piece.data_bytes, {0: piece.data})
            self._of_packets[node].setdefault(_identity(piece.start), []).append(Drop(end, packet))

    def at(self, node: str) -> list[Drop]:
        found = (drop for alike in self._of_packets[node].values() for drop in alike)
        return sorted(found, key=lambda drop: drop.end.time_ns)

    def of(self, packet: Packet, node: str) -> Loss | None:
        return min(self._all_of(packet, node), key=lambda end: end.time_ns, default=None)

    def _all_of(self, packet: Packet, node: str) -> Iterator[Loss]:
        since_ns = packet.begun_ns.get(node, packet.time_ns)
        for drop in self._of_packets[node].get(_identity(packet.start), ()):
            if -SECOND // 100 < drop.end.time_ns - since_ns < _HELD_AT_MOST_NS:
                yield drop.end
        for frame in (frame for hop in packet.hops if hop.next_node == node for frame in hop.frames):
            heard = [each for each in frame.attempts if each.reception.fate == "delivered"]
            end = self._of_frames.get((node, heard[0].mic)) if heard else None
            # A copy that comes after the first is refused as a duplicate, which harms nothing.
            if end and (end.cause != "refused" or len(heard) == 1 or end.time_ns < heard[1].time_ns):
                yield end


def _identity(start: Start) -> object:
    return start.source, start.kind, start.check
