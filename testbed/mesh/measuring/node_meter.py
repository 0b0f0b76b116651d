"""Each node's figures: over time in the nodes table, and over the whole measured time."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from testbed.basics import SECOND
from testbed.energy.charge import ChargeMeter, current_ua, radio_current_ua
from testbed.energy.parts import Splitter
from testbed.mesh.measuring.batteries import Batteries, Lives
from testbed.mesh.measuring.charge_figures import ChargeFigures
from testbed.mesh.measuring.device_figures import device_figures
from testbed.mesh.measuring.memory_figures import add_memory_figures
from testbed.mesh.measuring.node_rows import Counts, NodeRows
from testbed.mesh.network import Network
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.results.tables import Tables
from testbed.simulation.clocks import crystals
from testbed.simulation.usage import Samples, Timetable, Usage, Values
from testbed.summary.nodes import NodeFigures
from testbed.wire.charge import ClearPurposes


class _Mark(NamedTuple):
    usage: Usage
    charge: Values
    counts: Counts


class _Span(NamedTuple):
    """Between two marks, by node. What has no emulated core has no CPU time, and so no current."""

    rx: Values
    tx: Values
    cpu: Values
    radio_ua: Values
    current_ua: Values
    link_retries: list[int]
    polls: list[int]


class NodeMeter:
    def __init__(self, network: Network, tables: Tables) -> None:
        self._network = network
        self._rows = NodeRows(network, tables.nodes)
        self._simulation = network.simulation
        self._names = network.simulation.names
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._meter = ChargeMeter([network.simulation.scenario.nodes[name] for name in self._names])
        self.batteries = Batteries(network, self._meter)
        self._first: _Mark | None = None
        self._last: _Mark | None = None
        self._seen: _Mark | None = None  # by a script, between two samples
        self._ram_bytes: dict[int, int] = {}

    @property
    def last_usage(self) -> Usage | None:
        return self._last.usage if self._last else None

    def begin(self, usage: Usage) -> None:
        self._first = self._last = self._mark(usage)
        self._add_row(self._last)
        self._simulation.tell(ClearPurposes())
        self.batteries.begin(usage)

    def sample(self, usage: Usage) -> None:
        if self._last and usage.time_ns > self._last.usage.time_ns:
            self._last = self._mark(usage)
            self._add_row(self._last)

    def take(self, taken: Usage | Samples, timetable: Timetable) -> int:
        """What the air has sampled for the table or the batteries. Returns how many were for the table."""
        if isinstance(taken, Usage):
            self._last = self._mark(taken)
            times_ns, charge = np.array([taken.time_ns]), self._last.charge
        else:
            times_ns, charge = taken.times_ns, self._meter.totals(taken)
        self.batteries.take_due(taken, charge)
        picked = np.flatnonzero((times_ns - timetable.next_ns) % timetable.every_ns == 0)
        if len(picked):
            self._rows.add(times_ns, taken, charge, picked)
        return len(picked)

    def count_ram(self) -> None:
        self._ram_bytes = self._simulation.usage(counts_ram=True).ram_bytes

    def end(self) -> None:
        if self._last:
            self.batteries.take_reading(self._last.usage)

    def senders(self) -> set[str]:
        """The nodes that have sent a frame in the measured time."""
        if not self._first or not self._last:
            return set()
        counts = np.maximum(self._last.usage.frames, (self._seen or self._last).usage.frames)
        return {self._names[number] for number in np.flatnonzero(counts > self._first.usage.frames)}

    def figures(
        self, names: Iterable[str], lives: Lives, now: Usage | None, measured_ns: int | None
    ) -> dict[str, NodeFigures]:
        """Up to `now`, or else to the last whole sample."""
        first, last = self._first, self._last
        if now and last and now.time_ns > last.usage.time_ns:
            last = self._seen = self._seen if self._seen and self._seen.usage is now else self._mark(now)
        span = self._span(first, last) if first and last and last is not first else None
        charges = (
            ChargeFigures(self._network, Splitter(self._meter, first.usage, last.usage), measured_ns)
            if first and last and span and measured_ns
            else None
        )
        figures = {}
        for name in names:
            number = self._numbers[name]
            counts = (first.counts[number], last.counts[number]) if first and last else (None, None)
            stack = self._network.thread_nodes.get(name)
            joined_ns = stack.joined_ns if stack else self._network.log_reader.ready_ns.get(name)
            commissioned_ns = self._network.life_cycle.joiners.commissioned_ns.get(name)
            registration = self._network.registrations.get(name)
            registered_ns = registration.first_ns if registration else None
            packets_in, packets_out = _wire_packets(number, first, last)
            devices = (
                device_figures(self._network, number, first.usage, last.usage)
                if first and last and span
                else {}
            )
            devices_ua = sum(device.current_ua or 0.0 for device in devices.values())
            short = stack.rloc16 if stack and stack.is_attached else self._network.air.short_address(name)
            backend = self._simulation.scenario.nodes[name].backend
            is_counted = span and not math.isnan(
                (span.radio_ua if backend == "native" else span.current_ua)[number]
            )
            sleep, fast = crystals(self._simulation.scenario, name)
            figures[name] = NodeFigures(
                radio_duty_cycle=_measured(min(span.rx[number] + span.tx[number], 1.0)) if span else None,
                cpu_duty_cycle=_measured(span.cpu[number]) if span else None,
                current_ua=_measured(span.current_ua[number]) if span else None,
                radio_current_ua=_measured(span.radio_ua[number]) if span else None,
                device_current_ua=devices_ua if span and not math.isnan(span.current_ua[number]) else None,
                charge_uc=charges.of(name, number) if charges and is_counted else None,
                battery_life_days=lives.days.get(name),
                joined_s=None if joined_ns is None else joined_ns / SECOND,
                commissioned_s=None if commissioned_ns is None else commissioned_ns / SECOND,
                registered_s=None if registered_ns is None else registered_ns / SECOND,
                packets_in=packets_in,
                packets_out=packets_out,
                link_retries=span.link_retries[number] if span else None,
                polls=span.polls[number] if span and self._simulation.scenario.air != "real" else None,
                queue_drops=_gained("queue_drops", *counts) if name in self._network.nodes else None,
                buffer_drops=_gained("buffer_drops", *counts) if isinstance(stack, ThreadNode) else None,
                role_changes=_gained("role_changes", *counts),
                parent_changes=_gained("parent_changes", *counts),
                flash_bytes=self._simulation.flash_bytes(name),
                peak_ram_bytes=self._ram_bytes.get(number),
                drift_ppm=None if backend == "board" else sleep.error_ppm,
                fast_drift_ppm=fast.error_ppm if backend == "renode" else None,
                role=self._rows.role(name),
                eui64=self._network.air.eui64(name).to_bytes(8).hex(":"),
                short_address=None if short is None else f"{short:#06x}",
            )
            if isinstance(stack, ThreadNode):
                add_memory_figures(figures[name], self._simulation, stack)
            if devices:
                figures[name].devices = devices
        return figures

    def _mark(self, usage: Usage) -> _Mark:
        return _Mark(usage, self._meter.totals(usage), self._rows.counts())

    def _add_row(self, mark: _Mark) -> None:
        self._rows.add(np.array([mark.usage.time_ns]), mark.usage, mark.charge, np.array([0]))

    def _span(self, first: _Mark, last: _Mark) -> _Span:
        earlier, later, spent = first.usage, last.usage, last.charge - first.charge
        span_ns = later.radio_counted_ns - earlier.radio_counted_ns
        with np.errstate(invalid="ignore"):  # a board may have reported nothing
            rx, tx = (later.rx_ns - earlier.rx_ns) / span_ns, (later.tx_ns - earlier.tx_ns) / span_ns
            cpu = (later.busy_ns - earlier.busy_ns) / (later.cpu_counted_ns - earlier.cpu_counted_ns)
        retries = (later.retries - earlier.retries).tolist()
        polls = (later.polls - earlier.polls).tolist()
        return _Span(rx, tx, cpu, radio_current_ua(spent), current_ua(spent), retries, polls)


def _gained(key: str, earlier: Counter[str] | None, later: Counter[str] | None) -> int | None:
    return None if earlier is None or later is None else later[key] - earlier[key]


def _wire_packets(number: int, first: _Mark | None, last: _Mark | None) -> tuple[int | None, int | None]:
    if not first or not last or number not in first.usage.wire_counts:
        return None, None
    earlier, later = first.usage.wire_counts[number], last.usage.wire_counts[number]
    return later.packets_in - earlier.packets_in, later.packets_out - earlier.packets_out


def _measured(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
