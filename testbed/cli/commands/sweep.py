"""`testbed sweep`"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import progress
from rich.console import Console

from testbed.cli.display import print_table
from testbed.cli.options import scenario_options
from testbed.errors import InputError
from testbed.results.junit import write_junit_suites
from testbed.scenario.sweep import describe_labels, load_points
from testbed.summary.run import Status

if TYPE_CHECKING:
    from testbed.compare.outcomes import Outcome

_FIGURES_SHOWN = 3
_CASES_SHOWN = 60


@click.command()
@scenario_options
@click.option("--out", type=click.Path(path_type=Path), help="The sweep's folder. [default: results/NAME]")
@click.option("--jobs", type=click.IntRange(min=1), help="Local processes. [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers instead.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write `expect` as JUnit XML.")
def sweep(
    path: Path,
    seed: int | None,
    backend: str | None,
    overrides: tuple[str, ...],
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    junit: Path | None,
) -> int:
    """Run every point of a scenario's sweep. The same command again resumes it."""
    points = load_points(path, overrides=overrides, seed=seed, backend=backend)
    if not points:
        raise InputError(
            f"{path} has no `sweep`. Add one, or an option such as --set 'sweep.seed=[1, 2, 3]'."
        )
    if jobs and scheduler:
        click.echo("warning: --jobs is left aside: the scheduler's workers decide how many run", err=True)
    from testbed.sweep.runner import run_sweep  # slow to load, and a wrong scenario should fail at once

    out = out or Path("results", path.stem)
    with _progress_bar(len(points)) as show:
        outcomes = run_sweep(points, out, processes=jobs, scheduler=scheduler, on_progress=show)
    _print_means(outcomes)
    _print_ending(outcomes, out)
    if junit:
        write_junit_suites({f"{path.stem}.{o.folder.name}": o.summary for o in outcomes}, junit)
    return max(outcome.summary.exit_status for outcome in outcomes)


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int, "Outcome | None"], None]]:
    """A line for each point, and on a terminal a bar below them."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    # With no thread to refresh it, the process can still be forked.
    bar = progress.Progress(
        *columns, console=console, auto_refresh=False, transient=True, speed_estimate_period=3600
    )

    def show(done: int, outcome: "Outcome | None") -> None:
        if outcome is None:
            console.print(f"{total} points: {done} already finished, {total - done} to run")
            bar.add_task("", total=total, completed=done)
            if console.is_terminal:
                bar.start()
        else:
            ending = "missed an expectation" if outcome.summary.missed else outcome.summary.status
            console.print(f"[{done}/{total}] {describe_labels(outcome.labels)}: {ending}")
            bar.update(bar.task_ids[0], advance=1, refresh=True)

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()


def _print_means(outcomes: Sequence["Outcome"]) -> None:
    from testbed.compare.means import choose_figures, over_seeds
    from testbed.compare.outcomes import by_case

    figures = choose_figures(outcomes)[:_FIGURES_SHOWN]
    cases = by_case(outcomes)
    keys = list(dict(next(iter(cases))))
    rows = [
        [
            *dict(case).values(),
            str(sum(run.summary.is_complete for run in runs)),
            *(str(over_seeds(runs, figure)) for figure in figures),
        ]
        for case, runs in list(cases.items())[:_CASES_SHOWN]
    ]
    if figures:
        print_table([*keys, "seeds", *(name.removeprefix("flows.") for name in figures)], rows, len(keys))
        if len(cases) > _CASES_SHOWN:
            click.echo(f"There are {len(cases) - _CASES_SHOWN} more cases in means.csv.")


def _print_ending(outcomes: Sequence["Outcome"], out: Path) -> None:
    warned = Counter(warning for outcome in outcomes for warning in outcome.summary.warnings)
    for warning, count in warned.items():
        click.echo(f"warning: in {count} of {len(outcomes)} points, {warning}", err=True)
    for outcome in outcomes:
        point = describe_labels(outcome.labels)
        for expectation in outcome.summary.missed:
            click.echo(f"expectation failed: {point}: {expectation.describe()}", err=True)
        if outcome.summary.error:
            click.echo(f"error: {point}: {outcome.summary.error}", err=True)
    if any(outcome.summary.status == Status.PENDING for outcome in outcomes):
        click.echo("interrupted; the same command resumes the sweep", err=True)
    complete = sum(outcome.summary.is_complete for outcome in outcomes)
    click.echo(f"{complete} of {len(outcomes)} points completed. The results are in {out}.")
