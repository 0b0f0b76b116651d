"""Finds the frames and the radios' states of a stretch of time, reading only the pieces that hold them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from testbed.results.pieces import Pieces
from testbed.views.page.bins import numbers
from testbed.views.page.messages import Frame, RadioWindow

_BYTE_S = 32e-6  # at 250 kb/s
_HEADER_BYTES = 6  # preamble, delimiter and length
_LONGEST_FRAME_S = (127 + _HEADER_BYTES) * _BYTE_S
_MOST_LANES = 16
_MOST_ROWS = 4_000


def addressed(frames: pa.Table) -> pa.Table:
    """Frames with one receiver. A broadcast that is lost at the edge of its range says nothing of a link."""
    return frames.filter(_is_addressed(frames))


def _is_addressed(frames: pa.Table) -> NDArray[np.bool_]:
    serials = frames["frame"].to_numpy()
    places = serials - serials.min(initial=np.iinfo(serials.dtype).max)
    has_receiver = np.asarray(frames["receiver"].is_valid(), bool)
    return np.asarray((np.bincount(places)[places] == 1) & has_receiver, bool)


class Indexed:
    """A table, with the times that each of its pieces spans."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._read = lru_cache(maxsize=1)(pieces.read)  # the next question is mostly about the same piece
        self.spans_s: list[tuple[float, float]] = []

    def note(self, rows: pa.Table) -> None:
        times_s = rows["time_s"].to_numpy()
        self.spans_s.append((times_s.min(initial=np.inf), times_s.max(initial=-np.inf)))

    def catch_up(self) -> None:
        """In place of `note`, for a table that nobody reads whole."""
        for index in range(len(self.spans_s), self._pieces.count()):
            self.note(self._pieces.read(index, ["time_s"]))

    def touching(self, spans_s: Sequence[tuple[float, float]]) -> Iterator[pa.Table]:
        for index, (first_s, last_s) in enumerate(self.spans_s):
            if any(first_s <= to_s and last_s >= from_s for from_s, to_s in spans_s):
                yield self._read(index)

    def between(self, from_s: float, to_s: float) -> Iterator[pa.Table]:
        for rows in self.touching([(from_s, to_s)]):
            times_s = rows["time_s"].to_numpy()
            yield rows.filter((times_s >= from_s) & (times_s <= to_s))


class Radios:
    """Times are seconds since power-on."""

    def __init__(self, frames: Pieces, switches: Pieces, names: Sequence[str]) -> None:
        self._frames = Indexed(frames)
        self._switches = Indexed(switches)
        self._names = list(names)
        self._known = pa.array(names)
        self._is_on = np.zeros(len(names), bool)
        self._states_before: list[bytes] = []  # each piece of switches; a bit for each node

    def note_frames(self, rows: pa.Table) -> None:
        self._frames.note(rows)

    def note_switches(self, rows: pa.Table) -> None:
        self._switches.note(rows)
        self._states_before.append(np.packbits(self._is_on).tobytes())
        nodes, last = np.unique(numbers(rows["node"], self._known)[::-1], return_index=True)
        self._is_on[nodes] = rows["is_on"].to_numpy()[::-1][last]

    def next_frame(self, from_s: float, column: str, value: str) -> Frame | None:
        for rows in self._frames.touching([(from_s, np.inf)]):
            is_wanted = (rows["time_s"].to_numpy() >= from_s) & np.asarray(pc.equal(rows[column], value))
            if len(places := np.flatnonzero(is_wanted & _is_addressed(rows))):
                found: Frame = rows.slice(places[0], 1).to_pylist()[0]
                return found
        return None

    def any_frame(self, from_s: float) -> Frame | None:
        return next(
            (rows.slice(0, 1).to_pylist()[0] for rows in self._frames.between(from_s, np.inf) if len(rows)),
            None,
        )

    def window(self, from_s: float, to_s: float, nodes: Sequence[str | None], origin_s: float) -> RadioWindow:
        """What up to 16 radios did. A stretch with too many frames to draw is cut short."""
        lanes = self._lanes(from_s, to_s, nodes)
        drawn: list[Frame] = []
        for rows in self._frames.between(from_s - _LONGEST_FRAME_S, to_s):
            sent, met = (np.asarray(pc.is_in(rows[end], pa.array(lanes))) for end in ("sender", "receiver"))
            is_first = np.diff(rows["frame"].to_numpy(), prepend=-1) != 0  # of a broadcast's rows
            drawn += rows.filter(met | (sent & is_first)).slice(0, _MOST_ROWS - len(drawn)).to_pylist()
            if len(drawn) == _MOST_ROWS:
                to_s = drawn[-1]["time_s"]
                break
        for frame in drawn:
            frame["time_s"] -= origin_s
            frame["length_s"] = (frame["size_bytes"] + _HEADER_BYTES) * _BYTE_S
        on_s = [(name, a - origin_s, b - origin_s) for name, a, b in self._on_times(lanes, from_s, to_s)]
        return {
            "from_s": from_s - origin_s,
            "to_s": to_s - origin_s,
            "lanes": lanes,
            "frames": drawn,
            "on_s": on_s,
        }

    def _lanes(self, from_s: float, to_s: float, nodes: Sequence[str | None]) -> list[str]:
        """The chosen nodes, those that the first talks to, other senders, then anyone."""
        if len(self._names) <= _MOST_LANES:
            return self._names
        ends: list[tuple[str, str | None]] = []
        for rows in islice(self._frames.between(from_s - _LONGEST_FRAME_S, to_s), 2):
            talks = addressed(rows).slice(0, _MOST_ROWS).select(["sender", "receiver"])
            ends += zip(*talks.to_pydict().values(), strict=True)
            ends += ((sender, None) for sender in pc.unique(rows["sender"]).to_pylist())
        near = [end for pair in ends if nodes and nodes[0] and nodes[0] in pair for end in pair]
        ranked = dict.fromkeys([*nodes, *near, *(end for pair in ends for end in pair), *self._names])
        known = set(self._names)
        chosen = [name for name in ranked if name in known][:_MOST_LANES]
        return [name for name in self._names if name in chosen]

    def _on_times(self, lanes: list[str], from_s: float, to_s: float) -> Iterator[tuple[str, float, float]]:
        spans_s = self._switches.spans_s
        first = next((index for index, (_, last_s) in enumerate(spans_s) if last_s >= from_s), None)
        is_on, start_s = self._is_on, from_s
        if first is not None:
            is_on = np.unpackbits(np.frombuffer(self._states_before[first], np.uint8))
            start_s = min(from_s, spans_s[first][0])
        since_s = {name: from_s for name in lanes if is_on[self._names.index(name)]}
        for rows in self._switches.between(start_s, to_s):
            rows = rows.filter(pc.is_in(rows["node"], pa.array(lanes)))
            for time_s, name, comes_on in zip(
                *rows.select(["time_s", "node", "is_on"]).to_pydict().values(), strict=True
            ):
                if comes_on:
                    since_s.setdefault(name, max(time_s, from_s))
                elif (began_s := since_s.pop(name, None)) is not None and time_s > from_s:
                    yield name, began_s, time_s
        yield from ((name, began_s, to_s) for name, began_s in since_s.items())
