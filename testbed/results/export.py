"""Writes tables as CSV or Parquet, a batch at a time, so that a long run needs little memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq

from testbed.errors import InputError
from testbed.results.reading import table_paths

# A spreadsheet takes a cell that starts like this for a formula, even in quotes.
_FORMULA = r"^(\s*[=+\-@]|[\t\r\n])"
_PLAIN_NUMBER = r"^[+-]?\d+(\.\d+)?$"

LabelledRun = tuple[Mapping[str, str], Path]


def export_tables(runs: Sequence[LabelledRun], kind: str, out: Path, overwrite: bool = False) -> list[Path]:
    """One file for each table, with the rows of all `runs`. Their labels become its first columns."""
    parts: dict[str, list[LabelledRun]] = {}
    for labels, folder in runs:
        for name, path in table_paths(folder).items():
            parts.setdefault(name, []).append((labels, path))
    if not parts:
        raise InputError("there are no tables to export")
    if any(out.resolve() == (folder / "tables").resolve() for _, folder in runs):
        raise InputError(f"{out} holds the run's own tables. Choose another --out.")
    if out.is_file():
        raise InputError(f"{out} is a file; --out is a folder, which gets one file for each table")
    targets = {name: out / f"{name}.{kind}" for name in parts}
    if not overwrite and (taken := next((path for path in targets.values() if path.exists()), None)):
        raise InputError(f"{taken} already exists. Choose another --out, or add --overwrite.")
    for name, target in targets.items():
        _write(_batches(parts[name]), target)
    return list(targets.values())


def write_csv(columns: Mapping[str, Any], path: Path) -> None:
    """NaN becomes an empty cell."""
    _write([pa.table({name: pa.array(cells, from_pandas=True) for name, cells in columns.items()})], path)


def _batches(parts: Sequence[LabelledRun]) -> Iterator[pa.Table]:
    for labels, path in parts:
        dataset = pyarrow.dataset.dataset(path)
        yield _labelled(dataset.schema.empty_table(), labels)  # an empty table still has its columns
        for batch in dataset.to_batches(batch_readahead=1, fragment_readahead=1):
            yield _labelled(pa.Table.from_batches([batch]), labels)


def _labelled(table: pa.Table, labels: Mapping[str, str]) -> pa.Table:
    for index, (key, label) in enumerate(labels.items()):
        name = f"sweep.{key}" if key in table.column_names else key
        table = table.add_column(index, name, pa.repeat(label, len(table)))
    return table


def _write(tables: Iterable[pa.Table], path: Path) -> None:
    """The file appears whole or not at all."""
    is_csv = path.suffix != ".parquet"
    rest = map(_as_text, tables) if is_csv else iter(tables)
    draft = path.absolute().with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            first = next(rest)
            with (pyarrow.csv.CSVWriter if is_csv else pq.ParquetWriter)(str(draft), first.schema) as writer:
                writer.write_table(first)
                for table in rest:
                    writer.write_table(table)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}") from error


def _as_text(table: pa.Table) -> pa.Table:
    columns = [
        _defused(column) if column.type in (pa.string(), pa.large_string()) else column
        for column in table.columns
    ]
    return pa.table(columns, names=_defused(pa.array(table.column_names)).to_pylist())


def _defused(texts: pa.Array) -> pa.Array:
    defused = pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, defused)
