"""Sums over time in a fixed number of bins, so that a day takes no more memory than a minute."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Array = np.ndarray[Any, Any]


class Bins:
    """For each key, the sum and the number of its values in each bin. Bins double in width as time grows."""

    def __init__(self, keys: int, width_s: float = 1, count: int = 400) -> None:
        self.width_s = width_s
        self._sums = np.zeros((keys, count + count % 2))
        self._counts = np.zeros_like(self._sums)

    def add(self, keys: Array, times_s: Array, values: Array) -> None:
        """Leaves out negative keys and times, and values that are NaN."""
        kept = (keys >= 0) & (times_s >= 0) & ~np.isnan(values)
        self.cover(times_s[kept].max(initial=0))
        places = (keys[kept], (times_s[kept] // self.width_s).astype(int))
        np.add.at(self._sums, places, values[kept])
        np.add.at(self._counts, places, 1)

    def cover(self, time_s: float) -> None:
        while time_s >= self.width_s * self._sums.shape[1]:
            self.width_s *= 2
            self._sums, self._counts = (
                np.hstack([old[:, ::2] + old[:, 1::2], np.zeros_like(old[:, ::2])])
                for old in (self._sums, self._counts)
            )

    def edges_s(self, until_s: float) -> Array:
        self.cover(until_s)
        edges_s: Array = np.arange(math.ceil(until_s / self.width_s) + 1) * self.width_s
        return edges_s.clip(max=until_s)

    def rates(self, until_s: float) -> Array:
        """For each second."""
        spans_s = np.diff(self.edges_s(until_s))
        rates: Array = self._sums[:, : len(spans_s)] / spans_s
        return rates

    def means(self, until_s: float) -> Array:
        count = len(self.edges_s(until_s)) - 1
        return self._sums[:, :count] / np.where(self._counts, self._counts, np.nan)[:, :count]


def numbers(names: pa.Array, known: pa.Array) -> Array:
    """The place of each name among the known ones, or -1."""
    return np.asarray(pc.index_in(names, known).fill_null(-1))


def listed(values: Array) -> Any:
    """For JSON: four digits are all that a plot shows, and NaN becomes null."""
    scale = 10.0 ** (3 - np.floor(np.log10(np.where(np.abs(values) > 0, np.abs(values), 1))))
    return np.where(np.isnan(values), np.array(None), np.rint(values * scale) / scale).tolist()
