"""The scenario's JSON Schema and its reference page, made from the forms and the resolved model."""

import dataclasses
import json
import re
from collections.abc import Iterator
from typing import Any

from testbed.scenario import model
from testbed.scenario.events import forms as event_forms
from testbed.scenario.events import model as event_model
from testbed.scenario.schema import written
from testbed.scenario.schema.form import Form
from testbed.scenario.schema.meanings import MEANINGS

_RESOLVED: dict[type[Form], Any] = {
    written.ScenarioForm: model.Scenario,
    written.ServerForm: model.Scenario,
    written.NodeForm: model.Node,
    written.CcaForm: model.Cca,
    written.PropagationForm: model.Propagation,
    written.FlowForm: model.Flow,
    written.PeriodicForm: model.Periodic,
    written.SealingForm: model.Sealing,
    written.JediForm: model.Jedi,
    event_forms.WifiForm: event_model.Wifi,
    event_forms.BluetoothForm: event_model.Bluetooth,
    event_forms.JamForm: event_model.Jam,
    event_forms.NoiseForm: event_model.Noise,
}
_TITLES = {"Periodic": "Traffic", "Bounds": "Expectation", "Cca": "CCA", "Jedi": "JEDI"}
_FORMS = {form.__name__: form for form in MEANINGS}

Schema = dict[str, Any]


def json_schema() -> Schema:
    """It knows keys, choices and plain numbers. Units and wider rules are left to `testbed check`."""
    schema = written.ScenarioForm.model_json_schema()
    for name, part in {"ScenarioForm": schema, **schema["$defs"]}.items():
        form = _FORMS[name]
        meanings = {
            key: text for base in reversed(form.__mro__) for key, text in MEANINGS.get(base, {}).items()
        }
        defaults = _defaults(form)
        part["type"] = ["object", "null"]
        for key, field in part["properties"].items():
            field.pop("title", None)
            field.pop("default", None)
            field.update(
                {"description": meanings[key]} | ({"default": defaults[key]} if key in defaults else {})
            )
            if field.get("type") in ("object", "array"):
                field["type"] = [field["type"], "null"]  # a section may be left blank
    del schema["$defs"]["GroupForm"]["required"]  # a topology may give the members
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "mesh-testbed scenario",
    }


def markdown() -> str:
    schema = json_schema()
    parts = {"ScenarioForm": schema, **schema["$defs"]}
    lines = [
        "# Scenario reference",
        "",
        "Every key, as `testbed schema --markdown` prints it.",
        "[Scenario files](scenario.md) says how they fit together.",
    ]
    for name in (name for name in _FORMS if name in parts):
        lines += ["", f"## {_title(name)}", "", "| Key | Default | Values | Meaning |", "|---|---|---|---|"]
        for key, field in parts[name]["properties"].items():
            if name != "GroupForm" or key == "nodes":
                default = (
                    "required" if key in parts[name].get("required", ()) else _code(field.get("default", ""))
                )
                lines.append(
                    f"| `{key}` | {default} | {', '.join(_values(field))} | {field['description']} |"
                )
    return "\n".join(lines) + "\n"


def _defaults(form: type[Form]) -> dict[str, Any]:
    if form not in _RESOLVED:
        return {}
    values = {
        field.name: field.default
        for field in dataclasses.fields(_RESOLVED[form])
        if field.default not in (dataclasses.MISSING, ()) and not dataclasses.is_dataclass(field.default)
    }
    return form.write(values) | {
        written.ScenarioForm: {"warmup": "auto"},
        written.NodeForm: {"firmware": "openthread"},
    }.get(form, {})


def _title(form_name: str) -> str:
    name = form_name.removesuffix("Form")
    return _TITLES.get(name, re.sub(r"(?<=.)[A-Z]", lambda letter: f" {letter[0].lower()}", name))


def _code(value: object) -> str:
    return "" if value == "" else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _values(field: Schema) -> Iterator[str]:
    for key in ("anyOf", "oneOf"):
        for branch in field.get(key, ()):
            yield from _values(branch)
    for key in ("items", "additionalProperties"):
        if isinstance(field.get(key), dict):
            yield from (
                f"{'a list of' if key == 'items' else 'by name:'} {each}" for each in _values(field[key])
            )
    for inner in field.get("patternProperties", {}).values():
        yield from (f"by name: {each}" for each in _values(inner))
    if "$ref" in field:
        title = _title(field["$ref"].rpartition("/")[2])
        yield f"[{title}](#{title.lower().replace(' ', '-')})"
    yield from map(_code, field.get("enum", [field["const"]] if "const" in field else ()))
    if "minimum" in field:
        yield f"{field['minimum']} to {field['maximum']}"
    if "$comment" in field:
        yield field["$comment"]
