"""All that the page shows of a result folder, kept up to date as the folder grows."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.results.diagnosis.lost import describe_loss
from testbed.results.pieces import Pieces, measuring_starts_s
from testbed.scenario.model import Scenario
from testbed.summary.losses import CAUSES
from testbed.views.page.bins import Array
from testbed.views.page.frames import Radios, addressed
from testbed.views.page.losses import Losses, Row
from testbed.views.page.marks import Marks
from testbed.views.page.mesh_map import MeshMap
from testbed.views.page.messages import Frame, Hop, Lane, LostMessage, Map, Message, RadioWindow, State
from testbed.views.page.outcome import facts
from testbed.views.page.routing import Routing
from testbed.views.page.series import Series

_TABLES = ("frames", "radio", "nodes", "deliveries", "tcp", "losses", "routes", "events")
_CONSOLE_BYTES = 16_384
_CHANGES_HELD = 5_000
_MARGIN_S = 1  # a map shows what held just before its moment
_FIRST_SPAN_S = 0.1
_BEFORE_FOUND = 0.3  # the share of a window that lies before the frame that was looked for


class Digest:
    """Times in and out count from the start of measuring, as a scenario's do; before it, from power-on."""

    def __init__(self, folder: Path, scenario: Scenario) -> None:
        self.folder = folder
        self.scenario = scenario
        self.origin_s: float | None = None
        self._pieces = {name: Pieces(folder, name) for name in _TABLES}
        self._taken = dict.fromkeys(self._pieces, 0)
        self._series = Series(scenario)
        self._marks = Marks(scenario)
        self._losses = Losses(Pieces(folder, "journeys"))
        self._radios = Radios(self._pieces["frames"], self._pieces["radio"], list(scenario.nodes))
        self._map = MeshMap(scenario)
        self._most_changes = _CHANGES_HELD

    def catch_up(self, but: str | None = None) -> None:
        # Events are counted last and read first, so that the start of measuring precedes its rows.
        counts = {name: pieces.count() for name, pieces in self._pieces.items() if name != but}
        for name, count in reversed(counts.items()):
            for index in range(self._taken[name], count):
                rows = self._pieces[name].read(index)
                self._taken[name] += 1
                self._take(name, rows)
        pa.default_memory_pool().release_unused()  # or each thread keeps the most that it ever read

    def let_go_before(self, time_s: float) -> None:
        """Bounds the memory of a long run. Earlier roles and routes are read again on demand."""
        if self._map.held_changes > self._most_changes:
            self._map.let_go_before(time_s)
            self._most_changes = self._map.held_changes + _CHANGES_HELD

    def state(self, now_s: float, lag_s: float = 0, map_at_s: float | None = None) -> State:
        """`now_s` counts from power-on. The plots stop `lag_s` before it."""
        duration_s, is_measured = self.scenario.duration_ns / SECOND, self.origin_s is not None
        measured_s = max(0, min(round(now_s - (self.origin_s or 0), 6), duration_s))
        until_s = (
            max(0, min(round(now_s - (self.origin_s or 0) - lag_s, 6), duration_s)) if is_measured else 0
        )
        map_s = measured_s if is_measured else now_s
        return {
            "name": self.scenario.name or self.folder.resolve().name,
            "facts": facts(self.scenario),
            "backends": sorted({node.backend for node in self.scenario.nodes.values()}),
            "batteries": [name for name, node in self.scenario.nodes.items() if node.battery_mah],
            "is_measured": is_measured,
            "duration_s": duration_s,
            "until_s": until_s,
            "flows": list(self.scenario.flows),
            "plots": self._series.plots(until_s),
            "tail": self._series.tail(),
            "marks": self._marks.listed,
            "lanes": [*self._marks.lanes, *self._splits()],
            "losses": self._losses.figures() if self._pieces["losses"].path.exists() else None,
            "causes": CAUSES,
            "has_routes": self._pieces["routes"].path.exists(),
            "sink": self._map.sink(self.scenario),
            "map": self.map_at(map_s if map_at_s is None else map_at_s),
        }

    def map_at(self, time_s: float) -> Map:
        return self._map_from((self.origin_s or 0) + time_s).at(time_s, self.origin_s, self.scenario)

    def changes_s(self) -> Iterator[Array]:
        """When the map changed, by kind of change. The kinds that matter most come first."""
        origin_s, routing = self.origin_s or 0, self._map.routing
        yield np.array(routing.split_changes_s) - origin_s
        for lane in sorted(self._marks.lanes, key=lambda lane: lane["count"]):
            if lane["name"] != "console":
                yield np.array([time_s for span in lane["spans_s"] for time_s in span if time_s is not None])
        yield routing.changes_s - origin_s

    def lost_messages(
        self, most: int, cause: str | None = None, node: str | None = None
    ) -> list[LostMessage]:
        """Of one cause at one node, or else of all."""
        rows = self._losses.sample(most, cause, node)
        routing = self._map_from(rows[0]["time_s"] if rows else np.inf).routing
        return [self._lost_message(row, routing) for row in rows]

    def hops(self, lost: Sequence[Message]) -> list[list[Hop]]:
        return self._losses.hops(lost, self.origin_s or 0)

    def radios(self, from_s: float, to_s: float, *nodes: str | None) -> RadioWindow:
        """`nodes` get a lane before all others."""
        origin_s = self.origin_s or 0
        return self._radios.window(origin_s + from_s, origin_s + to_s, nodes, origin_s)

    def next_collision(self, after_s: float, span_s: float = _FIRST_SPAN_S) -> RadioWindow | None:
        frame = self._radios.next_frame((self.origin_s or 0) + max(0, after_s), "fate", "collided")
        if frame is None:
            return None
        window = self._around(frame, span_s)
        return {**window, "collision": {**frame, "time_s": window["found_s"]}}

    def first_radios(self) -> RadioWindow:
        """The most telling moment for a start."""
        if window := self.next_collision(0):
            return window
        frame = self._radios.next_frame(self.origin_s or 0, "type", "data")
        frame = frame or self._radios.any_frame(self.origin_s or 0)
        return self._around(frame, _FIRST_SPAN_S) if frame else self.radios(0, _FIRST_SPAN_S)

    def console(self, node: str) -> str:
        if node not in self.scenario.nodes:
            raise InputError(f"there is no node {node!r}")
        with (self.folder / "logs" / f"{node}.log").open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _CONSOLE_BYTES))
            if start:
                file.readline()
            return file.read().decode(errors="replace")

    def _map_from(self, time_s: float) -> MeshMap:
        """One that knows that moment, from power-on, and all since."""
        if time_s > self._map.routing.known_from_s + _MARGIN_S:
            return self._map
        whole = MeshMap(self.scenario)
        whole.links = self._map.links
        for index in range(self._taken["events"]):
            whole.add_events(self._pieces["events"].read(index).to_pylist())
        for index in range(self._taken["routes"]):
            whole.routing.add(self._pieces["routes"].read(index))
        return whole

    def _take(self, table: str, rows: pa.Table) -> None:
        match table:
            case "events":
                self.origin_s = measuring_starts_s(rows) if self.origin_s is None else self.origin_s
                events = rows.to_pylist()
                self._map.add_events(events)
                if self.origin_s is not None:
                    self._marks.add(events, self.origin_s)
            case "radio":
                self._radios.note_switches(rows)
            case "routes":
                self._map.routing.add(rows)
            case "losses":
                self._losses.add(rows)
            case "frames":
                self._radios.note_frames(rows)
                rows = addressed(rows)
                self._map.links.add(rows)
        if self.origin_s is not None and table in Series.TABLES:
            self._series.add(table, rows, self.origin_s)

    def _lost_message(self, row: Row, routing: Routing) -> LostMessage:
        origin_s = self.origin_s or 0
        at_s = round(row["time_s"] - origin_s, 6)
        is_next_off = routing.is_off(row["next_node"], row["time_s"])
        return {
            "number": row["number"],
            "flow": row["flow"],
            "source": row["source"],
            "target": row["target"],
            "sequence": row["sequence"],
            "due_s": 0 if row["due_s"] is None else round(row["due_s"] - origin_s, 6),
            "at_s": at_s,
            "cause": row["cause"],
            "node": row["node"],
            "next_node": row["next_node"],
            "culprit": row["culprit"],
            "culprit_places": self._map.places_of(row["culprit"], at_s, origin_s, self.scenario),
            "words": describe_loss({**row, "is_next_off": is_next_off}, origin_s),
        }

    def _splits(self) -> list[Lane]:
        if self.origin_s is None:
            return []
        changes_s = [max(0, time_s - self.origin_s) for time_s in self._map.routing.split_changes_s]
        spans_s = [
            span for span in zip(changes_s[::2], [*changes_s[1::2], None], strict=False) if span[1] != 0
        ]
        return [{"name": "split", "count": len(spans_s), "spans_s": spans_s}] if spans_s else []

    def _around(self, frame: Frame, span_s: float) -> RadioWindow:
        time_s = frame["time_s"] - (self.origin_s or 0)
        from_s = max(0, time_s - _BEFORE_FOUND * span_s)
        window = self.radios(
            from_s, from_s + span_s, frame["receiver"], frame["sender"], frame.get("culprit")
        )
        return {**window, "found_s": time_s}
