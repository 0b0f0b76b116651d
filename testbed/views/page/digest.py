"""All that the page shows of a result folder, kept up to date as the folder grows."""

import os
from pathlib import Path

import pyarrow as pa

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.results.pieces import EventRow, Pieces, measuring_starts_s
from testbed.scenario.events.catalog import event_kinds
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Span
from testbed.views.page.frames import Radios
from testbed.views.page.mesh_map import MeshMap
from testbed.views.page.messages import Map, Mark, RadioWindow, State
from testbed.views.page.series import Series

_MOST_MARKS = 100
_CONSOLE_BYTES = 16_384
_FIRST_SPAN_S = 0.1


class Digest:
    """Times in and out count from the start of measuring, as a scenario's do; before it, from power-on."""

    def __init__(self, folder: Path, scenario: Scenario) -> None:
        self.folder = folder
        self.scenario = scenario
        self.origin_s: float | None = None
        self._pieces = {
            name: Pieces(folder, name) for name in ("frames", "radio", "nodes", "deliveries", "tcp", "events")
        }
        self._taken = dict.fromkeys(self._pieces, 0)
        self._events: list[EventRow] = []
        self._series = Series(scenario)
        self._radios = Radios(self._pieces["frames"], self._pieces["radio"], list(scenario.nodes))
        self._map = MeshMap(scenario, self._radios.frames)

    def catch_up(self) -> None:
        # Events are counted last and read first, so that the start of measuring precedes its rows.
        counts = {name: pieces.count() for name, pieces in self._pieces.items()}
        for name, count in reversed(counts.items()):
            for index in range(self._taken[name], count):
                rows = self._pieces[name].read(index)
                self._taken[name] += 1
                if name == "events":
                    self._events += rows.to_pylist()
                    self.origin_s = measuring_starts_s(rows) if self.origin_s is None else self.origin_s
                elif name == "radio":
                    self._radios.note_switches(rows)
                elif self.origin_s is not None:
                    self._series.add(name, rows, self.origin_s)
                if name == "frames":
                    self._radios.frames.note(rows)
        pa.default_memory_pool().release_unused()  # or each thread keeps the most that it ever read

    def state(self, now_s: float, lag_s: float = 0, map_at_s: float | None = None) -> State:
        """`now_s` counts from power-on. The plots stop `lag_s` before it."""
        duration_s, origin_s = self.scenario.duration_ns / SECOND, self.origin_s or 0
        until_s = 0 if self.origin_s is None else max(0, min(round(now_s - origin_s - lag_s, 6), duration_s))
        map_s = min(now_s - origin_s, duration_s if self.origin_s is not None else now_s)
        map_s = map_s if map_at_s is None else map_at_s
        return {
            "duration_s": duration_s,
            "until_s": until_s,
            "map_s": map_s,
            "flows": list(self.scenario.flows),
            "plots": self._series.plots(until_s),
            "marks": self._marks(),
            "map": self.map_at(map_s),
        }

    def map_at(self, time_s: float) -> Map:
        # Just before, so that what lasts to the end is still seen there.
        return self._map.at((self.origin_s or 0) + time_s - 1e-6, self.origin_s, self.scenario, self._events)

    def radios(self, from_s: float, to_s: float, node: str | None) -> RadioWindow:
        origin_s = self.origin_s or 0
        return self._radios.window(origin_s + from_s, origin_s + to_s, node, origin_s)

    def next_collision(self, after_s: float) -> RadioWindow | None:
        return self._around(after_s, "fate", "collided")

    def first_radios(self) -> RadioWindow:
        """The most telling moment for a start."""
        return (
            self.next_collision(0) or self._around(0, "type", "data") or self.radios(0, _FIRST_SPAN_S, None)
        )

    def console(self, node: str) -> str:
        if node not in self.scenario.nodes:
            raise InputError(f"there is no node {node!r}")
        with (self.folder / "logs" / f"{node}.log").open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _CONSOLE_BYTES))
            if start:
                file.readline()
            return file.read().decode(errors="replace")

    def _around(self, after_s: float, column: str, value: str) -> RadioWindow | None:
        frame = self._radios.next_frame((self.origin_s or 0) + after_s, column, value)
        if frame is None:
            return None
        time_s = frame["time_s"] - (self.origin_s or 0)
        window = self.radios(time_s - 0.3 * _FIRST_SPAN_S, time_s + 0.7 * _FIRST_SPAN_S, frame["receiver"])
        return {**window, "found_s": time_s}

    def _marks(self) -> list[Mark]:
        """The latest of the scenario's events. One that names many nodes is one mark."""
        marks: dict[tuple[object, ...], Mark] = {}
        origin_s, kinds = self.origin_s or 0, event_kinds(self.scenario.plugins)
        marked = {"failure", *kinds}
        lasting = {key for key, kind in kinds.items() if kind.span is Span.LASTS}
        for row in reversed(self._events):
            if row["event"] not in marked or row["time_s"] < origin_s:
                continue
            key = (row["time_s"], row["event"], row["name"], row["until_s"], row["detail"])
            if key not in marks and len(marks) == _MOST_MARKS:
                break
            mark = marks.setdefault(
                key,
                {
                    "at_s": row["time_s"] - origin_s,
                    "until_s": None if row["until_s"] is None else row["until_s"] - origin_s,
                    "event": row["event"],
                    "lasts": row["event"] in lasting,
                    "name": row["name"],
                    "detail": row["detail"],
                    "nodes": [],
                },
            )
            if row["node"]:
                mark["nodes"].insert(0, row["node"])
        return list(reversed(marks.values()))
