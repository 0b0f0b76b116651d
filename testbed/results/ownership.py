"""Which files of a result folder a run wrote. Only those are ever replaced; all others are the user's."""

import itertools
import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from testbed.errors import InputError
from testbed.results.columns import LAYOUTS
from testbed.results.inputs import INPUTS, Input, file_digest

MANIFEST = ".manifest.json"
RESERVE = ".reserve"  # room for the last summary, should the disk fill up
FINGERPRINT = ".fingerprint"  # by which a sweep knows its point

_FILES = ("summary.json", "scenario.yaml", "capture.pcap", "report.html", "label.txt", RESERVE)
_SUMMARY_KEYS = {"format", "status", "error", "seed", "flows", "nodes", "expectations", "warnings"}


def result_files(nodes: Iterable[str]) -> list[Path]:
    tables = (Path("tables", start + layout.file_name) for layout in LAYOUTS for start in ("", "."))
    return [*map(Path, _FILES), *tables, *(Path("logs", f"{node}.log") for node in nodes)]


@dataclass
class Owned:
    """Paths start at `folder`."""

    folder: Path
    results: list[Path]
    inputs: dict[Path, str]  # with their digests: a copy that was edited has become the user's

    @classmethod
    def read(cls, folder: Path) -> "Owned | None":
        """None unless a run wrote here. Where it left no manifest, its summary tells what it wrote."""
        try:
            if (folder / MANIFEST).is_file():
                listed = json.loads((folder / MANIFEST).read_bytes())
                inputs = {Path(path): digest for path, digest in listed["inputs"].items()}
                owned = cls(folder, list(map(Path, listed["results"])), inputs)
            else:
                summary = json.loads((folder / "summary.json").read_bytes())
                # A summary alone may be a copy, beside the user's own scenario.yaml.
                if not (summary.keys() >= _SUMMARY_KEYS and (folder / "label.txt").is_file()):
                    return None
                owned = cls(folder, result_files(summary["nodes"]), {})
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None
        stays_inside = all(
            not p.is_absolute() and ".." not in p.parts for p in (*owned.results, *owned.inputs)
        )
        return owned if stays_inside else None

    def hand_over(self, results: list[Path], inputs: Sequence[Input]) -> dict[Input, Path]:
        """Makes room for a new run's `results`, and stores its inputs. Returns the folder of each.

        The old inputs go last, as they may be all that is left of the new ones.
        """
        self._check_room(results, needs_inputs=bool(inputs))
        self.inputs = {path: digest for path, digest in self.inputs.items() if self._holds(path, digest)}
        places: dict[Input, Path] = {}
        for copy in inputs:
            places[copy] = self._place(copy, [place / other.name for other, place in places.items()])
        wanted = {
            place / p: (copy.folder / p, d) for copy, place in places.items() for p, d in copy.files.items()
        }
        missing = [path for path, (_, digest) in wanted.items() if not self._holds(path, digest)]
        for path in self.results:
            self._remove(path)
        for path in self.inputs.keys() - wanted.keys():
            if any(path.is_relative_to(place / copy.name) for copy, place in places.items()):
                self._remove(path)
        self.results = results
        self.inputs |= {path: wanted[path][1] for path in missing}
        self._write()
        for path in missing:
            self._store(wanted[path][0], path)
        for path in self.inputs.keys() - wanted.keys():
            self._remove(path)
            del self.inputs[path]
        self._write()
        return places

    def add(self, copy: Input, places: Mapping[Input, Path]) -> Path:
        """Stores one more input beside those in `places`, and returns its folder."""
        self._check_room((), needs_inputs=True)
        place = self._place(copy, [folder / other.name for other, folder in places.items()])
        missing = {
            path: digest for path, digest in copy.files.items() if not self._holds(place / path, digest)
        }
        self.inputs |= {place / path: digest for path, digest in missing.items()}
        self._write()
        for path in missing:
            self._store(copy.folder / path, place / path)
        return place

    def claim(self, wanted: Path) -> Path:
        """For a result that shows only during the run. A user's file of that name stays."""
        numbered = (wanted.with_stem(f"{wanted.stem}.{number}") for number in itertools.count(2))
        path = next(path for path in itertools.chain([wanted], numbered) if not os.path.lexists(path))
        self.results.append(path.relative_to(self.folder))
        self._write()
        return path

    def _store(self, source: Path, path: Path) -> None:
        self._remove(path)
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, self.folder / path)

    def _check_room(self, results: Sequence[Path], needs_inputs: bool) -> None:
        folders = [self.folder / name for name in ("tables", "logs", *([INPUTS] if needs_inputs else []))]
        in_the_way = [path for path in folders if os.path.lexists(path) and not path.is_dir()]
        new = sorted(set(results) - set(self.results))
        in_the_way += [self.folder / path for path in new if os.path.lexists(self.folder / path)]
        if in_the_way:
            raise InputError(
                f"{in_the_way[0]} is not from the earlier run, and this one needs its name. "
                "Move it, or choose another --out."
            )

    def _place(self, copy: Input, taken: Sequence[Path]) -> Path:
        """inputs/, or a numbered folder in it if the name is in use there."""
        places = (Path(INPUTS, str(number) if number > 1 else "") for number in itertools.count(1))
        return next(place for place in places if self._fits(copy, place, taken))

    def _fits(self, copy: Input, place: Path, taken: Sequence[Path]) -> bool:
        top = self.folder / place / copy.name
        folded = [Path(str(path).casefold()) for path in (place / copy.name, *taken)]  # as some disks do
        if any(folded[0].is_relative_to(other) or other.is_relative_to(folded[0]) for other in folded[1:]):
            return False
        if (self.folder / place / copy.entry).resolve() == copy.original:
            return all(self._holds(place / path, digest) for path, digest in copy.files.items())
        is_blocked = top.parent.is_file() or top.is_symlink() or (top.is_dir() and copy.entry in copy.files)
        present = (path.relative_to(self.folder) for path in (top, *top.rglob("*")) if path.is_file())
        return not is_blocked and all(
            path in self.inputs or self._holds(path, copy.files.get(path.relative_to(place)))
            for path in present
        )

    def _holds(self, path: Path, digest: str | None) -> bool:
        return (self.folder / path).is_file() and file_digest(self.folder / path) == digest

    def _remove(self, path: Path) -> None:
        whole = self.folder / path
        if whole.is_dir() and not whole.is_symlink():  # the parts of a table whose run was killed
            for part in (*whole.glob("[0-9]" * 8 + ".parquet"), whole / ".part"):
                part.unlink(missing_ok=True)
            whole.rmdir()
        elif os.path.lexists(whole):
            whole.unlink()
        with suppress(OSError):  # at the first that is not empty
            for parent in path.parents[:-1]:
                (self.folder / parent).rmdir()

    def _write(self) -> None:
        inputs = {str(path): digest for path, digest in self.inputs.items()}
        draft = self.folder / f"{MANIFEST}.part"
        draft.write_text(json.dumps({"results": list(map(str, self.results)), "inputs": inputs}) + "\n")
        draft.replace(self.folder / MANIFEST)
