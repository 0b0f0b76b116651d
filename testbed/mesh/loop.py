"""The one loop that moves a mesh's time on."""

import threading
from collections.abc import Callable
from typing import Protocol

from testbed.basics import SECOND
from testbed.mesh.network import Network


class Schedule(Protocol):
    """Things that must be handed to the air or the nodes at set times."""

    @property
    def next_ns(self) -> int: ...

    def hand_over(self) -> None: ...


class Loop:
    """The controller acts on whole seconds and when a schedule is due, and never because time stood still
    elsewhere. So no run depends on where its client stops it.
    """

    def __init__(self, network: Network, interrupt: threading.Event) -> None:
        self.schedules: list[Schedule] = []
        self.on_second: list[Callable[[], None]] = []
        self.on_stop: list[Callable[[], None]] = []
        self._network = network
        self._interrupt = interrupt

    @property
    def now_ns(self) -> int:
        return self._network.simulation.now_ns

    def run_to(self, time_ns: int) -> None:
        while self.now_ns < time_ns:
            self.step(time_ns)

    def step(self, until_ns: int, *, stops_at_news: bool = False) -> None:
        """Moves on to the next time at which anything is due, or to `until_ns` if that is sooner.

        What is due is handed over only as time moves on, so what a client added goes with what was planned.
        """
        if self._interrupt.is_set():
            self._interrupt.clear()
            raise KeyboardInterrupt
        for schedule in self.schedules:
            schedule.hand_over()
        second_ns = (self.now_ns // SECOND + 1) * SECOND
        due_ns = min(until_ns, second_ns, *(schedule.next_ns for schedule in self.schedules))
        self._network.advance(due_ns, stops_at_news=stops_at_news)
        for call in (*self.on_second, *self.on_stop) if self.now_ns == second_ns else self.on_stop:
            call()
