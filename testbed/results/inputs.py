"""The files that a scenario names. A run reads a private copy, so that no edit can reach it on its way."""

import dataclasses
import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from operator import is_not
from pathlib import Path
from typing import Any

from testbed.errors import InputError, SetupError
from testbed.scenario.model import OpenThreadFirmware, Scenario
from testbed.toolchain import applications, trees

INPUTS = "inputs"
KEY_DIGITS = 16
_PLAIN = {int, float, str, bool, type(None)}


@dataclass(frozen=True, eq=False)
class Input:
    """The copy of a file, an application or a tree. It lies in `folder`, under the original's name."""

    original: Path
    folder: Path
    entry: Path  # what the scenario names, from `folder`
    files: Mapping[Path, str]  # each one's SHA-256, by its path from `folder`
    is_tree: bool

    @property
    def name(self) -> str:
        return self.entry.parts[0]

    @cached_property
    def digest(self) -> str:
        listing = [str(self.entry), *(f"{digest} {path}" for path, digest in sorted(self.files.items()))]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()

    @property
    def key(self) -> str:
        return self.digest[:KEY_DIGITS]


@dataclass(frozen=True)
class Archive:
    """Where a result finds its inputs. Paths start at the result's folder."""

    paths: Mapping[Path, Path]  # for each path that the run reads
    digests: Mapping[str, str]

    @classmethod
    def of(cls, places: Mapping[Input, Path]) -> "Archive":
        digests: dict[str, str] = {}
        for copy, place in places.items():
            listed = {copy.entry: copy.digest} if copy.is_tree else copy.files  # a tree has thousands
            digests |= {str(place / path): digest for path, digest in listed.items()}
        return cls({copy.folder / copy.entry: place / copy.entry for copy, place in places.items()}, digests)

    def stored(self, scenario: Scenario) -> Scenario:
        if not self.paths:
            return scenario
        stored: Scenario = replace_paths(scenario, lambda path: self.paths.get(path, path))
        return stored


class Snapshot:
    """Copies each input once, however many scenarios name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_original: dict[tuple[Path, str], Input] = {}
        self._by_digest: dict[str, Input] = {}

    def take(self, scenario: Scenario) -> tuple[Scenario, list[Input]]:
        """The scenario on the copies, and those."""
        return self._take(scenario)

    def take_last_event(self, scenario: Scenario) -> tuple[Scenario, list[Input]]:
        """As `take`, for a scenario whose other inputs have been taken."""
        self._by_original.clear()  # a script may have written the file anew
        event, copies = self._take(scenario.events[-1])
        return dataclasses.replace(
            scenario, events=(*scenario.events[:-1], event)
        ) if copies else scenario, copies

    def _take(self, part: Any) -> tuple[Any, list[Input]]:
        named: dict[Input, None] = {}

        def copied(path: Path, kind: str) -> Path:
            if (path, kind) not in self._by_original:
                copy = self._copy(path, kind)
                self._by_original[path, kind] = self._by_digest.setdefault(copy.digest, copy)
                if self._by_original[path, kind] is not copy:
                    shutil.rmtree(copy.folder, ignore_errors=True)
            named[copy := self._by_original[path, kind]] = None
            return copy.folder / copy.entry

        return _replace_paths(part, copied, "file"), list(named)

    def with_originals(self, message: str) -> str:
        for copy in self._by_digest.values():
            message = message.replace(str(copy.folder / copy.entry), str(copy.original))
        return message

    def _copy(self, original: Path, kind: str) -> Input:
        entry = Path(original.name or kind)
        try:
            folder = Path(tempfile.mkdtemp(dir=self._folder))
            if kind == "application":
                sources = applications.read_sources(original)
                sources.write(folder / entry)
                entry /= sources.folder
            elif kind == "tree":
                trees.check_tree(original)  # or a wrong path would have us copy a home folder
                trees.copy_tree(original, folder / entry)
            else:
                shutil.copyfile(original, folder / entry)
            return Input(original, folder, entry, digests_below(folder), kind == "tree")
        except OSError as error:
            raise InputError(f"cannot copy {error.filename or original}: {error.strerror}") from error


@contextmanager
def snapshot() -> Iterator[Snapshot]:
    """A refusal on the way names the user's files, and not their copies."""
    with tempfile.TemporaryDirectory(prefix="testbed-inputs-") as folder:
        taken = Snapshot(Path(folder).resolve())
        try:
            yield taken
        except (InputError, SetupError) as error:
            error.args = (taken.with_originals(str(error)),)
            raise


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests_below(folder: Path) -> dict[Path, str]:
    return {
        path.relative_to(folder): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()
    }


def replace_paths(value: Any, change: Callable[[Path], Path]) -> Any:
    return _replace_paths(value, lambda path, _: change(path), "file")


def _replace_paths(value: Any, change: Callable[[Path, str], Path], kind: str) -> Any:
    """Walks the whole model, so that a new key that names a file needs nothing here."""
    if isinstance(value, Path):
        return change(value, kind)
    if isinstance(value, Mapping):
        return {key: _replace_paths(part, change, kind) for key, part in value.items()}
    if type(value) in (tuple, list):
        changed = type(value)(_replace_paths(part, change, kind) for part in value)
        return changed if any(map(is_not, changed, value)) else value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        has_folders = isinstance(value, OpenThreadFirmware)
        parts = {
            name: _replace_paths(part, change, name if has_folders else kind)
            for name in _stored_fields(type(value))
            if type(part := getattr(value, name)) not in _PLAIN
        }
        is_changed = any(part is not getattr(value, name) for name, part in parts.items())
        return dataclasses.replace(value, **parts) if is_changed else value
    return value


@cache
def _stored_fields(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.init and field.repr]
