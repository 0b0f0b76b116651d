"""Pauses and paces a run, and injects events. Other threads ask, and the run's own carries it out."""

import itertools
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any, TypedDict

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.mesh.mesh import Mesh
from testbed.mesh.progress import Phase
from testbed.scenario.events.casting import Casting
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Event
from testbed.views.live.form import injectable

_LOOK_EVERY_S = 0.1  # a signal only sets a flag, which a wait would not notice
_MOST_CATCH_UP_S = 0.25
_LEAST_STRIDE_S = 0.02  # of the wall time, in a run that keeps a pace
_MOST_SAVING_SHARE = 0.01  # of the wall time, in one that goes as fast as it can


class Waiting(TypedDict):
    """An injected event that has not begun."""

    name: str | None
    event: str
    nodes: list[str]
    detail: str
    at_s: float
    for_s: float | None


class Steering:
    def __init__(self, scenario: Scenario, pace: float | None = None, is_paused: bool = False) -> None:
        """`pace` is simulated seconds for each of the host's. Neither it nor a pause holds up the warm-up."""
        self.scenario = scenario
        self.phase: Phase = "starting"
        self.saved_s = 0.0  # how far the tables on disk reach, from power-on
        self.channels: Mapping[str, int] = {}  # that the nodes had reported by then
        self.leader: str | None = None
        self._unbegun: list[Event] = []  # of those that were injected
        self._changed = threading.Condition()
        self._requests: list[tuple[Mapping[str, Any], Future[str]]] = []
        self._saves: list[Future[None]] = []
        self._has_ended = False
        self._runs_free = False  # in the measured time, towards its end
        self._due_s = self._next_save_s = time.monotonic()
        self.steer(pace, is_paused)

    @property
    def waiting(self) -> list[Waiting]:
        """Who has a role is not known before the event begins."""
        return [
            {
                "name": event.name,
                "event": event.action.kind,
                "nodes": [Casting(self.scenario, event).mark]
                if event.has_roles
                else list(event.action.subjects),
                "detail": "" if event.has_roles else event.action.detail,
                "at_s": event.at_ns / SECOND,
                "for_s": event.for_ns and event.for_ns / SECOND,
            }
            for event in self._unbegun
        ]

    def steer(self, pace: float | None, is_paused: bool) -> None:
        if self.scenario.boards and (pace or is_paused):
            raise InputError("a run with boards keeps to real time, so it takes no pause and no pace")
        with self._changed:
            self.pace, self.is_paused = pace, is_paused
            self._changed.notify()

    def save_rows(self) -> Future[None]:
        """Asks for the newest rows on disk. A run pays nothing unwatched, and little for many tabs."""
        done: Future[None] = Future()
        with self._changed:
            if self._is_flat_out and time.monotonic() < self._next_save_s:
                done.set_result(None)
            else:
                self._saves.append(done)
                self._changed.notify()
        return done

    def inject(self, event: Mapping[str, Any]) -> Future[str]:
        """`event` is as in a scenario, without `at` and `name`. The result says when it will happen."""
        done: Future[str] = Future()
        with self._changed:
            self._requests.append((event, done))
            self._changed.notify()
            if self._has_ended:
                self.end()
        return done

    def end(self) -> None:
        with self._changed:
            self._has_ended = True
            while self._requests:
                self._requests.pop()[1].set_exception(InputError("the run has ended"))

    def on_start(self, mesh: Mesh) -> None:
        """The page is answered in the warm-up and the drain too."""
        mesh.experiment.loop.on_pass.append(partial(self._on_pass, mesh))
        mesh.experiment.loop.on_stop.append(partial(self._on_stop, mesh))

    def drive(self, mesh: Mesh) -> None:
        """Takes the mesh through the measured time. It stops only to be steered, and on whole seconds."""
        control, began_ns = mesh.control, mesh.control.now_ns
        end_ns = began_ns + self.scenario.duration_ns
        self._due_s = time.monotonic()
        with control.call("advance"):
            while control.now_ns < end_ns:
                if self._needs_stop:
                    stride_s = 1 if self.is_paused else max(1, int((self.pace or 0) * _LEAST_STRIDE_S))
                    control.run_to(min(control.now_ns + stride_s * SECOND, end_ns))
                else:
                    stride_s, self._runs_free = 0, True
                    while control.now_ns < end_ns and not self._needs_stop:
                        control.step(end_ns)
                    self._runs_free = False
                    control.run_to(min(control.now_ns + (began_ns - control.now_ns) % SECOND, end_ns))
                self._hold(mesh, stride_s)

    @property
    def _is_flat_out(self) -> bool:
        return not (self.pace or self.is_paused)

    @property
    def _needs_stop(self) -> bool:
        return bool(self._requests) or not self._is_flat_out

    def _on_pass(self, mesh: Mesh) -> None:
        """The air runs on meanwhile. A measured time that is steered is shown only where it is held."""
        phase = mesh.experiment.progress.phase
        if phase != "measuring" or self._runs_free:
            self.phase = phase
            self._save(mesh)
            if self._requests or (self._runs_free and self._needs_stop):
                mesh.experiment.loop.break_off()

    def _on_stop(self, mesh: Mesh) -> None:
        if self._requests and mesh.experiment.progress.phase != "measuring":
            with self._changed:
                self._take_requests(mesh)

    def _hold(self, mesh: Mesh, stride_s: int) -> None:
        """`stride_s` is the simulated time that the pace has yet to be kept for."""
        self.phase = mesh.experiment.progress.phase
        last_s, is_saved = self._due_s, False
        with self._changed:
            while not mesh.control.interrupt.is_set():
                if self.is_paused and not is_saved:
                    mesh.save()  # or other readers of the folder would see an earlier moment all the while
                    is_saved = True
                self._take_requests(mesh)
                self._save(mesh)
                self._due_s = now_s = time.monotonic()
                if self.pace:
                    self._due_s = max(last_s + stride_s / self.pace, now_s - _MOST_CATCH_UP_S)
                wait_s = _LOOK_EVERY_S if self.is_paused else self._due_s - now_s
                if wait_s <= 0:
                    return
                self._changed.wait(min(wait_s, _LOOK_EVERY_S))

    def _take_requests(self, mesh: Mesh) -> None:
        while self._requests:
            event, done = self._requests[0]  # if the run ends meanwhile, `end` answers it
            try:
                done.set_result(self._inject(mesh, event))
            except InputError as error:
                done.set_exception(error)
            self._requests.pop(0)
            self._next_save_s = 0  # the page is to show it

    def _save(self, mesh: Mesh) -> None:
        if not self._saves:
            return
        with self._changed:
            began_s = time.thread_time()
            mesh.experiment.folder.save_rows()
            self.saved_s = mesh.control.now_ns / SECOND
            self.channels = mesh.experiment.network.life_cycle.datasets.reported_channels()
            self.leader = leader.name if (leader := mesh.leader) else None
            self._unbegun = [event for event in self._unbegun if event.at_ns >= mesh.control.measured_ns]
            self._next_save_s = time.monotonic() + (time.thread_time() - began_s) / _MOST_SAVING_SHARE
            while self._saves:
                self._saves.pop().set_result(None)

    def _inject(self, mesh: Mesh, written: Mapping[str, Any]) -> str:
        kinds = injectable(self.scenario)  # so no file is read
        if unknown := [key for key in written if key != "for" and key not in kinds]:
            raise InputError(f"{unknown[0]!r} cannot be injected; the keys are for, {', '.join(kinds)}")
        taken = {event.name for event in mesh.experiment.scenario.events}
        name = next(name for number in itertools.count(1) if (name := f"live-{number}") not in taken)
        at_s = mesh.schedule({**written, "name": name})
        mesh.save()
        self.scenario = mesh.experiment.scenario
        self._unbegun = [*self._unbegun, self.scenario.events[-1]]
        return f"{name} starts at {at_s:.3f} s"
