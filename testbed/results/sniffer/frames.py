"""Joins a capture with the frames table."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results.capture import LATEST_ROW_S, read_psdus
from testbed.results.sniffer.transmissions import Reception, Transmission

_ROWS_AT_ONCE = 8192
_COLUMNS = ("frame", "time_s", "sender", "type", "receiver", "fate", "culprit", "is_hidden")


def read_transmissions(capture: Path, parts: Sequence[Path], since_ns: int) -> Iterator[Transmission]:
    """Data frames and ACKs, in their order. `parts` are the files of the frames table."""
    psdus, last = read_psdus(capture), 0
    for table in filter(len, sorted_frames(parts, _COLUMNS, since_ns, ("data", "ack"))):
        receptions = _receptions(table.select(_COLUMNS[4:]))
        firsts = np.flatnonzero(np.diff(table["frame"].to_numpy(), prepend=0))
        heads = (table[name].take(firsts).to_numpy().tolist() for name in _COLUMNS[:4])
        spans = pairwise([*firsts.tolist(), len(table)])
        for number, time_s, sender, kind, (first, end) in zip(*heads, spans, strict=True):
            if (psdu := next(islice(psdus, number - last - 1, None), None)) is None:
                return  # the run was cut short
            last = number
            yield Transmission(
                number, round(time_s * SECOND), sender, kind == "ack", psdu, receptions[first:end]
            )


def _receptions(rows: pa.Table) -> list[Reception]:
    """Few of them differ, so each is made once."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.columns:
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        keys = keys * len(coded.dictionary) + coded.indices.to_numpy()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct = [*map(Reception, *(column.to_pylist() for column in rows.take(firsts).columns))]
    return [distinct[place] for place in places.tolist()]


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
                is_settled = pc.field("time_s") < pc.max(new["time_s"]).as_py() - LATEST_ROW_S
                yield held.filter(is_settled).sort_by("frame")
                held = held.filter(~is_settled)
    if held is not None:
        yield held.sort_by("frame")
