"""A table opens while it grows, and keeps its pieces when it is finished."""

import pandas as pd
import pytest

from testbed.results.columns import EVENTS, LAYOUTS
from testbed.results.pieces import Pieces
from testbed.results.tables import Tables


@pytest.mark.parametrize("pieces", [0, 1, 2, 3])
def test_a_table_reads_the_same_before_and_after_its_parts_are_joined(tmp_path, pieces):
    table = Tables(tmp_path / "tables", ["a"]).events
    for number in range(pieces):
        table.note(number, "boot", "a")
        table.save()
    growing, parts = pd.read_parquet(table.path), list(Pieces(tmp_path, "events"))
    table.finish()
    assert table.path.is_file()
    assert (list(growing), len(growing), len(parts)) == (EVENTS.schema.names, pieces, pieces)
    pd.testing.assert_frame_equal(pd.read_parquet(table.path), growing)
    assert list(Pieces(tmp_path, "events")) == parts


def test_a_run_has_each_table_that_the_manual_lists(tmp_path):
    assert [table.path.stem for table in Tables(tmp_path, ["a"]).all] == [each.name for each in LAYOUTS]
