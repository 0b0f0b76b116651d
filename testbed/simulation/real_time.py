"""A simulation whose time follows the wall clock, so that things outside it can take part."""

import heapq
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, Queue
from typing import Protocol

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.scenario.model import Scenario
from testbed.simulation.connection import Envelope
from testbed.simulation.simulation import Simulation, Stepping
from testbed.summary.run import LagFigures
from testbed.wire import link

# A sleepy child waits this long for the frame that its parent has announced (OpenThread's
# OPENTHREAD_CONFIG_MAC_DATA_POLL_TIMEOUT), so from here on a lag changes what the mesh does.
TOLERATED_LAG_NS = 100 * MILLISECOND

_LOOK_EVERY_NS = 2 * MILLISECOND  # during a wait
_LEAST_STEP_NS = 500 * MICROSECOND  # half a USB frame: a serial line is no finer


class Wire(Protocol):
    """What lies behind the border routers, in place of the simulated server."""

    def send(self, packet: bytes) -> None: ...


@dataclass
class Lag:
    """How long after the wall clock the simulated time was reached."""

    followed_ns: int = 0
    late_ns: int = 0  # of `followed_ns`, how much was reached later than is tolerated
    most_ns: int = 0
    _weighted_ns2: int = 0

    def add(self, lag_ns: int, span_ns: int) -> None:
        self.followed_ns += span_ns
        self.late_ns += min(span_ns, max(0, lag_ns - TOLERATED_LAG_NS))
        self.most_ns = max(self.most_ns, lag_ns)
        self._weighted_ns2 += lag_ns * span_ns

    def figures(self) -> LagFigures | None:
        if not self.followed_ns:
            return None
        return LagFigures(
            mean=self._weighted_ns2 / self.followed_ns / MILLISECOND, max=self.most_ns / MILLISECOND
        )

    def warnings(self) -> list[str]:
        if self.most_ns <= TOLERATED_LAG_NS:
            return []
        return [
            f"the run could not keep up with real time: it fell up to {self.most_ns / SECOND:.2f} s behind, "
            f"and {self.late_ns / self.followed_ns:.1%} of it came "
            f"over {TOLERATED_LAG_NS // MILLISECOND} ms late"
        ]


class RealTimeSimulation(Simulation):
    """It runs at full speed until `follow_wall_clock`. When it has fallen behind, it catches up."""

    def __init__(self, scenario: Scenario, stepping: Stepping | None = None) -> None:
        super().__init__(scenario, stepping)
        self.can_run_on = False
        self.lag = Lag()
        self.wire: Wire | None = None
        self._origin_ns: int | None = None  # time zero, on the host's monotonic clock
        self._behind_ns = 0
        # A SimpleQueue can wait for ever when its timeout runs out just as the wait begins.
        self._posted: Queue[Callable[[], object]] = Queue()
        self._timers: list[tuple[int, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._from_outside: list[Envelope] = []

    @property
    def wall_ns(self) -> int:
        """Where simulated time should be. For any thread."""
        return self.now_ns if self._origin_ns is None else time.monotonic_ns() - self._origin_ns

    def follow_wall_clock(self) -> None:
        """From now on, as far behind it as it was at a `pause`."""
        self._origin_ns = time.monotonic_ns() - self.now_ns - self._behind_ns

    def pause(self) -> None:
        """The time until `follow_wall_clock` does not count as lag."""
        self._behind_ns = self.wall_ns - self.now_ns

    def post(self, act: Callable[[], object]) -> None:
        """From any thread: has the run's own thread do this as soon as it can."""
        self._posted.put(act)

    def post_packet(self, packet: bytes) -> None:
        """From any thread: an IPv6 packet for a border router."""
        self.post(partial(self.send, 0, link.WirePacket(packet)))

    def call_at(self, time_ns: int, act: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time_ns, next(self._order), act))

    def report(self, envelope: Envelope) -> None:
        """Hands it to the controller, as if it had come from the air."""
        self._from_outside.append(envelope)

    def start_server(self, *, is_outside: bool = False) -> None:
        super().start_server(is_outside=is_outside or self.wire is not None)

    def secure_server(self) -> None:
        if not self.wire:
            super().secure_server()

    def run_until(self, time_ns: int, *, stops_at_news: bool = False) -> Iterator[Envelope]:
        if stops_at_news:  # it may come from outside the air, and real time leaves room to look often
            time_ns = min(time_ns, self.now_ns + _LOOK_EVERY_NS)
        if self._origin_ns is None:
            yield from self._step(time_ns)
        while self._origin_ns is not None and self.now_ns < time_ns:
            began_ns = self.now_ns
            limit_ns = min(time_ns, max(began_ns + 1, self._timers[0][0])) if self._timers else time_ns
            due_ns = min(limit_ns, max(self.next_event_ns + 1, began_ns + _LEAST_STEP_NS))
            acts = self._await_posted(due_ns)
            target_ns = min(limit_ns, self.wall_ns)
            yield from self._step(target_ns)
            self.lag.add(max(0, self.wall_ns - min(due_ns, target_ns)), self.now_ns - began_ns)
            while self._timers and self._timers[0][0] <= self.now_ns:
                acts.append(heapq.heappop(self._timers)[2])
            for act in acts:
                act()
            yield from self._from_outside
            self._from_outside.clear()
            if self.now_ns < target_ns:
                return  # a fault

    def _step(self, time_ns: int) -> Iterator[Envelope]:
        for envelope in super().run_until(time_ns):
            if self.wire and isinstance(envelope.message, link.WirePacket):
                self.wire.send(envelope.message.packet)
            else:
                yield envelope

    def _await_posted(self, until_ns: int) -> list[Callable[[], object]]:
        acts = []
        with suppress(Empty):
            acts.append(self._posted.get(timeout=max(0, until_ns - self.wall_ns) / SECOND))
        return acts + [self._posted.get() for _ in range(self._posted.qsize())]
