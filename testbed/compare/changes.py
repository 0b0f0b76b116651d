"""How a figure differs between two sets of runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from testbed.compare.means import Estimate, estimate, measured, over_seeds
from testbed.compare.outcomes import Case, Outcome, by_case
from testbed.summary.digits import percent_beside


@dataclass(frozen=True)
class Change:
    old: Estimate
    new: Estimate
    share: float  # of the old mean; infinite from zero, and NaN if either is missing
    margin: float  # of the share's confidence interval; NaN unless both have the same seeds, two or more

    def __str__(self) -> str:
        return self.beside()

    def beside(self, *bounds: float | None) -> str:
        if not math.isfinite(self.share):
            return "-" if math.isnan(self.share) else "from zero"
        margin = "" if math.isnan(self.margin) else f" ± {self.margin:.1%}"
        return f"{percent_beside(self.share, *bounds)}%{margin}"


def change_of(figure: str, old_runs: Sequence[Outcome], new_runs: Sequence[Outcome]) -> Change:
    before, after = measured(old_runs, figure), measured(new_runs, figure)
    old, new = over_seeds(old_runs, figure), over_seeds(new_runs, figure)
    difference = new.mean - old.mean
    if not old.mean:
        return Change(old, new, difference and difference * math.inf, math.nan)
    # A seed fixes the shadowing and the phases on both sides, so its two runs make a pair.
    paired = [after[seed] - before[seed] for seed in before] if before.keys() == after.keys() else []
    return Change(old, new, difference / abs(old.mean), estimate(paired).margin / abs(old.mean))


def align(sides: Sequence[Sequence[Outcome]]) -> Mapping[Case, list[list[Outcome]]]:
    """For each case, each side's runs of it. The order of a sweep's keys does not matter."""
    spellings: dict[frozenset[tuple[str, str]], Case] = {}
    aligned: dict[Case, list[list[Outcome]]] = {}
    for number, side in enumerate(sides):
        for case, runs in by_case(side).items():
            known = spellings.setdefault(frozenset(case), case)
            aligned.setdefault(known, [[] for _ in sides])[number] = runs
    return aligned
