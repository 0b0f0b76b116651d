"""Reads key files, and writes secrets so that only their owner reads them."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from testbed.bounded_files import read_bounded
from testbed.errors import InputError
from testbed.schemes.jedi.crypto import keyfile
from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.keystore import KeyStore


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Puts the file's name before an error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except JediError as error:
        raise type(error)(f"{path}: {error}") from error


def load_store(path: Path) -> KeyStore:
    data = read_bounded(path, keyfile.MAX_FILE_BYTES)
    with about(path):
        return keyfile.decode(data)


def require_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists. Remove it, or choose another name")


def create(path: Path, data: bytes, *, is_secret: bool) -> None:
    require_absent(path)
    with about(path):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if is_secret else 0o666)
        _fill(descriptor, path, data)


def change_store(path: Path, change: Callable[[KeyStore], KeyStore]) -> KeyStore:
    """Changes of one file take turns. A reader, or a crash, finds either the old keys or the new."""
    with _locked(path) as target:
        store = change(load_store(path))
        with about(path):
            descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".jedi-")
            _fill(descriptor, Path(name), keyfile.encode(store))
            Path(name).replace(target)
    return store


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    """The lock is on the file itself, so every name of it shares the lock, and none is left behind."""
    while True:
        with about(path):
            file = path.open("r+b")  # NFS locks only what is open for writing
        with file:
            with about(path):
                fcntl.flock(file, fcntl.LOCK_EX)
                is_replaced = not os.path.samestat(os.fstat(file.fileno()), path.stat())
            if not is_replaced:
                yield path.resolve()
                return


def _fill(descriptor: int, path: Path, data: bytes) -> None:
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        path.unlink()
        raise
