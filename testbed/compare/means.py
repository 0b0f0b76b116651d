"""Means over seeds, with their confidence intervals."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import stdtrit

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


def estimate(values: Sequence[float]) -> Estimate:
    """By Student's t, because sweeps have few seeds."""
    count = len(values)
    if count < 2:
        return Estimate(count, values[0] if values else math.nan, math.nan)
    quantile = float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2))
    return Estimate(count, statistics.fmean(values), quantile * statistics.stdev(values) / math.sqrt(count))


def measured(outcomes: Iterable[Outcome], figure: str) -> dict[int, float]:
    """By seed. A run that broke measured only a part of its time, so it does not count."""
    return {
        outcome.summary.seed: value
        for outcome in outcomes
        if outcome.summary.is_complete and (value := outcome.figures.get(figure)) is not None
    }


def over_seeds(outcomes: Iterable[Outcome], figure: str) -> Estimate:
    """The interval ends where the figure does: the true mean cannot lie in what is cut off."""
    values = list(measured(outcomes, figure).values())
    measure = measure_of(figure)
    least, most = (measure.least, measure.most) if measure else (0, math.inf)  # a count or an amount
    is_inside = all(least <= value <= most for value in values)
    return replace(estimate(values), possible=(least, most) if is_inside else _ANY_NUMBER)


def means_table(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """One row for each case and figure that was measured."""
    cases = by_case(outcomes)
    rows = [
        [*dict(case).values(), figure, e.count, e.mean, e.low, e.high]
        for case, runs in cases.items()
        for figure in figure_names(runs)
        if (e := over_seeds(runs, figure)).count
    ]
    return pd.DataFrame(rows, columns=[*label_columns(next(iter(cases)), _COLUMNS), *_COLUMNS])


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
        names = [name for name in names if measured(outcomes, name)]
        has_flows = any(name.startswith("flows.") for name in names)
        expected = dict.fromkeys(e.key for o in outcomes for e in o.summary.expectations)
        patterns = [*(_HEADLINES if has_flows else _WITHOUT_FLOWS), *expected]
    return list(dict.fromkeys(name for pattern in patterns for name in matching(pattern, names)))
