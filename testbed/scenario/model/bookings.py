"""What the events so far have taken: names, and nodes' scarce means. One more is checked without the rest."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from testbed.basics import SECOND
from testbed.scenario.limits import MAX_ENDLESS_CLAIMS, MAX_OCCURRENCES
from testbed.scenario.model.event import Claim, Event
from testbed.scenario.syntax.units import TIME

_FOR_EVER_NS = 2**63
_ENDLESS_COUNTS_FOR_NS = 60 * SECOND


class ClashError(ValueError):
    def __init__(self, key: str | None, cause: str) -> None:
        super().__init__(cause)
        self.key = key  # of the event, that is to blame


class Bookings:
    """They are of no more use after a `ClashError`."""

    def __init__(self, horizon_ns: int, has_open_end: bool) -> None:
        self.events: tuple[Event, ...] | None = None  # those that are booked, for whoever goes on from here
        self.by_kind: defaultdict[str, list[Event]] = defaultdict(list)
        self.nodes_named = 0
        self._horizon_ns = horizon_ns
        self._has_open_end = has_open_end
        self._names: dict[str, Event] = {}
        self._occurrences = 0
        self._calendars: defaultdict[Hashable, _Calendar] = defaultdict(_Calendar)

    def stand_for(self, events: tuple[Event, ...], horizon_ns: int) -> bool:
        return self.events is events and self._horizon_ns == horizon_ns

    def add(self, event: Event) -> None:
        self.events = None
        self.by_kind[event.action.kind].append(event)
        if event.name is not None and (other := self._names.setdefault(event.name, event)) is not event:
            raise ClashError("name", f"the name is already used at {other.place}")
        is_endless = self._has_open_end and event.every_ns is not None and event.until_ns is None
        starts_ns = event.starts_ns(event.at_ns + _ENDLESS_COUNTS_FOR_NS if is_endless else self._horizon_ns)
        self._occurrences += len(starts_ns)
        if self._occurrences > MAX_OCCURRENCES:
            raise ClashError(
                "every",
                f"brings the events to {self._occurrences:,} occurrences, "
                f"more than the limit of {MAX_OCCURRENCES:,}",
            )
        for claim in event.claims:
            calendar = self._calendars[claim.resource]
            if is_endless:
                calendar.book_endless(event, claim, self._horizon_ns)
            else:
                for start_ns in starts_ns:
                    calendar.book(start_ns, start_ns + (claim.held_ns or _FOR_EVER_NS), event, claim)


@dataclass(frozen=True)
class _Turns:
    """Spans of `held_ns`, too many to list."""

    starts_ns: range
    held_ns: int
    event: Event

    def first_clash_with_span(self, start_ns: int, end_ns: int) -> int | None:
        over = max(0, (start_ns - self.held_ns - self.starts_ns.start) // self.starts_ns.step + 1)
        later_ns = self.starts_ns[over:]
        return max(start_ns, later_ns[0]) if later_ns and later_ns[0] < end_ns else None

    def first_start_within(self, other: "_Turns") -> int | None:
        early = max(0, -((self.starts_ns.start - other.starts_ns.start) // self.starts_ns.step))
        if not (later_ns := self.starts_ns[early:]):
            return None
        turn = _first_below(
            later_ns.start - other.starts_ns.start, later_ns.step, other.starts_ns.step, other.held_ns
        )
        return None if turn is None or turn >= len(later_ns) else later_ns[turn]


class _Calendar:
    """Who holds one resource, from each of a list of times until the next."""

    def __init__(self) -> None:
        self._times_ns = [0]
        self._holders: list[tuple[Event, ...]] = [()]
        self._endless: list[_Turns] = []

    def book(self, start_ns: int, end_ns: int, event: Event, claim: Claim) -> None:
        for turns in self._endless:
            _refuse_at(turns.first_clash_with_span(start_ns, end_ns), turns.event, claim)
        for index in range(self._split(start_ns), self._split(end_ns)):
            if len(self._holders[index]) == claim.places:
                _refuse_at(self._times_ns[index], self._holders[index][0], claim)
            self._holders[index] += (event,)

    def book_endless(self, event: Event, claim: Claim, horizon_ns: int) -> None:
        """Events can take turns at a single place. Of several, each keeps those that it needs for ever."""
        starts_ns, held_ns = event.starts_ns(horizon_ns), claim.held_ns or _FOR_EVER_NS
        if claim.places > 1 or held_ns > starts_ns.step:
            for start_ns in starts_ns[: math.ceil(held_ns / starts_ns.step)]:
                self.book(start_ns, _FOR_EVER_NS, event, claim)
            return
        if len(self._endless) == MAX_ENDLESS_CLAIMS:
            cause = f"a node may have {MAX_ENDLESS_CLAIMS} such events that never end; give this one `until`"
            raise ClashError("every", cause)
        own = _Turns(starts_ns, held_ns, event)
        for other in self._endless:
            clashes_ns = {own.first_start_within(other), other.first_start_within(own)}
            _refuse_at(min((ns for ns in clashes_ns if ns is not None), default=None), other.event, claim)
        for index in range(bisect_right(self._times_ns, event.at_ns) - 1, len(self._times_ns) - 1):
            for holder in self._holders[index]:
                _refuse_at(own.first_clash_with_span(*self._times_ns[index : index + 2]), holder, claim)
        self._endless.append(own)

    def _split(self, time_ns: int) -> int:
        index = bisect_left(self._times_ns, time_ns)
        if self._times_ns[index : index + 1] != [time_ns]:
            self._times_ns.insert(index, time_ns)
            self._holders.insert(index, self._holders[index - 1])
        return index


def _refuse_at(time_ns: int | None, other: Event, claim: Claim) -> None:
    if time_ns is not None:
        raise ClashError(None, claim.refusal.format(at=TIME.write(time_ns), other=other.place))


def _first_below(start: int, step: int, modulus: int, bound: int) -> int | None:
    """The least k from 0 with (start + k * step) % modulus < bound, found as Euclid finds a divisor."""
    start, step = start % modulus, step % modulus
    if start < bound:
        return 0
    if step == 0:
        return None
    # It can only come below the bound as it wraps. After wrap w + 1 it is (start - modulus * (w + 1)) % step.
    # Mirrored within the bound, that goes up by modulus % step: the same question, in smaller numbers.
    reach = min(bound, step)
    wraps = _first_below(reach - 1 - (start - modulus), modulus, step, reach)
    return None if wraps is None else -((start - modulus * (wraps + 1)) // step)
