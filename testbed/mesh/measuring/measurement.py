"""Turns what a run has counted into its summary."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.mesh.flows.figures import fairness, flow_figures
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.measuring.device_figures import polarity_remarks
from testbed.mesh.measuring.figure_warnings import (
    flow_warnings,
    memory_warnings,
    polling_remarks,
    spin_warnings,
)
from testbed.mesh.measuring.flow_rows import add_flow_rows
from testbed.mesh.measuring.node_meter import NodeMeter
from testbed.mesh.measuring.silent_nodes import SilentNodes
from testbed.mesh.network import Network
from testbed.results.folder import ResultFolder
from testbed.scenario import evaluate_expectations
from testbed.scenario.model import OpenThreadFirmware, ProbeFirmware, Scenario
from testbed.simulation.identity import describe_networks, network_keys
from testbed.simulation.real_time import Lag, RealTimeSimulation
from testbed.simulation.usage import Samples, Timetable, Usage
from testbed.summary.flows import FlowFigures
from testbed.summary.nodes import NodeFigures
from testbed.summary.run import FORMAT, Status, Summary
from testbed.toolchain import builds
from testbed.wire.link import NEVER_NS


class Measurement:
    """It is one of the loop's schedules and chores, but never has the air stop: that takes the samples."""

    next_ns = NEVER_NS

    def __init__(self, network: Network, folder: ResultFolder) -> None:
        self.warnings = list(network.simulation.scenario.warnings)
        self._network = network
        self._folder = folder
        self._lag = network.simulation.lag if isinstance(network.simulation, RealTimeSimulation) else Lag()
        self._versions = builds.versions()
        self._marks_s = [time.monotonic()]  # when start-up, warm-up and measuring began
        self._first: Usage | None = None
        self._latest: Usage | None = None
        self._node_meter = NodeMeter(network, folder.tables)
        self._is_measuring = False
        self._sample_ns = NEVER_NS  # of the next
        self._stopped_ns: int | None = None
        self._stopped_s: float | None = None
        self._hops: dict[int, Counter[int]] = {}

    @property
    def measured_ns(self) -> int | None:
        return self._until_ns - self._first.time_ns if self._first else None

    @property
    def timetables(self) -> tuple[Timetable, Timetable]:
        if not self._is_measuring:
            return Timetable(), Timetable()
        samples = Timetable(self._sample_ns, self._scenario.sample_every_ns)
        return samples, self._node_meter.batteries.timetable

    def begin_warmup(self) -> None:
        self._marks_s.append(time.monotonic())

    def begin_measuring(self) -> None:
        usage = self._network.simulation.usage()
        self._sample_ns = usage.time_ns + self._scenario.sample_every_ns
        self._marks_s.append(time.monotonic())
        self._first = usage
        self._node_meter.begin(usage)
        self._network.routes.begin_measuring(usage.time_ns)
        self._is_measuring = True
        self._folder.tables.events.note(usage.time_ns, "measuring_starts")

    def on_second(self) -> None:
        if self._is_measuring:
            self._node_meter.batteries.on_second()

    def hand_over(self) -> None:
        """Takes the sample that is due where the air stands."""
        if self._network.simulation.now_ns >= self._sample_ns:
            self._sample_ns += self._scenario.sample_every_ns
            self._node_meter.sample(self._network.simulation.usage())

    def take(self, taken: Usage | Samples) -> None:
        every_ns = self._scenario.sample_every_ns
        self._sample_ns += every_ns * self._node_meter.take(taken, Timetable(self._sample_ns, every_ns))

    def sample_last(self) -> None:
        if self._is_measuring:
            self._node_meter.sample(self._network.simulation.usage())
            self._node_meter.count_ram()

    def end_measuring(self) -> None:
        """Stops the clocks, whichever phase the run is in."""
        if self._stopped_ns is None:
            self._stopped_ns = self._until_ns
            self._stopped_s = time.monotonic()
        if self._is_measuring:
            self._is_measuring, self._sample_ns = False, NEVER_NS
            self._node_meter.end()
            self._network.routes.end_measuring(self._until_ns)
            self._folder.tables.events.note(self._until_ns, "measuring_ends")

    def finish(self, status: Status, error: str | None) -> Summary:
        self.end_measuring()
        try:
            if self._first:
                starts_ns = np.arange(self._first.time_ns, self._until_ns, self._scenario.sample_every_ns)
                edges_ns = np.append(starts_ns, self._until_ns)
                add_flow_rows(self._folder.tables.flows, self._network.flows.stats, edges_ns)
            self._read_capture()
            self._network.flows.journeys.finish(self._counted_ns)
            self._folder.finish_tables()
        except OSError as failure:
            status, error = Status.FAILED, error or self._folder.describe(failure)
        finally:
            self._network.stack_drops.close()
        summary = self.summary(status, error)
        try:
            self._folder.release_reserve()
            self._folder.write_summary(summary)
            if summary.missed:
                self._add_causes(summary)
        except OSError as failure:
            summary.fail(self._folder.describe(failure))
        return summary

    def summary(self, status: Status, error: str | None) -> Summary:
        """Of the samples and the records that have come."""
        return self._summary(status, error, self._network.flows.stats, None)

    def so_far(self) -> Summary:
        """Up to this moment. `hops` and `peak_ram_bytes` are known only at the end."""
        flows = self._network.flows
        return self._summary(Status.INTERRUPTED, None, flows.up_to_date(flows.stats), self._usage_now())

    def flow_so_far(self, name: str) -> FlowFigures:
        flows = self._network.flows
        return self._flow_figures(flows.up_to_date(flows.by_name[name]))

    def node_so_far(self, name: str) -> NodeFigures:
        lives = self._node_meter.batteries.lives()
        return self._node_meter.figures([name], lives, self._usage_now(), self.measured_ns)[name]

    def _flow_figures(self, members: Sequence[MemberStats]) -> FlowFigures:
        journeys = self._network.flows.journeys
        lost = {member.number: journeys.count(member, self._counted_ns) for member in members}
        figures = flow_figures(members, self._counted_ns, self._hops, lost)
        return self._network.flows.handshakes.add_figures(figures, members)

    def _usage_now(self) -> Usage:
        """A script may read every node in turn, and each answer covers them all."""
        if not self._latest or self._latest.time_ns != self._network.simulation.now_ns:
            self._latest = self._network.simulation.usage()
        return self._latest

    def _summary(
        self, status: Status, error: str | None, stats: Sequence[MemberStats], now: Usage | None
    ) -> Summary:
        by_flow: dict[str, list[MemberStats]] = {}
        for member in stats:
            by_flow.setdefault(member.name, []).append(member)
        spans_s: list[float | None] = [
            *np.diff([*self._marks_s, self._stopped_s or time.monotonic()]).tolist(),
            None,
            None,
        ]
        measured_ns = self.measured_ns
        warmup_ns = self._first.time_ns if self._first else self._until_ns
        lives = self._node_meter.batteries.lives()
        silent = SilentNodes(
            self._network, self._node_meter.last_usage if status == Status.COMPLETED else None
        )
        summary = Summary(
            format=FORMAT,
            status=status,
            error=error,
            scenario=self._scenario.name,
            seed=self._scenario.seed,
            network_key=network_keys(self._scenario)[0].hex(),
            later_network_keys=[key.hex() for key in self._network.air.later_network_keys],
            versions=self._versions | self._scenario.plugin_versions,
            inputs=self._folder.digests,
            simulated_s=None if measured_ns is None else measured_ns / SECOND,
            wall_s=spans_s[2],
            warmup_s=None if spans_s[1] is None else warmup_ns / SECOND,
            warmup_wall_s=spans_s[1],
            startup_s=spans_s[0],
            lag_ms=self._lag.figures(),
            flows={
                name: self._flow_figures(by_flow[name]) for name in self._scenario.flows if name in by_flow
            },
            fairness=fairness(stats, self._counted_ns),
            mesh=self._network.routes.figures(),
            nodes=self._node_meter.figures(self._scenario.nodes, lives, now, measured_ns),
        ).extended(*self._network.flows.server_side.figures())
        if networks := describe_networks(self._scenario):
            summary.networks = networks
        if failure := silent.failure():
            summary.fail(failure)
        summary.harmless_registers = self._network.notices.harmless_registers()
        working = self._node_meter.senders() | {
            name for name, cli in self._network.clis.items() if cli.has_booted
        }
        summary.remarks = [*polling_remarks(summary.nodes, working), *polarity_remarks(self._network)]
        summary.expectations = evaluate_expectations(self._scenario, summary)
        summary.expectations += self._network.replies.expectations(is_complete=summary.is_complete)
        summary.warnings = [
            *self.warnings,
            *self._network.warnings(),
            *self._lag.warnings(),
            *lives.warnings,
            *silent.warnings(),
            *spin_warnings(summary.nodes, working),
            *memory_warnings(summary.nodes),
            *flow_warnings(stats, self._counted_ns),
            *self._network.flows.handshakes.warnings(stats, has_ended=status != Status.INTERRUPTED),
        ]
        return summary

    @property
    def _scenario(self) -> Scenario:
        return self._network.scenario

    @property
    def _until_ns(self) -> int:
        return self._network.simulation.now_ns if self._stopped_ns is None else self._stopped_ns

    @property
    def _counted_ns(self) -> int:
        """How far measuring got, from power-on; 0 before it."""
        return self._until_ns if self._first else 0

    def _add_causes(self, summary: Summary) -> None:
        """Only once the figures are safe, since this reads the tables again."""
        from testbed.results.diagnosis import Diagnosis  # most runs need not load it

        try:
            Diagnosis(self._folder.path, summary, self._scenario).add_causes()
        except InputError as failure:
            summary.warnings.append(f"the failed expectations have no causes: {failure}")
        self._folder.write_summary(summary)

    def _read_capture(self) -> None:
        """Only for the members whose packets the air could not follow all the way."""
        network = self._network
        is_seen_whole = all(
            isinstance(node.firmware, OpenThreadFirmware | ProbeFirmware) and node.backend != "board"
            for node in self._scenario.nodes.values()
        )
        self._hops = dict(network.flows.journeys.hop_counts) if is_seen_whole else {}
        unfollowed = [member for member in network.flows.stats if member.sent and not member.is_followed]
        uncounted = [
            m
            for m in (network.flows.stats if self._first else ())
            if m.flow.transport.is_routed
            and m.number not in self._hops
            and (m.has_arrivals or not m.sees_arrivals)
        ]
        if unfollowed or uncounted:
            from testbed.mesh.measuring.capture_pass import read_capture  # most runs need not load it

            start_ns = self._first.time_ns if self._first else 0
            self._hops |= read_capture(network, unfollowed, uncounted, start_ns)
