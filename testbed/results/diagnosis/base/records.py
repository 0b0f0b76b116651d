"""A run's folder, read with filters, since a long run's tables do not fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from operator import and_, or_
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from testbed.errors import InputError
from testbed.results.columns import LAYOUTS
from testbed.results.diagnosis.base import words
from testbed.results.reading import table_paths
from testbed.scenario.load import load_stored_scenario
from testbed.scenario.model import Scenario
from testbed.summary.run import Summary

Row = dict[str, Any]
field = pc.field

_SCHEMAS = {layout.name: layout.schema for layout in LAYOUTS}
_ROUNDING_S = 0.001


def among(column: str, values: Iterable[object]) -> pc.Expression:
    wanted = list(set(values))
    return field(column).isin(wanted) if wanted else pc.scalar(False)


def within(spans_s: Iterable[tuple[float, float]]) -> pc.Expression:
    """Parts of a table that lie outside are not even read."""
    time = field("time_s")
    inside = ((time >= first - _ROUNDING_S) & (time <= last + _ROUNDING_S) for first, last in spans_s)
    return reduce(or_, inside, pc.scalar(False))


def as_rows(table: pd.DataFrame) -> list[Row]:
    """With None for every null."""
    plain = table.astype(object).where(table.notna(), None)
    return [{str(key): value for key, value in row.items()} for row in plain.to_dict("records")]


def spread(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most so many rows, at even steps."""
    return table if len(table) <= most else table.iloc[[n * len(table) // most for n in range(most)]]


class Records:
    """A table or a column that an earlier version did not write reads as empty."""

    def __init__(self, folder: Path, summary: Summary, scenario: Scenario | None = None) -> None:
        self.folder = folder
        self.summary = summary
        self.has_measured = summary.simulated_s is not None
        self.start_s = (summary.warmup_s or 0) if self.has_measured else 0
        self._paths = table_paths(folder)
        self._scenario = scenario

    @property
    def scenario(self) -> Scenario:
        """Slow to load for a large mesh."""
        self._scenario = self._scenario or load_stored_scenario(self.folder)
        return self._scenario

    @cached_property
    def border_routers(self) -> list[str]:
        return list(self.scenario.border_routers)

    def has(self, table: str) -> bool:
        return table in self._paths

    def rows(
        self, table: str, *conditions: pc.Expression, columns: Sequence[str] | None = None, **equal: object
    ) -> pd.DataFrame:
        """In order of time. An `equal` that is None sets no condition."""
        with self._scanner(table, conditions, equal, columns) as scanner:
            rows: pd.DataFrame = scanner.to_table().to_pandas()
        return rows.sort_values("time_s", kind="stable", ignore_index=True) if "time_s" in rows else rows

    def totals(
        self,
        table: str,
        by: Sequence[str],
        *conditions: pc.Expression,
        sums: Sequence[str] = (),
        **equal: object,
    ) -> pd.DataFrame:
        """For each value of `by`: its `rows`, the `sums`, and the first `frame`."""
        wanted = [([], "count_all"), ("frame", "min"), *((column, "sum") for column in sums)]
        names = {"count_all": "rows", "frame_min": "frame", **{f"{column}_sum": column for column in sums}}
        with self._scanner(table, conditions, equal, [*by, "frame", *sums]) as scanner:
            parts = [scanner.projected_schema.empty_table().group_by(by).aggregate(wanted)]
            for batch in scanner.to_batches():
                parts.append(pa.table(batch).group_by(by, use_threads=False).aggregate(wanted))
        each: pd.DataFrame = pa.concat_tables(parts).to_pandas().rename(columns=names)
        ways = {"rows": "sum", "frame": "min", **dict.fromkeys(sums, "sum")}
        return each.groupby(list(by), dropna=False).agg(ways).reset_index()

    def at(self, time_s: float, decimals: int = 1) -> str:
        return words.moment(time_s - self.start_s, decimals)

    def during(self, first_s: float, last_s: float) -> str:
        return words.during(first_s - self.start_s, last_s - self.start_s)

    def message_name(self, row: Row, *, with_flow: bool = True) -> str:
        """With all that `testbed why` needs to find it."""
        name = f"message {row['sequence']:.0f}"
        if with_flow and len(self.summary.flows) > 1:
            name += f" of {row['flow']}"
        flow = self.summary.flows.get(row["flow"])
        if flow and flow.members:
            name += f" from {row['source']}" if row["source"] in flow.members else f" to {row['target']}"
        return name

    @contextmanager
    def _scanner(
        self, table: str, conditions: Iterable[pc.Expression], equal: Row, columns: Sequence[str] | None
    ) -> Iterator[Any]:
        from pyarrow import dataset  # slow to load

        matches = (field(column) == value for column, value in equal.items() if value is not None)
        wanted = reduce(and_, (*conditions, *matches), pc.scalar(True))
        try:
            source = dataset.dataset(self._paths.get(table, []), schema=_SCHEMAS[table])
            streamed = dataset.ParquetFragmentScanOptions(pre_buffer=False)  # or it holds the whole file
            yield source.scanner(
                columns=columns and list(columns),
                filter=wanted,
                batch_readahead=4,
                fragment_scan_options=streamed,
            )
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"cannot read the {table} table of {self.folder}: {error}") from error
