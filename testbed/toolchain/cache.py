"""The cache of downloads and builds. An entry is either complete or absent."""

import hashlib
import io
import logging
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import platformdirs

from testbed.errors import SetupError

log = logging.getLogger("testbed")

_SHOWN_LINES = 60


class ToolError(SetupError):
    """Its text has only the end of the tool's `output`."""

    output = ""


def cache_root() -> Path:
    return Path(os.environ.get("TESTBED_CACHE") or platformdirs.user_cache_dir("mesh-testbed")).resolve()


def files_below(folder: Path) -> Iterator[Path]:
    """The files of a tree, without git's and Python's own. Stored digests depend on the order."""
    return (folder / name for name in _names_below(str(folder)))


def _names_below(folder: str, above: str = "") -> Iterator[str]:
    """As text, since each start goes through hundreds."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    yield from (above + entry.name for entry in entries if entry.is_file())
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and entry.name not in (".git", "__pycache__"):
            yield from _names_below(entry.path, f"{above}{entry.name}/")


def digest_files(*folders: Path) -> str:
    """A digest of the names and contents of all files in `folders`, wherever those lie."""
    digest = hashlib.sha256()
    for folder in map(str, folders):
        for name in _names_below(folder):
            with io.FileIO(f"{folder}/{name}") as file:
                digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(file.read()).digest())
    return digest.hexdigest()


def cached(name: str, inputs: Iterable[object], make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills for these inputs. It runs once, however many processes ask."""
    key = hashlib.sha256("\0".join(map(str, inputs)).encode()).hexdigest()[:16]
    folder = cache_root() / f"{name}-{key}"
    # Conda packages and CMake record their own folder, so an entry is made in place and marked last.
    complete = folder / ".complete"
    if complete.exists():
        return folder
    import filelock  # slow to load

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.parent / f"{folder.name}.lock"):
            if not complete.exists():
                log.info("Preparing %s", name)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                try:
                    make(folder)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                complete.touch()
    except OSError as error:
        raise SetupError(f"cannot prepare {name}: {error}. TESTBED_CACHE moves the cache.") from error
    return folder


def run_tool(
    argv: Sequence[str | Path], *, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> str:
    """Runs a build tool, and shows the end of its output if it fails."""
    done = subprocess.run(
        argv,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        tail = "\n".join(done.stdout.splitlines()[-_SHOWN_LINES:])
        error = ToolError(f"{Path(argv[0]).name} failed with status {done.returncode}:\n{tail}")
        error.output = done.stdout
        raise error
    return done.stdout
