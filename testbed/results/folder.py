"""The files of one run."""

import fcntl
import itertools
import json
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import msgspec

from testbed.errors import InputError
from testbed.results.inputs import Archive, Input
from testbed.results.key_log import KeyLog
from testbed.results.logs import Logs
from testbed.results.ownership import FINGERPRINT, RESERVE, Owned, result_files
from testbed.results.tables import Tables
from testbed.scenario import dump_scenario
from testbed.scenario.model import Scenario
from testbed.summary.run import Summary

LOCK = ".lock"
_LOCK_WAIT_S = 0.5  # a reader holds it for a moment, to see whether a run does


def read_label(folder: Path) -> str:
    """What dashboards call the run."""
    file = folder / "label.txt"
    return file.read_text(encoding="utf-8").strip() if file.is_file() else _plain_name(folder)


def write_summary(summary: Summary, folder: Path) -> None:
    draft = folder / ".summary.json"
    compact = json.dumps(summary.as_dict(), allow_nan=False)  # with `indent`, it takes five times as long
    draft.write_text(msgspec.json.format(compact, indent=2) + "\n")
    draft.replace(folder / "summary.json")


def _plain_name(folder: Path) -> str:
    return re.sub(r"[^\w.-]", "_", folder.resolve().name)


@contextmanager
def chosen_folder(out: Path | None, name: str) -> Iterator[Path]:
    """`out`, or else a new results/NAME-N, which is made at once so that no other run chooses it too."""
    if out is not None:
        yield out
        return
    made = [] if Path("results").exists() else [Path("results")]
    for number in itertools.count(1):
        folder = Path("results", f"{name}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not os.path.lexists(folder):
                raise InputError(f"cannot write the results to {folder}: {error.strerror}") from error
    try:
        yield folder
    finally:
        with suppress(OSError):  # they are empty only if nothing ran
            for empty in (folder, *made):
                empty.rmdir()


@contextmanager
def locked(folder: Path, writer: str) -> Iterator[None]:
    """The system lets go of the lock if its holder is killed."""
    lock = filelock.FileLock(folder / LOCK, timeout=_LOCK_WAIT_S)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another {writer} is writing to {folder}. Wait, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"cannot write the results to {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    """Unlike filelock, it needs no right to write, and leaves no file."""
    try:
        with (folder / LOCK).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class ResultFolder:
    """Make it while the folder is `locked`."""

    @staticmethod
    def check_free(path: Path, overwrite: bool) -> Owned:
        """Returns what the new run may replace."""
        try:
            if path.exists() and not path.is_dir():
                raise InputError(f"{path} is a file, not a folder")
            is_used = path.is_dir() and any(entry.name != LOCK for entry in path.iterdir())
        except OSError as error:
            raise InputError(f"cannot use {path} for the results: {error.strerror}") from error
        if is_used and (path / FINGERPRINT).exists():  # its sweep would show the new run as that point
            raise InputError(f"{path} holds a point of a sweep. Choose another --out.")
        if is_used and not overwrite:
            raise InputError(f"{path} already holds something. Choose another --out, or add --overwrite.")
        owned = Owned.read(path) if is_used else Owned(path, [], {})
        if owned is None:
            raise InputError(f"{path} holds something other than a run's results, so it is not overwritten")
        return owned

    def __init__(
        self,
        path: Path,
        scenario: Scenario,
        names: Sequence[str],
        overwrite: bool,
        inputs: Sequence[Input] | Archive = (),
    ) -> None:
        """`inputs` are the copies to keep here, or else tell where a sweep keeps them."""
        self._owned = owned = self.check_free(path, overwrite)
        owned.folder = path.absolute()  # a script may change its working directory
        self.path = path = path.absolute()  # Arrow would take a leading `a:` for a URL, and `~` for a home
        self.capture = path / "capture.pcap"
        try:
            places = owned.hand_over(result_files(names), () if isinstance(inputs, Archive) else inputs)
            self._places = places
            self._archive = inputs if isinstance(inputs, Archive) else Archive.of(places)
            self.digests = dict(self._archive.digests)
            self.replace_scenario(scenario)
            # Folders are reused and names repeat, but two runs must never share a series in a database.
            (path / "label.txt").write_text(f"{_plain_name(path)}-{secrets.token_hex(3)}\n", encoding="utf-8")
            reserve_bytes = 2048 * (32 + len(names)) + 256 * len(self.digests)
            (path / RESERVE).write_bytes(secrets.token_bytes(reserve_bytes))
            self.tables = Tables(path / "tables", names)
            self.logs = Logs(path / "logs", names, owned.claim)
            self.key_log = KeyLog(path / "tls-keys.log", owned.claim)
        except OSError as error:
            raise InputError(f"cannot write the results to {path}: {error.strerror}") from error

    def add_inputs(self, inputs: Sequence[Input]) -> None:
        for copy in inputs:
            if copy not in self._places:
                self._places[copy] = self._owned.add(copy, self._places)
                self._archive = Archive.of(self._places)
                self.digests = dict(self._archive.digests)

    def save_rows(self) -> None:
        for table in self.tables.all:
            table.save()
        self.logs.save()

    def replace_scenario(self, scenario: Scenario) -> None:
        draft = self.path / ".scenario.yaml"
        draft.write_text(dump_scenario(self._archive.stored(scenario)), encoding="utf-8")
        draft.replace(self.path / "scenario.yaml")

    def describe(self, error: OSError) -> str:
        cause = os.strerror(error.errno) if error.errno else error
        return f"cannot write the results to {self.path}: {cause}. What was saved before is kept"

    def release_reserve(self) -> None:
        (self.path / RESERVE).unlink(missing_ok=True)

    def finish_tables(self) -> None:
        for table in self.tables.all:
            table.finish()
        self.logs.finish()

    def write_summary(self, summary: Summary) -> None:
        write_summary(summary, self.path)
