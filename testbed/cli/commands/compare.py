"""`testbed compare`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testbed.cli.display import print_table
from testbed.errors import InputError
from testbed.scenario.sweep import describe_labels

if TYPE_CHECKING:
    from testbed.compare.gate import Verdict
    from testbed.compare.outcomes import Outcome

_MOST_NODES = 20
_NODE_FIGURES = (
    "nodes.*.radio_duty_cycle",
    "nodes.*.cpu_duty_cycle",
    "nodes.*.current_ua",
    "nodes.*.devices.*.press_to_light_ms.median",
    "nodes.*.devices.*.missed",
)


@click.command()
@click.argument(
    "folders", metavar="DIR DIR...", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--check", "checks", is_flag=True, help="Judge `max_drop` and `max_rise` from OLD to NEW.")
@click.option("--figure", "patterns", multiple=True, metavar="KEY", help="Show these, as in 'flows.*.hops'.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw it: .svg, .png or .pdf.")
def compare(folders: tuple[Path, ...], checks: bool, patterns: tuple[str, ...], plot: Path | None) -> int:
    """Set runs or sweeps side by side, with each one's change from the first."""
    if len(folders) < 2 or (checks and len(folders) > 2):
        raise InputError("--check takes two folders, OLD and NEW" if checks else "name two folders or more")
    from testbed.compare.gate import judge  # slow to load
    from testbed.compare.means import choose_figures
    from testbed.compare.outcomes import read_outcomes

    sides = [read_outcomes(folder) for folder in folders]
    runs = [run for side in sides for run in side]
    figures = choose_figures(runs, patterns)
    verdicts = judge(*sides) if checks else []
    names = [folder.resolve().name for folder in folders]
    titles = names if len(set(names)) == len(names) else [str(folder) for folder in folders]
    _print_cases(titles, sides, figures if patterns else [*figures, *_node_figures(runs, figures)])
    _print_inputs(titles, sides)
    for title, side in zip(titles, sides, strict=True):
        if left_out := sum(not run.summary.is_complete for run in side):
            click.echo(f"warning: {left_out} of the {len(side)} runs in {title} did not complete", err=True)
    if plot:
        from testbed.views.plots.canvas import canvas
        from testbed.views.plots.means import draw_means

        with canvas(plot) as figure:
            draw_means(figure, dict(zip(titles, sides, strict=True)), figures)
    _print_verdicts(verdicts)
    return int(not all(verdict.passed for verdict in verdicts))


def _node_figures(runs: Sequence["Outcome"], shown: Sequence[str]) -> list[str]:
    from testbed.compare.means import matching
    from testbed.compare.outcomes import figure_names

    names = [name for name in figure_names(runs) if name not in shown]
    found = [matching(pattern, names) for pattern in _NODE_FIGURES]
    return [name for group in found if len(group) <= _MOST_NODES for name in group]


def _print_cases(titles: Sequence[str], sides: Sequence[Sequence["Outcome"]], figures: Sequence[str]) -> None:
    from testbed.compare.changes import align, change_of

    headings = ["figure", titles[0], *(cell for title in titles[1:] for cell in (title, "change"))]
    for case, (first, *others) in align(sides).items():
        counts = [str(sum(run.summary.is_complete for run in runs)) for runs in (first, *others)]
        rows = [["seeds", counts[0], *(cell for count in counts[1:] for cell in (count, ""))]]
        for figure in figures:
            changes = [change_of(figure, first, runs) for runs in others]
            if changes[0].old.count or any(change.new.count for change in changes):
                cells = (str(cell) for change in changes for cell in (change.new, change))
                rows.append([figure, str(changes[0].old), *cells])
        if case:
            click.echo(describe_labels(dict(case)))
        print_table(headings, rows)


def _print_inputs(titles: Sequence[str], sides: Sequence[Sequence["Outcome"]]) -> None:
    """Case by case, since two sweeps may use the same files for different cases."""
    from testbed.compare.changes import align
    from testbed.compare.inputs import describe_inputs

    for title, side in zip(titles[1:], sides[1:], strict=True):
        cases = align([sides[0], side]).values()
        pairs = [(old, new) for old, new in cases if old and new] or [(list(sides[0]), list(side))]
        lines = (line for old, new in pairs for line in describe_inputs((titles[0], title), old, new))
        for line in dict.fromkeys(lines):
            click.echo(f"note: {line}")


def _print_verdicts(verdicts: Sequence["Verdict"]) -> None:
    for verdict in verdicts:
        case = f"{describe_labels(dict(verdict.case))}: " if verdict.case else ""
        hint = "; more seeds might turn this" if verdict.is_close else ""
        word = "passed" if verdict.passed else "FAILED"
        click.echo(f"{word}: {case}{verdict.figure}: {verdict.reason}{hint}", err=not verdict.passed)
    if verdicts:
        click.echo(f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} checks passed.")
