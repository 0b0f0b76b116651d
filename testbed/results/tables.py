"""The Parquet tables. Times are simulated seconds since power-on, as in the capture and the logs.

While a run goes, each table is a folder of parts, so that a killed run leaves tables that open.
"""

import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results import columns
from testbed.results.arrays import from_objects, labels, numbers
from testbed.results.columns import Layout
from testbed.results.joining import join
from testbed.wire.console import ThreadRole
from testbed.wire.link import NO_NODE, Arrival, Fate, Hearing, Switch

_FRAME_TYPES = ["beacon", "data", "ack", "command", "reserved", "multipurpose", "fragment", "extended"]
ROWS_HELD = 50_000

# A dictionary of values that seldom come again takes most of a write's time, only to be given up.
_MANIFOLD = {"time_s", "frame", "culprit_frame", "sequence", "latency_ms", "waited_ms", "due_s"}
_SEARCHED = ["time_s", "frame"]  # a reader can skip row groups by these

Columns = Sequence[pa.Array | np.ndarray]  # in the table's order


class Table:
    def __init__(self, folder: Path, layout: Layout) -> None:
        self.path = folder / layout.file_name
        self._schema = layout.schema
        self._rows: list[tuple[object, ...]] = []
        self._parts: list[Path] = []
        self.path.mkdir(parents=True)
        self._add_part(lambda draft: draft.write_bytes(_file_without_rows(layout.schema)))

    def add(self, *row: object) -> None:
        self._rows.append(row)
        if len(self._rows) > ROWS_HELD:
            self.save()

    def extend(self, rows: Iterable[tuple[object, ...]]) -> None:
        self._rows += rows
        if len(self._rows) > ROWS_HELD:
            self.save()

    def add_table(self, rows: pa.Table) -> None:
        self.save()
        self._add_part(lambda draft: _write(rows, draft))

    def add_columns(self, by_column: Columns) -> None:
        self.save()
        self._write_part(by_column)

    def saved_parts(self) -> list[Path]:
        """The files that hold all its rows so far, until it is finished."""
        self.save()
        return self._parts[1:]

    def save(self) -> None:
        if self._rows:
            self._write_part([*map(from_objects, zip(*self._rows, strict=True), self._schema.types)])
            self._rows.clear()

    def finish(self) -> None:
        """Joins the parts into one file."""
        self.save()
        whole = self.path.with_name(f".{self.path.name}")
        if len(self._parts) <= 2:  # the first has no rows, so the last is the whole table already
            self._parts[-1].rename(whole)
        else:
            try:
                join(self._parts[1:], whole)
            except OSError:
                whole.unlink(missing_ok=True)
                raise
        shutil.rmtree(self.path)
        whole.rename(self.path)

    def _write_part(self, by_column: Columns) -> None:
        typed = zip(by_column, self._schema.types, strict=True)
        arrays = [numbers(each, kind) if isinstance(each, np.ndarray) else each for each, kind in typed]
        self._add_part(lambda draft: _write(pa.Table.from_arrays(arrays, self._schema.names), draft))

    def _add_part(self, write: Callable[[Path], object]) -> None:
        hidden = self.path / ".part"  # readers skip it
        write(hidden)
        self._parts.append(hidden.rename(self.path / f"{len(self._parts):08}.parquet"))


def _write(rows: pa.Table, path: Path) -> None:
    """As one row group. Without Arrow's own schema, `labels` are read as plain texts."""
    pq.write_table(
        rows,
        path,
        row_group_size=max(1, len(rows)),
        use_dictionary=[name for name in rows.column_names if name not in _MANIFOLD],
        write_statistics=_SEARCHED,
        write_page_index=False,
        store_schema=False,
    )


@cache
def _file_without_rows(schema: pa.Schema) -> bytes:
    """A table's first part, so that it has its columns from the start."""
    file = pa.BufferOutputStream()
    pq.ParquetWriter(file, schema).close()
    return bytes(file.getvalue())


class PackedTable(Table):
    """Filled from packed rows, with no Python for each row."""

    def __init__(self, folder: Path, layout: Layout, names: Sequence[str]) -> None:
        super().__init__(folder, layout)
        self._names = names
        self._packed = bytearray()

    def add_packed(self, packed: bytes) -> None:
        self._packed += packed
        if len(self._packed) > 32 * ROWS_HELD:
            self.save()

    def save(self) -> None:
        if self._packed:
            self._write_part(self.unpack(bytes(self._packed)))
            self._packed.clear()

    @abstractmethod
    def unpack(self, packed: bytes) -> Columns: ...


class RadioTable(PackedTable):
    def unpack(self, packed: bytes) -> Columns:
        rows = Switch.array(packed)
        rows = rows.take(np.lexsort((rows["is_on"], rows["node"], rows["time_ns"])))
        return [rows["time_ns"] / SECOND, labels(rows["node"], self._names), rows["is_on"]]


class NodesTable(PackedTable):
    ROLES = (*(role.name.lower() for role in ThreadRole), "off")
    ROW = np.dtype(
        [("time_ns", "i8"), ("node", "u2"), ("role", "i1")]
        + [(name, "f8") for name in ("rx", "tx", "cpu", "current_ua", "link_retries", "queue_drops")]
    )

    def unpack(self, packed: bytes) -> Columns:
        rows = np.frombuffer(packed, self.ROW)
        return [
            rows["time_ns"] / SECOND,
            labels(rows["node"], self._names),
            labels(rows["role"], self.ROLES),
            rows["rx"] + rows["tx"],
            *(rows[name] for name in ("rx", "tx", "cpu", "current_ua", "link_retries", "queue_drops")),
        ]


class FramesTable(PackedTable):
    def __init__(self, folder: Path, layout: Layout, names: Sequence[str]) -> None:
        super().__init__(folder, layout, names)
        self.culprits = list(names)  # by the air's numbers: the nodes, then the events
        self._event_numbers: dict[str, int] = {}

    def number_event(self, label: str) -> int:
        """The number by which the air is to name that event as a culprit."""
        if label not in self._event_numbers and len(self.culprits) < NO_NODE:
            self._event_numbers[label] = len(self.culprits)
            self.culprits.append(label)
        return self._event_numbers.get(label, NO_NODE)

    def unpack(self, packed: bytes) -> Columns:
        rows = Arrival.array(packed)
        rows = rows.take(np.argsort(rows["frame"], kind="stable"))
        return [
            rows["time_ns"] / SECOND,
            rows["frame"],
            labels(rows["sender"], self._names),
            labels(rows["receiver"], self._names),
            rows["channel"],
            rows["size_bytes"],
            labels(rows["frame_type"], _FRAME_TYPES),
            labels(rows["fate"], [fate.name.lower() for fate in Fate]),
            rows["rssi_dbm"],
            rows["sinr_db"],
            labels(rows["culprit"], self.culprits),
            numbers(rows["culprit_frame"], pa.int64(), rows["culprit_frame"] == 0),
            numbers(rows["hearing"] == Hearing.HIDDEN, pa.bool_(), rows["hearing"] == Hearing.UNKNOWN),
        ]


class JourneysTable(PackedTable):
    """The air's rows name flows by number. Those of other firmware are added one by one."""

    unpacker: Callable[[bytes], Columns]

    def save(self) -> None:
        super().save()
        Table.save(self)

    def unpack(self, packed: bytes) -> Columns:
        return self.unpacker(packed)


class LossesTable(Table):
    def amend(self, change: Callable[[pa.Table], pa.Table]) -> None:
        """Puts what `change` makes of each part in its place."""
        self.save()
        for part in self._parts[1:]:
            _write(change(pq.ParquetFile(part).read(use_threads=False)), draft := self.path / ".part")
            draft.replace(part)


class EventsTable(Table):
    def note(self, time_ns: int, event: str, node: str | None = None, detail: str | None = None) -> None:
        """For what happens by itself, rather than by the scenario's timeline."""
        self.add(time_ns / SECOND, event, node, detail, None, None)


class Tables:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self.frames = FramesTable(folder, columns.FRAMES, names)
        self.radio = RadioTable(folder, columns.RADIO, names)
        self.nodes = NodesTable(folder, columns.NODES, names)
        self.flows = Table(folder, columns.FLOWS)
        self.deliveries = Table(folder, columns.DELIVERIES)
        self.tcp = Table(folder, columns.TCP)
        self.coap = Table(folder, columns.COAP)
        self.events = EventsTable(folder, columns.EVENTS)
        self.devices = Table(folder, columns.DEVICES)
        self.journeys = JourneysTable(folder, columns.JOURNEYS, names)
        self.losses = LossesTable(folder, columns.LOSSES)
        self.routes = Table(folder, columns.ROUTES)
        self.all: list[Table] = list(vars(self).values())  # those above
