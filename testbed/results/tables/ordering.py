"""Puts the air's rows in one order, wherever the wall clock cuts their table into parts.

A row is held back while one that goes before it may still come.
"""

import numpy as np

from testbed.basics import MICROSECOND, SECOND
from testbed.wire.layout import Rows
from testbed.wire.link import Arrival, Switch

_UNSEEN_OFF_NS = 192 * MICROSECOND  # the air tells that a radio is off once it has been for longer
# A frame's receiver is seldom in doubt for longer, and a live page must not wait for those that are.
_PATIENCE_NS = 3 * SECOND


class SwitchOrder:
    """By time, and then by node."""

    def __init__(self) -> None:
        self.told_ns = 0  # how far the air has reported
        self._held = b""

    def take(self, packed: bytes, *, is_last: bool) -> Rows:
        rows = Switch.array(self._held + packed)
        rows = rows.take(np.lexsort((rows["is_on"], rows["node"], rows["time_ns"])))
        count = len(rows) if is_last else (rows["time_ns"] < max(0, self.told_ns - _UNSEEN_OFF_NS)).sum()
        self._held = rows[count:].tobytes()
        return rows[:count]


class ArrivalOrder:
    """By frame. One that was in doubt for long goes with those that began `_PATIENCE_NS` before that ended.

    Each frame has rows, and they come together, so a gap in the numbers shows one that is still to come.
    """

    def __init__(self) -> None:
        self._held = b""
        self._places_ns = np.zeros(0, np.int64)  # of those
        self._missing = np.zeros(0, np.int64)
        self._latest_ns = self._last_frame = 0

    def take(self, packed: bytes, *, is_last: bool) -> Rows:
        rows = Arrival.array(self._held + packed)
        places_ns = np.concatenate([self._places_ns, self._place(Arrival.array(packed))])
        order = np.lexsort((rows["frame"], places_ns))
        rows, places_ns, count = rows.take(order), places_ns[order], len(rows)
        if len(self._missing) and not is_last:
            before_gap_ns = int(rows["time_ns"][rows["frame"] < self._missing[0]].max(initial=0))
            count = int(np.searchsorted(places_ns, max(before_gap_ns, self._latest_ns - _PATIENCE_NS)))
        self._held, self._places_ns = rows[count:].tobytes(), places_ns[count:]
        return rows[:count]

    def _place(self, new: Rows) -> np.ndarray:
        times_ns, frames = new["time_ns"].astype(np.int64), new["frame"].astype(np.int64)
        latest_ns = np.maximum.accumulate(np.maximum(times_ns, self._latest_ns))
        last_frame = int(frames.max(initial=self._last_frame))
        due = np.concatenate([self._missing, np.arange(self._last_frame + 1, last_frame + 1)])
        self._missing = due[~np.isin(due, frames)]
        self._latest_ns, self._last_frame = int(latest_ns.max(initial=self._latest_ns)), last_frame
        places_ns: np.ndarray = np.maximum(times_ns, latest_ns - _PATIENCE_NS)
        return places_ns
