"""Makes a member's rows of `journeys`, and explains its losses, by the packets that carried its messages."""

from collections.abc import Collection, Iterator, Sequence

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.flows.journeys.reasons import AT_SOURCE
from testbed.mesh.flows.sniffed.carriers import Carried, Carriers
from testbed.mesh.flows.sniffed.marks import marks_of
from testbed.mesh.flows.sniffed.messages import LOST, Message, explain
from testbed.mesh.flows.sniffed.stack_drops import Drop, StackDrops
from testbed.mesh.flows.stats import MemberStats
from testbed.results.loss import Loss
from testbed.results.sniffer.packets import Packet
from testbed.results.sniffer.ways import Ends, legs
from testbed.scenario.model import SERVER, ImageFirmware, Node, Periodic, Scenario

Row = tuple[object, ...]

_NO_PACKET = "the capture shows no packet that is surely its own"


class Story:
    def __init__(
        self, member: MemberStats, carriers: Carriers, ends: Ends, drops: StackDrops, scenario: Scenario
    ) -> None:
        border_routers = scenario.border_routers

        def on_radio(name: str) -> Collection[str]:
            return border_routers if name == SERVER or name in border_routers else (name,)

        self.carriers = carriers
        self.sources, self.targets = on_radio(member.source_name), on_radio(member.target_name)
        self.member = member
        self._ends = ends
        self._drops = drops
        self._nodes = scenario.nodes
        self._unexplained = set(carriers.messages.lost_places())
        self._unsent = self._find_unsent(is_reply=False), self._find_unsent(is_reply=True)

    def rows_before(self, time_ns: int) -> Iterator[Row]:
        for place, carried in self.carriers.take_before(time_ns):
            message = self.carriers.messages[place]
            since_ns = carried.requests[0].time_ns if self.member.source_name == SERVER else message.sent_ns
            yield from self._rows(message, carried.requests, since_ns, is_reply=False)
            if carried.replies:
                first = carried.replies[0]
                got = (
                    None if self.member.target_name == SERVER else _arrival(carried.requests, [first.origin])
                )
                yield from self._rows(
                    message, carried.replies, got[0] if got else first.time_ns, is_reply=True
                )
            if message.arrived_ns == LOST:
                self._unexplained.discard(place)
                self._explain(message, *self._end(message, carried))

    def explain_rest(self) -> None:
        source, traffic = self.member.source_name, self.member.flow.traffic
        batched_ns = traffic.every_ns * (traffic.batch - 1) if isinstance(traffic, Periodic) else 0
        for place in self._unexplained:
            message = self.carriers.messages[place]
            drop = self._unsent[False].get(message.sequence)
            end = drop.end if drop else self._ends.held(source, message.sent_ns, _NO_PACKET, batched_ns)
            self._explain(message, end, is_reply=False)

    def _find_unsent(self, *, is_reply: bool) -> dict[int, Drop]:
        """By sequence: what was dropped at the node that would have been the first to send it."""
        if not self._unexplained or not (marks := marks_of(self.member)):
            return {}
        drops = (
            drop for node in (self.targets if is_reply else self.sources) for drop in self._drops.at(node)
        )
        return {sequence: drop for drop in drops for sequence in marks(drop.packet, is_reply)}

    def _rows(
        self, message: Message, packets: Sequence[Packet], since_ns: int, is_reply: bool
    ) -> Iterator[Row]:
        member = self.member
        for leg in legs(packets, since_ns, self.sources if is_reply else self.targets):
            is_last = leg.next_node == (member.source_name if is_reply else member.target_name)
            yield (
                leg.time_ns / SECOND,
                member.name,
                member.source_name,
                member.target_name,
                message.sequence,
                is_reply,
                leg.node,
                leg.next_node,
                leg.packets,
                leg.frames,
                leg.attempts,
                (leg.end_ns - leg.time_ns) / MILLISECOND,
                leg.has_arrived or (is_last and leg.was_heard and message.arrived_ns != LOST),
                leg.frame,
                _polls(self._nodes[leg.next_node]) if leg.next_node else None,
            )

    def _end(self, message: Message, carried: Carried) -> tuple[Loss, bool]:
        """And whether it is the reply's."""
        is_reply = bool(carried.replies)
        packets, targets = carried[is_reply], self.sources if is_reply else self.targets
        got = [(packet, arrival) for packet in packets if (arrival := _arrival([packet], targets))]
        for packet in reversed(packets):  # the last part of the message of which no copy got there
            if not any(
                packet.data_bytes == each.data_bytes and each.data.startswith(packet.data) for each, _ in got
            ):
                return self._by_stack(packet, self._ends.of(packet, targets)), is_reply
        packet, (time_ns, node) = got[-1]
        is_unanswered = self.member.is_answered and not is_reply
        drop = self._unsent[True].get(message.sequence) if is_unanswered else None
        if drop and drop.packet.start.destination == packet.start.source:
            return drop.end, True
        detail = "no reply to it shows on the air" if is_unanswered else "it was never counted as delivered"
        return self._by_stack(
            packet, self._ends.held(node, time_ns, f"it came this far, and {detail}")
        ), is_reply

    def _by_stack(self, packet: Packet, end: Loss) -> Loss:
        """Where no frame failed, a built-in node knows better than the air."""
        return (end.frame is None and self._drops.of(packet, end.node)) or end

    def _explain(self, message: Message, end: Loss, is_reply: bool) -> None:
        if end.node == self.member.source_name and not (is_reply and end.cause == "relay_queue"):
            end = end._replace(cause=AT_SOURCE.get(end.cause, end.cause))
        explain(self.member, message, end._replace(is_reply=is_reply))


def _polls(node: Node) -> bool | None:
    """An image that is left to itself does as it likes."""
    return None if isinstance(node.firmware, ImageFirmware) and not node.has_cli else node.role == "sleepy"


def _arrival(packets: Sequence[Packet], nodes: Collection[str]) -> tuple[int, str] | None:
    """The first at any of them, unless that sent it on."""
    return min(
        (
            (p.whole_ns[node], node)
            for p in packets
            for node in nodes
            if node in p.whole_ns and (p.start.is_multicast or not p.was_sent_by(node))
        ),
        default=None,
    )
