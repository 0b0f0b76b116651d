"""The scenario's JSON Schema and its reference page, both made from the definitions of its keys."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from testbed.plugins import installed_plugins
from testbed.scenario.events.resolving import events_value
from testbed.scenario.importers.topology import TOPOLOGY
from testbed.scenario.keys import Key, Keys, Value
from testbed.scenario.model import Scenario

_Titles = Mapping[type[Keys], str]


def json_schema() -> dict[str, Any]:
    """It knows keys, types, choices and plain numbers' ranges. Units and wider rules are left to `check`."""
    titles = _sections()
    parts = {title.replace(" ", "-"): _section_schema(keys, titles) for keys, title in titles.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "mesh-testbed scenario",
        **parts.pop(Scenario.title),
        "type": "object",
        "required": list(Scenario.required_keys()),
        "$defs": parts,
    }


def markdown() -> str:
    lines = [
        "# Scenario reference",
        "",
        "Every key, as `testbed schema --markdown` prints it.",
        "[Scenario files](scenario.md) says how they fit together.",
    ]
    titles = _sections()
    for keys, title in titles.items():
        lines += ["", f"## {title}", ""]
        if bases := _bases(keys):
            lines += [f"It has the keys of {' and '.join(_link(titles[base]) for base in bases)}.", ""]
        inherited = [key for base in bases for key in _keys(base).values()]
        if own := [key for key in _keys(keys).values() if key not in inherited]:
            lines += ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
            lines += [_row(key, titles) for key in own]
        else:
            lines.pop()
    return "\n".join(lines) + "\n"


def _row(key: Key, titles: _Titles) -> str:
    default = "required" if key.is_required else _code(_default(key))
    shown = key.value.shown
    for keys in dict.fromkeys(_referred(key.value.schema)):
        shown = shown.replace(f"[{keys.title}]", _link(titles[keys]))
    return f"| `{key.name}` | {default} | {shown} | {key.meaning} |"


def _link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _bases(keys: type[Keys]) -> list[type[Keys]]:
    """The sections whose keys it has too."""
    bases = [base for base in keys.__bases__ if issubclass(base, Keys) and base is not Keys and _keys(base)]
    return [each for base in bases for each in ([base] if _adds_keys(base) else _bases(base))]


def _adds_keys(keys: type[Keys]) -> bool:
    return not any(_keys(base) == _keys(keys) for base in _bases(keys))


def _read_above() -> Mapping[str, Value[Any]]:
    """Keys at the top of a scenario whose values are defined by packages above the model."""
    return {"topology": TOPOLOGY, "events": events_value(installed_plugins())}


def _keys(keys: type[Keys]) -> Mapping[str, Key]:
    above = _read_above() if keys is Scenario else {}
    defined = keys.keys_with_plugins()
    return {name: replace(key, value=above.get(name, key.value)) for name, key in defined.items()}


def _sections() -> _Titles:
    """Each section that a scenario can hold, with a title that no other has. Topologies come last."""
    titles: dict[type[Keys], str] = {}

    def visit(keys: type[Keys]) -> None:
        if keys not in titles:
            namesakes = sum(other.title == keys.title for other in titles)
            titles[keys] = f"{keys.title} {namesakes + 1}" if namesakes else keys.title
            in_order = sorted(_keys(keys).values(), key=lambda key: key.name == "topology")
            for inner in (*_bases(keys), *_referred([key.value.schema for key in in_order])):
                visit(inner)

    visit(Scenario)
    return titles


def _referred(schema: object) -> Iterator[type[Keys]]:
    if isinstance(schema, type) and issubclass(schema, Keys):
        yield schema
    elif isinstance(schema, Mapping | list):
        for part in schema.values() if isinstance(schema, Mapping) else schema:
            yield from _referred(part)


def _section_schema(keys: type[Keys], titles: _Titles) -> dict[str, Any]:
    properties = {}
    for name, key in _keys(keys).items():
        schema = _with_references(key.value.schema, titles)
        properties[name] = {"description": key.meaning, "anyOf": [schema, {"type": "null"}]}
        if (default := _default(key)) is not None:
            properties[name]["default"] = default
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _with_references(schema: Any, titles: _Titles) -> Any:
    if isinstance(schema, list):
        return [_with_references(part, titles) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    if keys := schema.get("$ref"):
        place = f"#/$defs/{titles[keys].replace(' ', '-')}"
        return {"required": list(keys.required_keys()), **schema, "$ref": place}
    return {word: _with_references(part, titles) for word, part in schema.items()}


def _default(key: Key) -> Any:
    """None if it has none, or only a section's own, or an empty list."""
    written = None if key.is_required or key.default == () else key.write(key.default)
    return None if isinstance(written, dict) else written


def _code(value: object) -> str:
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"
