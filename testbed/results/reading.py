"""Opens a result folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from testbed.errors import InputError
from testbed.results.folder import is_locked
from testbed.summary.run import FORMAT, Status, Summary

if TYPE_CHECKING:
    import pandas as pd


def read_summary(folder: Path) -> Summary:
    """A run that goes stores what it would leave if it were killed, so only its lock tells the two apart."""
    is_going = is_locked(folder)  # asked first, or a run that ends just now would count as killed
    try:
        stored = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} holds no readable summary.json: {error}") from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT or "status" not in stored:
        raise InputError(f"{folder} is not a result folder of format {FORMAT}")
    try:
        summary = Summary.model_validate(stored)
    except ValidationError as failure:
        first = failure.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{folder / 'summary.json'} is damaged: {place}: {first['msg']}") from None
    if is_going and summary.status == Status.INTERRUPTED:
        summary.status = Status.RUNNING
    if not summary.is_complete:  # earlier versions judged a part of a run too
        for expectation in summary.expectations:
            expectation.passed = None
    return summary


def tables_folder(folder: Path) -> Path:
    """Absolute, since pandas and Arrow take a leading `file:` for a URL, and `~` for a home."""
    return folder.absolute() / "tables"


def read_table(folder: Path, name: str, filters: list[tuple[str, str, Any]] | None = None) -> "pd.DataFrame":
    import pandas as pd  # slow to load, and a summary is read without it

    try:
        return pd.read_parquet(tables_folder(folder) / f"{name}.parquet", filters=filters)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the {name} table of {folder}: {error}") from error


def table_paths(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(tables_folder(folder).glob("[!.]*.parquet"))}
