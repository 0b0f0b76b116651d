"""Hands the scenario's events to the air and the nodes, each a little before its time."""

import heapq
import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.effects.interference import Interference
from testbed.mesh.flows.stats import Window
from testbed.mesh.network import Network
from testbed.results.tables import EventsTable
from testbed.scenario.events import model as events
from testbed.simulation.identity import derive
from testbed.simulation.simulation import list_names
from testbed.simulation.trace import trace_states
from testbed.wire import console, framing, link

# A node is asked for its records this long before it loses them with its memory.
_LAST_WORDS_NS = 12 * MILLISECOND
_NOTICE_NS = _LAST_WORDS_NS + 2 * MILLISECOND


class Timeline:
    def __init__(self, mesh: Network, window: Window, table: EventsTable) -> None:
        self._mesh = mesh
        self._simulation = mesh.simulation
        self._scenario = scenario = mesh.simulation.scenario
        self._window = window
        self._table = table
        self._numbers = {name: number for number, name in enumerate(self._simulation.names)}
        self._interference = Interference(self._simulation, window.start_ns)
        self._outages: Counter[str] = Counter()
        self._unrecorded: deque[tuple[int, tuple[object, ...]]] = deque()
        self._order = itertools.count()
        self._due: list[tuple[int, bool, str, int, Callable[[int], None]]] = []
        for event, seed in _seeded(scenario.events, scenario.seed):
            self._schedule(event, seed)
        self._trace = (
            trace_states(scenario, self._numbers) if scenario.trace else link.LinkState.array(b"").copy()
        )
        self._trace["time_ns"] += window.start_ns

    def add(self, event: events.Event) -> None:
        """Takes an event with a name of its own, exactly as if the scenario had held it from the start."""
        self._schedule(*next(_seeded((event,), self._scenario.seed)))
        assert self._mesh.losses
        self._mesh.losses.add(event)
        self._mesh.injected.append(event)

    def prepare(self, until_ns: int) -> None:
        """Call it before time moves on to `until_ns`."""
        self.record_past()
        while self._due and self._due[0][0] <= until_ns + _NOTICE_NS:
            time_ns, *_, act = heapq.heappop(self._due)
            act(max(time_ns, self._simulation.soonest_ns))
        if len(self._trace) and self._trace["time_ns"][0] <= until_ns:
            coming, self._trace = np.split(
                self._trace, [np.searchsorted(self._trace["time_ns"], until_ns, "right")]
            )
            self._simulation.send(0, link.SetLinks(coming.tobytes()))

    def record_past(self) -> None:
        while self._unrecorded and self._unrecorded[0][0] <= self._simulation.now_ns:
            time_ns, row = self._unrecorded.popleft()
            self._table.add(time_ns / SECOND, *row)

    def _schedule(self, event: events.Event, seed: int) -> None:
        begin, label = partial(self._begin, event, seed), event.name or _label(event)
        is_typed = isinstance(event.action, events.ConsoleLine)
        for start_ns in event.starts_ns(self._scenario.duration_ns):
            self._at(self._window.start_ns + start_ns, begin, is_last=is_typed, label=label)

    def _at(
        self, time_ns: int, act: Callable[[int], None], *, is_last: bool = False, label: str = ""
    ) -> None:
        """At one time, ends come last, so that a node stays off between two outages that touch.
        So do console lines, when it is known whether their node has power.

        Beginnings go by their labels, so that it does not matter when they were added.
        """
        heapq.heappush(self._due, (time_ns, is_last, label, next(self._order), act))

    def _begin(self, event: events.Event, seed: int, time_ns: int) -> None:
        action = event.action
        end_ns = self._window.drain_end_ns + SECOND if event.for_ns is None else time_ns + event.for_ns
        nodes: tuple[str | None, ...] = (None,)
        match action:
            case events.FrameLoss(pairs, rate, burst_frames):
                self._add_effect(pairs, time_ns, end_ns, seed, 0.0, rate, burst_frames or 0.0)
                detail = f"{_describe_pairs(pairs)}: {rate * 100:g}%"
            case events.PacketLoss(names, rate):
                nodes, detail = names, f"{rate * 100:g}%"  # the nodes carry it out: see losses.py
            case events.Attenuate(pairs, by_db):
                self._add_effect(pairs, time_ns, end_ns, seed, by_db, 0.0, 0.0)
                detail = f"{_describe_pairs(pairs)}: {by_db:g}dB"
            case events.PowerOff(names):
                nodes, detail = names, ""
                self._power_off(names, time_ns)
                self._at(end_ns, partial(self._power_on, names), is_last=True)
            case events.Reset(names):
                nodes, detail = names, ""
                for name in names:
                    self._interrupt(name, link.Reset(), time_ns)
            case events.Revoke(grant):
                detail = grant  # the server carries it out: see key_service.py
            case events.Move(name, to_m):
                nodes, detail = (name,), f"to {list(to_m)}"
                self._simulation.send(
                    self._numbers[name], link.Move(time_ns + (event.for_ns or 0), *to_m), time_ns
                )
            case events.ConsoleLine(names, text):
                nodes, detail = names, text
                for name in names:
                    self._mesh.type_lines(name, [text], time_ns, is_off=self._outages[name] > 0)
            case _:
                detail = self._interference.add(action, seed, time_ns, end_ns)
        until_s = None if event.for_ns is None else end_ns / SECOND
        self._unrecorded += (
            (time_ns, (action.key, node, detail or None, event.name, until_s)) for node in nodes
        )

    def _add_effect(self, pairs: events.Pairs, time_ns: int, end_ns: int, seed: int, *effect: float) -> None:
        sources, targets = set(pairs.sources), set(pairs.targets)
        sides = bytes((name in sources) + 2 * (name in targets) for name in self._simulation.names)
        by_db, rate, burst_frames = effect
        self._simulation.send(
            0, link.AddLinkEffect(end_ns, seed, by_db, rate, burst_frames, pairs.both_ways, sides), time_ns
        )

    def _power_off(self, names: tuple[str, ...], time_ns: int) -> None:
        for name in names:
            self._outages[name] += 1
            if self._outages[name] == 1:
                self._interrupt(name, link.PowerOff(), time_ns)

    def _power_on(self, names: tuple[str, ...], time_ns: int) -> None:
        for name in names:
            self._outages[name] -= 1
            if not self._outages[name]:
                self._simulation.send(self._numbers[name], link.PowerOn(), time_ns)

    def _interrupt(self, name: str, message: link.Message, time_ns: int) -> None:
        asked_ns = time_ns - _LAST_WORDS_NS
        if name in self._mesh.nodes and asked_ns >= self._simulation.soonest_ns:
            self._mesh.nodes[name].console.type(framing.encode(console.Flush()), asked_ns)
        self._simulation.send(self._numbers[name], message, time_ns)


def _seeded(timeline: tuple[events.Event, ...], seed: int) -> Iterator[tuple[events.Event, int]]:
    """An event's stream follows its name, or else what it is, and never its place in the list."""
    seen: Counter[str] = Counter()
    for label, event in sorted(
        ((event.name or _label(event), event) for event in timeline), key=lambda e: e[0]
    ):
        seen[label] += 1
        yield event, derive(seed, "event", label, str(seen[label]))


def _label(event: events.Event) -> str:
    """Lists of nodes are left out, because a node that is added may join them."""
    own = {key: value for key, value in vars(event.action).items() if isinstance(value, int | float | str)}
    place = getattr(getattr(event.action, "placement", None), "position_m", None)
    return repr((event.at_ns, event.action.key, own, place))


def _describe_pairs(pairs: events.Pairs) -> str:
    word = "and" if pairs.both_ways else "to"
    return f"{list_names(list(pairs.sources))} {word} {list_names(list(pairs.targets))}"
