"""An event's label, from which its random draws follow."""

import json
from pathlib import Path
from typing import Any

from testbed.scenario.events.reading import Nodes
from testbed.scenario.keys import Keys
from testbed.scenario.model.event import Event


def label_of(event: Event) -> str:
    """Its name, or else the values that were written for it, in one spelling.

    `until` is left out, because a run with an open end sets it from the duration.
    """
    if event.name:
        return event.name
    written = [_written(event, "until"), _written(event.action)]
    return f"({event.action.kind}) {json.dumps(written, sort_keys=True)}"


def _written(keys: Keys, *without: str) -> dict[str, Any]:
    """Without what has its default, so that a kind can gain keys."""
    defined = keys.defined_keys()
    return {
        name: _canonical(getattr(keys, defined[name].attribute), text)
        for name, text in keys.write(*without).items()
        if defined[name].is_required or text != defined[name].write(defined[name].default)
    }


def _canonical(value: object, text: Any) -> Any:
    match value:
        case Keys():
            return _written(value)
        case Nodes():  # a group goes by its name, since nodes may join it
            names = {each if isinstance(each, str) else json.dumps(_written(each)) for each in value.written}
            return sorted(names)
        case (Nodes(), *_):
            return sorted(_canonical(nodes, None) for nodes in value)
        case Path():  # a run reads a copy, in another folder
            return value.name
    return text
