import gzip
import os
from pathlib import Path

import pytest
from scenario.scenario_files import write

from testbed.bounded_files import read_bounded
from testbed.errors import InputError

MIB = 1 << 20


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_the_limit_is_exact(pack):
    assert read_bounded(write("f", pack(bytes(MIB))), MIB, may_be_gzip=True) == bytes(MIB)
    with pytest.raises(InputError, match=r"^f: larger than the limit of 1 MiB$"):
        read_bounded(write("f", pack(bytes(MIB + 1))), MIB, may_be_gzip=True)


def test_a_gzip_file_is_unpacked_only_on_request():
    packed = gzip.compress(b"to be sealed as it is")
    assert read_bounded(write("f.gz", packed), MIB) == packed


def test_a_pipe_is_bounded_too():
    source, sink = os.pipe()
    with os.fdopen(source), os.fdopen(sink, "wb", buffering=0) as writer:
        writer.write(b"more than four")
        with pytest.raises(InputError, match="larger than the limit"):
            read_bounded(Path(f"/dev/fd/{source}"), 4)
