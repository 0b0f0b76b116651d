"""`testbed why`"""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testbed.cli.display import figure, print_table
from testbed.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_RUNS_SHOWN = 5
_WIDEST_COLUMNS = 110


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("nodes", metavar="[NODE [NODE]]", nargs=-1)
@click.option("--flow", metavar="NAME", help="Why this flow's messages were lost or late.")
@click.option("--message", type=int, metavar="N", help="With --flow: this message's way, hop by hop.")
@click.option(
    "--member", "--source", "--target", metavar="NODE", help="With --flow: one member of its group."
)
def why(
    folder: Path, nodes: tuple[str, ...], flow: str | None, message: int | None, member: str | None
) -> None:
    """Say why a run went as it did.

    With DIR alone, it gives the main findings; with one NODE, what happened to that node; with two, what
    became of the frames between them.
    """
    from testbed.results.diagnosis import Diagnosis  # slow to load

    _refuse_sweep(folder)
    diagnosis = Diagnosis(folder)
    answer = diagnosis.ask(nodes, flow, message, member)
    _print(answer.lines)
    click.echo()
    if len(nodes) == 2:
        _print_fates(answer["frames"], diagnosis.start_s)
    _print([diagnosis.clock])


def _print(lines: Iterable[str]) -> None:
    """Only a terminal gets them wrapped."""
    width = min(_WIDEST_COLUMNS, shutil.get_terminal_size().columns)
    for line in lines:
        wrapped = textwrap.fill(line, width, subsequent_indent="    ", break_on_hyphens=False)
        click.echo(wrapped if sys.stdout.isatty() else line)


def _print_fates(frames: "pd.DataFrame", start_s: float) -> None:
    rows = (
        (
            str(sender),
            str(fate),
            str(len(part)),
            figure(part["rssi_dbm"].median(), "{:.1f} dBm"),
            figure(part["sinr_db"].median(), "{:.1f} dB"),
            f"{part['time_s'].min() - start_s:.3f} to {part['time_s'].max() - start_s:.3f} s",
        )
        for sender, sent in frames.groupby("sender", sort=False)
        for fate, part in sent.groupby("fate")
    )
    print_table(("from", "fate", "frames", "median RSSI", "median SINR", "when"), rows, text_columns=2)


def _refuse_sweep(folder: Path) -> None:
    from testbed.compare.outcomes import is_sweep, read_outcomes

    if not is_sweep(folder):
        return
    runs = [run for run in read_outcomes(folder) if run.folder.exists()]
    runs.sort(key=lambda run: not run.summary.exit_status)
    lines = [
        f"  testbed why {run.folder}"
        + ("  (missed an expectation)" if run.summary.missed else f"  ({run.summary.status})")
        for run in runs[:_RUNS_SHOWN]
    ]
    if len(runs) > _RUNS_SHOWN:
        lines.append(f"  and {len(runs) - _RUNS_SHOWN} more")
    lead = "ask about one of its runs:" if runs else "none of its runs has begun"
    raise InputError("\n".join([f"{folder} holds a sweep; {lead}", *lines]))
