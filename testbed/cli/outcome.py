"""Shows how a run goes, and how it went."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import progress
from rich.console import Console

from testbed.basics import SECOND
from testbed.cli.display import print_sentence
from testbed.cli.flow_tables import print_flows
from testbed.cli.node_tables import print_lights, print_nodes
from testbed.scenario.model import Scenario
from testbed.summary.mesh import MeshFigures
from testbed.summary.run import Summary

if TYPE_CHECKING:
    from testbed.mesh.progress import Progress


def judge(summary: Summary) -> int:
    """Says what went wrong, and returns the exit status."""
    for warning in summary.warnings:
        click.echo(f"warning: {warning}", err=True)
    for remark in summary.remarks:
        click.echo(f"note: {remark}", err=True)
    if summary.harmless_registers:
        click.echo(
            f"note: registers that are left out but cannot matter: {len(summary.harmless_registers)}, "
            "named in the summary's `harmless_registers`",
            err=True,
        )
    for expectation in summary.missed:
        click.echo(f"expectation failed: {expectation.describe()}", err=True)
    if not summary.is_complete:
        click.echo(f"error: {summary.error}" if summary.error else "interrupted", err=True)
    return summary.exit_status


@contextmanager
def progress_bar(*, is_shown: bool = True) -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal; elsewhere, a line at each phase and each tenth of the measured time."""
    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[state]}"),
    )
    bar = progress.Progress(*columns, console=console, transient=True, refresh_per_second=4)
    task = bar.add_task("", total=None, state="")
    shown = None

    def show(now: "Progress") -> None:
        nonlocal shown
        total = f" of {now.total_ns / SECOND:g}" if now.total_ns else ""
        state = f"{now.done_ns / SECOND:.0f}{total} s simulated, {now.speed:.1f} x real time"
        stage = (
            now.phase,
            10 * now.done_ns // now.total_ns if now.total_ns and now.phase == "measuring" else 0,
        )
        if console.is_terminal:
            bar.start()
            bar.update(task, description=now.phase, completed=now.done_ns, total=now.total_ns, state=state)
        elif stage != shown:
            click.echo(f"{now.phase}: {state}", err=True)
        shown = stage

    try:
        yield show if is_shown else lambda _: None
    finally:
        if console.is_terminal:
            bar.stop()


def print_results(summary: Summary, scenario: Scenario, out: Path) -> None:
    if summary.simulated_s and summary.wall_s:
        speed = summary.simulated_s / summary.wall_s
        click.echo(
            f"Measured {summary.simulated_s:g} s at {speed:.1f} x real time, "
            f"after a warm-up of {summary.warmup_s:g} s."
        )
    if lag_ms := summary.lag_ms:
        click.echo(f"It was {lag_ms.mean:.1f} ms behind the wall clock, and {lag_ms.max:.1f} ms at most.")
    click.echo(f"The results are in {out}.\n")
    print_nodes(summary, scenario, out)
    if splits := _describe_splits(summary.mesh):
        print_sentence(splits)
        click.echo()
    print_flows(summary, scenario)
    print_lights(summary)


def _describe_splits(mesh: MeshFigures | None) -> str | None:
    if not mesh or mesh.most_partitions is None:
        return None
    troubles = [f"was in up to {mesh.most_partitions} partitions"] if mesh.most_partitions > 1 else []
    troubles += [f"had no leader for {mesh.leaderless_s:.1f} s"] if mesh.leaderless_s else []
    if not troubles:
        return None
    healing = f" It took up to {mesh.heal_s:.1f} s to heal." if mesh.heal_s else ""
    ending = " It was not whole at the end." if mesh.heal_s is None else healing
    return f"The mesh {', and '.join(troubles)}.{ending}"
