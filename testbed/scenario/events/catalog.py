"""Finds the kinds of event: those in the modules of `kinds`, and those that plug-ins bring."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache

from testbed.errors import SetupError
from testbed.scenario.events import kinds
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.model import Timing
from testbed.scenario.keys import Key, more_keys


@cache
def event_kinds() -> Mapping[str, type[EventKind]]:
    """By their keys."""
    found: dict[str, type[EventKind]] = {}
    for kind in _built_in():
        if found.setdefault(kind.kind, kind) is not kind or kind.kind in Timing.defined_keys():
            raise SetupError(f"{kind.__module__} adds the event key {kind.kind!r}, which is already taken")
    return found


class WrittenEvent(Timing):
    title = "Event"

    actions: Mapping[str, EventKind] = more_keys(
        lambda: (Key(name, kind.value(), kind.meaning) for name, kind in event_kinds().items())
    )


def _built_in() -> Iterator[type[EventKind]]:
    for found in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, type) and issubclass(value, EventKind) and value.__module__ == found.name:
                yield value
