"""Workers on this machine. They read the inputs and write the results in place, and open no port."""

import gc
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path

from testbed.errors import TestbedError
from testbed.simulation.reuse import kept
from testbed.sweep.answers import LOST_WORKERS, Answer, Failure
from testbed.sweep.jobs import Job
from testbed.sweep.order import Group, Order
from testbed.sweep.point import run_point
from testbed.sweep.processes import start_process

_POLL_S = 0.2
_MOST_DEATHS = 3  # of the workers of one point
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_EXIT_S = 5
_LEFT_BY_ITSELF = (
    "each worker that took this point ended with an error. "
    'A script must start a sweep under `if __name__ == "__main__":`'
)


@contextmanager
def run_locally(
    jobs: Sequence[Job], count: int, drafts: Path, interrupt: threading.Event
) -> Iterator[Iterator[tuple[Job, Answer]]]:
    """The first points begin at once. Each result is written below `drafts`."""
    with tempfile.TemporaryDirectory(prefix="testbed-", ignore_cleanup_errors=True) as scratch:
        crew = _Crew(Order(jobs), drafts, scratch)
        try:
            for _ in range(count):
                crew.add_worker()
            yield crew.answers(interrupt)
        finally:
            crew.stop()


class _Worker:
    def __init__(self, scratch: str) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self._process = start_process(_serve, theirs, scratch)

    def describe_end(self) -> str:
        """Once its pipe has closed."""
        self._process.join(_EXIT_S)
        return _LEFT_BY_ITSELF if (self._process.exitcode or 0) > 0 else LOST_WORKERS

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


class _Crew:
    def __init__(self, order: Order, drafts: Path, scratch: str) -> None:
        self._order = order
        self._drafts = drafts
        self._scratch = scratch
        self._busy: dict[_Worker, tuple[Job, Group]] = {}
        self._deaths: Counter[str] = Counter()

    def add_worker(self, last: Group | None = None) -> None:
        if group := self._order.next_group(last):
            self._hand_out(_Worker(self._scratch), group, is_new_mesh=True)

    def answers(self, interrupt: threading.Event) -> Iterator[tuple[Job, Answer]]:
        while self._busy and not interrupt.is_set():
            ready = wait([worker.pipe for worker in self._busy], _POLL_S)
            for worker in [worker for worker in self._busy if worker.pipe in ready]:
                job, group = self._busy[worker]
                try:
                    answer, took_s = worker.pipe.recv()
                except (EOFError, OSError):
                    cause = worker.describe_end()
                    if not interrupt.is_set() and not self._replace(worker):
                        yield job, Failure(cause)
                    continue
                if not isinstance(answer, Failure):
                    group.took_s[answer.is_reused] = took_s
                if following := self._order.next_group(group):
                    self._hand_out(worker, following, is_new_mesh=following is not group)
                else:
                    self._dismiss(worker)
                yield job, answer

    def stop(self) -> None:
        for worker in list(self._busy):
            self._dismiss(worker)

    def _hand_out(self, worker: _Worker, group: Group, *, is_new_mesh: bool) -> None:
        job = group.waiting.popleft()
        self._busy[worker] = (job, group)
        with suppress(ConnectionError):  # the wait for its answer finds that it has died
            worker.pipe.send(
                (is_new_mesh, job.scenario, job.archive, self._drafts / job.name, group.is_shared)
            )

    def _dismiss(self, worker: _Worker) -> None:
        worker.stop()
        del self._busy[worker]

    def _replace(self, dead: _Worker) -> bool:
        """Returns whether its point gets another try."""
        job, group = self._busy[dead]
        self._dismiss(dead)
        shutil.rmtree(self._drafts / job.name, ignore_errors=True)
        self._deaths[job.name] += 1
        if tries_again := self._deaths[job.name] < _MOST_DEATHS:
            group.waiting.appendleft(job)
        self.add_worker(group)
        return tries_again


def _serve(pipe: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch  # which the sweep clears after a worker that it has killed
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    while True:
        is_new_mesh, *point = pipe.recv()
        if is_new_mesh:
            kept.release_all()
        began_s = time.monotonic()
        answer: Answer
        try:
            answer = run_point(*point)
        except InterruptedError:
            return
        except (TestbedError, OSError) as error:
            answer = Failure(str(error))
        except Exception as error:  # it must not cost the other points
            answer = Failure(f"{type(error).__name__}: {error}")
        pipe.send((answer, time.monotonic() - began_s))
        gc.collect()  # or the meshes of many points would wait for the next full collection
        gc.freeze()  # the rest is there to stay, and need not be searched again
