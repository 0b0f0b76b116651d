"""Hands each event to the air and the nodes just in time, whether it was in the file or came later."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from testbed.basics import MILLISECOND, SECOND, list_names
from testbed.mesh.effects.agenda import NOTICE_NS, Agenda, Rank
from testbed.mesh.effects.interference import Interference
from testbed.mesh.effects.losses import Loss, Losses
from testbed.mesh.network import Network
from testbed.results.tables import EventsTable
from testbed.scenario.events import model as events
from testbed.scenario.events.resolving import LOSS_NOTICE_NS, carriers
from testbed.simulation.identity import derive
from testbed.simulation.trace import trace_states
from testbed.wire import console, framing, link
from testbed.wire.layout import Rows

__all__ = ["NOTICE_NS", "Timeline"]

# A node is asked for its records this long before it loses them with its memory. Waking it takes the rest.
_LAST_WORDS_NS = NOTICE_NS - link.LOOKAHEAD_NS - MILLISECOND
_TRACE_BLOCK_NS = SECOND


class Timeline:
    """Times count from power-on, and those of events from `start_ns`, when measuring starts."""

    def __init__(self, mesh: Network, start_ns: int, table: EventsTable) -> None:
        self._mesh = mesh
        self._simulation = mesh.simulation
        self._scenario = scenario = mesh.simulation.scenario
        self._start_ns = start_ns
        self._table = table
        self._numbers = {name: number for number, name in enumerate(self._simulation.names)}
        self._agenda = Agenda()
        self._interference = Interference(self._simulation, self._agenda, start_ns)
        self._losses = Losses(self._simulation, mesh.nodes, self._agenda, start_ns)
        self._outages: Counter[str] = Counter()
        self._unrecorded: list[tuple[int, int, tuple[object, ...]]] = []
        self._order = itertools.count()
        self._labels: Counter[str] = Counter()
        self._indices = itertools.count()
        for event in scenario.events:
            self.add(event)
        if scenario.trace:
            states = trace_states(scenario, self._numbers)
            states["time_ns"] += start_ns
            self._plan_links(states, states["time_ns"].astype(np.int64))

    @property
    def next_ns(self) -> int:
        """When `hand_over` next has something to do, or NEVER_NS. It is never in the past."""
        row_ns = self._unrecorded[0][0] if self._unrecorded else link.NEVER_NS
        return max(self._simulation.now_ns, min(self._agenda.next_ns, row_ns))

    def add(self, event: events.Event) -> None:
        """As if the scenario had ended with it, given that it starts NOTICE_NS from now or later.

        Its stream of draws follows its name, or else what it is, and never its place in the list.
        """
        label = event.name or _label(event)
        self._labels[label] += 1
        seed = derive(self._scenario.seed, "event", label, str(self._labels[label]))
        self._plan(
            event, seed, (label, next(self._indices)), iter(event.starts_ns(self._scenario.horizon_ns))
        )

    def hand_over(self) -> None:
        """Does all that is due. Call it last before time moves on, so that it orders all of one moment."""
        self._agenda.carry_out(self._simulation.now_ns)
        self.record_past()

    def stop(self) -> None:
        """Nothing more begins. What has begun still ends on time."""
        self._agenda.drop_beginnings()

    def record_past(self) -> None:
        while self._unrecorded and self._unrecorded[0][0] <= self._simulation.now_ns:
            time_ns, _, row = heapq.heappop(self._unrecorded)
            self._table.add(time_ns / SECOND, *row)

    def _plan(self, event: events.Event, seed: int, place: tuple[str, int], starts_ns: Iterator[int]) -> None:
        def begin(time_ns: int) -> None:
            self._begin(event, seed, max(time_ns, self._simulation.soonest_ns))
            self._plan(event, seed, place, starts_ns)

        if (start_ns := next(starts_ns, None)) is None:
            return
        if isinstance(event.action, events.ConsoleLine):
            self._agenda.add(self._start_ns + start_ns, begin, Rank.LAST_BEGINNING, ("", place[1]))
        else:
            is_slow = self._scenario.boards and carriers(event.action, self._scenario)
            notice_ns = LOSS_NOTICE_NS if is_slow else NOTICE_NS
            self._agenda.add(self._start_ns + start_ns, begin, Rank.BEGINNING, place, notice_ns)

    def _plan_links(self, states: Rows, times_ns: Rows) -> None:
        def send_block(time_ns: int) -> None:
            count = np.searchsorted(times_ns, time_ns + _TRACE_BLOCK_NS)
            self._simulation.send(0, link.SetLinks(states[:count].tobytes()))
            self._plan_links(states[count:], times_ns[count:])

        if len(states):
            self._agenda.add(int(times_ns[0]), send_block)

    def _begin(self, event: events.Event, seed: int, time_ns: int) -> None:
        action = event.action
        end_ns = link.NEVER_NS if event.for_ns is None else time_ns + event.for_ns
        nodes: tuple[str | None, ...] = (None,)
        if isinstance(action, events.FrameLoss | events.PacketLoss):
            burst = getattr(action, "burst_frames", None) or 0
            for node, sender in carriers(action, self._scenario):
                self._losses.add(Loss(time_ns, end_ns, node, action.rate, sender or "", burst))
        match action:
            case events.FrameLoss(pairs, rate, burst_frames):
                self._add_effect(pairs, time_ns, end_ns, seed, 0.0, rate, burst_frames or 0.0)
                detail = f"{_describe_pairs(pairs)}: {rate * 100:g}%"
            case events.PacketLoss(names, rate):
                nodes, detail = names, f"{rate * 100:g}%"
            case events.Attenuate(pairs, by_db):
                self._add_effect(pairs, time_ns, end_ns, seed, by_db, 0.0, 0.0)
                detail = f"{_describe_pairs(pairs)}: {by_db:g}dB"
            case events.PowerOff(names):
                nodes, detail = names, ""
                self._power_off(names, time_ns)
                if event.for_ns:
                    self._agenda.add(end_ns, partial(self._power_on, names))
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
        for name_or_none in nodes:
            row = (action.key, name_or_none, detail or None, event.name, until_s)
            heapq.heappush(self._unrecorded, (time_ns, next(self._order), row))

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


def _label(event: events.Event) -> str:
    """Lists of nodes are left out, because a node that is added may join them."""
    own = {key: value for key, value in vars(event.action).items() if isinstance(value, int | float | str)}
    place = getattr(getattr(event.action, "placement", None), "position_m", None)
    return repr((event.at_ns, event.action.key, own, place))


def _describe_pairs(pairs: events.Pairs) -> str:
    word = "and" if pairs.both_ways else "to"
    return f"{list_names(list(pairs.sources))} {word} {list_names(list(pairs.targets))}"
