"""One run, from power-on to its summary."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from testbed.basics import MILLISECOND, SECOND, list_names
from testbed.boards.bench import BenchSimulation
from testbed.errors import InputError, RunError
from testbed.mesh.debugging.gdb_stub import DEFAULT_PORT, GdbStub
from testbed.mesh.flows.stats import Window
from testbed.mesh.forming import Forming
from testbed.mesh.interruption import deferred_interrupts
from testbed.mesh.measuring.measurement import Measurement
from testbed.mesh.network import Network
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.mesh.timeline import Timeline
from testbed.planning.reach import Reach
from testbed.results.folder import ResultFolder, locked
from testbed.results.inputs import Archive, Input, snapshot
from testbed.scenario.events.model import Event
from testbed.scenario.model import Scenario
from testbed.simulation.real_time import RealTimeSimulation
from testbed.simulation.simulation import Simulation, Stepping
from testbed.summary.run import Status, Summary
from testbed.views.page.report import write_report

# The controller acts on whole seconds only, so that sampling more often cannot change a run.
_STEP_NS = SECOND
_LONGEST_WARMUP_NS = 30 * 60 * SECOND
_ANSWER_NS = 50 * MILLISECOND
_SAVE_EVERY_S = 5


@dataclass(frozen=True)
class Progress:
    phase: str
    done_ns: int
    total_ns: int | None
    speed: float  # simulated seconds for each second of the host's


def run_scenario(
    scenario: Scenario,
    out: Path,
    *,
    overwrite: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
    stepping: Stepping | None = None,
    on_second: Sequence[Callable[["Run"], None]] = (),
    on_start: Callable[["Run"], None] = lambda _: None,
    gdb: str | None = None,
    gdb_port: int = DEFAULT_PORT,
    realtime: bool = False,
    archive: Archive | None = None,
) -> Summary:
    """Returns the summary, whose `status` tells how the run ended. Raises only if nothing ran.

    Each of `on_second` is called at every whole simulated second, and time stands still until it returns.
    It may raise `Finished`.
    `gdb` names a node that waits for a debugger. With `realtime`, the measured time follows the wall clock.
    With `archive`, the scenario names copies of its inputs already, which a sweep keeps.
    """
    ResultFolder.check_free(out, overwrite)
    if gdb and scenario.boards:
        raise InputError("--gdb would stop the simulated time, and a board's does not stop")
    kind = BenchSimulation if scenario.boards else RealTimeSimulation if realtime else Simulation
    with ExitStack() as stack:
        copies: list[Input] = []
        if archive is None:
            scenario, copies = stack.enter_context(snapshot()).take(scenario)
        simulation = stack.enter_context(closing(kind(scenario, stepping)))
        interrupt = stack.enter_context(deferred_interrupts())
        stub = stack.enter_context(closing(GdbStub(simulation, gdb, gdb_port, interrupt))) if gdb else None
        stack.enter_context(locked(out, "run"))
        folder = ResultFolder(out, scenario, simulation.names, overwrite, archive or copies)
        simulation.capture = folder.capture
        run = Run(simulation, folder, interrupt, on_progress, on_second, stub)
        on_start(run)
        return run.execute()


class Finished(Exception):
    """Ends a run early, as a completed one."""


class Run:
    def __init__(
        self,
        simulation: Simulation,
        folder: ResultFolder,
        interrupt: threading.Event,
        on_progress: Callable[[Progress], None],
        on_second: Sequence[Callable[["Run"], None]],
        gdb: GdbStub | None = None,
    ) -> None:
        self.scenario = simulation.scenario  # with the events that were injected
        self.linger_ns = 0  # after the drain
        self._on_second = on_second
        self._window: Window | None = None
        self._simulation = simulation
        self._folder = folder
        self._interrupt = interrupt
        self._on_progress = on_progress
        self.mesh = Network(simulation, folder)
        self.mesh.gdb = gdb
        self._measurement = Measurement(self.mesh, folder)
        self._phase: tuple[str, int, int | None, float] = ("", 0, None, 0.0)
        self._timeline: Timeline | None = None
        self._saved_s = time.monotonic()

    @property
    def phase(self) -> str:
        return self._phase[0]

    @property
    def now_ns(self) -> int:
        return self._simulation.now_ns

    @property
    def is_interrupted(self) -> bool:
        return self._interrupt.is_set()

    @property
    def soonest_event_ns(self) -> int:
        """The first whole second of the measured time that the timeline has not yet prepared."""
        ahead_ns = self.now_ns + _STEP_NS - self._window.start_ns if self._window else 0
        return max(0, -(-ahead_ns // SECOND) * SECOND)

    def inject(self, event: Event) -> None:
        """Call it from `on_second`, with a named event. The stored scenario gets it too."""
        assert event.at_ns >= self.soonest_event_ns
        self.scenario = replace(self.scenario, events=(*self.scenario.events, event))
        self._folder.replace_scenario(self.scenario)
        self.mesh.injected.append(event)
        if self._timeline:
            self._timeline.add(event)

    def forgive_wait(self) -> None:
        """A real-time run follows the wall clock from here, and does not catch up on a wait."""
        if isinstance(self._simulation, RealTimeSimulation):
            self._simulation.follow_wall_clock()

    def save_rows(self) -> None:
        self._folder.save_rows()

    def execute(self) -> Summary:
        status, error = Status.COMPLETED, None
        try:
            self._save()
            with self._simulation:
                try:
                    self._run_phases()
                except Finished:
                    self._salvage()
                except (RunError, _Interrupted):
                    self._salvage()
                    raise
        except RunError as failure:
            status, error = Status.FAILED, str(failure)
        except OSError as failure:
            status, error = Status.FAILED, self._folder.describe(failure)
        except (_Interrupted, KeyboardInterrupt):
            status = Status.INTERRUPTED
        if self._timeline:
            self._timeline.record_past()
        summary = self._measurement.finish(status, error)
        try:
            write_report(self._folder.path, self.scenario, summary)
        except OSError as failure:
            summary.warnings.append(f"report.html could not be written: {failure}")
        return summary

    def _run_phases(self) -> None:
        self._forming = Forming(self.scenario, Reach(self._simulation), self.mesh.thread_nodes)
        self.mesh.power_on()
        self._measurement.begin_warmup()
        window = self._warm_up()
        self._measurement.begin_measuring(self._simulation.usage())
        self.save_rows()  # whoever follows the tables learns of the start before any row that counts from it
        self._begin_phase("measuring", window.end_ns)
        self.forgive_wait()
        while self._simulation.now_ns < window.end_ns:
            self._run_to(min(self._simulation.now_ns + self.scenario.sample_every_ns, window.end_ns))
            self._measurement.sample(self._simulation.usage())
        self._measurement.end_measuring()
        assert self._timeline
        self._timeline.stop()
        self._drain(window)
        self._run_to(self._simulation.now_ns + self.linger_ns)
        self._simulation.usage()  # for the last counts of unmodelled registers
        self._collect_last_arrivals()

    def _warm_up(self) -> Window:
        start_ns = self.scenario.warmup_ns
        if start_ns is not None and self.mesh.probes:
            start_ns = max(start_ns, 2 * _STEP_NS)  # to boot, and to get their commands
        self._begin_phase("warm-up", start_ns)
        if start_ns is None:
            start_ns = self._await_settled()
        end_ns = start_ns + self.scenario.duration_ns
        self._window = window = Window(start_ns, end_ns, end_ns + self.scenario.drain_ns)
        self.mesh.schedule(window)
        self._timeline = Timeline(
            self.mesh, start_ns, self._folder.tables.events, self.mesh.server_side.running
        )
        for injected in self.scenario.events[len(self._simulation.scenario.events) :]:
            self._timeline.add(injected)
        self._run_to(start_ns)
        self._measurement.warnings += [
            f"when measuring began, {line}"
            for line in self._forming.describe_cut_off() + self._describe_unready()
        ]
        return window

    def _await_settled(self) -> int:
        self._run_to(_STEP_NS)
        while (
            not self._forming.has_settled(now_ns := self._simulation.now_ns)
            or self.mesh.awaits_answers
            or self.mesh.log_reader.awaited
        ):
            if now_ns >= _LONGEST_WARMUP_NS:
                causes = self._forming.describe_unsettled(now_ns) + self._describe_unready()
                raise RunError("\n  ".join(["the mesh did not settle in 30 minutes:", *causes]))
            self._run_to(now_ns + _STEP_NS)
        for member in self.mesh.members:
            source, target = member.source, member.target
            if not isinstance(source, ThreadNode) or not isinstance(target, ThreadNode):
                continue
            if not source.is_attached or source.partition != target.partition:
                ends = f"{source.name} and {target.name}"
                problem = f"the mesh never formed between {ends}, the ends of flow {member.name}:"
                raise RunError("\n  ".join([problem, *self._forming.describe_cut_off()]))
        return now_ns + _STEP_NS  # the flows' commands need a moment to arrive

    def _describe_unready(self) -> list[str]:
        names = sorted(self.mesh.log_reader.awaited)
        return [f"no line of the log of {list_names(names)} had matched `ready`"] if names else []

    def _drain(self, window: Window) -> None:
        self._begin_phase("drain", window.drain_end_ns)
        waiting = self.mesh.member_stats
        while waiting:
            asked_ns = self._simulation.now_ns
            self.mesh.ask_for_records(waiting)
            self._run_to(asked_ns + _ANSWER_NS)
            # A record can follow the one that says that all has arrived, so each gets one more turn.
            waiting = [m for m in waiting if not m.has_drained or asked_ns == window.end_ns]
            if asked_ns >= window.drain_end_ns:
                return
            if waiting:
                self._run_to(max(self._simulation.now_ns, min(asked_ns + _STEP_NS, window.drain_end_ns)))

    def _salvage(self) -> None:
        """Collects what the nodes have not yet reported, if the processes still answer."""
        if not self._simulation.is_broken:
            with suppress(RunError):
                self._measurement.sample(self._simulation.usage())
                self._measurement.end_measuring()
                self.mesh.ask_for_records(self.mesh.members)
                self.mesh.advance(self._simulation.now_ns + _ANSWER_NS)
        if not self._simulation.is_broken:  # the air still answers after a node's fault
            with suppress(RunError):
                self._collect_last_arrivals()

    def _collect_last_arrivals(self) -> None:
        self._folder.tables.frames.add_packed(self._simulation.last_arrivals())

    def _begin_phase(self, name: str, end_ns: int | None) -> None:
        now_ns = self._simulation.now_ns
        self._phase = (name, now_ns, None if end_ns is None else end_ns - now_ns, time.monotonic())

    def _run_to(self, time_ns: int) -> None:
        while self._simulation.now_ns < time_ns:
            if self._interrupt.is_set():
                raise _Interrupted
            stop_ns = min(time_ns, (self._simulation.now_ns // _STEP_NS + 1) * _STEP_NS)
            if self._timeline:
                self._timeline.hand_over()
                stop_ns = min(stop_ns, self._timeline.next_ns)
            self.mesh.advance(stop_ns)
            now_ns = self._simulation.now_ns
            if now_ns % _STEP_NS == 0:
                self._forming.start_nodes(now_ns)
                self.mesh.give_commands()
                self._measurement.on_second()
                for call in self._on_second:
                    call(self)
            name, began_ns, total_ns, began_s = self._phase
            now_s = time.monotonic()
            self._on_progress(
                Progress(name, now_ns - began_ns, total_ns, (now_ns - began_ns) / SECOND / (now_s - began_s))
            )
            if now_s - self._saved_s >= _SAVE_EVERY_S:
                self._save()

    def _save(self) -> None:
        """What a killed controller leaves behind."""
        self._folder.save(self._measurement.summary(Status.INTERRUPTED, None))
        self._saved_s = time.monotonic()


class _Interrupted(Exception):
    pass
