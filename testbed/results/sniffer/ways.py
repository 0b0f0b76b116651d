"""Sums up the hops of a message's packets, and tells where a lost one ended."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from testbed.basics import MILLISECOND
from testbed.results.loss import Loss
from testbed.results.sniffer.packets import Frame, Hop, Packet

_NOT_SENT_ON = "it got the packet, and did not send it on"
_ACKS_LOST = "a fragment arrived but its ACKs did not, and the rest was not sent"
_LEAST_RETRY_GAP_NS = 20 * MILLISECOND


class Leg(NamedTuple):
    """A row of `journeys`, without its message."""

    time_ns: int
    node: str
    next_node: str | None
    packets: int
    frames: int
    attempts: int
    end_ns: int
    has_arrived: bool
    was_heard: bool  # by the next node's radio, at least in part
    frame: int


class Power(Protocol):
    def next_stop_ns(self, name: str, since_ns: int) -> int: ...
    def was_off(self, name: str, time_ns: int) -> bool: ...


def legs(packets: Sequence[Packet], since_ns: int, targets: Collection[str]) -> Iterator[Leg]:
    """The first node has had the message since then."""
    alike: dict[tuple[str, str | None], list[tuple[Packet, Hop]]] = {}
    for packet in packets:
        for hop in _hops_towards(packet, targets):
            alike.setdefault((hop.node, hop.next_node), []).append((packet, hop))
    for (node, next_node), found in alike.items():
        packet, first = found[0]
        frames = [frame for _, hop in found for frame in hop.frames]
        yield Leg(
            min(since_ns, first.since_ns) if node == packet.origin else first.since_ns,
            node,
            next_node,
            packets=sum(frame.piece.start is not None for frame in frames) or 1,
            frames=len(frames),
            attempts=sum(len(frame.attempts) for frame in frames),
            end_ns=max(hop.end_ns for _, hop in found),
            has_arrived=any(_came_whole(each, hop) for each, hop in found),
            was_heard=any(each.reception.fate == "delivered" for frame in frames for each in frame.attempts),
            frame=first.frames[0].attempts[0].number,
        )


class Ends:
    def __init__(self, power: Power, patience_ns: Callable[[str], int], run_end_ns: int) -> None:
        self._power = power
        self._patience_ns = patience_ns
        self._run_end_ns = run_end_ns

    def held(self, node: str, since_ns: int, detail: str, batched_ns: int = 0) -> Loss:
        """The node had the message then, and the air shows no more of it. Its batch may take that long."""
        if (stop_ns := self._power.next_stop_ns(node, since_ns)) < since_ns + batched_ns:
            return Loss(stop_ns, node, "node_off")
        return self._cut_short(node, since_ns, self._patience_ns(node)) or Loss(
            since_ns, node, "unknown", detail
        )

    def of(self, packet: Packet, targets: Collection[str]) -> Loss:
        """Of a packet that has reached none of the targets."""
        hops = _hops_towards(packet, targets)
        holders = {packet.origin: packet.time_ns} | packet.whole_ns
        node = hops[-1].node if packet.start.is_multicast and hops else max(holders, key=holders.__getitem__)
        since_ns = holders.get(node, packet.time_ns)
        if packet.start.is_multicast and not hops:
            return Loss(packet.time_ns, packet.origin, "unknown", "no copy came within reach of the target")
        if not (own := [hop for hop in hops if hop.node == node and hop.end_ns > since_ns]):
            return self.held(node, since_ns, _NOT_SENT_ON)
        own.sort(key=lambda hop: hop.end_ns, reverse=True)  # its route may have changed between fragments
        for hop in own:
            if failed := _failed(hop, packet.begun_ns.get(node, 0)):  # in a loop, its last time round
                return self._failure(hop, failed[0])
        hop = own[0]
        if hop.frames[-1].has_lost_acks:
            last = hop.frames[-1].attempts
            end = Loss(hop.end_ns, node, "retries", _ACKS_LOST)
            return end._replace(next_node=hop.next_node, attempts=len(last), frame=last[-1].number)
        return self.held(node, hop.end_ns, "it sent only some of the fragments")

    def _failure(self, hop: Hop, frame: Frame) -> Loss:
        attempts, last = frame.attempts, frame.attempts[-1]
        fate = Counter(attempt.reception.fate for attempt in attempts).most_common(1)[0][0]
        blamed = Counter(
            a.reception[2:] for a in attempts if a.reception.culprit and a.reception.fate == fate
        )
        culprit, is_hidden = blamed.most_common(1)[0][0] if blamed else (None, None)
        end = Loss(last.end_ns, hop.node, "injected" if fate == "injected_loss" else "retries")
        if hop.next_node and self._power.was_off(hop.next_node, last.end_ns):
            end = end._replace(detail=f"{hop.next_node} had no power")
        elif fate == "delivered":
            end = end._replace(detail=f"the radio of {hop.next_node} got it, and sent no ACK")
        gap_ns = max([_LEAST_RETRY_GAP_NS, *(b.time_ns - a.time_ns for a, b in pairwise(attempts))])
        if not hop.is_broadcast:  # another attempt may have been due
            end = self._cut_short(hop.node, last.time_ns, gap_ns) or end
        return end._replace(
            next_node=hop.next_node,
            attempts=len(attempts),
            frame=last.number,
            fate=fate,
            culprit=culprit,
            is_hidden=is_hidden,
        )

    def _cut_short(self, node: str, since_ns: int, within_ns: int) -> Loss | None:
        if (stop_ns := self._power.next_stop_ns(node, since_ns)) <= since_ns + within_ns:
            return Loss(stop_ns, node, "node_off")
        return Loss(self._run_end_ns, node, "under_way") if self._run_end_ns <= since_ns + within_ns else None


def _came_whole(packet: Packet, hop: Hop) -> bool:
    """The next node may have had the packet before, if it has come back."""
    return (
        not _failed(hop) and packet.whole_ns.get(hop.next_node or "", 0) > hop.frames[0].attempts[0].time_ns
    )


def _failed(hop: Hop, since_ns: int = 0) -> list[Frame]:
    """Those whose part of the packet never arrived, the latest first."""
    frames = [frame for frame in hop.frames if frame.attempts[0].time_ns >= since_ns] or hop.frames
    arrived = {frame.piece.offset for frame in frames if frame.arrived_ns is not None}
    return [frame for frame in reversed(frames) if frame.piece.offset not in arrived]


def _hops_towards(packet: Packet, targets: Collection[str]) -> list[Hop]:
    """Of a multicast, only the way by which it first came to a target, or came closest."""
    if not packet.start.is_multicast:
        return packet.hops
    way: list[Hop] = []
    while inward := [hop for hop in packet.hops if hop.next_node in targets and hop not in way]:
        way.insert(0, min(inward, key=_arrival_ns))
        if way[0].node == packet.origin:
            break
        targets = (way[0].node,)
    return way


def _arrival_ns(hop: Hop) -> float:
    return min(
        (frame.arrived_ns for frame in hop.frames if frame.arrived_ns is not None), default=float("inf")
    )
