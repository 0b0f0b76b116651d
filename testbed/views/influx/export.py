"""Writes a finished run to a file of line protocol, or into an InfluxDB."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from testbed.errors import InputError
from testbed.results.reading import read_summary
from testbed.scenario.syntax.yaml_reader import read_stored
from testbed.views.influx import GRAFANA
from testbed.views.influx.client import Client
from testbed.views.influx.placement import Placement, place
from testbed.views.influx.points import Points

_LOG = logging.getLogger(__name__)


def write_line_protocol(folder: Path, out: str, grafana: str = GRAFANA) -> None:
    """`out` is a file, or the URL of an InfluxDB. Points that were streamed already are not doubled."""
    summary, clock, points = read_summary(folder), _read_clock(folder), Points(folder)
    if not summary.is_complete:
        _LOG.warning("warning: %s, as the field `status` of its summaries says", summary.shortfall)
    with _reading(folder):
        warmup_s = points.warmup_s() or 0

    def batches(placement: Placement) -> Iterator[list[str]]:
        with _reading(folder):
            yield from points.pending(placement, summary)

    if "://" not in out:
        _write_file(Path(out), batches(Placement.at_clock(folder, clock)))
        _LOG.info("Wrote %s, with measuring from %s UTC.", out, clock)
        return
    duration_s = summary.simulated_s or summary.warmup_s or 0
    with closing(Client(out)) as client:
        placement = place(client, folder, clock, warmup_s, duration_s)
        for lines in batches(placement):
            client.write(lines)
    _LOG.info("Grafana: %s", placement.dashboard_link(grafana, duration_s))


def _write_file(path: Path, batches: Iterator[list[str]]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for lines in batches:
                file.writelines(f"{line}\n" for line in lines)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read the tables of {folder}: {error}") from error


def _read_clock(folder: Path) -> datetime:
    """Without loading the scenario, whose traces and images may be on another machine."""
    clock = read_stored(folder).at("clock")
    try:
        return datetime.fromisoformat(str(clock.value))
    except ValueError:
        raise clock.error("`clock` is missing, or is not a date and time") from None
