"""Bytes that may be needed later, in one scratch file, so that a long run's memory does not grow."""

import os
import tempfile
import weakref
from pathlib import Path
from typing import IO, NamedTuple


class Spooled(NamedTuple):
    offset: int
    size_bytes: int


class Spool:
    """Its file has no name. It lies among the results, since the temporary folder is often in RAM."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None

    def put(self, data: bytes) -> Spooled:
        """Unbuffered, so that a full disk shows here, and spoils nothing that was put before."""
        if not self._file:
            self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder, prefix=".")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        offset, rest = self._file.seek(0, os.SEEK_END), data
        while rest:
            rest = rest[self._file.write(rest) :]
        return Spooled(offset, len(data))

    def get(self, spooled: Spooled) -> bytes:
        assert self._file
        return os.pread(self._file.fileno(), spooled.size_bytes, spooled.offset)
