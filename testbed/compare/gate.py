"""The regression gate: judges `max_drop` and `max_rise` on the means over seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from testbed.compare.changes import Change, align, change_of
from testbed.compare.means import matching
from testbed.compare.outcomes import Case, Outcome, figure_names
from testbed.errors import InputError
from testbed.scenario.model import Bounds
from testbed.scenario.syntax.yaml_reader import read_stored
from testbed.summary.digits import exactly

_ROUNDING = 1e-12  # a change of exactly the limit passes


@dataclass(frozen=True)
class Verdict:
    case: Case
    figure: str
    passed: bool
    reason: str
    is_close: bool = False  # the limit is within the confidence interval, so other seeds might turn it


def judge(old: Sequence[Outcome], new: Sequence[Outcome]) -> list[Verdict]:
    """Whatever keeps a bound from being judged fails it. A case that only `new` has is left out."""
    cases = align([old, new])
    if not any(before and after for before, after in cases.values()):
        raise InputError("the two have no case in common: their sweeps must have the same keys and labels")
    verdicts = [
        v for case, (before, after) in cases.items() if before for v in _judge_case(case, before, after)
    ]
    if not verdicts:
        raise InputError(
            "there is nothing to check: neither scenario has a `max_drop` or `max_rise` under `expect`, "
            "as in `flows.upload.goodput_kbps: {max_drop: 5%}`"
        )
    return verdicts


def _judge_case(case: Case, old: Sequence[Outcome], new: Sequence[Outcome]) -> Iterator[Verdict]:
    if not new:
        yield Verdict(case, "runs", False, "the new sweep lacks this case")
        return
    if broken := [run for run in (*old, *new) if not run.summary.is_complete]:
        yield Verdict(case, "runs", False, f"{broken[0].folder} is {broken[0].summary.status}")
        return
    names = figure_names([*old, *new])
    for pattern, bounds in (_read_bounds(old[0]) | _read_bounds(new[0])).items():
        for figure in matching(pattern, names) or [pattern]:
            change = change_of(figure, old, new)
            if missing := len(old) + len(new) - change.old.count - change.new.count:
                reason = f"was not measured in {missing} of {len(old) + len(new)} runs"
                yield Verdict(case, figure, False, reason)
            else:
                yield _judge_change(case, figure, change, bounds)


def _judge_change(case: Case, figure: str, change: Change, bounds: Bounds) -> Verdict:
    limits = (("drop", -change.share, bounds.max_drop), ("rise", change.share, bounds.max_rise))
    rooms = [limit - share for _, share, limit in limits if limit is not None]
    allowed = [f"{word} by {exactly(100 * limit)}%" for word, _, limit in limits if limit is not None]
    share = change.beside(None if bounds.max_drop is None else -bounds.max_drop, bounds.max_rise)
    reason = f"went from {change.old} to {change.new} ({share}), and may {' or '.join(allowed)}"
    return Verdict(case, figure, min(rooms) >= -_ROUNDING, reason, abs(min(rooms)) < change.margin)


def _read_bounds(run: Outcome) -> dict[str, Bounds]:
    """Not through the loader: the trees and traces of an old run may be long gone."""
    written = read_stored(run.folder).at("expect").entries
    bounds = {key: Bounds.read(item, f"expect.{key}") for key, item in written.items()}
    return {key: b for key, b in bounds.items() if b.max_drop is not None or b.max_rise is not None}
