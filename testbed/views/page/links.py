"""The frames between each two nodes over time, in a bounded number of rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from testbed.views.page.bins import Array, numbers

_MOST_ROWS = 200_000  # beyond them, bins double in width
_LINK_BITS = 32  # a key is a bin, and then a link's number
_LINK_MASK = (1 << _LINK_BITS) - 1


class Usage(NamedTuple):
    """Of the links at one moment. `one` and `other` are nodes' numbers."""

    one: Array
    other: Array
    frames: Array  # within the span
    arrived: Array
    has_worked: Array  # when it was last used, however long ago


class Links:
    """Times count from power-on. Rows go by time, so new frames leave all but the last ones in place."""

    def __init__(self, names: list[str]) -> None:
        self.width_s = 1.0
        self._known = pa.array(names)
        self._numbers: dict[int, int] = {}  # of the links, by their pairs of nodes
        self._room = np.zeros((3, _MOST_ROWS), np.int64)
        self._rows = self._room[:, :0]  # their keys, their frames, and those of them that arrived

    def add(self, frames: pa.Table) -> None:
        """Each of them has one receiver."""
        if not len(frames):
            return
        one, other = (numbers(frames[end], self._known).astype(np.int64) for end in ("sender", "receiver"))
        pairs = np.minimum(one, other) * len(self._known) + np.maximum(one, other)
        pairs, places = np.unique(pairs, return_inverse=True)
        links = np.array([self._numbers.setdefault(pair, len(self._numbers)) for pair in pairs.tolist()])
        keys = (frames["time_s"].to_numpy() // self.width_s).astype(np.int64) << _LINK_BITS | links[places]
        new = np.array([keys, np.ones_like(keys), np.asarray(pc.equal(frames["fate"], "delivered"))])
        kept = int(np.searchsorted(self._rows[0], keys.min()))
        rows = _summed(np.hstack([self._rows[:, kept:], new]))
        while kept + rows.shape[1] > _MOST_ROWS and rows[0, -1] >> _LINK_BITS:
            self.width_s *= 2
            rows, kept = np.hstack([self._rows[:, :kept], rows]), 0
            rows[0] = rows[0] >> _LINK_BITS + 1 << _LINK_BITS | rows[0] & _LINK_MASK
            rows = _summed(rows)
        if (count := kept + rows.shape[1]) > self._room.shape[1]:  # with more links than that
            self._room = np.hstack([self._rows[:, :kept], rows])
        self._rows = self._room[:, :count]
        self._rows[:, kept:] = rows

    def at(self, time_s: float, span_s: float) -> Usage:
        from_bin, to_bin = (
            int(max(0, edge_s) // self.width_s) for edge_s in (time_s - span_s + 1e-3, time_s)
        )
        first, end = np.searchsorted(self._rows[0], [from_bin << _LINK_BITS, to_bin + 1 << _LINK_BITS])
        keys, frames, arrived = self._rows[:, :end]
        links, count = keys & _LINK_MASK, len(self._numbers)
        sums = (
            np.bincount(links[first:], each[first:], count).astype(np.int64) for each in (frames, arrived)
        )
        last = np.full(count, -1)
        np.maximum.at(last, links, np.arange(end))
        has_worked = (last >= 0) & (self._room[2, last] > 0)
        pairs = np.fromiter(self._numbers, np.int64, count)
        order = np.argsort(pairs)
        return Usage(
            *np.divmod(pairs[order], len(self._known)), *(each[order] for each in (*sums, has_worked))
        )


def _summed(rows: Array) -> Array:
    order = np.argsort(rows[0], kind="stable")  # which is quick where most are in order
    keys = rows[0].take(order)
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return np.array([keys[starts], *(np.add.reduceat(counts.take(order), starts) for counts in rows[1:])])
