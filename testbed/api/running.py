"""`testbed.run` and `testbed.run_sweep`"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from testbed.api.arguments import as_options, read_scenario
from testbed.api.result import Result
from testbed.api.sweep_result import SweepResult
from testbed.batch import run_scenario
from testbed.errors import InputError, RunError
from testbed.mesh.control import Options
from testbed.results.folder import chosen_folder
from testbed.scenario.sweep import describe_labels, load_points
from testbed.simulation.reuse.kept import Repeats
from testbed.simulation.simulation import Stepping
from testbed.summary.run import Status


def run(
    scenario: str | PathLike[str] | Mapping[str, object],
    out: str | PathLike[str] | None = None,
    *,
    seed: int | None = None,
    backend: str | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    overwrite: bool = False,
    check: bool = True,
    realtime: bool = False,
    bench: str | PathLike[str] | None = None,
    cores: int | None = None,
) -> Result:
    """Runs one scenario, as `testbed run` does. A failed expectation raises nothing: see `Result.passed`.

    Args:
        scenario: A file, or a mapping of what it would hold, whose paths start at the current folder.
        out: The result folder; by default `results/NAME-N`.
        seed: Replaces the scenario's.
        backend: Runs every node on this back end.
        overrides: As `--set`: `{"nodes.c.poll": "1s"}`, or `["nodes.c.poll=1s"]`.
        overwrite: Replaces an earlier run's results in `out`.
        check: If false, a run that broke is returned instead of raised.
        realtime: Lets the measured time follow the wall clock.
        bench: A file with the ports of the scenario's boards.
        cores: How many the run may count on; by default it uses those that are idle. No result depends on it.

    Raises:
        InputError: The scenario or an argument is wrong. Nothing ran.
        SetupError: A tool is missing or a build failed. Nothing ran.
        RunError: The run broke. The results so far are kept, as they are after KeyboardInterrupt.
    """
    stepping = Stepping(cores=cores)
    name, loaded = read_scenario(scenario, seed, backend, overrides, bench)
    with chosen_folder(Path(out) if out else None, name) as folder:
        summary = run_scenario(
            loaded, folder, Options(overwrite, realtime, stepping=stepping, repeats=Repeats.POSSIBLE)
        )
    if summary.status == Status.INTERRUPTED:
        raise KeyboardInterrupt(f"the results so far are in {folder}")  # so that a loop of runs ends too
    if summary.status == Status.FAILED and check:
        raise RunError(f"{summary.error}\nThe results so far are in {folder}.")
    return Result(folder)


def run_sweep(
    scenario: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    seed: int | None = None,
    backend: str | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    check: bool = True,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> SweepResult:
    """Runs or resumes a file's sweep, as `testbed sweep` does.

    Its workers may import the calling script, so call it under `if __name__ == "__main__":`.

    Args:
        scenario: A file with a `sweep`.
        out: The sweep's folder; by default `results/NAME`.
        seed: Replaces the scenario's, which is then not swept.
        backend: Runs every node on this back end.
        overrides: As `--set`: `{"duration": "10s", "sweep.seed": [1, 2]}`.
        jobs: Local processes; by default one for each core.
        scheduler: The address of a Dask scheduler, whose workers run the points instead.
        check: If false, a sweep with points that broke is returned instead of raised.
        on_progress: Gets the number of points that are done, and of all points.

    Raises:
        InputError: The scenario or an argument is wrong. Nothing ran.
        SetupError: A tool is missing or a build failed. Nothing ran.
        RunError: A point broke. The others are kept, as they are after KeyboardInterrupt.
    """
    from testbed.sweep import runner  # slow to load

    if jobs is not None and jobs < 1:
        raise InputError("`jobs` must be at least 1")
    points = load_points(scenario, overrides=as_options(overrides), seed=seed, backend=backend)
    if not points:
        raise InputError(
            f"{scenario} has no `sweep`. Add one, or an override such as 'sweep.seed=[1, 2, 3]'."
        )
    folder = Path(out or Path("results", Path(scenario).stem))
    outcomes = runner.run_sweep(
        points,
        folder,
        processes=jobs,
        scheduler=scheduler,
        on_progress=lambda done, _: on_progress(done, len(points)),
    )
    if any(outcome.summary.status not in (Status.COMPLETED, Status.FAILED) for outcome in outcomes):
        raise KeyboardInterrupt(f"the points so far are in {folder}")
    broken = [
        f"{describe_labels(o.labels)}: {o.summary.error}" for o in outcomes if not o.summary.is_complete
    ]
    if broken and check:
        raise RunError("\n".join([*broken, f"The other points are in {folder}."]))
    return SweepResult(folder)
