"""Flows of firmware that we do not control, counted from what the nodes write to their logs."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from ipaddress import IPv6Address

from testbed.basics import SECOND
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.outages import Outages
from testbed.scenario.model import Scenario
from testbed.scenario.schema.log_patterns import SENDER_GROUPS, sequence_group
from testbed.simulation.identity import eui64

_LOGGED_LATE_NS = SECOND  # how long after its arrival a message's sending may be logged
_UNIVERSAL_BIT = 0x02 << 56  # which an interface identifier has inverted (RFC 4291)
_ID_BITS = 0xFFFF
_SEQUENCE_LIMIT = 2**63


class LogMember(MemberStats):
    """A sequence number of None stands for the latest message."""

    _early: tuple[int | None, int] = (None, 0)
    _first_sent_ns = _last_sent_ns = 0
    # Its LogFlow sets these.
    rate_per_ns: Callable[[int], float]  # of its whole flow, up to a time
    outages: Outages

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
        return (self._last_sent_ns - self._first_sent_ns) // (self.sent - 1) if self.sent > 1 else None

    def on_sent(self, time_ns: int, sequence: int | None) -> None:
        if not self.window or not self.start_ns <= time_ns < self.stop_ns:
            return
        self.sent += 1
        self._first_sent_ns, self._last_sent_ns = self._first_sent_ns or time_ns, time_ns
        self._under_way[self.sent if sequence is None else sequence] = time_ns
        early_sequence, arrived_ns = self._early
        if sequence is not None and sequence == early_sequence and time_ns - arrived_ns < _LOGGED_LATE_NS:
            self.on_arrival(arrived_ns, sequence)

    def on_arrival(self, time_ns: int, sequence: int | None) -> None:
        assert self.flow.patterns
        key = self.sent if sequence is None else sequence
        if key in self._under_way:
            self._deliver(time_ns, self.flow.patterns.size_bytes, key)
            self._early = (None, 0)
        else:
            self._early = (sequence, time_ns)

    def _off_ns(self, until_ns: int) -> int:
        return self.outages.off_ns(self.source_name, self.start_ns, min(self.stop_ns, until_ns))


class LogFlow:
    def __init__(self, scenario: Scenario, members: Sequence[LogMember], outages: Outages) -> None:
        patterns = members[0].flow.patterns
        assert patterns
        self._name = members[0].name
        self._members = members
        self._sent = re.compile(patterns.sent)
        self._arrived = re.compile(patterns.received or patterns.answered or "")
        self._senders = _Senders(scenario)
        self._sent_by: dict[str, list[LogMember]] = {}
        self._arrive_at: dict[str, dict[str, list[LogMember]]] = {}  # by their senders
        rate_per_ns = lru_cache(maxsize=1)(self._rate_per_ns)  # each member asks for it
        for member in members:
            member.rate_per_ns, member.outages = rate_per_ns, outages
            self._sent_by.setdefault(member.source_name, []).append(member)
            place = member.target_name if patterns.received else member.source_name
            self._arrive_at.setdefault(place, {}).setdefault(member.source_name, []).append(member)
        self._unread: Counter[str] = Counter()
        self._first_unread: dict[str, str] = {}

    def read(self, name: str, time_ns: int, line: str) -> None:
        try:
            if name in self._sent_by and (match := self._sent.search(line)):
                for member in self._sent_by[name]:
                    member.on_sent(time_ns, _sequence(match))
            if name in self._arrive_at and (match := self._arrived.search(line)):
                senders = self._arrive_at[name]
                for member in senders.get(self._senders.named_in(match) or next(iter(senders)), ()):
                    member.on_arrival(time_ns, _sequence(match))
        except _UnreadableError as error:
            self._unread[str(error)] += 1
            self._first_unread.setdefault(str(error), line)

    def warnings(self) -> list[str]:
        found = [
            f"flow {self._name} left out {count} lines that {cause}, such as {self._first_unread[cause]!r}"
            for cause, count in self._unread.items()
        ]
        if self._members[0].window and not any(member.sent for member in self._members):
            found.append(f"no line matched the `sent` pattern of flow {self._name} while it was on")
        return found

    def _rate_per_ns(self, until_ns: int) -> float:
        on_ns = sum(member.on_ns(until_ns) for member in self._members)
        return sum(member.sent for member in self._members) / on_ns if on_ns > 0 else 0


class _UnreadableError(Exception):
    pass


class _Senders:
    """Finds the node that a log line names."""

    def __init__(self, scenario: Scenario) -> None:
        self._names = scenario.nodes.keys()
        self._by_address = {eui64(scenario, name) & ~_UNIVERSAL_BIT: name for name in scenario.nodes}
        ids = Counter(address & _ID_BITS for address in self._by_address)
        # Firmware may put its maker's prefix in front, so the last two bytes count where they are unique.
        self._by_end = {a & _ID_BITS: name for a, name in self._by_address.items() if ids[a & _ID_BITS] == 1}
        self._by_id = self._by_end | {node.id: name for name, node in scenario.nodes.items() if node.id}

    def named_in(self, match: re.Match[str]) -> str | None:
        """None if the pattern has no group for the sender."""
        groups: Mapping[str, str | None] = match.groupdict()
        if not groups.keys() & SENDER_GROUPS:
            return None
        name = groups.get("node")
        try:
            if text := groups.get("id"):
                name = self._by_id.get(_integer(text))
            elif text := groups.get("address"):
                address = _interface_id(text)
                name = self._by_address.get(address & ~_UNIVERSAL_BIT) or self._by_end.get(address & _ID_BITS)
        except ValueError:
            name = None
        if name not in self._names:
            raise _UnreadableError("name no node of the scenario as the sender")
        return name


def _interface_id(text: str) -> int:
    """Of an IPv6 address, or of a link-layer address in any usual spelling."""
    if "::" in text or (text.count(":") == 7 and any(len(part) != 2 for part in text.split(":"))):
        return int(IPv6Address(text.strip("[]"))) % 2**64
    return int(re.sub(r"[:.-]", "", text), 16)


def _integer(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def _sequence(match: re.Match[str]) -> int | None:
    if (group := sequence_group(match.re)) is None:
        return None
    try:
        return _integer(match[group] or "") % _SEQUENCE_LIMIT
    except ValueError:
        raise _UnreadableError("have no decimal or 0x number as their sequence") from None
