"""Which inputs differ between two sets of runs."""

import re
from collections.abc import Sequence

from testbed.compare.outcomes import Outcome
from testbed.results.inputs import INPUTS, KEY_DIGITS

# What a run or a sweep puts before an input's own name.
_PLACE = re.compile(rf"^(\.\./{INPUTS}/[0-9a-f]{{{KEY_DIGITS}}}|{INPUTS}(/\d+(?=/))?)/")


def describe_inputs(titles: tuple[str, str], old: Sequence[Outcome], new: Sequence[Outcome]) -> list[str]:
    """A line for each difference in content. A file that was only renamed makes none."""
    before, after = _digests(old), _digests(new)
    if before is None or after is None:
        silent = titles[0] if before is None else titles[1]
        return [f"{silent} has no record of its inputs, so they may differ"] if before or after else []
    digests_before, digests_after = (set().union(*side.values()) for side in (before, after))
    lines = []
    for name in sorted(before.keys() | after.keys()):
        if name in before and name in after:
            if before[name] != after[name]:
                lines.append(f"the input {name} differs between {titles[0]} and {titles[1]}")
        elif before.get(name, set()) - digests_after or after.get(name, set()) - digests_before:
            lines.append(f"the input {name} is only in {titles[0] if name in before else titles[1]}")
    return lines


def _digests(runs: Sequence[Outcome]) -> dict[str, set[str]] | None:
    """By name. None if no run recorded them."""
    recorded = [run.summary.inputs for run in runs if run.summary.inputs is not None]
    digests: dict[str, set[str]] = {}
    for inputs in recorded:
        for path, digest in inputs.items():
            digests.setdefault(_PLACE.sub("", path), set()).add(digest)
    return digests if recorded else None
