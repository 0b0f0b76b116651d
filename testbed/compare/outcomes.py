"""Reads what became of each point of a sweep. A single run reads as a sweep of one point."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from testbed.errors import InputError
from testbed.results.reading import read_summary
from testbed.summary.run import FORMAT, Status, Summary, figure_rank

MANIFEST = "sweep.json"

# A point's labels other than its seed, in the order of the sweep.
Case = tuple[tuple[str, str], ...]


class ListedPoint(BaseModel):
    folder: str
    labels: dict[str, str]
    seed: int


class Manifest(BaseModel):
    """The content of sweep.json."""

    format: int
    points: list[ListedPoint]


@dataclass(frozen=True)
class Outcome:
    folder: Path
    labels: Mapping[str, str]
    summary: Summary

    @cached_property
    def figures(self) -> dict[str, float | None]:
        return self.summary.numbers()


def is_sweep(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_outcomes(folder: Path) -> list[Outcome]:
    if not is_sweep(folder):
        return [Outcome(folder, {}, read_summary(folder))]
    try:
        points = Manifest.model_validate_json((folder / MANIFEST).read_bytes()).points
    except (OSError, ValueError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged; run the sweep again to write it anew") from error
    return [_read_point(folder / point.folder, point) for point in points]


def _read_point(folder: Path, point: ListedPoint) -> Outcome:
    if folder.exists():
        return Outcome(folder, point.labels, read_summary(folder))
    return Outcome(folder, point.labels, Summary(format=FORMAT, status=Status.PENDING, seed=point.seed))


def by_case(outcomes: Iterable[Outcome]) -> dict[Case, list[Outcome]]:
    cases: dict[Case, list[Outcome]] = {}
    for outcome in outcomes:
        case = tuple((key, label) for key, label in outcome.labels.items() if key != "seed")
        cases.setdefault(case, []).append(outcome)
    return cases


def figure_names(outcomes: Iterable[Outcome]) -> list[str]:
    names = dict.fromkeys(chain.from_iterable(outcome.figures for outcome in outcomes))
    return sorted(names, key=figure_rank)


def label_columns(labels: Iterable[tuple[str, str]], taken: Iterable[str]) -> dict[str, str]:
    """Cases may be named like one of a table's own columns."""
    return {f"sweep.{key}" if key in taken else key: label for key, label in labels}


def points_columns(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """With a row for each point: its keys, its figures, and how it ended."""
    names = figure_names(outcomes)
    rows = np.array([list(map(outcome.figures.get, names)) for outcome in outcomes], float)  # None is NaN
    own = {
        **dict(zip(names, rows.T.copy(), strict=True)),
        "status": [outcome.summary.status.value for outcome in outcomes],
        "exit_status": [outcome.summary.exit_status for outcome in outcomes],
        "error": [outcome.summary.error for outcome in outcomes],
        "folder": [outcome.folder.name for outcome in outcomes],
    }
    labels = [label_columns(outcome.labels.items(), own) for outcome in outcomes]
    keys = {key: [each.get(key) for each in labels] for key in dict.fromkeys(chain(*labels))}
    return keys | {"seed": [outcome.summary.seed for outcome in outcomes]} | own
