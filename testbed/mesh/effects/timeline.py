"""Hands each event to the air and the nodes just in time, whether it was in the file or came later."""

import heapq
import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.mesh.effects.agenda import NOTICE_NS, Agenda, Rank
from testbed.mesh.effects.roles import Cast, cast_roles
from testbed.mesh.effects.stage import NetworkStage
from testbed.mesh.network import Network
from testbed.results.tables import EventsTable
from testbed.scenario.events.casting import Casting
from testbed.scenario.events.labels import label_of
from testbed.scenario.model.event import Event
from testbed.scenario.model.stage import Occurrence
from testbed.simulation.identity import derive
from testbed.simulation.trace import trace_states
from testbed.wire import link
from testbed.wire.layout import Rows

_TRACE_BLOCK_NS = SECOND


class _Planned(NamedTuple):
    event: Event
    number: int  # its place in the scenario's list
    label: str
    seed: int
    casting: Casting | None  # if it names roles


class Timeline:
    """Times count from power-on, and those of events from `start_ns`, when measuring starts.

    `running` holds the parts of schemes and services that their own kinds of event act on.
    """

    def __init__(
        self, network: Network, start_ns: int, table: EventsTable, running: Collection[object] = ()
    ) -> None:
        self._network = network
        self._simulation = network.simulation
        self._scenario = scenario = network.simulation.scenario
        self._has_boards = bool(scenario.boards)
        self._start_ns = start_ns
        self._table = table
        self._agenda = Agenda()
        self._stage = NetworkStage(network, self._agenda, start_ns, running)
        self._unrecorded: list[tuple[int, int, tuple[object, ...]]] = []
        self._order = itertools.count()
        self._labels: Counter[str] = Counter()
        self._indices = itertools.count()
        for event in scenario.events:
            self.add(event)
        if scenario.trace:
            states = trace_states(scenario, {name: number for number, name in enumerate(self._stage.names)})
            states["time_ns"] += start_ns
            self._plan_links(states, states["time_ns"].astype(np.int64))

    @property
    def next_ns(self) -> int:
        """When `hand_over` next has something to do, or NEVER_NS. It is never in the past."""
        row_ns = self._unrecorded[0][0] if self._unrecorded else link.NEVER_NS
        return max(self._simulation.now_ns, min(self._agenda.next_ns, row_ns))

    def add(self, event: Event) -> None:
        """As if the scenario had ended with it, given that it starts NOTICE_NS from now or later.

        Its stream of draws follows its name, or else what it is, and never its place in the list.
        """
        label = label_of(event)
        self._labels[label] += 1
        seed = derive(self._scenario.seed, "event", label, str(self._labels[label]))
        casting = Casting(self._simulation.scenario, event) if event.has_roles else None
        planned = _Planned(event, next(self._indices), label, seed, casting)
        self._plan(planned, iter(event.starts_ns(self._scenario.horizon_ns)))

    def hand_over(self) -> None:
        """Does all that is due. Call it last before time moves on, so that it orders all of one moment."""
        self._stage.losses.follow()
        self._agenda.carry_out(self._simulation.now_ns)
        self.record_past()

    def stop(self) -> None:
        """Nothing more begins. What has begun still ends on time."""
        self._agenda.drop_beginnings()

    def record_past(self) -> None:
        while self._unrecorded and self._unrecorded[0][0] <= self._simulation.now_ns:
            time_ns, _, row = heapq.heappop(self._unrecorded)
            self._table.add(time_ns / SECOND, *row)

    def _plan(self, planned: _Planned, starts_ns: Iterator[int]) -> None:
        """Only the next occurrence, which plans the one after it."""

        def begin(time_ns: int) -> None:
            self._begin(planned, max(time_ns, self._simulation.soonest_ns))
            self._plan(planned, starts_ns)

        if (start_ns := next(starts_ns, None)) is not None:
            action = planned.event.action
            notice_ns = NOTICE_NS + (action.notice_on_boards_ns if self._has_boards else 0)
            rank, label = (Rank.LAST_BEGINNING, "") if action.comes_last else (Rank.BEGINNING, planned.label)
            self._agenda.add(self._start_ns + start_ns, begin, rank, (label, planned.number), notice_ns)

    def _begin(self, planned: _Planned, start_ns: int) -> None:
        event = planned.event
        action, detail, chosen = event.action, event.action.detail, list[str]()
        if planned.casting:
            if not (cast := self._cast(planned, planned.casting, start_ns)):
                return
            action, detail, chosen = cast.action, planned.casting.detail(cast.action), cast.chosen
        for_ns = event.for_ns or action.own_length_ns
        end_ns = link.NEVER_NS if for_ns is None else start_ns + for_ns
        culprit = self._network.number_event(event.name or action.kind)
        self._stage.begin(planned.number, action, Occurrence(start_ns, end_ns, planned.seed, culprit))
        words = (detail or None, event.name, None if for_ns is None else end_ns / SECOND)
        nodes: list[str | None] = [*action.subjects] or [*chosen]
        for node in nodes or [None]:
            self._record(start_ns, action.kind, node, *words)

    def _cast(self, planned: _Planned, casting: Casting, start_ns: int) -> Cast | None:
        """None if this occurrence has to be skipped."""
        event, outcomes = planned.event, self._network.by_role
        seed = derive(planned.seed, "roles", str(start_ns - self._start_ns))
        try:
            cast = cast_roles(self._network, casting, seed, self._stage.without_power)
        except InputError as error:
            outcomes.warn(planned.number, start_ns, f"was skipped, as {error}")
            self._network.replies.miss(planned.number, start_ns, str(error))
            self._record(start_ns, "skipped", None, f"{event.action.kind}: {error}", event.name, None)
            return None
        if cast.shortfall:
            outcomes.warn(planned.number, start_ns, f"took the nodes that there were, as {cast.shortfall}")
        if disturbance := cast.action.disturbance:
            outcomes.disturbed[planned.number].update(disturbance.nodes)
        return cast

    def _record(self, time_ns: int, *row: object) -> None:
        heapq.heappush(self._unrecorded, (time_ns, next(self._order), row))

    def _plan_links(self, states: Rows, times_ns: Rows) -> None:
        def send_block(time_ns: int) -> None:
            count = np.searchsorted(times_ns, time_ns + _TRACE_BLOCK_NS)
            self._simulation.send(0, link.SetLinks(states[:count].tobytes()))
            self._plan_links(states[count:], times_ns[count:])

        if len(states):
            self._agenda.add(int(times_ns[0]), send_block)
