"""A sweep's folder: one result folder for each point, and what is needed to resume."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from testbed.compare.outcomes import MANIFEST, ListedPoint, Manifest
from testbed.errors import InputError
from testbed.results.folder import LOCK, locked, write_summary
from testbed.results.inputs import INPUTS, Input, digests_below
from testbed.results.ownership import FINGERPRINT
from testbed.results.reading import read_summary
from testbed.scenario import dump_scenario
from testbed.summary.run import FORMAT, Status, Summary
from testbed.sweep.answers import Answer, Failure
from testbed.sweep.jobs import SUPERSEDED, Job
from testbed.sweep.packing import unpack


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.drafts = path.absolute() / ".drafts"  # results that are not whole yet
        self.superseded = 0
        try:
            is_used = path.exists() and any(entry.name != LOCK for entry in path.iterdir())
            if is_used and not _was_swept(path):
                raise InputError(f"{path} holds something other than a sweep. Choose another --out.")
        except OSError as error:
            raise InputError(f"cannot use {path} for the results: {error.strerror}") from error

    def is_finished(self, job: Job) -> bool:
        return _finished_as(self.path / job.name) == job.fingerprint

    @contextmanager
    def open(self, jobs: Sequence[Job]) -> Iterator[None]:
        """Leaves in place exactly those points that need not run, and keeps the inputs of all."""
        with locked(self.path, "sweep"):
            try:
                shutil.rmtree(self.drafts, ignore_errors=True)  # of a sweep that was killed
                self._sort_out(jobs)
                self.drafts.mkdir(exist_ok=True)
                for copy in dict.fromkeys(copy for job in jobs for copy in job.inputs):
                    self._keep(copy)
            except OSError as error:
                raise InputError(f"cannot write the results to {self.path}: {error.strerror}") from error
            try:
                yield
            finally:
                shutil.rmtree(self.drafts, ignore_errors=True)

    def store(self, job: Job, answer: Answer) -> None:
        """The point's folder appears whole."""
        with self._arriving(self.path / job.name) as draft:
            if isinstance(answer, Failure):
                draft.mkdir()
                write_summary(_summary_of(job, answer), draft)
                stored = dump_scenario(job.archive.stored(job.scenario))
                (draft / "scenario.yaml").write_text(stored, encoding="utf-8")
            elif isinstance(answer.result, Path):
                answer.result.rename(draft)
            else:
                unpack(answer.result, draft)
            (draft / FINGERPRINT).write_text(job.fingerprint)

    @contextmanager
    def _arriving(self, target: Path) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.drafts) as scratch:
            yield Path(scratch, target.name)
            target.parent.mkdir(exist_ok=True)
            Path(scratch, target.name).rename(target)

    def _keep(self, copy: Input) -> None:
        place = self.path / INPUTS / copy.key
        if place.exists() and digests_below(place) != copy.files:
            self._set_aside(place)  # someone has edited it
        if not place.exists():
            with self._arriving(place) as draft:
                shutil.copytree(copy.folder, draft)
                draft.chmod(self.path.stat().st_mode)  # the copy's own folder is private

    def _set_aside(self, folder: Path) -> Path:
        attic = self.path / SUPERSEDED
        attic.mkdir(exist_ok=True)
        if (self.path / INPUTS).is_dir() and not (attic / INPUTS).exists():
            (attic / INPUTS).symlink_to(Path("..", INPUTS))  # a point looks for its inputs beside itself
        places = (attic / f"{folder.name}.{number}" for number in itertools.count(1))
        return folder.rename(next(place for place in places if not place.exists()))

    def _sort_out(self, jobs: Sequence[Job]) -> None:
        kept = {job.name for job in jobs if self.is_finished(job)}
        ours = {mark.parent.name for mark in self.path.glob(f"*/{FINGERPRINT}")}
        stale = (ours | {job.name for job in jobs if (self.path / job.name).exists()}) - kept
        moved = [self._set_aside(self.path / name) for name in sorted(stale)]
        earlier = {_finished_as(folder): folder for folder in sorted((self.path / SUPERSEDED).glob("*"))}
        for job in jobs:
            if job.name not in kept and job.fingerprint in earlier:
                earlier.pop(job.fingerprint).rename(self.path / job.name)
        self.superseded = sum(folder.exists() for folder in moved)
        points = [
            ListedPoint(folder=job.name, labels=dict(job.labels), seed=job.scenario.seed) for job in jobs
        ]
        draft = self.path / f".{MANIFEST}"
        draft.write_text(json.dumps(Manifest(format=FORMAT, points=points).model_dump(), indent=2) + "\n")
        draft.replace(self.path / MANIFEST)


def _summary_of(job: Job, failure: Failure) -> Summary:
    return Summary(
        format=FORMAT,
        status=Status.FAILED,
        error=failure.cause,
        seed=job.scenario.seed,
        inputs=dict(job.archive.digests),
        flows={},
        nodes={},
        expectations=[],
        warnings=[],
    )


def _was_swept(folder: Path) -> bool:
    """Other programs write a sweep.json too. Where ours is damaged, the points still tell."""
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes()).keys() == Manifest.model_fields.keys())
    except (FileNotFoundError, ValueError, AttributeError):
        return any(folder.glob(f"*/{FINGERPRINT}"))


def _finished_as(folder: Path) -> str | None:
    """The fingerprint of the scenario that ran to its end here."""
    try:
        return (folder / FINGERPRINT).read_text() if read_summary(folder).is_complete else None
    except (InputError, OSError):
        return None
