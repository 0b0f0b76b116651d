"""The frames between each two nodes over time, in a bounded number of rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from testbed.views.page.bins import Array, numbers

_MOST_ROWS = 200_000  # beyond them, bins double in width
_BIN_BITS = 32  # a key is a pair of nodes, and then a bin
_BIN_MASK = (1 << _BIN_BITS) - 1


class Usage(NamedTuple):
    """Of the links at one moment. `one` and `other` are nodes' numbers."""

    one: Array
    other: Array
    frames: Array  # within the span
    arrived: Array
    has_worked: Array  # when it was last used, however long ago


class Links:
    """Times count from power-on."""

    def __init__(self, names: list[str]) -> None:
        self.width_s = 1.0
        self._known = pa.array(names)
        self._parts: list[Array] = []  # each with a row of keys, of frames and of those that arrived
        self._join(np.zeros((3, 0), np.int64))

    def add(self, frames: pa.Table) -> None:
        """Each of them has one receiver."""
        ends = np.sort([numbers(frames[end], self._known) for end in ("sender", "receiver")], axis=0)
        pairs = ends[0].astype(np.int64) * len(self._known) + ends[1]
        keys = pairs << _BIN_BITS | (frames["time_s"].to_numpy() // self.width_s).astype(np.int64)
        arrived = np.asarray(pc.equal(frames["fate"], "delivered"))
        self._parts.append(_summed(np.array([keys, np.ones_like(keys), arrived])))
        if sum(part.shape[1] for part in self._parts) > _MOST_ROWS:
            self._settle()

    def at(self, time_s: float, span_s: float) -> Usage:
        self._settle()
        keys, _, arrived = self._rows
        from_bin, to_bin = (
            int(max(0, edge_s) // self.width_s) for edge_s in (time_s - span_s + 1e-3, time_s)
        )
        first = np.searchsorted(keys, self._pairs << _BIN_BITS | from_bin)
        end = np.searchsorted(keys, self._pairs << _BIN_BITS | to_bin, "right")
        frames, arrivals = self._totals[:, end] - self._totals[:, first]
        has_worked = (end > self._starts) & (arrived[end - 1] > 0)
        return Usage(*np.divmod(self._pairs, len(self._known)), frames, arrivals, has_worked)

    def _settle(self) -> None:
        if not self._parts:
            return
        rows = _summed(np.hstack([self._rows, *self._parts]))
        while rows.shape[1] > _MOST_ROWS and (bins := rows[0] & _BIN_MASK).any():
            self.width_s *= 2
            rows[0] += bins // 2 - bins
            rows = _summed(rows)
        self._join(rows)

    def _join(self, rows: Array) -> None:
        self._rows, self._parts = rows, []
        self._pairs, self._starts = np.unique(rows[0] >> _BIN_BITS, return_index=True)
        self._totals = np.hstack([np.zeros((2, 1), np.int64), rows[1:].cumsum(axis=1)])


def _summed(rows: Array) -> Array:
    keys, places = np.unique(rows[0], return_inverse=True)
    return np.array([keys, *(np.bincount(places, counts).astype(np.int64) for counts in rows[1:])])
