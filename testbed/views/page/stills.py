"""The map at a bounded number of moments, for a report, which has no server to ask."""

import math
from typing import Any

import numpy as np

from testbed.views.page.digest import Digest
from testbed.views.page.messages import Still

_EVEN_STEPS = 30
_MOST_CHANGES = 30
_AFTER_S = 0.001
_BY_NODE = ("nodes", "parents", "partitions")


def stills(digest: Digest, until_s: float) -> list[Still]:
    """Each holds only what differs from the one before; of a list by node, only those entries."""
    found: list[Still] = []
    before: dict[str, Any] = {}
    for time_s in _moments_s(digest, until_s):
        now: dict[str, Any] = dict(digest.map_at(time_s))
        changed = {key: value for key, value in now.items() if key not in before or value != before[key]}
        entries = {
            key: {place: new for place, new in enumerate(changed.pop(key)) if new != before[key][place]}
            for key in _BY_NODE
            if before and key in changed
        }
        found.append({"changed": changed, "entries": entries})
        before = now
    return found


def _moments_s(digest: Digest, until_s: float) -> list[float]:
    """Round times, and just after changes. If those are too many, the lesser kinds give way first."""
    step_s = _round_up(max(1, until_s / _EVEN_STEPS))
    changes_s: set[float] = set()
    for times_s in digest.changes_s():
        after_s = np.round(times_s[(times_s >= 0) & (times_s < until_s)] + _AFTER_S, 3)
        new_s = sorted(set(np.unique(after_s).tolist()) - changes_s)
        count = min(len(new_s), _MOST_CHANGES - len(changes_s))
        changes_s.update(new_s[step * len(new_s) // count] for step in range(count))
    return sorted(
        time_s for time_s in {*np.arange(0, until_s, step_s).tolist(), *changes_s} if time_s < until_s
    )


def _round_up(span_s: float) -> float:
    power = 10.0 ** math.floor(math.log10(span_s))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= span_s)
