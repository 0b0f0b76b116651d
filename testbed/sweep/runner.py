"""One sweep, from its points to its tables."""

# mypy: disable-error-code="no-untyped-call"
# Dask has few annotations.

from __future__ import annotations  # older releases of Dask have no `Future[...]`

import logging
import os
import pickle
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path

from distributed import Client, Future, KilledWorker

from testbed.compare.means import choose_figures, means_table
from testbed.compare.outcomes import Outcome, points_table, read_outcomes
from testbed.errors import InputError, RunError
from testbed.mesh.interruption import deferred_interrupts
from testbed.results.export import write_csv
from testbed.results.inputs import snapshot
from testbed.results.reading import read_summary
from testbed.scenario.schema.rcps import refuse_rcps
from testbed.scenario.sweep import Point, describe_labels
from testbed.simulation.simulation import Simulation
from testbed.sweep.answers import Answer, Failure
from testbed.sweep.cluster import connect
from testbed.sweep.folder import SweepFolder
from testbed.sweep.jobs import SUPERSEDED, Job, make_jobs, plugin_software, software
from testbed.sweep.packing import pack
from testbed.sweep.worker import run_point
from testbed.views.plots.canvas import canvas
from testbed.views.plots.means import draw_means

log = logging.getLogger("testbed")

_POLL_S = 0.2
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
        done = len(jobs) - len(waiting)
        on_progress(done, None)
        saved_s = _save_tables(out)
        try:
            if waiting:
                count = min(processes or len(os.sched_getaffinity(0)), len(waiting))
                with connect(scheduler, count) as client:
                    futures = _submit(client, waiting, ships_inputs=bool(scheduler))
                    for job, answer in _collect(client, futures, interrupt):
                        folder.store(job, answer)
                        done += 1
                        on_progress(done, Outcome(out / job.name, job.labels, read_summary(out / job.name)))
                        if time.monotonic() - saved_s > _SAVE_EVERY_S:
                            saved_s = _save_tables(out)
        except OSError as error:
            raise RunError(f"the sweep broke: {error}. The same command resumes it.") from error
        finally:
            _save_tables(out)
            outcomes = read_outcomes(out)
            _save_plot(out, outcomes)
    return outcomes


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


def _submit(client: Client, jobs: Sequence[Job], ships_inputs: bool) -> dict[Future[Answer], Job]:
    """Workers on this machine read the copies of the inputs where they are."""
    if not client.nthreads():
        log.info("Waiting for a worker to join the scheduler")
    sweep_id = uuid.uuid4().hex
    shipped: dict[str, Future[bytes]] = {}
    futures = {}
    for number, job in enumerate(jobs):
        keys = {copy.folder: copy.key for copy in job.inputs if ships_inputs}
        for folder, key in keys.items():
            if key not in shipped:
                # As a task, which the scheduler keeps, an input outlives the workers that hold it.
                shipped[key] = client.submit(bytes, pack(folder), key=f"input-{sweep_id}{key}")
        point = pickle.dumps((job.scenario, job.archive, plugin_software(job.scenario)))
        arguments = (job.name, software(), point, keys, *map(shipped.get, keys.values()))
        futures[client.submit(run_point, *arguments, key=f"point-{sweep_id}-{number}", priority=-number)] = (
            job
        )
    return futures


def _collect(
    client: Client, futures: dict[Future[Answer], Job], interrupt: threading.Event
) -> Iterator[tuple[Job, Answer]]:
    ended: queue.Queue[Future[Answer]] = queue.Queue()
    for future in futures:
        future.add_done_callback(ended.put)
    while futures and not interrupt.is_set():
        if client.status != "running":
            raise ConnectionError("the scheduler was lost")
        with suppress(queue.Empty):
            future = ended.get(timeout=_POLL_S)
            if future.status in ("pending", "lost"):  # its worker died before it could hand the result over
                time.sleep(_POLL_S)
                ended.put(future)
                continue
            yield futures.pop(future), _answer(future)
            future.release()


def _answer(future: Future[Answer]) -> Answer:
    try:
        return future.result()
    except KilledWorker:
        return Failure("each worker that took this point died, perhaps for want of memory")
    except CancelledError as error:
        raise ConnectionError("the scheduler was lost, or cancelled its tasks") from error
    except Exception as error:  # whatever a worker raised must not cost the other points
        if future.status != "error":
            raise
        return Failure(f"{type(error).__name__}: {error}")


def _save_tables(out: Path) -> float:
    outcomes = read_outcomes(out)
    write_csv(points_table(outcomes), out / "sweep.csv")
    write_csv(means_table(outcomes), out / "means.csv")
    return time.monotonic()


def _save_plot(out: Path, outcomes: Sequence[Outcome]) -> None:
    (out / "sweep.png").unlink(missing_ok=True)
    if figures := choose_figures(outcomes):
        with canvas(out / "sweep.png") as figure:
            draw_means(figure, {"all seeds": outcomes}, figures)
