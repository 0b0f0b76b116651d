"""The rows of `frames` and `radio` have one order, wherever their tables are cut into parts."""

import numpy as np
import pytest

from testbed.basics import MILLISECOND, SECOND
from testbed.results.tables.ordering import ArrivalOrder, SwitchOrder
from testbed.wire.layout import fixed_size
from testbed.wire.link import Arrival, Switch


def arrivals(delays_s):
    """Ten frames a second, each told of so much later."""
    rows = Arrival.array(bytes(fixed_size(Arrival) * len(delays_s))).copy()
    rows["frame"] = 1 + np.arange(len(rows))
    rows["time_ns"] = rows["frame"].astype(np.uint64) * 100 * MILLISECOND
    return rows[np.argsort(rows["time_ns"] / SECOND + delays_s, kind="stable")]


def frames_in_parts(rows, count):
    order = ArrivalOrder()
    parts = [order.take(part.tobytes(), is_last=False) for part in np.array_split(rows, count)]
    return [part["frame"].tolist() for part in (*parts, order.take(b"", is_last=True))]


@pytest.mark.parametrize("count", [2, 37, 600])
@pytest.mark.parametrize("longest_s", [2, 60])
def test_frames_come_in_one_order(count, longest_s):
    rows = arrivals(np.random.default_rng(1).choice([0, 0.15, 1, longest_s], 600, p=[0.8, 0.1, 0.07, 0.03]))
    whole, parted = ([frame for part in frames_in_parts(rows, n) for frame in part] for n in (1, count))
    assert parted == whole
    assert sorted(whole) == list(range(1, 601))
    assert (whole == sorted(whole)) == (longest_s == 2)


def test_frames_wait_only_for_one_in_doubt_and_not_for_long():
    assert frames_in_parts(arrivals(np.zeros(100)), 1)[-1] == []
    rows = arrivals(np.r_[60, np.zeros(99)])[:-1]
    assert frames_in_parts(rows, 1)[-1] == list(range(70, 101))


def test_a_switch_waits_while_an_earlier_one_may_be_untold():
    order = SwitchOrder()
    order.told_ns = SECOND
    first = order.take(Switch(SECOND - 1000, 0, True).pack() + Switch(5, 1, True).pack(), is_last=False)
    rest = order.take(Switch(SECOND - 2000, 1, False).pack(), is_last=True)
    assert [*first["time_ns"], *rest["time_ns"]] == [5, SECOND - 2000, SECOND - 1000]
