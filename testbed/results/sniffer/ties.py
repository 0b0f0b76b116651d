"""Ties packets to the messages that a log tells of. Where the evidence leaves a doubt, there is no tie."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testbed.basics import MILLISECOND, SECOND
from testbed.results.sniffer.packets import Packet

_NUMBER = re.compile(rb"\d{1,18}")
_LEAST_NUMBERS, _LEAST_AGREEMENT = 3, 0.9  # before a place in the payload is taken for the sequence number
_EARLY_NS = 50 * MILLISECOND  # a packet may leave while its line is still being printed
_LATE_NS = 5 * SECOND
_QUEUED_NS = 60 * SECOND
_CLEAR_FACTOR, _CLEAR_MARGIN_NS = 4, 5 * MILLISECOND  # how much further off any other pair must be
_BURST_NS = 100 * MILLISECOND

_Place = tuple[int, int]  # a destination port, and which of the payload's numbers


class Cue(NamedTuple):
    """What a packet should follow: a message's line, or for a reply the request's arrival."""

    time_ns: int
    number: int | None  # the message's own


class Ties:
    """For one direction of one member. It learns whether the payloads hold the messages' numbers."""

    def __init__(self) -> None:
        self._trusted: set[_Place] = set()

    def find(self, cues: Sequence[Cue], packets: Sequence[Packet]) -> dict[int, list[Packet]]:
        """By the cues' places. Both are in order of time."""
        cues_ns, packets_ns = [cue.time_ns for cue in cues], [packet.time_ns for packet in packets]
        pairs = dict(_clear_pairs(cues_ns, packets_ns))
        if tied := self._by_payload(cues, packets, pairs):
            return tied
        pairs |= dict(_pairs_in_order(cues_ns, packets_ns, pairs))
        tied = {cue: [packets[packet]] for cue, packet in pairs.items()}
        owners, latest = {packet: cue for cue, packet in pairs.items()}, None
        for place, packet in enumerate(packets):  # an application may send the same bytes again
            if place in owners:
                latest = owners[place]
            elif latest == bisect(cues_ns, packet.time_ns + _EARLY_NS) - 1 and _is_copy(
                packet, tied[latest][0]
            ):
                tied[latest].append(packet)
        return tied

    def _by_payload(
        self, cues: Sequence[Cue], packets: Sequence[Packet], clear: dict[int, int]
    ) -> dict[int, list[Packet]]:
        by_number: defaultdict[int | None, list[int]] = defaultdict(list)
        for place, cue in enumerate(cues):
            by_number[cue.number].append(place)
        seen: Counter[_Place] = Counter()
        found: defaultdict[_Place, dict[int, list[Packet]]] = defaultdict(dict)
        for packet in packets:
            for index, digits in enumerate(_NUMBER.findall(packet.data)[:16]):
                seen[where := (packet.start.kind[1], index)] += 1
                for place in reversed(by_number.get(int(digits), ())):  # a source may restart its count
                    if -SECOND < packet.time_ns - cues[place].time_ns < _QUEUED_NS:
                        found[where].setdefault(place, []).append(packet)
                        break
        for where, tied in found.items():
            agrees = sum(map(len, tied.values())) >= _LEAST_AGREEMENT * seen[where]
            # Another counter, such as the seconds since boot, may run beside the sequence numbers.
            confirmed = [packets[packet] in tied[cue] for cue, packet in clear.items() if cue in tied]
            agrees &= 2 * sum(confirmed) >= len(confirmed)
            if agrees and len({cues[place].number for place in tied}) >= _LEAST_NUMBERS:
                self._trusted.add(where)
        return max((found[where] for where in sorted(self._trusted)), key=len, default={})


def _is_copy(packet: Packet, other: Packet) -> bool:
    return (packet.start.kind, packet.start.check) == (other.start.kind, other.start.check)


def _clear_pairs(cues_ns: Sequence[int], packets_ns: Sequence[int]) -> Iterator[tuple[int, int]]:
    """A cue and a packet that are far closer to each other than either is to any other."""
    for cue, cue_ns in enumerate(cues_ns):
        after = bisect(packets_ns, cue_ns)
        near = [
            p for p in (after - 1, after) if 0 <= p < len(packets_ns) and packets_ns[p] > cue_ns - _EARLY_NS
        ]
        if not near:
            continue
        packet = min(near, key=lambda p: abs(packets_ns[p] - cue_ns))
        packet_ns = packets_ns[packet]
        others_ns = [packets_ns[p] - cue_ns for p in (packet - 1, packet + 1) if 0 <= p < len(packets_ns)]
        others_ns += [packet_ns - cues_ns[c] for c in (cue - 1, cue + 1) if 0 <= c < len(cues_ns)]
        clear_ns = _CLEAR_FACTOR * abs(packet_ns - cue_ns) + _CLEAR_MARGIN_NS
        is_in_burst = (
            cue > 0
            and cue_ns - cues_ns[cue - 1] < _BURST_NS
            and (packet == 0 or packets_ns[packet - 1] < cues_ns[cue - 1])
        )
        is_clear = all(lag_ns <= -_EARLY_NS or abs(lag_ns) > clear_ns for lag_ns in others_ns)
        if is_clear and not is_in_burst and packet_ns - cue_ns < _LATE_NS:
            yield cue, packet


def _pairs_in_order(
    cues_ns: Sequence[int], packets_ns: Sequence[int], known: dict[int, int]
) -> Iterator[tuple[int, int]]:
    """Between the known pairs, some cues that are followed by just as many packets go with them in order."""
    taken = set(known.values())
    moments = [(time_ns, False, cue) for cue, time_ns in enumerate(cues_ns)]
    moments += [(time_ns, True, packet) for packet, time_ns in enumerate(packets_ns) if packet not in taken]
    cues: list[int] = []
    packets: list[int] = []
    last_ns = 0
    for time_ns, is_packet, place in [*sorted(moments), (2**63, False, -1)]:
        is_apart = time_ns - last_ns > _LATE_NS
        last_ns = time_ns
        if is_apart or (not is_packet and (place in known or len(packets) >= len(cues))):
            if len(packets) == len(cues):
                yield from zip(cues, packets, strict=True)
            cues, packets = [], []
        if is_packet and cues:
            packets.append(place)
        elif not is_packet and place not in known:
            cues.append(place)
