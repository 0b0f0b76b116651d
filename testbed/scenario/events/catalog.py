"""Finds the kinds of event: those in the modules of `kinds`, and those that plug-ins bring."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from functools import cache

from testbed.errors import SetupError
from testbed.plugins import GROUPS, Plugin
from testbed.scenario.events import kinds
from testbed.scenario.events.kind import EventKind
from testbed.scenario.keys import Key, more_keys
from testbed.scenario.model.event import Timing
from testbed.scenario.model.extensions import Definition


@cache
def event_kinds(plugins: tuple[Plugin, ...] = ()) -> Mapping[str, type[EventKind]]:
    """By their keys. A scenario has those of the plug-ins that it names."""
    found: dict[str, type[EventKind]] = {}
    owners = dict.fromkeys(Timing.defined_keys(), "every event")
    for owner, kind in (*((k.__module__, k) for k in _built_in()), *_contributed(plugins)):
        if not (kind.kind and hasattr(kind, "meaning")):
            raise SetupError(f"{owner} is broken: the event {kind.__name__} needs a `kind` and a `meaning`")
        if kind.kind in owners:
            raise SetupError(f"{owner} adds the event key {kind.kind!r}, which {owners[kind.kind]} has too")
        found[kind.kind], owners[kind.kind] = kind, owner
    return found


def installed_event_keys() -> set[str]:
    """For a result's table, which may have any plug-in's. One that is broken has none."""
    keys = set(event_kinds())
    for group in GROUPS:
        for name in group.names():
            with suppress(SetupError):
                keys.update(event_kinds((group[name],)))
    return keys


class WrittenEvent(Timing):
    """An event as it is read. Only the subclass for a scenario's plug-ins has the keys of the kinds."""

    actions: Mapping[str, EventKind] = field(default_factory=dict)


@cache
def written_event(plugins: tuple[Plugin, ...]) -> type[WrittenEvent]:
    """With a key for each kind."""

    class Event(WrittenEvent):
        actions: Mapping[str, EventKind] = more_keys(
            lambda: (Key(name, kind.value(), kind.meaning) for name, kind in event_kinds(plugins).items())
        )

    return Event


def _contributed(plugins: Iterable[Plugin]) -> Iterator[tuple[str, type[EventKind]]]:
    for plugin in plugins:
        for kind in plugin.load(Definition).event_kinds:
            if not (isinstance(kind, type) and issubclass(kind, EventKind)):
                raise SetupError(f"{plugin} is broken: {kind!r} is no subclass of EventKind")
            yield str(plugin), kind


def _built_in() -> Iterator[type[EventKind]]:
    for found in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, type) and issubclass(value, EventKind) and value.__module__ == found.name:
                yield value
