"""Checks `expect` against the scenario when it loads, and against the summary when it has run."""

import math

from testbed.scenario.figures import summary_figures
from testbed.scenario.model import Bounds, Scenario
from testbed.scenario.syntax.origins import KeyPath
from testbed.scenario.syntax.tree import Item
from testbed.summary.digits import exactly
from testbed.summary.run import Expectation, Summary
from testbed.summary.section import Share


def check_expectations(scenario: Scenario, written: Item) -> None:
    if not scenario.expect:
        return
    figures = summary_figures(scenario)
    for key, bounds in scenario.expect.items():
        item = written.at(key)
        try:
            measures = figures.expand(tuple(key.split(".")))
        except ValueError as error:
            raise item.error(f"expect.{key}: {error}") from None
        if bounds == Bounds():
            raise item.error(f"expect.{key}: needs `min`, `max` or both, as in {{min: 0.99}}")
        if bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
            raise item.error(f"expect.{key}: min {exactly(bounds.min)} is above max {exactly(bounds.max)}")
        in_percent = any("%" in str(item.at(name).value) for name in ("min", "max"))
        if in_percent and not all(isinstance(measure, Share) for measure in measures.values()):
            raise item.error(f"expect.{key}: this figure is not a share, so write a plain number, without %")


def evaluate_expectations(scenario: Scenario, summary: Summary) -> list[Expectation]:
    """One for each figure that `expect` reaches.

    `*` expands over the scenario's names, so a flow that the summary lacks fails instead of being skipped.
    A part of a run proves nothing either way, so `passed` is None unless the run completed.
    """
    if not scenario.expect:
        return []
    figures, values = summary_figures(scenario), summary.as_dict()
    results = []
    for key, bounds in scenario.expect.items():
        if bounds.min is None and bounds.max is None:
            continue  # it only bounds a change between two runs
        for path in figures.expand(tuple(key.split("."))):
            value = _value_at(values, path)
            is_within = (
                value is not None
                and (bounds.min is None or value >= bounds.min)
                and (bounds.max is None or value <= bounds.max)
            )
            passed = is_within if summary.is_complete else None
            results.append(
                Expectation(
                    key=".".join(path), value=value, min=bounds.min, max=bounds.max, passed=passed, cause=None
                )
            )
    return results


def _value_at(level: object, path: KeyPath) -> float | None:
    for key in path:
        level = level.get(key) if isinstance(level, dict) else None
    return level if isinstance(level, int | float) and not math.isnan(level) else None
