"""The Parquet tables. Times are simulated seconds since power-on, as in the capture and the logs.

While a run goes, each table is a folder of parts, so that a killed run leaves tables that open.
"""

import shutil
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.wire.link import NO_NODE, Arrival, Fate, Switch

_FRAME_TYPES = ["beacon", "data", "ack", "command", "reserved", "multipurpose", "fragment", "extended"]
_NUMBER, _COUNT, _TEXT = pa.float64(), pa.int64(), pa.string()
_ROWS_HELD = 50_000


class Table:
    def __init__(self, path: Path, **columns: pa.DataType) -> None:
        self.path = path
        self._schema = pa.schema({"time_s": _NUMBER, **columns})
        self._rows: list[tuple[object, ...]] = []
        self._parts = 0
        path.mkdir(parents=True)
        self._write_part(self._schema.empty_table())

    def add(self, *row: object) -> None:
        self._rows.append(row)

    def extend(self, *columns: Iterable[object]) -> None:
        self._rows.extend(zip(*columns, strict=True))
        if len(self._rows) > _ROWS_HELD:
            self.save()

    def save(self) -> None:
        if self._rows:
            columns = zip(zip(*self._rows, strict=True), self._schema.types, strict=True)
            arrays = [
                pa.array(values, kind, from_pandas=True) for values, kind in columns
            ]  # NaN becomes null
            self._write_part(pa.table(arrays, schema=self._schema))
            self._rows.clear()

    def finish(self) -> None:
        """Joins the parts into one file."""
        self.save()
        whole = self.path.with_name(f".{self.path.name}")
        try:
            with pq.ParquetWriter(whole, self._schema) as writer:
                for part in sorted(self.path.glob("[0-9]*"))[1:]:
                    writer.write_table(pq.ParquetFile(part).read())
        except OSError:
            whole.unlink(missing_ok=True)
            raise
        shutil.rmtree(self.path)
        whole.rename(self.path)

    def _write_part(self, table: pa.Table) -> None:
        hidden = self.path / ".part"  # readers skip it
        pq.write_table(table, hidden)
        hidden.rename(self.path / f"{self._parts:08}.parquet")
        self._parts += 1


class PackedTable(Table):
    """Filled from the air's packed rows, with no Python for each row."""

    def __init__(self, path: Path, names: Sequence[str], **columns: pa.DataType) -> None:
        super().__init__(path, **columns)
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
    def __init__(self, path: Path, names: Sequence[str]) -> None:
        super().__init__(path, names, node=_TEXT, is_on=pa.bool_())

    def unpack(self, packed: bytes) -> pa.Table:
        rows = np.sort(Switch.array(packed), order="time_ns")
        arrays = [rows["time_ns"] / SECOND, self._names.take(rows["node"].copy()), rows["is_on"].copy()]
        return pa.table(arrays, schema=self._schema)


class FramesTable(PackedTable):
    def __init__(self, path: Path, names: Sequence[str]) -> None:
        super().__init__(
            path,
            names,
            frame=_COUNT,
            sender=_TEXT,
            receiver=_TEXT,
            channel=_COUNT,
            size_bytes=_COUNT,
            type=_TEXT,
            fate=_TEXT,
            rssi_dbm=pa.float32(),
            sinr_db=pa.float32(),
        )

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
        ]
        return pa.table(arrays, schema=self._schema)


class EventsTable(Table):
    def __init__(self, path: Path) -> None:
        super().__init__(path, event=_TEXT, node=_TEXT, detail=_TEXT, name=_TEXT, until_s=_NUMBER)

    def note(self, time_ns: int, event: str, node: str | None = None, detail: str | None = None) -> None:
        """For what happens by itself, rather than by the scenario's timeline."""
        self.add(time_ns / SECOND, event, node, detail, None, None)


class Tables:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        flow = {"flow": _TEXT, "source": _TEXT, "target": _TEXT}
        shares = dict.fromkeys(
            ("radio_duty_cycle", "rx_duty_cycle", "tx_duty_cycle", "cpu_duty_cycle"), _NUMBER
        )
        totals = dict.fromkeys(("segments", "retransmissions", "timeouts"), _COUNT)
        tcp = dict.fromkeys(("cwnd_bytes", "ssthresh_bytes", "srtt_ms"), _COUNT) | totals
        node = {"current_ua": _NUMBER, "link_retries": _COUNT, "queue_drops": _COUNT}
        self.frames = FramesTable(folder / "frames.parquet", names)
        self.radio = RadioTable(folder / "radio.parquet", names)
        self.nodes = Table(folder / "nodes.parquet", node=_TEXT, role=_TEXT, **shares, **node)
        self.flows = Table(folder / "flows.parquet", **flow, goodput_kbps=_NUMBER, delivered_bytes=_COUNT)
        self.deliveries = Table(
            folder / "deliveries.parquet", **flow, sequence=_COUNT, size_bytes=_COUNT, latency_ms=_NUMBER
        )
        self.tcp = Table(folder / "tcp.parquet", **flow, node=_TEXT, **tcp, fast_retransmissions=_COUNT)
        self.coap = Table(folder / "coap.parquet", **flow, rtt_ms=_COUNT, **totals)
        self.events = EventsTable(folder / "events.parquet")
        self.all = (
            self.frames,
            self.radio,
            self.nodes,
            self.flows,
            self.deliveries,
            self.tcp,
            self.coap,
            self.events,
        )
