"""Resolves `events`, and checks their times."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.scenario.events.actions import ActionResolver
from testbed.scenario.events.bookings import Bookings, Claim, ClashError
from testbed.scenario.events.forms import EventForm
from testbed.scenario.events.model import (
    Action,
    ConsoleLine,
    Event,
    FrameLoss,
    Move,
    PacketLoss,
    Reset,
    Revoke,
)
from testbed.scenario.jedi import check_revocations
from testbed.scenario.model import Scenario
from testbed.scenario.schema.boards import check_event_on_real_air
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import Item, from_python
from testbed.scenario.syntax.units import TIME
from testbed.wire.board import MAX_FRAME_LOSSES
from testbed.wire.console import MAX_PACKET_LOSSES

LOSS_NOTICE_NS = 2 * SECOND  # a board that carries out a loss is told this long before it begins

_ACTION_KEYS = tuple(action.key for action in get_args(Action))


def with_event(scenario: Scenario, mapping: Mapping[str, object], at_ns: int) -> Scenario:
    """The scenario with one more event, which starts at `at_ns`. Raises InputError as for a file.

    `mapping` is what a file would hold, without `at`. Its `until` counts from `at_ns`, and its relative
    paths start at the working directory.
    """
    item = from_python(mapping, Origin("event", None, Path.cwd()))
    if "at" in item.entries:
        raise item.error("takes no `at`, because it starts now; let the time pass first")
    form = EventForm.read(item)
    times_ns = {"at": at_ns} | ({} if form.until_ns is None else {"until": at_ns + form.until_ns})
    item = item.with_entries({key: Item(TIME.write(ns), item.origin) for key, ns in times_ns.items()})
    return with_written_events(scenario, [item], [EventForm.read(item)])


def with_written_events(scenario: Scenario, items: Sequence[Item], forms: Sequence[EventForm]) -> Scenario:
    """They follow those that `scenario` has, in the order of the file."""
    bookings = _bookings(scenario)
    resolver = ActionResolver(scenario, bookings.nodes_named)
    added: list[Event] = []
    for index, (item, form) in enumerate(zip(items, forms, strict=True), len(scenario.events)):
        context = f"events.{form.name or index}"
        key = _action_key(item, context)
        action = resolver.resolve(key, getattr(form, key), item.at(key), f"{context}.{key}")
        check_event_on_real_air(scenario, action, item.at(key), context)
        place = context if item.origin.line is None else str(item.origin)
        event = Event(form.at_ns, form.for_ns, form.every_ns, form.name, action, form.until_ns, place)
        _check_times(event, item, context, scenario)
        added.append(event)
        try:
            bookings.add(event, _claims(event, scenario))
        except ClashError as clash:
            raise (item.at(clash.key) if clash.key else item).error(f"{context}: {clash}") from None
    if any(isinstance(event.action, Revoke) for event in added):
        written = [*((event, items[0]) for event in scenario.events), *zip(added, items, strict=True)]
        revocations = [(e.at_ns, e.action.grant, item) for e, item in written if isinstance(e.action, Revoke)]
        check_revocations(scenario.jedi, revocations)
    bookings.events, bookings.nodes_named = scenario.events + tuple(added), resolver.nodes_named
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
            bookings.add(event, _claims(event, scenario))
        except ClashError as clash:
            raise InputError(f"{event.place}: {clash}") from None
    return bookings


def _action_key(item: Item, context: str) -> str:
    keys = [key for key, value in item.entries.items() if key in _ACTION_KEYS and value.value is not None]
    if not keys:
        raise item.error(f"{context}: needs an action, one of {', '.join(_ACTION_KEYS)}")
    if len(keys) > 1:
        cause = f"{keys[0]} and {keys[1]} cannot share an event; start the second with `- `"
        raise item.at(keys[1]).error(f"{context}: {cause}")
    return keys[0]


def _check_times(event: Event, item: Item, context: str, scenario: Scenario) -> None:
    if event.until_ns is not None and event.every_ns is None:
        raise item.at("until").error(f"{context}.until: needs `every`; `for` ends a single occurrence")
    if event.until_ns is not None and event.until_ns <= event.at_ns:
        raise item.at("until").error(f"{context}.until: must be after the start, {TIME.write(event.at_ns)}")
    if event.at_ns >= scenario.horizon_ns:
        end = TIME.write(scenario.horizon_ns)
        raise item.at("at").error(f"{context}.at: must be before the end of the duration, {end}")
    if event.for_ns is not None and isinstance(event.action, Reset | ConsoleLine):
        advice = "use `power_off` to keep a node off" if isinstance(event.action, Reset) else "remove `for`"
        raise item.at("for").error(f"{context}.for: {event.action.key} takes no time; {advice}")
    if isinstance(event.action, Revoke) and (event.for_ns or event.every_ns):
        raise item.error(f"{context}: a revocation is for good, so it takes no `for` or `every`")
    if event.every_ns is None:
        return
    if event.for_ns is None and not isinstance(event.action, Reset | ConsoleLine | Move):
        raise item.at("every").error(f"{context}.every: needs `for`, or the first occurrence never ends")
    if event.for_ns is not None and event.every_ns < event.for_ns:
        raise item.at("every").error(f"{context}.every: must be at least `for`, {TIME.write(event.for_ns)}")


def carriers(action: Action, scenario: Scenario) -> list[tuple[str, str | None]]:
    """The nodes that carry out a loss themselves, each with the sender whose frames it drops."""
    if isinstance(action, PacketLoss):
        return [(node, None) for node in action.nodes]
    if not isinstance(action, FrameLoss) or scenario.air != "real":
        return []
    ways = {(source, target) for source in action.pairs.sources for target in action.pairs.targets}
    ways |= {(target, source) for source, target in ways if action.pairs.both_ways}
    return sorted((target, source) for source, target in ways if source != target)


def _claims(event: Event, scenario: Scenario) -> Iterator[Claim]:
    if isinstance(action := event.action, Move):
        refusal = f"at {{at}} node {action.node!r} is already moving ({{other}}); "
        yield Claim(
            ("move", action.node), 1, event.for_ns or 1, refusal + "two moves of one node may not overlap"
        )
    for node, sender in carriers(action, scenario):
        most, what = (MAX_FRAME_LOSSES, "lossy links") if sender else (MAX_PACKET_LOSSES, "packet losses")
        held_ns = event.for_ns and event.for_ns + LOSS_NOTICE_NS + SECOND
        yield Claim((what, node), most, held_ns, f"node {node!r} has memory for {most} {what} in any 3 s")
