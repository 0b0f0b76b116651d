"""Checks `expect` against the scenario when it loads, and against the summary when it has run."""

import math
from collections.abc import Mapping
from typing import Any

from testbed.scenario.figures import SHARES, summary_figures
from testbed.scenario.model import Bounds, Scenario
from testbed.scenario.syntax.origins import KeyPath
from testbed.scenario.syntax.tree import Item


def check_expectations(scenario: Scenario, written: Item) -> None:
    figures = summary_figures(scenario)
    for key, bounds in scenario.expect.items():
        item = written.at(key)
        try:
            paths = figures.expand(tuple(key.split(".")))
        except ValueError as error:
            raise item.error(f"expect.{key}: {error}") from None
        if bounds == Bounds():
            raise item.error(f"expect.{key}: needs `min`, `max` or both, as in {{min: 0.99}}")
        if bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
            raise item.error(f"expect.{key}: min {bounds.min:g} is above max {bounds.max:g}")
        in_percent = any("%" in str(item.at(name).value) for name in ("min", "max"))
        if in_percent and not all(path[-1] in SHARES for path in paths):
            raise item.error(f"expect.{key}: this figure is not a share, so write a plain number, without %")


def evaluate_expectations(scenario: Scenario, summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One entry, {key, value, min, max, passed}, for each figure that `expect` reaches.

    `*` expands over the scenario's names, so a flow that the summary lacks fails instead of being skipped.
    A part of a run proves nothing either way, so `passed` is None unless the run completed.
    """
    figures = summary_figures(scenario)
    results = []
    for key, bounds in scenario.expect.items():
        if bounds.min is None and bounds.max is None:
            continue  # it only bounds a change between two runs
        for path in figures.expand(tuple(key.split("."))):
            value = _figure(summary, path)
            passed = (
                value is not None
                and (bounds.min is None or value >= bounds.min)
                and (bounds.max is None or value <= bounds.max)
            )
            results.append(
                {
                    "key": ".".join(path),
                    "value": value,
                    "min": bounds.min,
                    "max": bounds.max,
                    "passed": bool(passed) if summary["status"] == "completed" else None,
                }
            )
    return results


def _figure(summary: Mapping[str, Any], path: KeyPath) -> Any:
    value: Any = summary
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return None if value is None or math.isnan(value) else value
