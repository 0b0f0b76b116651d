"""Bytes that may be needed later, in one scratch file, so that a long run's memory does not grow."""

import os
import tempfile
import weakref
from typing import IO, NamedTuple


class Spooled(NamedTuple):
    offset: int
    size_bytes: int


class Spool:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def put(self, data: bytes) -> Spooled:
        if not self._file:
            self._file = tempfile.TemporaryFile(prefix="testbed-")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        return Spooled(self._file.seek(0, os.SEEK_END), self._file.write(data))

    def get(self, spooled: Spooled) -> bytes:
        assert self._file
        self._file.seek(spooled.offset)
        return self._file.read(spooled.size_bytes)
