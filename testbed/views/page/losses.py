"""The lost messages: all of them counted by cause and place, and a bounded number of them kept whole."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from testbed.results.pieces import Pieces
from testbed.views.page.frames import Indexed
from testbed.views.page.messages import Hop, LossFigures, LossPlace, Message

Row = dict[str, Any]  # of the table, and its `number` there

_MOST_KEPT = 5_000
_MOST_PLACES = 200
_MOST_HOPS = 64
_TRAVELS_ON_S = 60  # the other fragments of a message may do so after it was lost
_IDENTITY = ("flow", "source", "target", "sequence")


@dataclass
class _Place:
    """The losses of one cause at one node. Every `stride`th is kept."""

    count: int = 0
    stride: int = 1
    kept: list[Row] = field(default_factory=list)
    next_nodes: Counter[str] = field(default_factory=Counter)
    culprits: Counter[tuple[str, bool]] = field(default_factory=Counter)


class Losses:
    """Times count from power-on."""

    def __init__(self, journeys: Pieces) -> None:
        self.count = 0
        self._journeys = Indexed(journeys)
        self._places: dict[tuple[str, str | None], _Place] = defaultdict(_Place)

    def add(self, rows: pa.Table) -> None:
        rows = rows.append_column("number", pa.array(self.count + np.arange(len(rows))))
        self.count += len(rows)
        details = ["cause", "node", "next_node", "culprit", "is_hidden"]
        for each in rows.group_by(details, use_threads=False).aggregate([([], "count_all")]).to_pylist():
            place = self._places[each["cause"], each["node"]]
            if each["next_node"]:
                place.next_nodes[each["next_node"]] += each["count_all"]
            if each["culprit"]:
                place.culprits[each["culprit"], bool(each["is_hidden"])] += each["count_all"]
        first, places, chosen = self.count - len(rows), [], []
        for each in rows.group_by(details[:2], use_threads=False).aggregate([("number", "list")]).to_pylist():
            place = self._places[each["cause"], each["node"]]
            kept = each["number_list"][-place.count % place.stride :: place.stride]
            place.count += len(each["number_list"])
            places += [place] * len(kept)
            chosen += kept
        for place, row in zip(places, rows.take(np.array(chosen, int) - first).to_pylist(), strict=True):
            place.kept.append(row)
        self._thin()

    def figures(self) -> LossFigures:
        causes: Counter[str] = Counter()
        nodes: Counter[str] = Counter()
        for (cause, node), place in self._places.items():
            causes[cause] += place.count
            if node:
                nodes[node] += place.count
        return {
            "count": self.count,
            "causes": dict(causes.most_common()),
            "nodes": dict(nodes),
            "places": [_describe(*key, place) for key, place in self._worst_places()],
            "place_count": len(self._places),
        }

    def sample(self, most: int, cause: str | None = None, node: str | None = None) -> list[Row]:
        """Even over time, and as even over the places as their numbers allow. `node` goes with `cause`."""
        places = [p for key, p in self._worst_places() if cause is None or key == (cause, node)][:most]
        rows: list[Row] = []
        for left, place in zip(
            range(len(places), 0, -1), sorted(places, key=lambda p: len(p.kept)), strict=True
        ):
            share = min(len(place.kept), (most - len(rows)) // left)
            rows += (place.kept[step * len(place.kept) // share] for step in range(share))
        return sorted(rows, key=lambda row: (row["time_s"], row["number"]))

    def hops(self, lost: Sequence[Message], origin_s: float) -> list[list[Hop]]:
        """Of each, in order. It reads the pieces of `journeys` once, and only those from their times."""
        numbered = [each for each in lost if each["sequence"] is not None]
        found: dict[tuple[Any, ...], list[Hop]] = {_identity(each): [] for each in numbered}
        if numbered:
            self._journeys.catch_up()
        spans_s = [
            (origin_s + each["due_s"] - 1, origin_s + each["at_s"] + _TRAVELS_ON_S) for each in numbered
        ]
        for rows in self._journeys.touching(spans_s):
            for column, values in zip(_IDENTITY, zip(*found, strict=True), strict=True):
                rows = rows.filter(pc.is_in(rows[column], pa.array(set(values), rows[column].type)))
            identities = zip(*rows.select(_IDENTITY).to_pydict().values(), strict=True)
            for row in rows.filter(np.array([each in found for each in identities], bool)).to_pylist():
                found[_identity(row)].append(_hop(row, origin_s))
        ways = (found.get(_identity(each), []) for each in lost)
        return [sorted(hops, key=lambda hop: hop["at_s"])[:_MOST_HOPS] for hops in ways]

    def _worst_places(self) -> list[tuple[tuple[str, str | None], _Place]]:
        """Each cause's worst is among them, however rare the cause."""
        ranked = sorted(self._places.items(), key=lambda each: -each[1].count)
        worst_of_cause = {key[0]: key for key, _ in reversed(ranked)}
        listed = set(islice(dict.fromkeys([*worst_of_cause.values(), *dict(ranked)]), _MOST_PLACES))
        return [each for each in ranked if each[0] in listed]

    def _thin(self) -> None:
        held = sum(len(place.kept) for place in self._places.values())
        while held > _MOST_KEPT:
            fullest = max(self._places.values(), key=lambda place: len(place.kept))
            if len(fullest.kept) < 2:
                return
            held -= len(fullest.kept) // 2
            fullest.kept, fullest.stride = fullest.kept[::2], 2 * fullest.stride


def _identity(row: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple(row[column] for column in _IDENTITY)


def _describe(cause: str, node: str | None, place: _Place) -> LossPlace:
    (culprit, is_hidden), blamed = next(iter(place.culprits.most_common(1)), ((None, False), 0))
    return {
        "cause": cause,
        "node": node,
        "count": place.count,
        "next_nodes": [name for name, _ in place.next_nodes.most_common(3)],
        "culprit": culprit,
        "culprit_count": blamed,
        "is_hidden": is_hidden,
    }


def _hop(row: Row, origin_s: float) -> Hop:
    return {
        "at_s": round(row["time_s"] - origin_s, 6),
        "node": row["node"],
        "next_node": row["next_node"],
        "frames": row["frames"],
        "attempts": row["attempts"],
        "waited_ms": None if row["waited_ms"] is None else round(row["waited_ms"], 2),
        "has_arrived": row["has_arrived"],
        "is_reply": bool(row["is_reply"]),
    }
