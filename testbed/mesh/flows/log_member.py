"""Flows of firmware that we do not control, counted from what the nodes write to their logs."""

import re
from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.mesh.flows.senders import Senders, read_address
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.outages import Outages
from testbed.scenario.model import Scenario
from testbed.scenario.schema.log_patterns import SENDER_GROUPS, sequence_group

_LOGGED_LATE_NS = SECOND  # how long after its arrival a message's sending may be logged
_NO_SENDER = "name no node of the scenario as the sender"
_LATEST_KEPT = 2048
_SEQUENCE_LIMIT = 2**63
_sequence_group = lru_cache(sequence_group)


class LogMember(MemberStats):
    """A sequence number of None stands for the latest message."""

    _early: tuple[int | None, int] = (None, 0)
    # Its LogFlow sets these.
    rate_per_ns: Callable[[int], float]  # of its whole flow, up to a time
    outages: Outages

    @cached_property
    def _sent_ns(self) -> "array[int]":
        """Of its first message, and its latest."""
        return array("q")

    @cached_property
    def superseded(self) -> list[tuple[int, int]]:
        """The lost messages whose numbers were used again, as after a reboot, and when they were sent."""
        return []

    @property
    def has_numbers(self) -> bool:
        assert self.flow.patterns
        return sequence_group(re.compile(self.flow.patterns.sent)) is not None

    @property
    def is_answered(self) -> bool:
        return bool(self.flow.patterns and self.flow.patterns.answered)

    def unmade(self, until_ns: int) -> int:
        """Its schedule is unknown, and it may have sent too little to show a rate of its own."""
        off_ns = self._off_ns(until_ns)
        return round(off_ns * self.rate_per_ns(until_ns)) if off_ns else 0

    def on_ns(self, until_ns: int) -> int:
        """How long its source had power while the flow was on."""
        return min(self.stop_ns, until_ns) - self.start_ns - self._off_ns(until_ns)

    @property
    def period_ns(self) -> int | None:
        """The mean time between its messages."""
        return (self._sent_ns[-1] - self._sent_ns[0]) // (self.sent - 1) if self.sent > 1 else None

    def on_sent(self, time_ns: int, sequence: int | None) -> None:
        if not self.window or not self.start_ns <= time_ns < self.stop_ns:
            return
        self.sent += 1
        self._sent_ns.append(time_ns)
        if len(self._sent_ns) > 2 * _LATEST_KEPT:
            del self._sent_ns[1:-_LATEST_KEPT]
        if sequence is not None and sequence in self._under_way:
            self.superseded.append((sequence, self._under_way[sequence]))
        self._under_way[self.sent if sequence is None else sequence] = time_ns
        early_sequence, arrived_ns = self._early
        if sequence is not None and sequence == early_sequence and time_ns - arrived_ns < _LOGGED_LATE_NS:
            self.on_arrival(arrived_ns, sequence)

    def on_arrival(self, time_ns: int, sequence: int | None) -> None:
        assert self.flow.patterns
        key = sequence
        if key is None:
            key = bisect(self._sent_ns, time_ns)
            key += self.sent - len(self._sent_ns) if key > 1 else 0
        if key in self._under_way:
            self._deliver(time_ns, self.flow.patterns.size_bytes, key)
            self._early = (None, 0)
        else:
            self._early = (sequence, time_ns)

    def _off_ns(self, until_ns: int) -> int:
        return self.outages.off_ns(self.source_name, self.start_ns, min(self.stop_ns, until_ns))


class _Arrival(NamedTuple):
    place: str
    time_ns: int
    sequence: int | None
    line: str


class LogFlow:
    def __init__(
        self, scenario: Scenario, members: Sequence[LogMember], outages: Outages, air: OnAir
    ) -> None:
        patterns = members[0].flow.patterns
        assert patterns
        self._name = members[0].name
        self._members = members
        self._sent = re.compile(patterns.sent)
        self._arrived = re.compile(patterns.received or patterns.answered or "")
        self._names = scenario.nodes.keys()
        self._senders = Senders(scenario, air)
        self._guessed: dict[int, str] = {}  # for addresses that nobody has sent with
        self._unplaced: dict[int, list[_Arrival]] = {}  # by their senders' addresses
        self._sent_by: dict[str, list[LogMember]] = {}
        self._arrive_at: dict[str, dict[str, list[LogMember]]] = {}  # by their senders
        rate_per_ns = lru_cache(maxsize=1)(self._rate_per_ns)  # each member asks for it
        for member in members:
            member.rate_per_ns, member.outages = rate_per_ns, outages
            self._sent_by.setdefault(member.source_name, []).append(member)
            place = member.target_name if patterns.received else member.source_name
            self._arrive_at.setdefault(place, {}).setdefault(member.source_name, []).append(member)
        self._strangers: Counter[str] = Counter()  # senders that are no sources of this flow
        self._unread: Counter[str] = Counter()
        self._first_unread: dict[str, str] = {}

    def read(self, name: str, time_ns: int, line: str) -> None:
        try:
            if name in self._sent_by and (match := self._sent.search(line)):
                for member in self._sent_by[name]:
                    member.on_sent(time_ns, _sequence(match))
            if name in self._arrive_at and (match := self._arrived.search(line)):
                self._on_arrival(_Arrival(name, time_ns, _sequence(match), line), match.groupdict())
        except _UnreadableError as error:
            self._unread[str(error)] += 1
            self._first_unread.setdefault(str(error), line)

    def settle(self) -> None:
        """Call it when the air has told of its frames, which is after the lines of the same time."""
        for address in [*self._unplaced]:
            if not (sender := self._senders.heard_with(address)) and (sender := self._senders.given(address)):
                self._guessed[address] = sender
            if sender:
                for arrival in self._unplaced.pop(address):
                    self._count(arrival, sender)

    def warnings(self) -> list[str]:
        found = [
            f"flow {self._name} left out {count} lines that {cause}, such as {self._first_unread[cause]!r}"
            for cause, count in self._unread.items()
        ]
        if unplaced := [arrival.line for arrivals in self._unplaced.values() for arrival in arrivals]:
            found.append(
                f"flow {self._name} left out {len(unplaced)} lines that {_NO_SENDER}, such as "
                f"{unplaced[0]!r}: no node has sent with that address, or with one that it derives from"
            )
        for sender, count in self._strangers.items():
            if not any(member.has_arrivals for member in self._members):
                found.append(
                    f"flow {self._name} left out {count} lines that name {sender}, none of its sources"
                )
        if self._members[0].window and not any(member.sent for member in self._members):
            found.append(f"no line matched the `sent` pattern of flow {self._name} while it was on")
        return found

    def _on_arrival(self, arrival: _Arrival, groups: Mapping[str, str | None]) -> None:
        sender = groups.get("node")
        try:
            if not groups.keys() & SENDER_GROUPS:
                sender = next(iter(self._arrive_at[arrival.place]))
            elif text := groups.get("id"):
                sender = self._senders.with_id(_integer(text))
            elif text := groups.get("address"):
                address = read_address(text)
                sender = self._senders.heard_with(address) or self._guessed.get(address)
                if not sender:
                    self._unplaced.setdefault(address, []).append(arrival)
                    return
        except ValueError:
            sender = None
        if not sender or sender not in self._names:
            raise _UnreadableError(_NO_SENDER)
        self._count(arrival, sender)

    def _count(self, arrival: _Arrival, sender: str) -> None:
        if sender not in self._arrive_at[arrival.place]:
            self._strangers[sender] += 1
        for member in self._arrive_at[arrival.place].get(sender, ()):
            member.on_arrival(arrival.time_ns, arrival.sequence)

    def _rate_per_ns(self, until_ns: int) -> float:
        on_ns = sum(member.on_ns(until_ns) for member in self._members)
        return sum(member.sent for member in self._members) / on_ns if on_ns > 0 else 0


class _UnreadableError(Exception):
    pass


def _integer(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def _sequence(match: re.Match[str]) -> int | None:
    if (group := _sequence_group(match.re)) is None:
        return None
    try:
        return _integer(match[group] or "") % _SEQUENCE_LIMIT
    except ValueError:
        raise _UnreadableError("have no decimal or 0x number as their sequence") from None
