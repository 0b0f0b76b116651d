"""What a long run puts aside lies on the results' disk, and a full one costs nothing that was recorded."""

import resource
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from testbed.basics import SECOND
from testbed.errors import RunError
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.results.tables import Tables
from testbed.wire.drops import StackDropped
from testbed.wire.link import Switch


@contextmanager
def files_of_at_most(size_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_the_spool_lies_among_the_results_and_has_no_name(tmp_path):
    tables = Tables(tmp_path, ["a"])
    names = set(tmp_path.iterdir())
    tables.spool.put(b"latencies")
    opened = [link.readlink() for link in Path("/proc/self/fd").iterdir() if link.exists()]
    assert tmp_path in [file.parent for file in opened]
    assert set(tmp_path.iterdir()) == names


def test_the_spool_fails_when_it_is_given_too_much_and_keeps_what_it_had(tmp_path):
    spool = Tables(tmp_path, ["a"]).spool
    with files_of_at_most(10):
        first = spool.put(b"kept")
        with pytest.raises(OSError, match="too large"):
            spool.put(b"more than fits")
        assert spool.get(first) == b"kept"


def test_rows_that_could_not_be_written_leave_no_gap(tmp_path):
    radio = Tables(tmp_path, ["a"]).radio
    radio.order.told_ns = 9 * SECOND
    radio.add_packed(Switch(SECOND, 0, True).pack())
    with files_of_at_most(10), pytest.raises(OSError, match="too large"):
        radio.save()
    radio.add_packed(Switch(2 * SECOND, 0, False).pack())
    radio.finish()
    assert pq.read_table(radio.path)["time_s"].to_pylist() == [1, 2]


def test_drops_that_find_no_room_end_the_run_with_a_message():
    def fill(drops):
        for mic in range(200_000):  # more than SQLite holds in memory
            drops.take("a", StackDropped(mic, 0, 0, mic, b""))

    with closing(StackDrops(None, [])) as drops, files_of_at_most(10), pytest.raises(RunError, match="drops"):
        fill(drops)
