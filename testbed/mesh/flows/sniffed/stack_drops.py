"""What built-in nodes have dropped. Their stacks know the cause, where the capture shows only a silence."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from testbed.basics import SECOND
from testbed.errors import RunError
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

if TYPE_CHECKING:
    import sqlite3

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
        self._has_any = False

    def has_unseen(self, members: Sequence[MemberStats]) -> bool:
        return len(members) > self._members_seen

    def watch_for(self, members: Sequence[MemberStats]) -> None:
        """All that there are so far."""
        new, self._members_seen = members[self._members_seen :], len(members)
        if not self._is_watching and any(m.flow.transport.is_routed and not can_follow(m) for m in new):
            self._is_watching = True
            self._simulation.tell(drops.WatchDrops())

    def take(self, node: str, drop: drops.StackDropped) -> None:
        piece = read_ipv6(drop.head) if drop.head else None
        if piece or not drop.head:
            key = _identity(piece.start) if piece and piece.start else str(drop.mic)
            row = (node, key, drop.dropped_ns, drop.pack())
            try:
                self._store.execute("INSERT INTO drops VALUES (?, ?, ?, ?)", row)
            except self._store.OperationalError as error:
                raise RunError(f"cannot keep the nodes' drops in the temporary folder: {error}") from error

    def close(self) -> None:
        if self._has_any:
            self._store.close()

    def at(self, node: str) -> Iterator[Drop]:
        """In the order of their times."""
        for drop in self._select("node = ? ORDER BY time_ns, rowid", node):
            if drop.head and (piece := read_ipv6(drop.head)) and piece.start:
                packet = Packet(piece.start, node, drop.dropped_ns, piece.data_bytes, {0: piece.data})
                yield Drop(self._loss(node, drop), packet)

    def of(self, packet: Packet, node: str) -> Loss | None:
        return min(self._all_of(packet, node), key=lambda end: end.time_ns, default=None)

    def _all_of(self, packet: Packet, node: str) -> Iterator[Loss]:
        since_ns = packet.begun_ns.get(node, packet.time_ns)
        span_ns = (since_ns - SECOND // 100, since_ns + _HELD_AT_MOST_NS)
        alike = "node = ? AND key = ? AND time_ns > ? AND time_ns < ?"
        for drop in self._select(alike, node, _identity(packet.start), *span_ns):
            yield self._loss(node, drop)
        for frame in (frame for hop in packet.hops if hop.next_node == node for frame in hop.frames):
            heard = [each for each in frame.attempts if each.reception.fate == "delivered"]
            first = "node = ? AND key = ? ORDER BY rowid LIMIT 1"
            for drop in self._select(first, node, str(heard[0].mic)) if heard else ():
                end = self._loss(node, drop)
                # A copy that comes after the first is refused as a duplicate, which harms nothing.
                if end.cause != "refused" or len(heard) == 1 or end.time_ns < heard[1].time_ns:
                    yield end

    def _loss(self, node: str, drop: drops.StackDropped) -> Loss:
        culprit = None if drop.culprit == NO_NODE else self._culprits[drop.culprit]
        return Loss(drop.dropped_ns, node, *REASONS[Reason(drop.why)], culprit=culprit)

    def _select(self, condition: str, *values: object) -> Iterator[drops.StackDropped]:
        if self._has_any:
            for (packed,) in self._store.execute(f"SELECT packed FROM drops WHERE {condition}", values):
                yield drops.StackDropped.unpack(packed)

    @cached_property
    def _store(self) -> "sqlite3.Connection":
        """Drops wait for the end of the run in a scratch file. `key` names a packet or a frame."""
        import sqlite3  # few runs need it

        store = sqlite3.connect("", check_same_thread=False)  # a script may go on in another thread
        store.execute("CREATE TABLE drops (node TEXT, key TEXT, time_ns INTEGER, packed BLOB)")
        store.execute("CREATE INDEX alike ON drops (node, key, time_ns)")
        self._has_any = True
        return store


def _identity(start: Start) -> str:
    return repr((start.source, start.kind, start.check))
