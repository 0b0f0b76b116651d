"""One sweep, from its points to its tables."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from testbed.compare.outcomes import Outcome, read_outcomes
from testbed.errors import InputError, RunError
from testbed.mesh.interruption import deferred_interrupts
from testbed.results.inputs import snapshot
from testbed.results.reading import read_summary
from testbed.scenario.schema.rcps import refuse_rcps
from testbed.scenario.sweep import Point, describe_labels
from testbed.simulation.simulation import Simulation
from testbed.sweep.answers import Answer, Ran
from testbed.sweep.folder import SweepFolder
from testbed.sweep.jobs import SUPERSEDED, Job, make_jobs
from testbed.sweep.local import run_locally

log = logging.getLogger("testbed")

_SAVE_EVERY_S = 30


def run_sweep(
    points: Sequence[Point],
    out: Path,
    *,
    processes: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int, Outcome | None], None] = lambda *_: None,
) -> list[Outcome]:
    """Runs the points that `out` lacks. After Ctrl-C, those that did not finish are `pending`.

    `on_progress` gets the number of points that are done: first alone, then with each one that ends.
    """
    for point in points:
        refuse_rcps(point.scenario)
    folder = SweepFolder(out)
    with snapshot() as copies:
        jobs = make_jobs(points, copies)
        _warn_of_twins(jobs)
        if not scheduler:
            _build_for([job for job in jobs if not folder.is_finished(job)])
        return _run_jobs(jobs, folder, processes, scheduler, on_progress)


def _run_jobs(
    jobs: Sequence[Job],
    folder: SweepFolder,
    processes: int | None,
    scheduler: str | None,
    on_progress: Callable[[int, Outcome | None], None],
) -> list[Outcome]:
    out = folder.path
    with deferred_interrupts() as interrupt, folder.open(jobs):
        if folder.superseded:
            log.warning(
                "%d earlier results are of another scenario, input or version, and are now in %s",
                folder.superseded,
                out / SUPERSEDED,
            )
        waiting = [job for job in jobs if not folder.is_finished(job)]
        outcomes = {outcome.folder.name: outcome for outcome in read_outcomes(out)}
        is_reused: list[bool] = []
        try:
            with _start(waiting, folder, processes, scheduler, interrupt) as answers:
                on_progress(len(jobs) - len(waiting), None)
                saved_s = _save(out, list(outcomes.values()))
                for done, (job, answer) in enumerate(answers, len(jobs) - len(waiting) + 1):
                    folder.store(job, answer)
                    outcomes[job.name] = Outcome(out / job.name, job.labels, read_summary(out / job.name))
                    _ = outcomes[job.name].figures  # now, and not when all cores but this one are idle
                    is_reused += [answer.is_reused] if isinstance(answer, Ran) else []
                    on_progress(done, outcomes[job.name])
                    if time.monotonic() - saved_s > _SAVE_EVERY_S:
                        saved_s = _save(out, list(outcomes.values()))
        except OSError as error:
            raise RunError(f"the sweep broke: {error}. The same command resumes it.") from error
        finally:
            _save(out, list(outcomes.values()), with_plot=True)
    if is_reused:
        log.info("Warm-ups run: %d, for %d points", is_reused.count(False), len(is_reused))
    return list(outcomes.values())


def _start(
    jobs: Sequence[Job],
    folder: SweepFolder,
    processes: int | None,
    scheduler: str | None,
    interrupt: threading.Event,
) -> AbstractContextManager[Iterator[tuple[Job, Answer]]]:
    if scheduler and jobs:
        from testbed.sweep.cluster import run_on_cluster  # Dask is slow to load

        return run_on_cluster(jobs, scheduler, interrupt)
    count = min(processes or len(os.sched_getaffinity(0)), len(jobs))
    return run_locally(jobs, count, folder.drafts, interrupt)


def _warn_of_twins(jobs: Sequence[Job]) -> None:
    seen: dict[str, Job] = {}
    for job in jobs:
        if (first := seen.setdefault(job.fingerprint, job)) is not job:
            log.warning(
                "warning: the points %s and %s are one scenario. Does another key win over the swept one?",
                describe_labels(first.labels),
                describe_labels(job.labels),
            )
            return


def _build_for(jobs: Sequence[Job]) -> None:
    """Here and not in the workers, so that a missing tool or a bad image stops the sweep before it starts."""
    needs = {frozenset((n.backend, n.firmware) for n in job.scenario.nodes.values()): job for job in jobs}
    for job in needs.values():
        if job.scenario.boards:
            raise InputError(
                "a sweep's points run side by side, and cannot share boards; run each on its own"
            )
        Simulation(job.scenario)


def _save(out: Path, outcomes: Sequence[Outcome], *, with_plot: bool = False) -> float:
    from testbed.sweep import tables  # slow to load, and the workers need not wait for it

    (tables.save_all if with_plot else tables.save_tables)(out, outcomes)
    return time.monotonic()
