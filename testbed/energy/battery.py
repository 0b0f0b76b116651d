"""Battery life, from the charge of whole cycles."""

import math
from collections.abc import Sequence

import numpy as np

from testbed.basics import SECOND
from testbed.energy.charge import TOTALS, current_ua
from testbed.energy.cycles import Window
from testbed.scenario.model import Node
from testbed.simulation.usage import Values

_MOST_READINGS = 10_000
_SLIDE_STEPS = 1000
_HOURS_A_YEAR = 365.25 * 24


def battery_life_days(node: Node, mean_ua: float) -> float | None:
    assert node.battery_mah is not None
    capacity_uah = node.battery_mah * 1000
    drain_ua = mean_ua + capacity_uah * node.self_discharge / _HOURS_A_YEAR
    return capacity_uah / drain_ua / 24 if drain_ua > 0 else None


class ChargeHistory:
    """Some nodes' totals over the measured time, finely enough for any window, whatever `sample_every` is."""

    def __init__(self, numbers: Sequence[int], duration_ns: int) -> None:
        """A run that goes on beyond `duration_ns` keeps every other reading whenever they become too many."""
        self._numbers = list(numbers)
        self._step_ns = max(1, math.ceil(duration_ns / _MOST_READINGS / SECOND)) * SECOND
        self._times_ns: list[int] = []
        self._totals = np.empty((_MOST_READINGS + 2, TOTALS, len(numbers)))  # untouched pages take no memory

    @property
    def step_ns(self) -> int:
        return self._step_ns

    @property
    def next_ns(self) -> int | None:
        """When a reading is due, if any ever is."""
        return self._times_ns[-1] + self._step_ns if self._times_ns else None

    def is_due(self, time_ns: int) -> bool:
        return bool(self._numbers) and (not self._times_ns or time_ns - self._times_ns[-1] >= self._step_ns)

    def add(self, time_ns: int, totals: Values) -> None:
        if not self._times_ns or time_ns > self._times_ns[-1]:
            if len(self._times_ns) == len(self._totals):
                self._times_ns, self._step_ns = self._times_ns[::2], 2 * self._step_ns
                self._totals[: len(self._times_ns)] = self._totals[::2]
            self._totals[len(self._times_ns)] = totals[:, self._numbers]
            self._times_ns.append(time_ns)

    def mean_ua(self, number: int, window: Window) -> float:
        """A mean over a cycle's length removes its ripple at any phase, so this takes one for each."""
        step_ns = max(window.slides_ns, default=1) / _SLIDE_STEPS
        weights = np.ones(1)
        for slide_ns in window.slides_ns:
            weights = np.convolve(weights, np.ones(max(1, round(slide_ns / step_ns))))
        ends_ns = window.end_ns - step_ns * np.arange(len(weights))
        times_ns = np.array(self._times_ns, float)
        spent = [
            weights
            @ (np.interp(ends_ns, times_ns, row) - np.interp(ends_ns - window.length_ns, times_ns, row))
            for row in self._totals[: len(times_ns), :, self._numbers.index(number)].T
        ]
        return float(current_ua(np.array(spent)))
