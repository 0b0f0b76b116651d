"""Turns a result folder into points. A piece always gives the same points, so sending twice is harmless."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.results.pieces import Pieces, measuring_starts_s
from testbed.summary.run import Status, Summary
from testbed.summary.section import Section
from testbed.views.influx.lines import to_lines
from testbed.views.influx.partitions import Count, PartitionCounts
from testbed.views.influx.placement import Placement

_TABLES = ("events", "nodes", "deliveries", "tcp", "frames", "devices", "flows", "losses", "routes")
_TAGS = ("run", "node", "flow", "source", "receiver", "fate", "event", "device", "quantity", "cause", "part")
_SAMPLED = ("nodes", "flows")


class Points:
    def __init__(self, folder: Path) -> None:
        self._pieces = {name: Pieces(folder, name) for name in _TABLES}
        self._taken = dict.fromkeys(_TABLES, 0)
        self._warmup_s: float | None = None
        self._partitions = PartitionCounts()

    def warmup_s(self) -> float | None:
        """None until measuring has started."""
        if self._warmup_s is None:
            starts_s = (measuring_starts_s(piece) for piece in self._pieces["events"])
            self._warmup_s = next((start_s for start_s in starts_s if start_s is not None), None)
        return self._warmup_s

    def pending(self, placement: Placement, summary: Summary | None) -> Iterator[list[str]]:
        """A batch counts as taken once the next is asked for. `summary` says that the run is over."""
        for name, pieces in self._pieces.items():
            for index in range(self._taken[name], pieces.count()):
                rows, warmup_s = pieces.read(index), self.warmup_s() or 0
                if name == "routes":
                    yield _partition_lines(placement, self._partitions.of_piece(index, rows, warmup_s))
                elif name == "losses":
                    yield _loss_lines(placement, rows, warmup_s)
                else:
                    yield _table_lines(placement, name, rows, warmup_s)
                self._taken[name] += 1
        if summary is not None:
            yield _summary_lines(placement, "flow", summary.flows, summary.status)
            yield _summary_lines(placement, "node", summary.nodes, summary.status)
            yield _charge_lines(placement, summary)
            yield _mesh_lines(placement, summary)
            yield _partition_lines(placement, self._partitions.at_end(summary.simulated_s or 0))


def _table_lines(placement: Placement, name: str, rows: pa.Table, warmup_s: float) -> list[str]:
    if name == "frames":
        rows = _count_frames(rows)
    elif name == "events":
        words = pc.binary_join_element_wise(
            rows["event"], rows["node"], rows["detail"], " ", null_handling="skip"
        )
        rows = rows.append_column("text", words)
    since_ns = _since_ns(rows["time_s"], warmup_s)
    if name not in _SAMPLED:
        # Points of one series and time replace each other, so rows are set nanoseconds apart.
        since_ns += np.arange(len(rows)) % MICROSECOND
    return _lines(placement, name, rows.drop_columns("time_s"), since_ns)


def _loss_lines(placement: Placement, rows: pa.Table, warmup_s: float) -> list[str]:
    """At the time when each was due, so that the measured time holds those that were lost in the drain too.

    Thousands may be due and lost together, so its number and its target keep each apart.
    """
    due_s = pc.coalesce(rows["due_s"], rows["time_s"])
    since_ns = (
        np.maximum(_since_ns(due_s, warmup_s), 0) + rows["sequence"].fill_null(0).to_numpy() % MILLISECOND
    )
    rows = rows.append_column("lost_after_s", pc.subtract(rows["time_s"], due_s))
    rows = rows.append_column("messages", pa.repeat(1, len(rows)))
    return _lines(placement, "losses", rows.drop_columns(["time_s", "due_s"]), since_ns, (*_TAGS, "target"))


def _partition_lines(placement: Placement, counts: list[Count]) -> list[str]:
    columns = np.array(counts, np.int64).reshape(-1, len(Count._fields)).T
    rows = pa.table(dict(zip(Count._fields[1:], columns[1:], strict=True)))
    return _lines(placement, "partitions", rows, columns[0])


def _summary_lines(
    placement: Placement, tag: str, figures: Mapping[str, Section], status: Status
) -> list[str]:
    numbers = [dict(_numbers(one)) for one in figures.values()]
    columns = {
        key: pa.array([one.get(key) for one in numbers], pa.float64()) for key in set().union(*numbers)
    }
    rows = pa.table({tag: pa.array(figures.keys(), pa.string()), **columns})
    return _figure_lines(placement, f"{tag}_summary", rows, status)


def _charge_lines(placement: Placement, summary: Summary) -> list[str]:
    parts = [
        {"node": name, "part": part, "charge_uc": float(charge_uc)}
        for name, node in summary.nodes.items()
        for part, charge_uc in (node.charge_uc or {}).items()
        if charge_uc is not None
    ]
    return _figure_lines(placement, "charge", pa.Table.from_pylist(parts), summary.status)


def _mesh_lines(placement: Placement, summary: Summary) -> list[str]:
    figures = [dict(_numbers(summary.mesh))] if summary.mesh else []
    return _figure_lines(placement, "mesh_summary", pa.Table.from_pylist(figures), summary.status)


def _figure_lines(placement: Placement, measurement: str, rows: pa.Table, status: Status) -> list[str]:
    if not rows.num_columns:
        return []
    rows = rows.append_column("status", pa.repeat(status.value, len(rows)))
    return _lines(placement, measurement, rows, np.zeros(len(rows), np.int64))


def _since_ns(times_s: pa.ChunkedArray, warmup_s: float) -> Any:
    return np.rint((times_s.to_numpy() - warmup_s) * SECOND).astype(np.int64)


def _lines(
    placement: Placement, measurement: str, rows: pa.Table, since_ns: Any, tags: Collection[str] = _TAGS
) -> list[str]:
    labelled = rows.append_column("run", pa.repeat(placement.label, len(rows)))
    return to_lines(measurement, labelled, tags, pa.array(placement.origin_s * SECOND + since_ns))


def _count_frames(frames: pa.Table) -> pa.Table:
    """One row for each second, link and fate, at the time of its first frame."""
    keys = ["second", "sender", "receiver", "fate"]
    groups = frames.append_column("second", pc.floor(frames["time_s"])).group_by(keys, use_threads=False)
    counted = groups.aggregate([("time_s", "min"), ([], "count_all"), ("rssi_dbm", "mean")])
    names = {"sender": "node", "time_s_min": "time_s", "count_all": "frames", "rssi_dbm_mean": "rssi_dbm"}
    return counted.drop_columns("second").rename_columns(names)


def _numbers(figures: Section) -> Iterator[tuple[str, float]]:
    """Those that were measured, but for what is by member, by reader or by part."""
    for path, value in figures.numbers().items():
        field = re.sub(r"^(latency|last_member)_ms\.(\w+)$", r"\1_\2_ms", path)
        field = re.sub(r"^lost\.", "lost_", field)
        if value is not None and "." not in field:
            yield field, float(value)
