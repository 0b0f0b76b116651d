"""Reads a table a piece at a time, while its run goes or afterwards.

A piece is a part of the growing table, which becomes the same row group of the finished one. Readers
therefore follow a run from the disk: they hold no backlog, and the run never waits for them.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from testbed.results.reading import tables_folder


class EventRow(TypedDict):
    time_s: float
    event: str
    node: str | None
    detail: str | None
    name: str | None
    until_s: float | None


class Pieces:
    """Its methods raise OSError in the moment at which the run joins the parts."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = tables_folder(folder) / f"{name}.parquet"
        self._count = 0
        self._metadata: pq.FileMetaData | None = None

    def count(self) -> int:
        if metadata := self._finished():
            self._count = metadata.num_row_groups
        else:
            while self._part(self._count).exists():
                self._count += 1
        return self._count

    def read(self, index: int, columns: Sequence[str] | None = None) -> pa.Table:
        metadata = self._finished()
        with pq.ParquetFile(self.path if metadata else self._part(index), metadata=metadata) as file:
            return file.read_row_group(index if metadata else 0, columns, use_threads=False)

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.read, range(self.count()))

    def _finished(self) -> pq.FileMetaData | None:
        if self._metadata is None and self.path.is_file():
            self._metadata = pq.read_metadata(self.path)
        return self._metadata

    def _part(self, index: int) -> Path:
        return self.path / f"{index + 1:08}.parquet"  # the first part holds only the columns


def measuring_starts_s(events: pa.Table) -> float | None:
    kinds = events["event"].to_pylist()
    return events["time_s"][kinds.index("measuring_starts")].as_py() if "measuring_starts" in kinds else None
