"""Gives the points to a Dask scheduler, and collects their answers."""

# mypy: disable-error-code="no-untyped-call"
# Dask has few annotations.

from __future__ import annotations  # older releases of Dask have no `Future[...]`

import logging
import pickle
import queue
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress

from distributed import Client, Future, KilledWorker

from testbed.errors import InputError
from testbed.sweep.answers import LOST_WORKERS, Answer, Failure
from testbed.sweep.jobs import Job, plugin_software, software
from testbed.sweep.order import by_mesh
from testbed.sweep.packing import pack
from testbed.sweep.worker import run_task

log = logging.getLogger("testbed")

_CONNECT_TIMEOUT_S = 10
_POLL_S = 0.2


@contextmanager
def run_on_cluster(
    jobs: Sequence[Job], scheduler: str, interrupt: threading.Event
) -> Iterator[Iterator[tuple[Job, Answer]]]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would die with its worker
        dask_log = logging.getLogger("distributed.client")
        stack.callback(dask_log.setLevel, dask_log.level)
        dask_log.setLevel(logging.CRITICAL)  # it would print tracebacks for a lost scheduler, which we report
        try:
            client = Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
        stack.enter_context(client)
        yield _collect(client, _submit(client, jobs), interrupt)


def _submit(client: Client, jobs: Sequence[Job]) -> dict[Future[Answer], Job]:
    """The points of a mesh follow one another, and each worker is offered one stretch of them all."""
    threads = [address for address, count in client.nthreads().items() for _ in range(count)]
    if not threads:
        log.info("Waiting for a worker to join the scheduler")
    sweep_id = uuid.uuid4().hex
    shipped: dict[str, Future[bytes]] = {}
    futures = {}
    ordered = [(job, len(group) > 1) for group in by_mesh(jobs) for job in group]
    for number, (job, is_shared) in enumerate(ordered):
        keys = {copy.folder: copy.key for copy in job.inputs}
        for folder, key in keys.items():
            if key not in shipped:
                # As a task, which the scheduler keeps, an input outlives the workers that hold it.
                shipped[key] = client.submit(bytes, pack(folder), key=f"input-{sweep_id}{key}")
        point = pickle.dumps((job.scenario, job.archive, plugin_software(job.scenario)))
        arguments = (job.name, software(), point, is_shared, keys, *map(shipped.get, keys.values()))
        offered = [threads[number * len(threads) // len(ordered)]] if threads and is_shared else None
        future = client.submit(
            run_task,
            *arguments,
            key=f"point-{sweep_id}-{number}",
            priority=-number,
            workers=offered,
            allow_other_workers=bool(offered),
        )
        futures[future] = job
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
        return Failure(LOST_WORKERS)
    except CancelledError as error:
        raise ConnectionError("the scheduler was lost, or cancelled its tasks") from error
    except Exception as error:  # whatever a worker raised must not cost the other points
        if future.status != "error":
            raise
        return Failure(f"{type(error).__name__}: {error}")
