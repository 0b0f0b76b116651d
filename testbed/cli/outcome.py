"""Shows how a run went."""

from pathlib import Path

import click

from testbed.cli.display import print_sentence
from testbed.cli.flow_tables import print_flows
from testbed.cli.node_tables import print_lights, print_nodes
from testbed.scenario.model import Scenario
from testbed.summary.mesh import MeshFigures
from testbed.summary.run import Summary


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
    if splits := _describe_splits(summary.mesh, "A network" if len(scenario.networks) > 1 else "The mesh"):
        print_sentence(splits)
        click.echo()
    print_flows(summary, scenario)
    print_lights(summary)


def _describe_splits(mesh: MeshFigures | None, subject: str) -> str | None:
    if not mesh or mesh.most_partitions is None:
        return None
    troubles = [f"was in up to {mesh.most_partitions} partitions"] if mesh.most_partitions > 1 else []
    troubles += [f"had no leader for {mesh.leaderless_s:.1f} s"] if mesh.leaderless_s else []
    if not troubles:
        return None
    healing = f" It took up to {mesh.heal_s:.1f} s to heal." if mesh.heal_s else ""
    ending = " It was not whole at the end." if mesh.heal_s is None else healing
    return f"{subject} {', and '.join(troubles)}.{ending}"
