"""The one loop that moves a mesh's time on."""

import threading
from collections.abc import Callable, Iterator
from typing import Protocol

from testbed.basics import SECOND
from testbed.mesh.network import Network
from testbed.simulation.connection import Envelope
from testbed.simulation.usage import Samples, Timetable, Usage
from testbed.wire import reports


class Schedule(Protocol):
    """Things that must be handed to the air or the nodes at set times."""

    @property
    def next_ns(self) -> int: ...

    def hand_over(self) -> None: ...


class Chore(Protocol):
    """What is done on whole seconds. It must come to the same if it is done on more than it needs."""

    @property
    def next_ns(self) -> int:
        """Before then, it needs only the first second after any node's news."""

    def on_second(self) -> None: ...


class Sampler(Protocol):
    """It takes by itself the samples that are due where the air stands."""

    @property
    def timetables(self) -> tuple[Timetable, Timetable]: ...

    def take(self, taken: Usage | Samples) -> None: ...


class Loop:
    """The controller acts on whole seconds and when a schedule is due, and never because time stood still
    elsewhere. So no run depends on where its client stops it.

    The air runs on through the seconds in which the controller would do nothing, and reports on the way.
    """

    def __init__(self, network: Network, sampler: Sampler, interrupt: threading.Event) -> None:
        self.schedules: list[Schedule] = []
        self.chores: list[Chore] = []
        self.on_second: list[Callable[[], None]] = []  # with any, the air stops on every second
        self.on_stop: list[Callable[[], None]] = []
        # At each stop, and many times in a second of the host's between them. These must send nothing.
        self.on_pass: list[Callable[[], None]] = []
        self._network = network
        self._simulation = network.simulation
        self._sampler = sampler
        self._interrupt = interrupt
        self._is_stop_wanted = False

    @property
    def now_ns(self) -> int:
        return self._simulation.now_ns

    def run_to(self, time_ns: int) -> None:
        while self.now_ns < time_ns:
            self.step(time_ns)

    def break_off(self) -> None:
        """From any thread: has the present step end soon."""
        self._is_stop_wanted = True

    def step(self, until_ns: int, *, stops_at_news: bool = False) -> None:
        """Moves on to the next time at which anything is due, or to `until_ns` if that is sooner.

        What is due is handed over only as time moves on, so what a client added goes with what was planned.
        """
        if self._interrupt.is_set():
            self._interrupt.clear()
            raise KeyboardInterrupt
        for schedule in self.schedules:
            schedule.hand_over()
        began_ns = self.now_ns
        due_ns = min(until_ns, self._next_second_ns(), *(schedule.next_ns for schedule in self.schedules))
        troubles: list[Exception] = []
        self._advance(due_ns, stops_at_news or self._network.flows.needs_news, troubles)
        if self.now_ns > began_ns and not self.now_ns % SECOND:
            for chore in self.chores:
                chore.on_second()
            for call in self.on_second:
                call()
        if troubles:
            raise troubles[0]
        for call in (*self.on_stop, *self.on_pass):
            call()

    def _next_second_ns(self) -> int:
        """Of those that are needed. There may have been news since the last one, unless that is now."""
        now_ns = self.now_ns
        wanted_ns = now_ns + 1
        if now_ns and not now_ns % SECOND and not self.on_second and self._simulation.can_run_on:
            wanted_ns = max(wanted_ns, min(chore.next_ns for chore in self.chores))
        return -(-wanted_ns // SECOND) * SECOND

    def _advance(self, until_ns: int, stops_at_news: bool, troubles: list[Exception]) -> None:
        network, simulation = self._network, self._simulation
        samples, readings = self._sampler.timetables
        if not simulation.can_run_on:
            network.take(simulation.run_until(min(until_ns, samples.next_ns), stops_at_news=stops_at_news))
            return
        plan = reports.RunOn(stops_at_news, network.needs_each_waypoint, *samples, *readings)
        network.take(self._with_passes(simulation.run_on(until_ns, plan, self._sampler.take), troubles))
        self._is_stop_wanted = False

    def _with_passes(self, envelopes: Iterator[Envelope], troubles: list[Exception]) -> Iterator[Envelope]:
        """What `on_pass` raises waits until the air stands, so that the run can still be wound up."""
        is_breaking_off = False
        for envelope in envelopes:
            yield envelope
            message = envelope.message
            if type(message) is reports.Passed and message.ends_batch and not is_breaking_off:
                try:
                    for call in self.on_pass:
                        call()
                except Exception as trouble:
                    troubles.append(trouble)
                if troubles or self._network.failures or self._is_stop_wanted or self._interrupt.is_set():
                    is_breaking_off = True
                    self._simulation.tell(reports.BreakOff())
