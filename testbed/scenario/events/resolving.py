"""Resolves `events`, and checks their times."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, get_args

from testbed.basics import SECOND
from testbed.scenario.events.actions import ActionResolver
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
from testbed.scenario.limits import MAX_OCCURRENCES
from testbed.scenario.model import Scenario
from testbed.scenario.schema.boards import check_event_on_real_air
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import TIME
from testbed.wire.board import MAX_FRAME_LOSSES
from testbed.wire.console import MAX_PACKET_LOSSES

LOSS_NOTICE_NS = 2 * SECOND  # a node that carries out a loss is told this long before it begins

_ACTION_KEYS = tuple(action.key for action in get_args(Action))


class _Written(NamedTuple):
    event: Event
    item: Item
    context: str


def resolve_events(
    items: Sequence[Item], forms: Sequence[EventForm], scenario: Scenario
) -> tuple[Event, ...]:
    """In the order of the file. They come on top of any events that `scenario` has."""
    resolver = ActionResolver(scenario)
    events = []
    named: dict[str, Item] = {}
    occurrences = 0
    for index, (item, form) in enumerate(zip(items, forms, strict=True)):
        context = f"events.{form.name or index}"
        if form.name in named:
            raise item.at("name").error(f"{context}: the name is already used at {named[form.name].origin}")
        if form.name is not None:
            named[form.name] = item
        key = _action_key(item, context)
        action = resolver.resolve(key, getattr(form, key), item.at(key), f"{context}.{key}")
        check_event_on_real_air(scenario, action, item.at(key), context)
        event = Event(form.at_ns, form.for_ns, form.every_ns, form.name, action)
        _check_times(event, item, context, scenario.duration_ns)
        occurrences += len(event.starts_ns(scenario.duration_ns))
        if occurrences > MAX_OCCURRENCES:
            raise item.at("every").error(
                f"{context}: brings the events to {occurrences:,} occurrences, "
                f"more than the limit of {MAX_OCCURRENCES:,}"
            )
        events.append(_Written(event, item, context))
    _check_moves(events, scenario.duration_ns)
    earlier = [_Written(event, new.item, new.context) for new in events[:1] for event in scenario.events]
    _check_losses([*earlier, *events], scenario)
    check_revocations(
        scenario.jedi,
        [(e.event.at_ns, e.event.action.grant, e.item) for e in events if isinstance(e.event.action, Revoke)],
    )
    return tuple(written.event for written in events)


def _action_key(item: Item, context: str) -> str:
    keys = [key for key, value in item.entries.items() if key in _ACTION_KEYS and value.value is not None]
    if not keys:
        raise item.error(f"{context}: needs an action, one of {', '.join(_ACTION_KEYS)}")
    if len(keys) > 1:
        cause = f"{keys[0]} and {keys[1]} cannot share an event; start the second with `- `"
        raise item.at(keys[1]).error(f"{context}: {cause}")
    return keys[0]


def _check_times(event: Event, item: Item, context: str, duration_ns: int) -> None:
    if event.at_ns >= duration_ns:
        end = TIME.write(duration_ns)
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


def _check_moves(events: Sequence[_Written], duration_ns: int) -> None:
    starts: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, (event, _, _) in enumerate(events):
        if isinstance(event.action, Move):
            starts[event.action.node] += [(start_ns, index) for start_ns in event.starts_ns(duration_ns)]
    for node, moves in starts.items():
        for (earlier_ns, earlier), (later_ns, later) in pairwise(sorted(moves)):
            if later_ns < earlier_ns + (events[earlier].event.for_ns or 1):
                raise events[later].item.error(
                    f"{events[later].context}: at {TIME.write(later_ns)} node {node!r} is already moving "
                    f"({events[earlier].item.origin}); two moves of one node may not overlap"
                )


def carriers(action: Action, scenario: Scenario) -> list[tuple[str, str | None]]:
    """The nodes that carry out a loss themselves, each with the sender whose frames it drops."""
    if isinstance(action, PacketLoss):
        return [(node, None) for node in action.nodes]
    if not isinstance(action, FrameLoss) or scenario.air != "real":
        return []
    ways = {(source, target) for source in action.pairs.sources for target in action.pairs.targets}
    ways |= {(target, source) for source, target in ways if action.pairs.both_ways}
    return sorted((target, source) for source, target in ways if source != target)


def _check_losses(events: Sequence[_Written], scenario: Scenario) -> None:
    changes: defaultdict[tuple[str, bool], list[tuple[int, int, int]]] = defaultdict(list)
    for index, (event, _, _) in enumerate(events):
        for node, sender in carriers(event.action, scenario):
            for start_ns in event.starts_ns(scenario.duration_ns):
                end_ns = start_ns + (event.for_ns or scenario.duration_ns)
                steps = [(start_ns - LOSS_NOTICE_NS, 1, index), (end_ns + SECOND, -1, index)]
                changes[node, sender is not None] += steps
    for (node, of_frames), steps in changes.items():
        most, what = (MAX_FRAME_LOSSES, "lossy links") if of_frames else (MAX_PACKET_LOSSES, "packet losses")
        held = 0
        for _, step, index in sorted(steps):
            if (held := held + step) > most:
                cause = f"node {node!r} has memory for {most} {what} in any 3 s"
                raise events[index].item.error(f"{events[index].context}: {cause}")
