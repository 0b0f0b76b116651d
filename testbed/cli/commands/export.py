"""`testbed export`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testbed.errors import InputError
from testbed.views.influx import GRAFANA

if TYPE_CHECKING:
    from testbed.compare.outcomes import Outcome
    from testbed.results.export import LabelledRun


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--format", "kind", type=click.Choice(["csv", "parquet", "influx"]), default="csv")
@click.option("--out", metavar="PATH", required=True, help="A folder; for influx, a file or InfluxDB's URL.")
@click.option("--overwrite", is_flag=True, help="Replace the files of an earlier export.")
@click.option("--grafana", metavar="URL", default=GRAFANA, help="For the link to the run.")
def export(folder: Path, kind: str, out: str, overwrite: bool, grafana: str) -> None:
    """Write the tables of a run, or of all points of a sweep, for other tools."""
    from testbed.compare.outcomes import is_sweep, read_outcomes
    from testbed.results.export import export_tables  # slow to load

    outcomes = read_outcomes(folder)
    if kind != "influx":
        runs = _labelled_points(outcomes) if is_sweep(folder) else [_labelled_run(*outcomes)]
        written = export_tables(runs, kind, Path(out), overwrite)
        click.echo(f"Wrote {', '.join(path.name for path in written)} to {out}.")
        return
    if is_sweep(folder):
        raise InputError(f"{folder} holds a sweep; --format influx takes the folder of one of its points")
    if Path(out).is_file() and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or add --overwrite.")
    from testbed.views.influx.export import write_line_protocol

    write_line_protocol(folder, out, grafana)


def _labelled_points(outcomes: Sequence["Outcome"]) -> list["LabelledRun"]:
    """As in the means, a part of a run does not stand among whole ones."""
    for outcome in outcomes:
        if not outcome.summary.is_complete:
            click.echo(
                f"warning: left out {outcome.folder}, whose status is {outcome.summary.status}", err=True
            )
    if not any(outcome.summary.is_complete for outcome in outcomes):
        raise InputError("no point has completed. To export what a point has, name its own folder.")
    return [(outcome.labels, outcome.folder) for outcome in outcomes if outcome.summary.is_complete]


def _labelled_run(outcome: "Outcome") -> "LabelledRun":
    if outcome.summary.is_complete:
        return {}, outcome.folder
    click.echo(f"warning: {outcome.summary.shortfall}, as the column `status` says in each row", err=True)
    return {"status": outcome.summary.status}, outcome.folder
