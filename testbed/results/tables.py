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
from testbed.results.columns import Layout
from testbed.wire.link import NO_NODE, Arrival, Fate, Hearing, Switch

_FRAME_TYPES = ["beacon", "data", "ack", "command", "reserved", "multipurpose", "fragment", "extended"]
_ROWS_HELD = 50_000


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

    def extend(self, *by_column: Iterable[object]) -> None:
        self._rows.extend(zip(*by_column, strict=True))
        if len(self._rows) > _ROWS_HELD:
            self.save()

    def add_table(self, rows: pa.Table) -> None:
        self.save()
        self._write_part(rows)

    def saved_parts(self) -> list[Path]:
        """The files that hold all its rows so far, until it is finished."""
        self.save()
        return self._parts[1:]

    def save(self) -> None:
        if self._rows:
            typed = zip(zip(*self._rows, strict=True), self._schema.types, strict=True)
            arrays = [pa.array(values, kind, from_pandas=True) for values, kind in typed]  # NaN becomes null
            self._write_part(pa.table(arrays, schema=self._schema))
            self._rows.clear()

    def finish(self) -> None:
        """Joins the parts into one file."""
        self.save()
        whole = self.path.with_name(f".{self.path.name}")
        if len(self._parts) <= 2:  # the first has no rows, so the last is the whole table already
            self._parts[-1].rename(whole)
        else:
            self._join(whole)
        shutil.rmtree(self.path)
        whole.rename(self.path)

    def _join(self, whole: Path) -> None:
        try:
            with pq.ParquetWriter(whole, self._schema) as writer:
                for part in self._parts[1:]:
                    writer.write_table(pq.ParquetFile(part).read(use_threads=False))
        except OSError:
            whole.unlink(missing_ok=True)
            raise

    def _write_part(self, table: pa.Table) -> None:
        self._add_part(lambda draft: pq.write_table(table, draft))

    def _add_part(self, write: Callable[[Path], object]) -> None:
        hidden = self.path / ".part"  # readers skip it
        write(hidden)
        self._parts.append(hidden.rename(self.path / f"{len(self._parts):08}.parquet"))


@cache
def _file_without_rows(schema: pa.Schema) -> bytes:
    """A table's first part, so that it has its columns from the start."""
    file = pa.BufferOutputStream()
    pq.ParquetWriter(file, schema).close()
    return bytes(file.getvalue())


class PackedTable(Table):
    """Filled from the air's packed rows, with no Python for each row."""

    def __init__(self, folder: Path, layout: Layout, names: Sequence[str]) -> None:
        super().__init__(folder, layout)
        self._names = pa.array(names)
        self._packed = bytearray()

    def add_packed(self, packed: bytes) -> None:
        self._packed += packed
        if len(self._packed) > 32 * _ROWS_HELD:
            self.save()

    def save(self) -> None:
        if self._packed:
            self._write_part(self.unpack(bytes(self._packed)))
            self._packed.clear()

    @abstractmethod
    def unpack(self, packed: bytes) -> pa.Table: ...


class RadioTable(PackedTable):
    def unpack(self, packed: bytes) -> pa.Table:
        rows = np.sort(Switch.array(packed), order="time_ns")
        arrays = [rows["time_ns"] / SECOND, self._names.take(rows["node"].copy()), rows["is_on"].copy()]
        return pa.table(arrays, schema=self._schema)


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

    def unpack(self, packed: bytes) -> pa.Table:
        rows = Arrival.array(packed)
        rows = rows[np.argsort(rows["frame"], kind="stable")]
        column = {name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()}
        arrays = [
            column["time_ns"] / SECOND,
            column["frame"],
            self._names.take(column["sender"]),
            self._names.take(pa.array(column["receiver"], mask=column["receiver"] == NO_NODE)),
            column["channel"],
            column["size_bytes"],
            pa.array(_FRAME_TYPES).take(column["frame_type"]),
            pa.array([fate.name.lower() for fate in Fate]).take(column["fate"]),
            pa.array(column["rssi_dbm"], from_pandas=True),
            pa.array(column["sinr_db"], from_pandas=True),
            pa.array(self.culprits).take(pa.array(column["culprit"], mask=column["culprit"] == NO_NODE)),
            pa.array(column["culprit_frame"], mask=column["culprit_frame"] == 0),
            pa.array(column["hearing"] == Hearing.HIDDEN, mask=column["hearing"] == Hearing.UNKNOWN),
        ]
        return pa.table(arrays, schema=self._schema)


class JourneysTable(PackedTable):
    """The air's rows name flows by number. Those of other firmware are added one by one."""

    unpacker: Callable[[bytes], pa.Table]

    def save(self) -> None:
        super().save()
        Table.save(self)

    def unpack(self, packed: bytes) -> pa.Table:
        return self.unpacker(packed)


class LossesTable(Table):
    def amend(self, change: Callable[[pa.Table], pa.Table]) -> None:
        """Puts what `change` makes of each part in its place."""
        self.save()
        for part in self._parts[1:]:
            pq.write_table(change(pq.ParquetFile(part).read(use_threads=False)), draft := self.path / ".part")
            draft.replace(part)


class EventsTable(Table):
    def note(self, time_ns: int, event: str, node: str | None = None, detail: str | None = None) -> None:
        """For what happens by itself, rather than by the scenario's timeline."""
        self.add(time_ns / SECOND, event, node, detail, None, None)


class Tables:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self.frames = FramesTable(folder, columns.FRAMES, names)
        self.radio = RadioTable(folder, columns.RADIO, names)
        self.nodes = Table(folder, columns.NODES)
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
