"""Expands a scenario's `sweep` into its points, each a validated scenario."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from testbed.errors import InputError
from testbed.scenario.load import assemble, resolve
from testbed.scenario.model import Scenario
from testbed.scenario.overrides import Override, apply_overrides, read_key_path, read_override
from testbed.scenario.syntax.origins import KeyPath
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.yaml_reader import read_file

MAX_POINTS = 5_000

# What one key of a sweep may be: for each label, the overrides that it stands for.
_Choices = dict[str, list[Override]]


@dataclass(frozen=True)
class Point:
    labels: Mapping[str, str]  # for each key of the sweep, its value as written or the name of its case
    scenario: Scenario


def load_points(
    path: str | PathLike[str],
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    backend: str | None = None,
) -> list[Point]:
    """Every point of a file's sweep, or none if it has no sweep. Raises InputError for the first bad one.

    A key that `overrides`, `seed` or `backend` gives is no longer swept.
    """
    file = Path(path)
    root = read_file(file, str(file))
    given = []
    for override in map(read_override, overrides):
        if override.key_path[0] == "sweep":
            root = _aim_at_sweep(override, root.at("sweep")).apply(root)
        else:
            given.append(override)
    sweep, root = root.at("sweep"), root.without("sweep")
    if sweep.empty or sweep.value == {}:
        return []
    fixed = {override.key_path for override in given} | (set() if seed is None else {("seed",)})
    axes = _read_axes(sweep, fixed, fixes_backend=backend is not None)
    if (count := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise sweep.error(f"sweep: {count:,} points are more than the limit of {MAX_POINTS:,}")
    points = []
    for chosen in itertools.product(*axes.values()):
        labels = dict(zip(axes, chosen, strict=True))
        own = [override for key, label in labels.items() for override in axes[key][label]]
        try:
            changed, warnings = apply_overrides(root, file, [*given, *own])
            scenario = resolve(assemble(changed, file, (), seed, backend)[0], warnings)
        except InputError as error:
            raise InputError(f"{error}\n  in the sweep's point {describe_labels(labels)}") from None
        points.append(Point(labels, scenario))
    return points


def describe_labels(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={label}" for key, label in labels.items()) or "(no keys)"


def _aim_at_sweep(override: Override, sweep: Item) -> Override:
    """The keys of `sweep`, and of its cases, have dots of their own."""
    rest = override.key_path[1:]
    kept = 2 if rest and sweep.at(rest[0]).entries else 0
    joined = [".".join(rest[kept:])] if rest[kept:] else []
    return Override(("sweep", *rest[:kept], *joined), override.item)


def _read_axes(sweep: Item, fixed: set[KeyPath], fixes_backend: bool) -> dict[str, _Choices]:
    if not sweep.entries:
        raise sweep.error("sweep: expected keys with their values, such as `seed: [1, 2, 3]`")

    def is_free(override: Override) -> bool:
        return override.key_path not in fixed and not (fixes_backend and override.key_path[-1] == "backend")

    axes = {}
    setters: dict[KeyPath, str] = {}
    for key, item in sweep.entries.items():
        if item.value is None:
            continue
        choices = _read_cases(key, item) if item.entries else _read_values(key, item)
        free = {label: list(filter(is_free, overrides)) for label, overrides in choices.items()}
        for override in itertools.chain(*free.values()):
            if (other := setters.setdefault(override.key_path, key)) != key:
                raise override.item.error(
                    f"sweep.{key}: {'.'.join(override.key_path)} is already swept by sweep.{other}"
                )
        if item.entries or any(free.values()):
            axes[key] = free
    return axes


def _read_values(key: str, item: Item) -> _Choices:
    if not item.elements:
        raise item.error(f"sweep.{key}: expected a list of values, such as [1, 2, 3], or labelled cases")
    choices: _Choices = {}
    for element in item.elements:
        if (label := _label(element)) in choices:
            raise element.error(f"sweep.{key}: {label} is listed twice")
        choices[label] = [_override(key, element)]
    return choices


def _read_cases(key: str, item: Item) -> _Choices:
    choices: _Choices = {}
    for label, case in item.entries.items():
        if case.value is None:
            continue
        if case.empty:
            raise case.error(f"sweep.{key}.{label}: is blank; write {{}} for a case that changes nothing")
        if not isinstance(case.value, dict):
            raise case.error(
                f"sweep.{key}.{label}: a case is a mapping, such as {{topology: line-2.yaml}}. "
                f"To sweep one key, write it with dots, as `{key}.{label}: [...]`"
            )
        choices[label] = [_override(name, value) for name, value in case.entries.items()]
    if not choices:
        raise item.error(f"sweep.{key}: has no cases; write {{}} for a case that changes nothing")
    return choices


def _override(key: str, value: Item) -> Override:
    key_path = read_key_path(key, value.origin)
    if key_path[0] == "sweep":
        raise value.error("sweep: a sweep cannot change itself")
    return Override(key_path, value)


def _label(item: Item) -> str:
    if isinstance(item.value, dict):
        return "{" + ", ".join(f"{key}: {_label(part)}" for key, part in item.value.items()) + "}"
    if isinstance(item.value, list):
        return "[" + ", ".join(map(_label, item.value)) + "]"
    return "null" if item.value is None else item.value
