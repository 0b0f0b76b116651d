"""Reads a user's file whole, within a limit on its size."""

import gzip
import os
import zlib
from io import BufferedReader
from pathlib import Path

from testbed.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 16


def read_bounded(path: Path, most_bytes: int, *, name: str = "", may_be_gzip: bool = False) -> bytes:
    """Raises InputError, which calls the file `name` or its path. A gzip file counts as unpacked."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            if may_be_gzip and file.peek().startswith(_GZIP_MAGIC):
                content = _unpack(file, most_bytes, name)
            elif os.fstat(file.fileno()).st_size > most_bytes:
                raise _too_large(name, most_bytes)
            else:
                content = file.read(most_bytes + 1)  # a pipe tells no size
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    if len(content) > most_bytes:
        raise _too_large(name, most_bytes)
    return content


def last_line(content: bytes | bytearray) -> int:
    """Its number, with any line ends."""
    return max(content.count(b"\n"), content.count(b"\r")) + 1


def _unpack(file: BufferedReader, most_bytes: int, name: str) -> bytes:
    """In pieces, so that an error can tell how far the file was good. It stops once past the limit."""
    content = bytearray()
    stream = gzip.GzipFile(fileobj=file)
    try:
        while len(content) <= most_bytes and (chunk := stream.read1(_CHUNK_BYTES)):
            content += chunk
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
        raise InputError(f"{name}:{last_line(content)}: the gzip file is {cause}") from None
    return bytes(content)


def _too_large(name: str, most_bytes: int) -> InputError:
    return InputError(f"{name}: larger than the limit of {most_bytes >> 20} MiB")
