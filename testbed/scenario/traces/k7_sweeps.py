"""Turns a K7 trace's measurements into the states of its links.

A sweep measures each link of a channel once. K7 does not mark sweeps, and most traces have no row for a link
that nobody heard, so both are found from the order in which links are measured again.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from testbed.basics import ALL_CHANNELS

Rows = NDArray[Any]

_NEVER_NS = 2**62
_REPEAT_SHARE = 0.1  # of a sweep's time: a link's next row within it is a repeat, and of the same sweep
_LATE_SHARE = 0.5  # a row that is later than this is nearer to the sweep after
_SAME_DB, _SAME_PDR = 3, 0.1  # a link that stays this close was measured again, and has not changed


def link_states(rows: Rows, *, omits_dead_links: bool) -> Rows:
    """Sorted by time. The first sweep is at time 0, and a link that a sweep missed gets a state as dead."""
    rows = _distinct(rows)
    end_ns = rows["time_ns"].max()
    dead_ns = np.full(len(rows), _NEVER_NS)
    if omits_dead_links:
        is_heard = rows["pdr"] > 0
        deaths_ns, are_most_on_time = _deaths_ns(rows[is_heard], end_ns)
        if are_most_on_time or _has_sweeps_of_fewer_nodes(rows):  # else it is a list of changes
            dead_ns[is_heard] = deaths_ns
    rows["time_ns"][_in_first_sweep(rows, end_ns)] = 0
    rows, dead_ns = _with_overridden_channels(rows, dead_ns)
    dies = dead_ns < _next_ns(rows)
    dead = rows[dies]
    dead["time_ns"], dead["rssi_dbm"], dead["pdr"] = dead_ns[dies], np.nan, 0
    states = np.concatenate([rows, dead])
    return states[np.argsort(states["time_ns"], kind="stable")]


def _links(rows: Rows) -> Rows:
    return np.asarray(rows["source"].astype(np.int64) << 24 | rows["target"])


def _keys(rows: Rows) -> Rows:
    """A number for each link and channel. The functions below take rows in its order, and then by time."""
    return np.asarray(_links(rows) << 8 | rows["channel"])


def _next_ns(rows: Rows) -> Rows:
    """When each row's link has its next row on that channel."""
    next_ns = np.full(len(rows), _NEVER_NS)
    next_ns[:-1] = np.where(np.diff(_keys(rows)) == 0, rows["time_ns"][1:], _NEVER_NS)
    return next_ns


def _distinct(rows: Rows) -> Rows:
    """Of a link's rows for one time and channel, the last in which it was heard counts."""
    rows = rows[np.lexsort((rows["pdr"] > 0, rows["time_ns"], _keys(rows)))]
    distinct: Rows = rows[_next_ns(rows) != rows["time_ns"]]
    return distinct


def _sweep_ns(rows: Rows, end_ns: int) -> float:
    """How long a row usually stands."""
    stands_ns = np.minimum(_next_ns(rows), end_ns) - rows["time_ns"]
    return float(np.median(stands_ns[stands_ns > 0])) if stands_ns.any() else 0.0


def _in_first_sweep(rows: Rows, end_ns: int) -> Rows:
    """Marks each link's first row, if no link had been measured again on that channel by then."""
    time_ns, next_ns, channels = rows["time_ns"], _next_ns(rows), rows["channel"]
    is_again = next_ns - time_ns > _REPEAT_SHARE * _sweep_ns(rows, end_ns)
    ends_ns = np.full(int(channels.max()) + 1, _NEVER_NS)
    np.minimum.at(ends_ns, channels[is_again], next_ns[is_again])
    ends_ns = np.minimum(ends_ns, ends_ns[ALL_CHANNELS])
    ends_ns[ALL_CHANNELS] = ends_ns.min()
    # If a link begins with just a row for all channels, those for single channels are later changes to it.
    _, links = np.unique(_links(rows), return_inverse=True)
    is_own = channels != ALL_CHANNELS
    begins_ns = np.full((2, links.max() + 1), _NEVER_NS)
    np.minimum.at(begins_ns, (is_own.astype(int), links), time_ns)
    is_change = is_own & (begins_ns[0] < begins_ns[1])[links]
    is_first = np.diff(_keys(rows), prepend=-1) != 0
    marks: Rows = is_first & ~is_change & (time_ns < ends_ns[channels])
    return marks


def _deaths_ns(heard: Rows, end_ns: int) -> tuple[Rows, bool]:
    """For each row, when the next sweep missed its link; and whether most links were not missed."""
    sweep_ns = _sweep_ns(heard, end_ns)
    time_ns, next_ns = heard["time_ns"], _next_ns(heard)
    dead_ns, is_on_time = np.full(len(heard), _NEVER_NS), np.zeros(len(heard), bool)
    order = np.lexsort((-next_ns, time_ns, heard["channel"]))
    order = order[(next_ns - time_ns)[order] > _REPEAT_SHARE * sweep_ns]
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(heard["channel"][order])) + 1, len(order)]):
        part = order[start:stop]
        due_ns, lap_ns = _due_ns(time_ns[part], next_ns[part], sweep_ns)
        is_late = next_ns[part] - due_ns > _LATE_SHARE * np.minimum(lap_ns, sweep_ns)
        is_missed = is_late & (due_ns <= time_ns[part].max(initial=0))  # else the channel's rows end first
        dead_ns[part[is_missed]] = due_ns[is_missed]
        is_on_time[part] = ~is_late & (next_ns[part] < _NEVER_NS)
    is_missed, keys = dead_ns < _NEVER_NS, _keys(heard)
    links_in_sweeps, links_judged = np.unique(keys[is_on_time]), np.unique(keys[is_on_time | is_missed])
    return dead_ns, is_on_time.sum() >= is_missed.sum() and 2 * len(links_in_sweeps) >= len(links_judged)


def _has_sweeps_of_fewer_nodes(rows: Rows) -> bool:
    """A few nodes that fall silent take most links with them. The rest are measured again, much as before."""
    _, firsts, links, counts = np.unique(
        _keys(rows), return_index=True, return_inverse=True, return_counts=True
    )
    ends = np.stack([rows["source"], rows["target"]])
    remaining = np.unique(ends[:, rows["time_ns"] >= _next_ns(rows).min()])
    if 2 * len(remaining) < len(np.unique(ends)):
        return False
    is_repeated = counts[np.isin(ends[:, firsts], remaining).all(axis=0)] > 1
    later, first = (np.delete(part, firsts) for part in (rows, rows[firsts[links]]))
    is_changed = abs(later["pdr"] - first["pdr"]) > _SAME_PDR
    is_changed |= abs(later["rssi_dbm"] - first["rssi_dbm"]) > _SAME_DB
    return bool(is_repeated.mean() > 0.5 > is_changed.mean())


def _due_ns(time_ns: Rows, next_ns: Rows, sweep_ns: float) -> tuple[Rows, Rows]:
    """When the next sweep came to each row's place, and how long that took. For one channel, by time.

    Links that nothing overtakes set the pace, so a pause in the measuring makes no link overdue.
    """
    overtaken_ns = np.minimum.accumulate(next_ns[::-1])[::-1]
    pacers = np.flatnonzero((next_ns == overtaken_ns) & (next_ns < _NEVER_NS))
    if not len(pacers):
        return next_ns, next_ns - time_ns
    place = np.searchsorted(pacers, np.arange(len(time_ns)))
    before, after = pacers[np.maximum(place - 1, 0)], pacers[np.minimum(place, len(pacers) - 1)]
    # After a sweep's last links there may be a pause, and then the pacer before them knows better.
    is_near = time_ns[after] - time_ns <= np.maximum(time_ns - time_ns[before], _REPEAT_SHARE * sweep_ns)
    lap_ns = (next_ns - time_ns)[np.where(is_near, after, before)]
    return np.minimum(time_ns + lap_ns, overtaken_ns), lap_ns


def _with_overridden_channels(rows: Rows, dead_ns: Rows) -> tuple[Rows, Rows]:
    """Repeats a row for all channels on those where its link had an earlier row, which would else win."""
    links, is_general = _links(rows), rows["channel"] == ALL_CHANNELS
    general = np.flatnonzero(is_general)
    firsts = np.flatnonzero((np.diff(_keys(rows), prepend=-1) != 0) & ~is_general)
    parts, deaths_ns = [], []
    for channel in np.unique(rows["channel"][firsts]):
        own = firsts[rows["channel"][firsts] == channel]
        own = own[np.minimum(np.searchsorted(links[own], links[general]), len(own) - 1)]
        later = general[(links[own] == links[general]) & (rows["time_ns"][own] < rows["time_ns"][general])]
        parts.append(rows[later])
        parts[-1]["channel"] = channel
        deaths_ns.append(dead_ns[later])
    # The copies come first, so that at one time a channel's own row wins.
    rows, dead_ns = np.concatenate([*parts, rows]), np.concatenate([*deaths_ns, dead_ns])
    order = np.lexsort((rows["time_ns"], _keys(rows)))
    return rows[order], dead_ns[order]
