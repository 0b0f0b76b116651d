"""Turns an action that names roles into one on nodes, by reading it again. So no kind knows of roles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import InputError
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Census, Reading
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Action, Event
from testbed.scenario.syntax.named_files import without_files
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import from_python

_LATEST_NS = 10 * MILLISECOND  # after its time, for an event that came before the nodes could be told


class Casting:
    """Of one event with roles."""

    def __init__(self, scenario: Scenario, event: Event, *, reads_files: bool = True) -> None:
        assert isinstance(event.action, EventKind)
        self._scenario = scenario
        self._value = event.action.value()
        self._origin = Origin(event.place, None, Path.cwd())
        item = from_python(self._value.write(event.action), self._origin)
        self._item = item if reads_files else without_files(item)
        self._kind = event.action.kind
        self._read(census := Census(scenario, 0))
        self._places = list(census.openings)
        self.openings = list(census.openings.values())  # one for each time that it names a role
        self.named = census.named

    def action(self, chosen: Sequence[tuple[str, ...]]) -> Action:
        """With the nodes for each of `openings`. Raises InputError if they do not suit it."""
        try:
            return self._read(Census(self._scenario, 0, chosen=dict(zip(self._places, chosen, strict=True))))
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{self._origin}: {self._kind}: ")) from None

    def detail(self, action: Action) -> str:
        """For the events table."""
        return f"{action.detail} ({self.mark})" if action.detail else self.mark

    @property
    def mark(self) -> str:
        return f"role: {'; '.join(str(opening.role) for opening in self.openings)}"

    def _read(self, census: Census) -> Action:
        reading = Reading(census, self._item, self._kind)
        return self._value.read(self._item, self._kind).with_members(reading).resolved(reading)


def as_happened(
    scenario: Scenario, rows: Iterable[Mapping[str, Any]], origin_s: float | None
) -> tuple[Event, ...]:
    """Its events, with each occurrence of one with roles as an event of its own, on the nodes that it met.

    `rows` are those of the events table, and `origin_s` is the start of measuring.
    """
    by_role = [event for event in scenario.events if event.has_roles]
    if not by_role:
        return scenario.events
    plain = tuple(event for event in scenario.events if not event.has_roles)
    if origin_s is None:
        return plain
    marked = [(round((row["time_s"] - origin_s) * SECOND), row) for row in rows if "role: " in _detail(row)]
    return (*plain, *(each for event in by_role for each in _occurrences(scenario, event, marked)))


def _occurrences(
    scenario: Scenario, event: Event, rows: Sequence[tuple[int, Mapping[str, Any]]]
) -> Iterator[Event]:
    casting, starts_ns = Casting(scenario, event, reads_files=False), event.starts_ns(scenario.horizon_ns)
    met: defaultdict[int, list[str]] = defaultdict(list)
    for time_ns, row in rows:
        is_alike = (row["event"], row["name"]) == (event.action.kind, event.name)
        turn = round((time_ns - starts_ns.start) / starts_ns.step)
        is_on_time = 0 <= turn < len(starts_ns) and abs(time_ns - starts_ns[turn]) < _LATEST_NS
        if is_alike and is_on_time and _detail(row).removesuffix(")").endswith(casting.mark):
            met[starts_ns[turn]].append(row["node"])
    actions: dict[tuple[str, ...], Action] = {}
    for start_ns, names in met.items():
        with suppress(InputError):  # the table does not tell the two ends of a link apart
            if (nodes := tuple(names)) not in actions:
                actions[nodes] = casting.action([nodes] * len(casting.openings))
            yield replace(
                event, at_ns=start_ns, every_ns=None, until_ns=None, action=actions[nodes], has_roles=False
            )


def _detail(row: Mapping[str, Any]) -> str:
    return row["detail"] if isinstance(row["detail"], str) else ""
