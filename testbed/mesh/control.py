"""Holds a run's processes and its folder, and sees that every way out leaves a whole result."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakMethod

from testbed.basics import SECOND
from testbed.errors import InputError, RunError
from testbed.mesh.debugging.gdb_stub import DEFAULT_PORT, GdbStub
from testbed.mesh.experiment import Experiment
from testbed.mesh.interruption import Finished, deferred_interrupts
from testbed.mesh.progress import Progress
from testbed.results.folder import ResultFolder, locked
from testbed.results.inputs import Archive, Input, snapshot
from testbed.scenario.model import Scenario
from testbed.scenario.schema.rcps import refuse_rcps
from testbed.simulation.real_time import RealTimeSimulation
from testbed.simulation.reuse.kept import Repeats
from testbed.simulation.simulation import Simulation, Stepping
from testbed.summary.run import Status, Summary


@dataclass(frozen=True)
class Options:
    overwrite: bool = False
    realtime: bool = False  # the measured time follows the wall clock
    has_linux: bool = False  # programs in a namespace of the run's own take part
    stepping: Stepping | None = None
    gdb: str | None = None  # a node that waits for a debugger
    gdb_port: int = DEFAULT_PORT
    archive: Archive | None = None  # the scenario names copies of its inputs already, which a sweep keeps
    is_draft: bool = False  # nobody reads its folder before the end, or after a kill
    repeats: Repeats = Repeats.NONE  # whether to start from a kept mesh, and to keep this one
    on_progress: Callable[[Progress], None] = lambda _: None
    on_end: Callable[[Path, Scenario, Summary], None] = lambda *_: None  # while the folder is still locked


def _simulation(scenario: Scenario, options: Options) -> Simulation:
    if scenario.boards:
        from testbed.boards.bench import BenchSimulation  # few runs need it

        return BenchSimulation(scenario, options.stepping)
    if options.realtime:
        return RealTimeSimulation(scenario, options.stepping)
    simulation = Simulation(scenario, options.stepping)
    if not options.gdb and not options.has_linux:  # nothing from outside reaches its warm-up
        simulation.repeats = options.repeats
    return simulation


class Control:
    """Making one builds and checks all that the run needs, and raises only if nothing ran."""

    def __init__(self, scenario: Scenario, out: Path, options: Options) -> None:
        ResultFolder.check_free(out, options.overwrite)
        if options.gdb and scenario.boards:
            raise InputError("--gdb would stop the simulated time, and a board's does not stop")
        if not options.has_linux:
            refuse_rcps(scenario)
        self.out = out
        self.summary: Summary | None = None  # once it has ended
        self.interrupt = threading.Event()
        self._on_end = options.on_end
        self._is_draft = options.is_draft
        self._is_in_call = False
        self._before_change: list[WeakMethod[Callable[[], object]]] = []
        with ExitStack() as stack:
            self._snapshot = stack.enter_context(snapshot())
            copies: list[Input] = []
            if options.archive is None:
                scenario, copies = self._snapshot.take(scenario)
            simulation = stack.enter_context(closing(_simulation(scenario, options)))
            stub = GdbStub(simulation, options.gdb, options.gdb_port, self.interrupt) if options.gdb else None
            if stub:
                stack.callback(stub.close)
            stack.enter_context(locked(out, "run"))
            # A folder that has been begun gets a whole result.
            with deferred_interrupts(self.interrupt, can_be_forced=False):
                folder = ResultFolder(
                    out, scenario, simulation.names, options.overwrite, options.archive or copies
                )
                simulation.capture = folder.capture
                self.experiment = Experiment(simulation, folder, self.interrupt, options.on_progress)
            self.experiment.network.gdb = stub
            self._resources = stack.pop_all()

    @property
    def now_ns(self) -> int:
        """From power-on."""
        return self.experiment.loop.now_ns

    @property
    def measured_ns(self) -> int:
        return self.experiment.measurement.measured_ns or 0

    def stamped(self, message: str) -> str:
        start_ns = self.experiment.start_ns
        time_ns = self.now_ns if start_ns is None else min(self.now_ns, start_ns + self.measured_ns)
        return f"{self.experiment.simulation.when(time_ns)}: {message}"  # the drain does not count

    @contextmanager
    def call(self, what: str) -> Iterator[None]:
        """Around all that a client asks. Ctrl-C waits for the end of a step. Outside, time stands still."""
        self._check_open(what)
        if self._is_in_call:
            yield
            return
        self._is_in_call = True
        self._keep_real_time(True)
        try:
            with deferred_interrupts(self.interrupt):
                yield
        except InputError as error:
            error.args = (self._snapshot.with_originals(str(error)),)
            raise
        finally:
            self._is_in_call = False
            self._keep_real_time(False)
        if self.interrupt.is_set():
            self.interrupt.clear()
            raise KeyboardInterrupt

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Around questions to the processes, which change nothing in the run."""
        with self.call("a look at the figures"), self._guarded():
            yield

    def before_change(self, method: Callable[[], object]) -> None:
        """Has it called before anything changes, unless its object has been let go by then."""
        self._before_change.append(WeakMethod(method))

    def warm_up(self) -> None:
        with self._running():
            if not self._is_draft:
                self.experiment.save()
            self.experiment.warm_up()
        self._keep_real_time(self._is_in_call)

    def run_to(self, time_ns: int) -> None:
        with self._running():
            self.experiment.loop.run_to(time_ns)

    def step(self, until_ns: int) -> None:
        with self._running():
            self.experiment.loop.step(until_ns)

    def step_to_news(self, until_ns: int) -> None:
        with self._running():
            self.experiment.loop.step(until_ns, stops_at_news=True)

    def save(self) -> None:
        with self._running():
            self.experiment.save()

    def keep_inputs(self, scenario: Scenario) -> Scenario:
        """With copies of the files that its last event names, which the result keeps too."""
        scenario, copies = self._snapshot.take_last_event(scenario)
        with self._running():
            self.experiment.folder.add_inputs(copies)
        return scenario

    def close(self, status: Status = Status.COMPLETED) -> None:
        """Lets the flows drain first. Raises what cuts that short, once the result is whole."""
        try:
            with self._running():
                self.experiment.drain()
        except BaseException as error:
            self.abandon(status if isinstance(error, Finished) else Status.INTERRUPTED)
            raise
        self._end(status, None)
        if self.summary and self.summary.status == Status.FAILED:
            raise RunError(f"{self.summary.error}\nThe results are in {self.out}.")

    def abandon(self, status: Status, error: str | None = None) -> None:
        """Ends it without a drain, unless it has ended."""
        if not self.summary:
            simulation = self.experiment.simulation
            # In a warm-up that is played back, no node runs that could be asked.
            if simulation.is_answering and not simulation.line.is_playing:
                with suppress(OSError, KeyboardInterrupt):
                    self.experiment.salvage()
            self._end(status, error)

    def _check_open(self, what: str) -> None:
        if self.summary:
            closed = f"the mesh was closed at {self.measured_ns / SECOND:.3f} s ({self.summary.status})"
            raise RunError(f"{what} came too late: {closed}")

    @contextmanager
    def _running(self) -> Iterator[None]:
        self._check_open("the next step")  # a wait's condition may have closed it
        while self._before_change:
            if method := self._before_change.pop()():
                method()
        with self._guarded():
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (RunError, OSError) as failure:
            error = self.experiment.folder.describe(failure) if isinstance(failure, OSError) else str(failure)
            self.abandon(Status.FAILED, error)
            raise RunError(f"{error}\nThe results so far are in {self.out}.") from None
        except BaseException:
            # A signal's handler, such as pytest-timeout's, may leave an answer of the air half read.
            if not self.experiment.simulation.is_answering:
                self.abandon(Status.INTERRUPTED)
            raise

    def _end(self, status: Status, error: str | None) -> None:
        with deferred_interrupts(self.interrupt, can_be_forced=False), self._resources:
            self.experiment.simulation.close()
            self.summary = self.experiment.finish(status, error)
            self._on_end(self.experiment.folder.path, self.experiment.scenario, self.summary)

    def _keep_real_time(self, is_running: bool) -> None:
        simulation = self.experiment.simulation
        if isinstance(simulation, RealTimeSimulation) and self.experiment.progress.phase == "measuring":
            (simulation.follow_wall_clock if is_running else simulation.pause)()
