"""While a run goes, a table is a folder of parts, so that a killed run leaves tables that open."""

import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from testbed.results.columns import Layout
from testbed.results.tables.arrays import from_objects, numbers
from testbed.results.tables.joining import join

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
        self._add_part(lambda draft: write_part(rows, draft))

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
        self._add_part(lambda draft: write_part(pa.Table.from_arrays(arrays, self._schema.names), draft))

    def _add_part(self, write: Callable[[Path], object]) -> None:
        hidden = self.path / ".part"  # readers skip it
        write(hidden)
        self._parts.append(hidden.rename(self.path / f"{len(self._parts):08}.parquet"))


def write_part(rows: pa.Table, path: Path) -> None:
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
