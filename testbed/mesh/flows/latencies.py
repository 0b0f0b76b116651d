"""A member's latencies. Exact percentiles need them all, so the older ones wait in a scratch file."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from testbed.results.spool import Spool, Spooled

_MOST_HELD = 4096
_AT_ONCE = 32 * _MOST_HELD
_BIN_SHIFT = 44  # floats that are not negative sort as their bits do; this leaves 256 bins to an octave

Values = NDArray[np.float64]
Ranks = NDArray[np.int64]


class Latencies:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._spooled: list[Spooled] = []
        self._held_ms = array("d")
        self._is_preview = False

    def __len__(self) -> int:
        return len(self._spooled) * _MOST_HELD + len(self._held_ms)

    def add(self, latency_ms: float) -> None:
        self._held_ms.append(latency_ms)
        if len(self._held_ms) == _MOST_HELD and not self._is_preview:
            self._spooled.append(self._spool.put(self._held_ms.tobytes()))
            self._held_ms = array("d")

    def for_preview(self) -> Self:
        twin = copy(self)
        twin._held_ms, twin._is_preview = copy(self._held_ms), True
        return twin

    def pieces_ms(self) -> Iterator[Values]:
        """In their order."""
        for spooled in self._spooled:
            yield np.frombuffer(self._spool.get(spooled))
        yield np.array(self._held_ms)


def joined_ms(pooled: Sequence[Latencies]) -> Values:
    return np.concatenate([piece for latencies in pooled for piece in latencies.pieces_ms()])


def percentiles_among(latencies_ms: Values, percents: Sequence[int]) -> list[float]:
    """Empty if there is no latency."""
    return _percentiles(len(latencies_ms), percents, np.sort(latencies_ms).take)


def percentiles_ms(pooled: Sequence[Latencies], percents: Sequence[int]) -> list[float]:
    if (count := sum(map(len, pooled))) <= _AT_ONCE:
        return percentiles_among(joined_ms(pooled), percents)
    return _percentiles(count, percents, partial(_ranked_ms, pooled))


def _percentiles(count: int, percents: Sequence[int], ranked: Callable[[Ranks], Values]) -> list[float]:
    """As `numpy.percentile`, which takes longer than all other figures of a member."""
    if not count:
        return []
    places = [divmod((count - 1) * (percent / 100), 1) for percent in percents]
    around = ranked(np.array([(place, min(place + 1, count - 1)) for place, _ in places], np.int64)).tolist()
    return [
        low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)
        for (low, high), (_, part) in zip(around, places, strict=True)
    ]


def _ranked_ms(pooled: Sequence[Latencies], ranks: Ranks) -> Values:
    """Those at these places in the sorted whole. One pass finds their bins, and a second sorts only those."""
    counts = np.zeros(1 << 63 - _BIN_SHIFT, np.int64)
    for block_ms in _blocks_ms(pooled):
        bins = block_ms.view(np.int64) >> _BIN_SHIFT
        found = np.bincount(bins - (first := bins.min()))
        counts[first : first + len(found)] += found
    filled = np.flatnonzero(counts)
    places = np.searchsorted(np.cumsum(counts[filled]), ranks, side="right")
    is_wanted = np.zeros(len(counts), bool)
    is_wanted[filled[places]] = True
    skipped = np.cumsum(counts[filled] * ~is_wanted[filled])[places]
    kept_ms = np.concatenate([ms[is_wanted[ms.view(np.int64) >> _BIN_SHIFT]] for ms in _blocks_ms(pooled)])
    kept_ms.sort()
    ranked_ms: Values = kept_ms[ranks - skipped]
    return ranked_ms


def _blocks_ms(pooled: Sequence[Latencies]) -> Iterator[Values]:
    pieces, count = [], 0
    for piece in (piece for latencies in pooled for piece in latencies.pieces_ms()):
        pieces.append(piece)
        if (count := count + len(piece)) >= _AT_ONCE:
            yield np.concatenate(pieces)
            pieces, count = [], 0
    if count:
        yield np.concatenate(pieces)
