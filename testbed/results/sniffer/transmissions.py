"""Joins a capture with the frames table."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results.capture import airtime_ns, read_psdus

_LATEST_ROW_S = 62  # a row waits up to a minute for its receiver to be known: emulators/ns3/channel/fates.cc
_ROWS_AT_ONCE = 8192
_COLUMNS = ("frame", "time_s", "sender", "type", "receiver", "fate", "culprit", "is_hidden")


class Reception(NamedTuple):
    node: str | None
    fate: str
    culprit: str | None
    is_hidden: bool | None


class Transmission(NamedTuple):
    number: int
    time_ns: int
    sender: str
    is_ack: bool
    psdu: bytes
    receptions: list[Reception]

    @property
    def end_ns(self) -> int:
        return self.time_ns + airtime_ns(len(self.psdu))


def read_transmissions(capture: Path, parts: Sequence[Path], since_ns: int) -> Iterator[Transmission]:
    """Data frames and ACKs, in their order. `parts` are the files of the frames table."""
    psdus = enumerate(read_psdus(capture), start=1)
    rows = (
        row
        for table in sorted_frames(parts, _COLUMNS, since_ns, ("data", "ack"))
        for row in zip(*(column.to_pylist() for column in table.columns), strict=True)
    )
    for (number, time_s, sender, kind), own in groupby(rows, itemgetter(0, 1, 2, 3)):
        if (psdu := next((psdu for place, psdu in psdus if place == number), None)) is None:
            return  # the run was cut short
        receptions = [Reception(*row[4:]) for row in own]
        yield Transmission(number, round(time_s * SECOND), sender, kind == "ack", psdu, receptions)


def sorted_frames(
    parts: Sequence[Path], columns: Sequence[str], since_ns: int, types: Sequence[str]
) -> Iterator[pa.Table]:
    """Stretches of the frames table, in the capture's order."""
    is_wanted = pc.field("type").isin(types) & (pc.field("time_s") >= since_ns / SECOND)
    held: pa.Table | None = None
    for part in parts:
        for batch in pq.ParquetFile(part, pre_buffer=False).iter_batches(_ROWS_AT_ONCE, columns=columns):
            new = pa.Table.from_batches([batch.filter(is_wanted)])
            if new.num_rows:
                held = new if held is None else pa.concat_tables([held, new])
                is_settled = pc.field("time_s") < pc.max(new["time_s"]).as_py() - _LATEST_ROW_S
                yield held.filter(is_settled).sort_by("frame")
                held = held.filter(~is_settled)
    if held is not None:
        yield held.sort_by("frame")
