"""Reads events into a scenario, with their checks, and writes them back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from testbed.errors import InputError
from testbed.plugins import Plugin
from testbed.scenario.events.catalog import WrittenEvent, event_kinds, written_event
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Census, Reading
from testbed.scenario.keys import Value, section, shapes
from testbed.scenario.model import Scenario
from testbed.scenario.model.bookings import Bookings, ClashError
from testbed.scenario.model.event import Event, Span
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import Item, from_python
from testbed.scenario.syntax.units import TIME


def events_value(plugins: tuple[Plugin, ...]) -> Value[tuple[WrittenEvent, ...]]:
    return shapes.listed(section(written_event(plugins)))


def with_written_events(scenario: Scenario, item: Item) -> Scenario:
    """`item` is a file's `events`."""
    written = () if item.empty else events_value(scenario.plugins).read(item, "events")
    return _extended(scenario, item.elements, written)


def with_settled_roles(scenario: Scenario, item: Item) -> Scenario:
    """Once it is known which images tell their roles, events that name roles are checked against those."""
    has_images = any(node.cli for node in scenario.nodes.values())
    if has_images and any(event.has_roles for event in scenario.events):
        return with_written_events(replace(scenario, events=(), bookings=None), item)
    return scenario


def with_event(scenario: Scenario, mapping: Mapping[str, object], at_ns: int) -> Scenario:
    """The scenario with one more event, which starts at `at_ns`. Raises InputError as for a file.

    `mapping` is what a file would hold, without `at`. Its `until` counts from `at_ns`, and its relative
    paths start at the working directory.
    """
    item = from_python(mapping, Origin("event", None, Path.cwd()))
    if "at" in item.entries:
        raise item.error("takes no `at`, because it starts now; let the time pass first")
    keys = written_event(scenario.plugins)
    until_ns = keys.read(item).until_ns
    times_ns = {"at": at_ns} | ({} if until_ns is None else {"until": at_ns + until_ns})
    item = item.with_entries({key: Item(TIME.write(ns), item.origin) for key, ns in times_ns.items()})
    return _extended(scenario, [item], [keys.read(item)])


def dump_events(scenario: Scenario) -> list[dict[str, Any]]:
    keys = written_event(scenario.plugins).defined_keys  # which loads every kind
    return [e.write() | {e.action.kind: keys()[e.action.kind].write(e.action)} for e in scenario.events]


def _extended(scenario: Scenario, items: Sequence[Item], written: Sequence[WrittenEvent]) -> Scenario:
    bookings = _bookings(scenario)
    census = Census(scenario, bookings.nodes_named)
    added: list[Event] = []
    for index, (item, own) in enumerate(zip(items, written, strict=True), len(scenario.events)):
        reading = Reading(census, item, f"events.{own.name or index}")
        added.append(_resolved(own, reading))
        try:
            bookings.add(added[-1])
        except ClashError as clash:
            cause = _with_role_advice(f"{reading.context}: {clash}", census)
            raise (item.at(clash.key) if clash.key else item).error(cause) from None
    for kind in dict.fromkeys(event.action.kind for event in added):
        event_kinds(scenario.plugins)[kind].check_together(scenario, bookings.by_kind[kind])
    bookings.events, bookings.nodes_named = scenario.events + tuple(added), census.nodes_named
    return replace(scenario, events=bookings.events, bookings=bookings)


def _bookings(scenario: Scenario) -> Bookings:
    """Its own, unless another scenario has gone on from them, or its events have changed."""
    own = scenario.bookings
    if own and own.stand_for(scenario.events, scenario.horizon_ns):
        return own
    bookings = Bookings(scenario.horizon_ns, scenario.open_end)
    bookings.nodes_named = own.nodes_named if own else 0
    for event in scenario.events:
        try:
            bookings.add(event)
        except ClashError as clash:
            raise event.error(str(clash)) from None
    return bookings


def _resolved(written: WrittenEvent, reading: Reading) -> Event:
    action, scenario, origin = _only_action(written, reading), reading.scenario, reading.item.origin
    own = reading.at(action.kind)
    reading.census.openings.clear()
    try:
        action = action.with_members(own).resolved(own)
    except InputError as error:
        raise InputError(_with_role_advice(str(error), reading.census)) from None
    if scenario.air == "real" and not action.works_on_real_air:
        kinds = event_kinds(scenario.plugins)
        possible = ", ".join(name for name, kind in kinds.items() if kind.works_on_real_air)
        cause = f"{action.kind} needs `air: simulated`; on real air there are {possible}"
        raise own.item.error(f"{reading.context}: {cause}")
    _check_start(written, reading)
    _check_span(written, action, reading)
    return Event(
        **{each.attribute: getattr(written, each.attribute) for each in Event.defined_keys().values()},
        action=action,
        place=f"{origin}: {reading.context}" if origin.line is None else str(origin),
        claims=tuple(action.claims(scenario, written.for_ns)),
        has_roles=bool(reading.census.openings),
    )


def _with_role_advice(cause: str, census: Census) -> str:
    """If it is about a node that was not named, but that a role may fall to."""
    for role, candidates, _ in census.openings.values():
        if any(f"node {name!r}" in cause for name in candidates):
            return f"{cause}. The role {role} may fall to that node; `among` limits who is chosen"
    return cause


def _only_action(written: WrittenEvent, reading: Reading) -> EventKind:
    if not written.actions:
        raise reading.error(f"needs an action, one of {', '.join(event_kinds(reading.scenario.plugins))}")
    first, *others = written.actions
    if others:
        cause = f"{first} and {others[0]} cannot share an event; start the second with `- `"
        raise reading.item.at(others[0]).error(f"{reading.context}: {cause}")
    return written.actions[first]


def _check_start(event: WrittenEvent, reading: Reading) -> None:
    if event.at_ns >= (end_ns := reading.scenario.horizon_ns):
        raise reading.at("at").error(f"must be before the end of the duration, {TIME.write(end_ns)}")
    if event.until_ns is not None and event.every_ns is None:
        raise reading.at("until").error("needs `every`; `for` ends a single occurrence")
    if event.until_ns is not None and event.until_ns <= event.at_ns:
        raise reading.at("until").error(f"must be after the start, {TIME.write(event.at_ns)}")


def _check_span(event: WrittenEvent, action: EventKind, reading: Reading) -> None:
    if action.span is Span.FINAL and (event.for_ns or event.every_ns):
        raise reading.error(f"{action.kind} is for good, so it takes no `for` or `every`")
    if action.span is Span.INSTANT and event.for_ns:
        raise reading.at("for").error(f"{action.kind} takes no time; {action.instead_of_for}")
    if action.span is Span.LASTS and event.every_ns and not event.for_ns:
        raise reading.at("every").error("needs `for`, or the first occurrence never ends")
    if event.every_ns and event.for_ns and event.every_ns < event.for_ns:
        raise reading.at("every").error(f"must be at least `for`, {TIME.write(event.for_ns)}")
