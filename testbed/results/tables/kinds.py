"""The tables that make their own columns, and the set of all that a run has."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results import columns
from testbed.results.columns import Layout
from testbed.results.spool import Spool
from testbed.results.tables.arrays import labels, numbers
from testbed.results.tables.ordering import ArrivalOrder, SwitchOrder
from testbed.results.tables.table import Columns, PackedTable, Table, write_part
from testbed.wire.console import ThreadRole
from testbed.wire.link import NO_NODE, Arrival, Fate, Hearing, Switch

_FRAME_TYPES = ["beacon", "data", "ack", "command", "reserved", "multipurpose", "fragment", "extended"]


class OrderedTable(PackedTable):
    """It holds its latest rows back until their place is sure, or the run is over."""

    order: SwitchOrder | ArrivalOrder
    _unwritten = b""  # in their order. A full disk must leave no gap before the rows that follow

    def save(self, *, is_last: bool = False) -> None:
        packed, self._packed = bytes(self._packed), bytearray()
        self._unwritten += self.order.take(packed, is_last=is_last).tobytes()
        if self._unwritten:
            self._write_part(self.unpack(self._unwritten))
            self._unwritten = b""

    def saved_parts(self) -> list[Path]:
        """Once the run is over."""
        self.save(is_last=True)
        return super().saved_parts()

    def finish(self) -> None:
        self.save(is_last=True)
        super().finish()


class RadioTable(OrderedTable):
    def __init__(self, folder: Path, layout: Layout, names: Sequence[str]) -> None:
        super().__init__(folder, layout, names)
        self.order: SwitchOrder = SwitchOrder()

    def unpack(self, packed: bytes) -> Columns:
        rows = Switch.array(packed)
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


class FramesTable(OrderedTable):
    def __init__(self, folder: Path, layout: Layout, names: Sequence[str]) -> None:
        super().__init__(folder, layout, names)
        self.order = ArrivalOrder()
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
            write_part(change(pq.ParquetFile(part).read(use_threads=False)), draft := self.path / ".part")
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
        self.spool = Spool(folder)  # for what the figures need beside them
