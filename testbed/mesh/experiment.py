"""One run's phases, from power-on to the end of its drain."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from testbed.basics import SECOND
from testbed.errors import RunError
from testbed.mesh.effects.agenda import NOTICE_NS
from testbed.mesh.effects.timeline import Timeline
from testbed.mesh.loop import Loop
from testbed.mesh.measuring.measurement import Measurement
from testbed.mesh.network import Network
from testbed.mesh.nodes.answers import awaits_answer
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.phases.draining import collect_records, drain
from testbed.mesh.phases.warm_up import WarmUp
from testbed.mesh.progress import Progress, ProgressMeter
from testbed.results.folder import ResultFolder
from testbed.scenario.model import Scenario
from testbed.simulation.simulation import Simulation
from testbed.summary.run import Status, Summary

_SAVE_EVERY_S = 5
# Of the wall time. A script's scenario grows, a summary has every node, and both are written whole each time.
_MOST_STORING_SHARE = 0.02


class Experiment:
    def __init__(
        self,
        simulation: Simulation,
        folder: ResultFolder,
        interrupt: threading.Event,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self.simulation = simulation
        self.folder = folder
        self.network = Network(simulation, folder)
        self.measurement = Measurement(self.network, folder)
        self.progress = ProgressMeter(on_progress)
        self.is_open_ended = False  # its client decides the duration, and the stored scenario follows
        self.linger_ns = 0  # after the drain
        self.loop = loop = Loop(self.network, self.measurement, interrupt)
        loop.chores += [self.network, self.measurement]
        loop.schedules.append(self.network.clis)
        loop.on_pass.append(self._show_and_save)
        self._timeline: Timeline | None = None
        self.scenario_bytes = (folder.path / "scenario.yaml").stat().st_size  # at most, as things are added
        self._stored = self.scenario
        self._save_due_s = self._rows_due_s = time.monotonic() + _SAVE_EVERY_S

    @property
    def scenario(self) -> Scenario:
        """With all that was added to it."""
        return self.simulation.scenario

    @property
    def start_ns(self) -> int | None:
        """Of measuring; known a little before it."""
        return self.simulation.start_ns

    @property
    def can_drain(self) -> bool:
        return self.progress.phase == "measuring" and self.simulation.is_answering

    @property
    def soonest_event_ns(self) -> int:
        """In the measured time."""
        return 0 if self.start_ns is None else max(0, self.loop.now_ns + NOTICE_NS - self.start_ns)

    def warm_up(self) -> None:
        """Forms the mesh, tells it of the experiment, and returns when measuring has begun."""
        self.simulation.start()
        warm_up = WarmUp(self.network, self.loop)
        self.network.power_on()
        self.measurement.begin_warmup()
        self.progress.begin("warm-up", 0, warm_up.fixed_ns)
        self.simulation.start_ns = start_ns = warm_up.form()
        self.simulation.line.end_forming()
        if warm_up.ends_settled:
            self._check_flows_can_run(warm_up)

        self.network.brief(start_ns)
        self._timeline = Timeline(
            self.network, start_ns, self.folder.tables.events, self.network.flows.server_side.running
        )
        self.loop.schedules[:0] = [self.network.flows, self._timeline, self.measurement]
        self.loop.run_to(start_ns)
        self.measurement.warnings += [f"when measuring began, {line}" for line in warm_up.describe_faults()]
        self.measurement.begin_measuring()
        self.folder.save_rows()  # whoever follows the tables learns of the start before any later row
        self.progress.begin("measuring", start_ns, self.scenario.duration_ns or None)

    def take_event(self, scenario: Scenario) -> None:
        """`scenario` is the present one with one more event, which starts no sooner than it can."""
        self.simulation.scenario = scenario
        if self._timeline:
            self._timeline.add(scenario.events[-1])

    def take_flow(self, scenario: Scenario, name: str) -> None:
        self.simulation.scenario = scenario
        self.network.flows.add(name)

    def drain(self) -> None:
        assert self._timeline
        now_ns, drain_ns = self.loop.now_ns, self.scenario.drain_ns
        self._end_measuring()
        self._timeline.stop()
        self.network.flows.stop(now_ns + drain_ns)
        self.progress.begin("drain", now_ns, drain_ns)
        drain(self.network, self.loop, now_ns + drain_ns)
        while self.loop.now_ns < now_ns + drain_ns and self._awaits_answers():
            self.loop.run_to(min(self.loop.now_ns + SECOND, now_ns + drain_ns))
        self.loop.run_to(self.loop.now_ns + self.linger_ns)
        self.simulation.usage()  # for the last counts of unmodelled registers
        self._collect_last_arrivals(has_drained=True)

    def salvage(self) -> None:
        """In place of the drain: collects what the nodes have not yet reported, if the processes answer."""
        if self.simulation.is_answering:
            with suppress(RunError):
                self._end_measuring()
                collect_records(self.network)
        if self.simulation.is_answering:  # the air still does after a node's fault
            with suppress(RunError):
                self._collect_last_arrivals(has_drained=False)

    def finish(self, status: Status, error: str | None) -> Summary:
        """Call it when the processes have gone."""
        if self._timeline:
            self._timeline.record_past()
        self.network.flows.enlist_rest()
        try:
            # A repeat must get past the moment of a failure to meet it.
            self._store_scenario(beyond_ns=SECOND if status == Status.FAILED else 0)
        except OSError as failure:
            status, error = Status.FAILED, error or self.folder.describe(failure)
        return self.measurement.finish(status, error)

    def save(self) -> None:
        """What a killed controller leaves behind."""
        self._save_rows()
        began_s = time.monotonic()
        self._store_scenario()
        self.folder.write_summary(self.measurement.summary(Status.INTERRUPTED, None))
        pause_s = max(_SAVE_EVERY_S, (time.monotonic() - began_s) / _MOST_STORING_SHARE)
        self._save_due_s = time.monotonic() + pause_s

    def _awaits_answers(self) -> bool:
        return self.network.replies.are_awaited or awaits_answer(self.network.devices, self.loop.now_ns)

    def _end_measuring(self) -> None:
        self.measurement.sample_last()
        self.measurement.end_measuring()

    def _store_scenario(self, beyond_ns: int = 0) -> None:
        measured_ns = self.measurement.measured_ns
        if self.is_open_ended and measured_ns is not None:
            self.simulation.scenario = replace(self.scenario, duration_ns=measured_ns + beyond_ns)
        if self.scenario is not self._stored:
            self.folder.replace_scenario(self.scenario)
            self._stored = self.scenario

    def _show_and_save(self) -> None:
        self.progress.show(self.loop.now_ns)
        if (now_s := time.monotonic()) >= self._rows_due_s:
            (self.save if now_s + _SAVE_EVERY_S / 2 >= self._save_due_s else self._save_rows)()

    def _save_rows(self) -> None:
        self.folder.save_rows()
        self._rows_due_s = time.monotonic() + _SAVE_EVERY_S

    def _check_flows_can_run(self, warm_up: WarmUp) -> None:
        wired = {self.network.thread_nodes[name].partition for name in self.scenario.border_routers} - {None}
        for member in self.network.flows.members:
            source, target = member.source, member.target
            if not isinstance(source, Stack) or not isinstance(target, Stack):
                continue
            if source.is_across_wire(target) and {source.partition, target.partition} <= wired:
                continue
            if warm_up.is_shut_out(source.name) or warm_up.is_shut_out(target.name):
                continue  # a warning names the joiner, which may still get in
            if not source.is_attached or source.partition != target.partition:
                ends = f"{source.name} and {target.name}"
                problem = f"the mesh never formed between {ends}, the ends of flow {member.name}:"
                raise RunError("\n  ".join([problem, *warm_up.describe_faults()]))

    def _collect_last_arrivals(self, *, has_drained: bool) -> None:
        self.network.flows.journeys.collect(has_drained=has_drained)
        self.network.take_arrivals(self.simulation.last_arrivals())
        self.network.catch_up()
