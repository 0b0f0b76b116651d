"""Follows packets from hop to hop through the frames that carried them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from testbed.basics import MILLISECOND, SECOND
from testbed.results.capture import asks_for_ack, is_broadcast, sequence_number
from testbed.results.sniffer.contents import Contents
from testbed.results.sniffer.lowpan import Piece, Start, interface_of
from testbed.results.sniffer.transmissions import Reception, Transmission
from testbed.transports.description import ICMP, TCP

ECHO_REQUEST, ECHO_REPLY = 128, 129
BARE = -1  # in place of a protocol: a frame that is no 6LoWPAN, or whose key is not known
_ACK_WITHIN_NS = 3 * MILLISECOND  # TSCH's usual slots have it after 1 ms
_RETRY_WITHIN_NS = 10 * SECOND  # of a frame that got through, but whose ACK may not have
_LEAST_PATIENCE_NS = 100 * MILLISECOND


class Attempt(NamedTuple):
    number: int
    time_ns: int
    end_ns: int
    reception: Reception
    mic: int  # by which a stack knows a secured frame


@dataclass(slots=True)
class Frame:
    """One frame with its link retries, as one node got it or did not."""

    piece: Piece
    sequence: int | None
    attempts: list[Attempt] = field(default_factory=list)
    arrived_ns: int | None = None
    has_lost_acks: bool = False  # and none came through


@dataclass(slots=True, eq=False)
class Hop:
    node: str
    next_node: str | None
    since_ns: int  # when `node` got the packet's first piece, or at its origin sent it
    is_broadcast: bool
    frames: list[Frame] = field(default_factory=list)

    @property
    def end_ns(self) -> int:
        return max(frame.attempts[-1].end_ns for frame in self.frames)


@dataclass(slots=True, eq=False)
class Packet:
    start: Start
    origin: str  # the first to send it
    time_ns: int
    data_bytes: int
    data_by_offset: dict[int, bytes] = field(default_factory=dict)
    hops: list[Hop] = field(default_factory=list)
    begun_ns: dict[str, int] = field(default_factory=dict)  # when each node last got its first piece
    whole_ns: dict[str, int] = field(default_factory=dict)  # and had all of it
    waits_at: set[str] = field(default_factory=set)  # those that have not begun to pass it on
    _spans: dict[tuple[str, bytes], dict[int, int]] = field(default_factory=dict)

    @property
    def data(self) -> bytes:
        """What follows its transport header, as far as its origin sent it."""
        return b"".join(data for _, data in sorted(self.data_by_offset.items()))

    def was_sent_by(self, node: str) -> bool:
        return any(hop.node == node for hop in self.hops)

    def receive(self, node: str, frame: Frame, time_ns: int) -> None:
        if frame.arrived_ns is not None:
            return
        frame.arrived_ns, piece = time_ns, frame.piece
        if piece.start:
            self.begun_ns[node] = time_ns
            self.waits_at.add(node)
        spans = self._spans.setdefault((node, piece.datagram), {})
        spans[piece.offset] = piece.end
        reached = 0
        while spans.get(reached, 0) > reached:
            reached = spans[reached]
        if reached >= piece.size_bytes:
            del self._spans[node, piece.datagram]
            self.whole_ns[node] = time_ns


class _Unanswered(NamedTuple):
    sender: str
    end_ns: int
    packet: Packet
    frame: Frame


class Follower:
    """A node has a frame once its radio has received it, and has sent the ACK if one was asked for."""

    def __init__(self, contents: Contents, border_routers: Collection[str]) -> None:
        self.owners: dict[bytes, str] = {}  # of interface identifiers, as far as link addresses show them
        self._contents = contents
        self._border_routers = border_routers
        self._alike: dict[tuple[object, ...], list[Packet]] = {}  # oldest first
        self._fragmented: dict[tuple[str, bytes], Packet] = {}
        self._unanswered: dict[str, _Unanswered] = {}  # by the node whose ACK is due
        self._longest_wait_ns: defaultdict[str, int] = defaultdict(int)

    def patience_ns(self, node: str) -> int:
        """How long it may still hold a packet that it has not sent on, by how long it has held others."""
        return 2 * self._longest_wait_ns[node] + _LEAST_PATIENCE_NS

    def add(self, sent: Transmission) -> Packet | None:
        """Returns the packet that begins with this frame, if one does and is no routing protocol's."""
        if sent.is_ack:
            due = self._unanswered.pop(sent.sender, None)
            if due and sent.time_ns - due.end_ns < _ACK_WITHIN_NS:
                due.packet.receive(sent.sender, due.frame, due.end_ns)
                due.frame.has_lost_acks = all(each.fate != "delivered" for each in sent.receptions)
            return None
        if not (piece := self._read(sent)):
            return None
        fragments_key = ("" if piece.is_meshed else sent.sender, piece.datagram)
        packet = self._find(sent, piece) if piece.start else self._fragmented.get(fragments_key)
        if piece.start and piece.datagram:
            self._fragmented.pop(fragments_key, None)
        if packet is None:
            return None
        if piece.datagram:
            self._fragmented[fragments_key] = packet
        is_new = not packet.hops
        self._add_attempt(packet, sent, piece)
        return packet if is_new else None

    def forget_before(self, time_ns: int) -> None:
        kept = ((key, [p for p in packets if p.time_ns >= time_ns]) for key, packets in self._alike.items())
        self._alike = {key: packets for key, packets in kept if packets}
        self._fragmented = {key: p for key, p in self._fragmented.items() if p.time_ns >= time_ns}

    def _read(self, sent: Transmission) -> Piece | None:
        sender, receiver, payload, piece = self._contents.of(sent)
        if sender:
            self.owners[interface_of(sender)] = sent.sender
        if payload == b"":
            return None  # a keep-alive
        if piece:
            return piece
        is_for_all = not receiver or is_broadcast(sent.psdu)
        source, data = interface_of(sender) if sender else sent.sender.encode(), payload or b""
        start = Start(source, interface_of(receiver), is_for_all, True, BARE, (0, 0), data)
        return Piece(start, b"", False, 0, len(sent.psdu), len(sent.psdu), data)

    def _find(self, sent: Transmission, piece: Piece) -> Packet | None:
        """Packets can be alike in every byte. A relay is then taken to pass them on in their order."""
        start, node = piece.start, sent.sender
        assert start
        data_bytes = piece.data_bytes
        if _is_upkeep(start, data_bytes):
            return None
        alike = self._alike.setdefault((start.source, start.kind, start.check, start.flood, data_bytes), [])
        recent = alike[-64:]
        if retried := next((packet for packet in reversed(recent) if _is_retry(packet, sent)), None):
            return retried
        if start.flood and alike:
            return alike[-1]
        entries = self._border_routers if node in self._border_routers else (node,)
        held = [(p, p.begun_ns[at]) for p in recent for at in entries if at in p.waits_at]
        if held and not start.is_multicast:
            patience_ns = self.patience_ns(node)
            packet, since_ns = next((h for h in held if sent.time_ns - h[1] < patience_ns), held[-1])
            self._longest_wait_ns[node] = max(self._longest_wait_ns[node], sent.time_ns - since_ns)
            packet.waits_at.difference_update(entries)
            if node not in packet.begun_ns:  # it has crossed the wire from another mesh
                packet.begun_ns[node] = packet.whole_ns[node] = since_ns
            return packet
        if alike and alike[-1].origin != node:  # it sends a duplicate on, or the air showed no ACK of its
            return next((p for p in reversed(recent) if node in p.begun_ns), None) or alike[-1]
        alike.append(Packet(start, node, sent.time_ns, data_bytes))
        return alike[-1]

    def _add_attempt(self, packet: Packet, sent: Transmission, piece: Piece) -> None:
        node, sequence, wants_ack = sent.sender, sequence_number(sent.psdu), asks_for_ack(sent.psdu)
        end_ns = sent.end_ns
        mic = int.from_bytes(sent.psdu[-6:-2], "little")
        if node == packet.origin:
            packet.data_by_offset.setdefault(piece.offset, piece.data)
        elif node not in packet.begun_ns:
            _take_as_received(packet, node)
        for reception in sent.receptions:
            hop = next((h for h in packet.hops if (h.node, h.next_node) == (node, reception.node)), None)
            if not hop:
                since_ns = packet.begun_ns.get(
                    node, packet.time_ns if node == packet.origin else sent.time_ns
                )
                packet.hops.append(hop := Hop(node, reception.node, since_ns, not wants_ack))
            frame = next(
                (f for f in hop.frames if (f.piece.offset, f.sequence) == (piece.offset, sequence)), None
            )
            if not frame:
                hop.frames.append(frame := Frame(piece, sequence))
            frame.attempts.append(Attempt(sent.number, sent.time_ns, end_ns, reception, mic))
            if reception.node and reception.fate == "delivered":
                if wants_ack:
                    self._unanswered[reception.node] = _Unanswered(node, end_ns, packet, frame)
                else:
                    packet.receive(reception.node, frame, end_ns)


def _is_upkeep(start: Start, data_bytes: int) -> bool:
    if start.protocol == ICMP:
        return start.kind[0] not in (ECHO_REQUEST, ECHO_REPLY)
    if start.protocol == TCP:
        return not data_bytes
    return start.is_threads_own


def _is_retry(packet: Packet, sent: Transmission) -> bool:
    sequence = sequence_number(sent.psdu)
    return asks_for_ack(sent.psdu) and any(
        frame.piece.start
        and frame.sequence == sequence
        and (frame.arrived_ns is None or sent.time_ns - frame.attempts[-1].end_ns < _RETRY_WITHIN_NS)
        for hop in packet.hops
        if hop.node == sent.sender
        for frame in hop.frames
    )


def _take_as_received(packet: Packet, node: str) -> None:
    """It passes the packet on, so it had the frames that its radio got, though it acknowledged none."""
    for frame in (frame for hop in packet.hops if hop.next_node == node for frame in hop.frames):
        if got := next((each for each in frame.attempts if each.reception.fate == "delivered"), None):
            packet.receive(node, frame, got.end_ns)
    packet.waits_at.discard(node)
