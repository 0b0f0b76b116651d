"""What a node does over and over, and which part of a run holds whole cycles of all of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from testbed.basics import SECOND, list_names
from testbed.scenario.model import Flow, Periodic, Scenario
from testbed.scenario.model.event import Event, Span
from testbed.scenario.schema.polls import poll_periods_ns
from testbed.scenario.syntax.units import TIME

_MANY = 100  # of so many cycles, one more or less changes their charge by 1 %
_BATCH_UNDER_WAY_NS = 60 * SECOND
_RESTART_NS = 10 * SECOND  # to boot, get its settings and find its parent again


@dataclass(frozen=True)
class Cycle:
    period_ns: int
    what: str
    # The window must begin so far into the run that it can cut the first cycle's work as it cuts the last's.
    lead_ns: int = 0


@dataclass(frozen=True)
class Window:
    """Whole cycles of the longest, up to `end_ns`. It slides back over one of each that does not fit it."""

    end_ns: int
    length_ns: int
    slides_ns: tuple[int, ...]
    lead_ns: int

    @property
    def needed_ns(self) -> int:
        return self.length_ns + sum(self.slides_ns) + self.lead_ns


class Routine:
    """One node's. Times count from the start of measuring."""

    def __init__(self) -> None:
        self.cycles: list[Cycle] = []
        self.outages_ns: list[tuple[int, int]] = []  # that do not repeat
        self.settled_ns = 0  # until then it also did what it does only once, such as a first handshake
        self._flows: list[tuple[int, int, Sequence[Cycle]]] = []  # each with its start and stop
        self._unmeasured: str | None = None
        self._one_off: str | None = None

    def add_flow(self, start_ns: int, stop_ns: int, cycles: Sequence[Cycle]) -> None:
        self._flows.append((start_ns, stop_ns, cycles))
        self.cycles += cycles

    def add_event(self, event: Event, restarts: bool, duration_ns: int) -> None:
        """One that stops repeating before the end is no part of the routine."""
        if event.every_ns and (event.until_ns or duration_ns) >= duration_ns:
            what = f"the event {event.name or event.action.kind}, every {TIME.write(event.every_ns)}"
            self.cycles.append(Cycle(event.every_ns, what, event.at_ns))
        elif restarts:
            off_ns = (event.for_ns or duration_ns) if event.action.span is Span.LASTS else 0
            self.outages_ns += ((ns, ns + off_ns + _RESTART_NS) for ns in event.starts_ns(duration_ns))

    def add_one_off(self, flow: str, start_ns: int, end_ns: int) -> None:
        """A single message, such as an update, is no part of the routine."""
        self._one_off = flow
        self.outages_ns.append((start_ns, end_ns + _RESTART_NS))

    def add_logged(self, flow: str, period_ns: int | None) -> None:
        """Only a run shows the period of a `log` flow, and only from two messages on."""
        if period_ns is None:
            self._unmeasured = flow
        elif period_ns:
            what = f"a message of flow {flow}, about every {period_ns / SECOND:.3g}s"
            self.cycles.append(Cycle(period_ns, what))

    def window(self, until_ns: int) -> Window | None:
        """The longest that fits into a run of that length."""
        start_ns, end_ns = self._steady_span(until_ns)
        if self._unmeasured or self._cut_short(end_ns):
            return None
        if not self.cycles:
            return Window(end_ns, end_ns - start_ns, (), 0) if end_ns > start_ns else None
        return self._longest_window(max(start_ns, self.settled_ns), end_ns) or self._longest_window(
            start_ns, end_ns
        )

    def _longest_window(self, start_ns: int, end_ns: int) -> Window | None:
        counts = range((end_ns - start_ns) // self._longest.period_ns, 0, -1)
        windows = (self._window_of(count, end_ns) for count in counts)
        return next((window for window in windows if window.needed_ns <= end_ns - start_ns), None)

    def describe_need(self, until_ns: int) -> str:
        if self._unmeasured:
            return f"the run must be long enough for two of its messages in flow {self._unmeasured}"
        if not self.cycles:
            return f"the run must go on after flow {self._one_off}" if self._one_off else "it is never on"
        span_ns = self._steady_span(until_ns)
        needed_ns = -(-self._window_of(1, 0).needed_ns // SECOND) * SECOND
        is_whole_run = span_ns == (0, until_ns) and not any(start_ns for start_ns, _, _ in self._flows)
        proviso = "" if is_whole_run else ", with the node and its flows on,"
        proviso += f" beside the time of flow {self._one_off}," if self._one_off and proviso else ""
        return (
            f"the run must be at least {TIME.write(needed_ns)} long{proviso} "
            f"to hold whole cycles of all that it does; the longest is {self._longest.what}"
        )

    @property
    def _longest(self) -> Cycle:
        return max(self.cycles, key=lambda cycle: cycle.period_ns)

    def _cut_short(self, end_ns: int) -> bool:
        """Whether a flow starts so late that the work of its first cycle may fall after the end."""
        return any(
            start_ns < end_ns < min(start_ns + cycle.period_ns, stop_ns) + cycle.lead_ns
            for start_ns, stop_ns, cycles in self._flows
            for cycle in cycles
        )

    def _window_of(self, count: int, end_ns: int) -> Window:
        length_ns = count * self._longest.period_ns
        few = [cycle for cycle in self.cycles if cycle.period_ns * _MANY > length_ns]
        slides_ns: list[int] = []
        for period_ns in sorted({cycle.period_ns for cycle in few}, reverse=True):
            if all(whole_ns % period_ns for whole_ns in (length_ns, *slides_ns)):
                slides_ns.append(period_ns)
        return Window(end_ns, length_ns, tuple(slides_ns), max((c.lead_ns for c in few), default=0))

    def _steady_span(self, until_ns: int) -> tuple[int, int]:
        """The longest time with power, from the first of its flows to the last."""
        start_ns = min((start_ns for start_ns, _, _ in self._flows), default=0)
        end_ns = min(until_ns, max((stop_ns for _, stop_ns, _ in self._flows), default=until_ns))
        spans = []
        for off_ns, on_ns in (*sorted(self.outages_ns), (end_ns, end_ns)):
            spans.append((start_ns, min(off_ns, end_ns)))
            start_ns = max(start_ns, on_ns)
        return max(spans, key=lambda span: span[1] - span[0])


def plan_routines(
    scenario: Scenario, disturbed: Mapping[int, Iterable[str]] | None = None
) -> dict[str, Routine]:
    """Of the nodes that get a battery life: those with a battery, and a core whose time is counted.

    `disturbed` has the nodes that events with roles have met, by their places. Without it, any may be.
    """
    routines: defaultdict[str, Routine] = defaultdict(Routine)
    for name, flow in scenario.flows.items():
        if flow.count == 1:
            continue  # only a run shows how long it takes
        span_ns = (flow.begin_ns, _stop_ns(flow, scenario.duration_ns))
        cycles = list(_traffic_cycles(name, flow))
        rotations = list(_rotation_cycles(scenario, flow))
        for source, target in flow.ends.values():
            routines[source].add_flow(*span_ns, cycles + rotations)
            routines[target].add_flow(*span_ns, cycles)
    for place, event in enumerate(scenario.events):
        if disturbance := event.action.disturbance:
            is_known = event.has_roles and disturbed is not None
            for name in (disturbed or {}).get(place, ()) if is_known else disturbance.nodes:
                routines[name].add_event(event, disturbance.restarts, scenario.duration_ns)
    for name, periods_ns in poll_periods_ns(scenario).items():
        if (node := scenario.nodes[name]).csl_ns:
            for what, period_ns in (("CSL window", node.csl_period_ns), ("poll", node.idle_poll_ns)):
                routines[name].cycles.append(Cycle(period_ns, f"its {what}, every {TIME.write(period_ns)}"))
        elif node.runs_thread:
            poll_ns = max(periods_ns)
            routines[name].cycles.append(Cycle(poll_ns, f"its poll, every {TIME.write(poll_ns)}"))
    return {
        name: routines[name]
        for name, node in scenario.nodes.items()
        if node.battery_mah is not None and node.backend != "native"
    }


def describe_short_runs(scenario: Scenario) -> list[str]:
    return describe_needs(plan_routines(scenario), scenario.duration_ns)


def describe_needs(routines: Mapping[str, Routine], until_ns: int) -> list[str]:
    needs: defaultdict[str, list[str]] = defaultdict(list)
    for name, routine in routines.items():
        if routine.window(until_ns) is None:
            needs[routine.describe_need(until_ns)].append(name)
    return [f"no battery life for {list_names(names)}: {need}" for need, names in needs.items()]


def _stop_ns(flow: Flow, duration_ns: int) -> int:
    stop_ns, traffic = flow.stop_ns or duration_ns, flow.traffic
    if isinstance(traffic, Periodic) and traffic.count:
        return min(stop_ns, flow.begin_ns + math.ceil(traffic.count / traffic.burst) * traffic.every_ns)
    return stop_ns


def _traffic_cycles(name: str, flow: Flow) -> Iterator[Cycle]:
    if flow.patterns or not isinstance(traffic := flow.traffic, Periodic):
        return
    periods = math.ceil(traffic.batch / traffic.burst)
    period_ns = periods * traffic.every_ns
    lead_ns = min(period_ns if periods > 1 else period_ns // 10, _BATCH_UNDER_WAY_NS)
    what = f"{'a batch' if periods > 1 else 'a message'} of flow {name}, every {TIME.write(period_ns)}"
    # Random times have no exact cycle. So many keep the count's error near a tenth.
    count = math.ceil(
        _MANY / periods if traffic.arrivals == "poisson" else 10 * traffic.jitter_ns / period_ns
    )
    if count > 1:
        yield Cycle(count * period_ns, f"{count} times {what} at random")
    else:
        yield Cycle(period_ns, what, lead_ns)


def _rotation_cycles(scenario: Scenario, flow: Flow) -> Iterator[Cycle]:
    if rotations := scenario.rotations(flow):
        # A sensor makes a key when it starts. If that is not on a rotation, it is one too many.
        lead_ns = _BATCH_UNDER_WAY_NS if rotations.phase_ns else 0
        what = f"{rotations.what}, every {TIME.write(rotations.period_ns)}"
        yield Cycle(rotations.period_ns, what, lead_ns)
