"""Gathers the packets that carried each of a member's messages."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from testbed.basics import SECOND
from testbed.mesh.flows.sniffed.marks import Marks
from testbed.mesh.flows.sniffed.messages import LOST, Messages
from testbed.results.sniffer.packets import BARE, ECHO_REPLY, Packet
from testbed.results.sniffer.ties import Cue, Ties
from testbed.transports.description import ICMP


class Carried(NamedTuple):
    requests: list[Packet]
    replies: list[Packet]


class Carriers(ABC):
    """It is given packets in the order of their starts, each when it has ended."""

    def __init__(self, messages: Messages) -> None:
        self.messages = messages

    @abstractmethod
    def offer(self, packet: Packet, is_reply: bool) -> bool:
        """Returns whether it may be one of its own."""

    @abstractmethod
    def take_before(self, time_ns: int) -> Iterator[tuple[int, Carried]]:
        """The messages that were over by then, by their places."""


class MarkedCarriers(Carriers):
    def __init__(self, messages: Messages, marks: Marks) -> None:
        super().__init__(messages)
        self._marks = marks
        self._open: dict[int, Carried] = {}

    def offer(self, packet: Packet, is_reply: bool) -> bool:
        places = [
            p for each in self._marks(packet, is_reply) if (p := self.messages.place_of(each)) is not None
        ]
        for place in places:
            if not is_reply:
                self._open.setdefault(place, Carried([], [])).requests.append(packet)
            elif place in self._open:
                self._open[place].replies.append(packet)
        return bool(places)

    def take_before(self, time_ns: int) -> Iterator[tuple[int, Carried]]:
        for place, carried in [*self._open.items()]:
            if (
                max(self.messages.arrived_ns[place], *(each[-1].time_ns for each in carried if each))
                < time_ns
            ):
                yield place, self._open.pop(place)


class LoggedCarriers(Carriers):
    def __init__(
        self, messages: Messages, target: str, owners: Mapping[bytes, str], *, has_numbers: bool
    ) -> None:
        super().__init__(messages)
        self._target = target
        self._owners = owners
        self._has_numbers = has_numbers
        self._addresses: set[bytes] = set()  # with which packets have ended at the target
        self._ties = Ties(), Ties()
        self._offered = Carried([], [])
        self._taken = 0

    def offer(self, packet: Packet, is_reply: bool) -> bool:
        start = packet.start
        if not is_reply and not start.is_multicast:
            if (start.protocol, start.kind[0]) == (ICMP, ECHO_REPLY) or packet.was_sent_by(self._target):
                return False
            if self._target in packet.whole_ns:
                self._addresses.add(start.destination)
        self._offered[is_reply].append(packet)
        return True

    def take_before(self, time_ns: int) -> Iterator[tuple[int, Carried]]:
        """The later messages and packets count as evidence, and are tied again next time."""
        requests = [packet for packet in self._offered.requests if self._is_for_target(packet)]
        latest_ns = max(time_ns, requests[-1].time_ns + SECOND if requests else 0)
        first, (end, last) = (
            self._taken,
            np.searchsorted(self.messages.sent_ns, (time_ns, latest_ns)).tolist(),
        )
        messages = [self.messages[place] for place in range(first, last)]
        cues = [Cue(each.sent_ns, each.sequence if self._has_numbers else None) for each in messages]
        asked = {
            cue: packets
            for cue, packets in self._ties[False].find(cues, requests).items()
            if messages[cue].arrived_ns == LOST or _came_to(packets, [self._target])
        }
        answered = self._answers(asked, cues)
        used: set[Packet] = set()
        for cue in sorted(cue for cue in asked if first + cue < end):
            yield first + cue, (carried := Carried(asked[cue], answered.get(cue, [])))
            used.update(*carried)
        self._taken = end
        for offered in self._offered:
            offered[:] = [each for each in offered if each not in used and each.time_ns > time_ns - SECOND]

    def _answers(self, asked: Mapping[int, list[Packet]], cues: list[Cue]) -> dict[int, list[Packet]]:
        arrivals = sorted(
            (min(times_ns), cue)
            for cue, packets in asked.items()
            if (
                times_ns := [each.whole_ns[self._target] for each in packets if self._target in each.whole_ns]
            )
        )
        replies = self._offered.replies
        tied = self._ties[True].find([Cue(time_ns, cues[cue].number) for time_ns, cue in arrivals], replies)
        return {arrivals[place][1]: packets for place, packets in tied.items()}

    def _is_for_target(self, packet: Packet) -> bool:
        start = packet.start
        if start.is_multicast or start.destination in self._addresses:
            return True
        if start.protocol == BARE:
            return packet.hops[0].next_node == self._target
        owner = self._owners.get(start.destination)
        return owner == self._target or (owner is None and not self._addresses)


def _came_to(packets: list[Packet], nodes: Collection[str]) -> bool:
    return any(
        attempt.reception.fate == "delivered"
        for packet in packets
        for hop in packet.hops
        if hop.next_node in nodes
        for frame in hop.frames
        for attempt in frame.attempts
    )
