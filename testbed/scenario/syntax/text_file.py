"""Reads a data file, plain or gzipped, within a limit on its unpacked size."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from testbed.bounded_files import last_line, read_bounded
from testbed.errors import InputError


def short_name(path: Path) -> str:
    """What messages call a file."""
    return min(os.path.relpath(path), str(path), key=len)


@dataclass(frozen=True)
class Content:
    """A cache's key: a file is read again once it has changed, but a copy of it is not."""

    digest: bytes
    path: Path = field(compare=False)


def content_of(path: Path, most_bytes: int) -> Content:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{short_name(path)}: cannot be read: {error.strerror}") from None
    return Content(_digest(path, most_bytes, (status.st_ino, status.st_ctime_ns, status.st_size)), path)


@lru_cache(maxsize=64)
def _digest(path: Path, most_bytes: int, _version: tuple[int, ...]) -> bytes:
    return hashlib.sha256(read_bytes(path, most_bytes)).digest()


def read_bytes(path: Path, most_bytes: int) -> bytes:
    return read_bounded(path, most_bytes, name=short_name(path), may_be_gzip=True)


def read_utf8(path: Path, most_bytes: int) -> str:
    try:
        return read_bytes(path, most_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = last_line(error.object[: error.start])
        raise InputError(f"{short_name(path)}:{line}: not UTF-8 text; save it as UTF-8") from None
