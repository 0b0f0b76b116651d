"""`testbed why`"""

from pathlib import Path

import click

from testbed.cli.display import figure, print_table
from testbed.errors import InputError
from testbed.scenario.syntax.spelling import unknown

_MEANINGS = {
    "too_weak": "the signal was too weak",
    "collided": "other frames got in the way",
    "interfered": "an interferer got in the way",
    "injected_loss": "a frame_loss event took them",
    "radio_off": "the receiver was not listening",
}


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("one", metavar="NODE")
@click.argument("other", metavar="NODE")
def why(folder: Path, one: str, other: str) -> None:
    """Show what became of the frames between two nodes of a run, after its warm-up."""
    from testbed.results.reading import read_summary, read_table  # slow to load

    summary = read_summary(folder)
    for name in (one, other):
        if name not in summary.nodes:
            raise InputError(unknown("node", name, summary.nodes))
    since_s = summary.warmup_s if summary.simulated_s else 0
    for sender, receiver in ((one, other), (other, one)):
        wanted = [("sender", "==", sender), ("receiver", "==", receiver), ("time_s", ">=", since_s)]
        frames = read_table(folder, "frames", wanted)
        lost = frames.loc[frames["fate"] != "delivered", "fate"].value_counts()
        verdict = (
            f", {lost.sum() / len(frames):.1%} lost, mostly because {_MEANINGS[lost.index[0]]}"
            if len(lost)
            else ""
        )
        click.echo(f"From {sender} to {receiver}: {len(frames)} frames{verdict}.\n")
        rows = (
            (
                str(fate),
                str(len(part)),
                figure(part["rssi_dbm"].median(), "{:.1f} dBm"),
                figure(part["sinr_db"].median(), "{:.1f} dB"),
                f"{part['time_s'].min():.3f} to {part['time_s'].max():.3f} s",
            )
            for fate, part in frames.groupby("fate")
        )
        print_table(("fate", "frames", "median RSSI", "median SINR", "when"), rows)
