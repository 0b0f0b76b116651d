"""A table's parts become one file without being read, and its columns are made without pandas."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from testbed.results.columns import LAYOUTS, LOSSES
from testbed.results.tables import Table

VALUES = {
    pa.float64(): [1.5, None, math.nan, -2e300],
    pa.float32(): [0.25, None, math.nan, -3.0],
    pa.int64(): [0, None, 2**63 - 1, -7],
    pa.bool_(): [True, None, False, True],
    pa.string(): ["a", None, "", "Grüße"],
}


def rows_of(layout, count):
    kinds = layout.schema.types
    return [tuple(VALUES[kind][(row + at) % 4] for at, kind in enumerate(kinds)) for row in range(count)]


def check_parts(folder, layout, sizes):
    table = Table(folder, layout)
    for size in sizes:
        table.extend(rows_of(layout, size))
        table.save()
    while_running = pq.read_table(table.path)
    table.finish()
    by_column = zip(*(row for size in sizes for row in rows_of(layout, size)), strict=True)
    arrays = [pa.array(*each, from_pandas=True) for each in zip(by_column, layout.schema.types, strict=True)]
    assert pq.read_table(table.path) == while_running == pa.table(arrays, schema=layout.schema)
    file = pq.ParquetFile(table.path)
    assert [len(file.read_row_group(index)) for index in range(file.num_row_groups)] == sizes
    assert file.metadata.num_rows == sum(sizes)


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_each_part_becomes_a_row_group_with_the_same_values(tmp_path, layout):
    check_parts(tmp_path, layout, [1, 9, 4])


@pytest.mark.parametrize("sizes", [[3] * 14, [3] * 15, [9000, 1]], ids=len)
def test_the_footer_holds_any_number_of_parts(tmp_path, sizes):
    check_parts(tmp_path, LOSSES, sizes)
