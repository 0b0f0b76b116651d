"""Means over seeds, with their confidence intervals."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from testbed.compare.outcomes import Outcome, by_case, figure_names, label_columns
from testbed.errors import InputError
from testbed.scenario.syntax.spelling import unknown
from testbed.summary.digits import written
from testbed.summary.run import measure_of

_CONFIDENCE = 0.95
_COLUMNS = ("figure", "seeds", "mean", "ci95_low", "ci95_high")
_HEADLINES = ("flows.*.goodput_kbps", "flows.*.reliability", "flows.*.latency_ms.median", "flows.*.rtt_ms")
_ANY_NUMBER = (-math.inf, math.inf)
_WITHOUT_FLOWS = ("nodes.*.radio_duty_cycle",)


@dataclass(frozen=True)
class Estimate:
    count: int
    mean: float  # NaN with no values
    margin: float  # half of Student's interval; NaN with fewer than two values
    possible: tuple[float, float] = _ANY_NUMBER

    @property
    def low(self) -> float:
        return max(self.mean - self.margin, self.possible[0])  # a NaN that comes first stays

    @property
    def high(self) -> float:
        return min(self.mean + self.margin, self.possible[1])

    def __str__(self) -> str:
        if self.count < 2:
            return written(self.mean, 4) if self.count else "-"
        if (self.low, self.high) == (self.mean - self.margin, self.mean + self.margin):
            return f"{written(self.mean, 4)} ± {written(self.margin, 2)}"
        return f"{written(self.mean, 4)} ({written(self.low, 4)} to {written(self.high, 4)})"


def estimate(values: Sequence[float], possible: tuple[float, float] = _ANY_NUMBER) -> Estimate:
    """By Student's t, because sweeps have few seeds."""
    count = len(values)
    if count < 2:
        return Estimate(count, values[0] if values else math.nan, math.nan, possible)
    mean = statistics.fmean(values)
    squares = math.fsum((value - mean) ** 2 for value in values) if min(values) < max(values) else 0
    return Estimate(count, mean, _quantile(count) * math.sqrt(squares / (count - 1) / count), possible)


@cache
def _quantile(count: int) -> float:
    from scipy.special import stdtrit  # slow to load, and one seed has no interval

    return float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2))


def measured(outcomes: Iterable[Outcome], figure: str) -> dict[int, float]:
    """By seed. A run that broke measured only a part of its time, so it does not count."""
    return {
        outcome.summary.seed: value
        for outcome in outcomes
        if outcome.summary.is_complete and (value := outcome.figures.get(figure)) is not None
    }


def over_seeds(outcomes: Iterable[Outcome], figure: str) -> Estimate:
    return _within_bounds(list(measured(outcomes, figure).values()), figure)


def _within_bounds(values: Sequence[float], figure: str) -> Estimate:
    """The interval ends where the figure does: the true mean cannot lie in what is cut off."""
    least, most = _bounds(figure)
    is_inside = not values or (least <= min(values) and max(values) <= most)
    return estimate(values, (least, most) if is_inside else _ANY_NUMBER)


@lru_cache(maxsize=1 << 16)
def _bounds(figure: str) -> tuple[float, float]:
    measure = measure_of(figure)
    return (measure.least, measure.most) if measure else (0, math.inf)  # a count or an amount


def means_columns(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """With a row for each case and figure that was measured."""
    cases = by_case(outcomes)
    rows: list[tuple[object, ...]] = []
    for case, runs in cases.items():
        labels = tuple(dict(case).values())
        by_seed = {run.summary.seed: run.figures for run in runs if run.summary.is_complete}
        for figure in figure_names(runs):
            values = [value for each in by_seed.values() if (value := each.get(figure)) is not None]
            if len(values) == 1:  # a large mesh has thousands of figures, and these need no estimate
                rows.append((*labels, figure, 1, float(values[0]), math.nan, math.nan))
            elif values:
                found = _within_bounds(values, figure)
                rows.append((*labels, figure, found.count, found.mean, float(found.low), float(found.high)))
    names = [*label_columns(next(iter(cases)), _COLUMNS), *_COLUMNS]
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """`*` stands for one name, as under `expect`."""
    wanted = pattern.split(".")
    return [
        name
        for name in names
        if len(parts := name.split(".")) == len(wanted)
        and all(want in ("*", part) for want, part in zip(wanted, parts, strict=True))
    ]


def choose_figures(outcomes: Sequence[Outcome], patterns: Sequence[str] = ()) -> list[str]:
    """Without patterns: the figures that `expect` bounds, and each flow's main ones."""
    names = figure_names(outcomes)
    for pattern in patterns:
        if not matching(pattern, names):
            raise InputError(unknown("figure", pattern, names))
    if not patterns:
        complete = [outcome.figures for outcome in outcomes if outcome.summary.is_complete]
        names = [name for name in names if any(figures.get(name) is not None for figures in complete)]
        has_flows = any(name.startswith("flows.") for name in names)
        expected = dict.fromkeys(e.key for o in outcomes for e in o.summary.expectations)
        patterns = [*(_HEADLINES if has_flows else _WITHOUT_FLOWS), *expected]
    return list(dict.fromkeys(name for pattern in patterns for name in matching(pattern, names)))
