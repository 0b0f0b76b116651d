"""Reads a data file, plain or gzipped, within a limit on its unpacked size."""

import gzip
import hashlib
import os
import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from testbed.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 16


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
    name = short_name(path)
    content = bytearray()
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            while chunk := stream.read1(_CHUNK_BYTES):
                content += chunk
                if len(content) > most_bytes:
                    raise InputError(f"{name}: holds more than the limit of {most_bytes >> 20} MiB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
        raise InputError(f"{name}:{_last_line(content)}: the gzip file is {cause}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    return bytes(content)


def read_utf8(path: Path, most_bytes: int) -> str:
    try:
        return read_bytes(path, most_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = _last_line(error.object[: error.start])
        raise InputError(f"{short_name(path)}:{line}: not UTF-8 text; save it as UTF-8") from None


def _last_line(content: bytes | bytearray) -> int:
    return max(content.count(b"\n"), content.count(b"\r")) + 1
