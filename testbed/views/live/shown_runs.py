"""The run that a page shows: one of this process, which it may steer, or one in a folder."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from aiohttp import web

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.mesh.progress import Phase
from testbed.results.folder import read_label
from testbed.results.reading import read_summary
from testbed.scenario.load import load_stored_scenario
from testbed.summary.run import Status, Summary
from testbed.views.live.form import Offers, injectable, offers
from testbed.views.live.receptions import Receptions
from testbed.views.live.steering import Steering, Waiting
from testbed.views.page.digest import Digest
from testbed.views.page.messages import RunState, State
from testbed.views.page.outcome import shown_figures
from testbed.views.page.report import final_state

_REPORTS_LATE_S = 2  # nodes send their records in batches
_SAVE_WAIT_S = 0.5
_HELD_PAST_S = 60  # no row comes that late


class SteeredState(RunState):
    can_steer: Literal[True]
    leader: str | None
    waiting: list[Waiting]
    offers: Offers


class ShownRun(ABC):
    digest: Digest
    _summary: Summary | None = None  # once it has ended
    _final: State | None = None
    _figures: tuple[int, dict[str, Any]] | None = None  # with the time at which their file was written

    async def state(self) -> State:
        if self._summary is None:
            await self._look()
        if self._summary is None:
            return self._state_so_far()
        self._final = self._final or final_state(self.digest, self._summary)
        return self._final

    @abstractmethod
    def steering(self) -> Steering:
        """Raises InputError if it cannot be steered."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    async def _look(self) -> None: ...

    @abstractmethod
    def _state_so_far(self) -> State: ...

    def _digested(self, saved_s: float) -> tuple[State, float]:
        """With the page's clock. The tables may have the start of measuring before `saved_s` reaches it."""
        self.digest.catch_up()
        origin_s = self.digest.origin_s or 0
        now_s = max(saved_s, origin_s)
        state = self.digest.state(now_s, _REPORTS_LATE_S)
        if self.digest.origin_s is not None:
            state["figures"] = self._saved_figures()
        return state, now_s - origin_s

    def _saved_figures(self) -> dict[str, Any]:
        """A run saves its summary every few seconds anyway, so these cost it nothing."""
        written_ns = (self.digest.folder / "summary.json").stat().st_mtime_ns
        if self._figures is None or self._figures[0] != written_ns:
            self._figures = written_ns, shown_figures(read_summary(self.digest.folder))
        return self._figures[1]


class SteeredRun(ShownRun):
    def __init__(self, folder: Path, steering: Steering) -> None:
        self.digest = Digest(folder, steering.scenario)
        self._steering = steering
        self._controls = injectable(steering.scenario)
        self._receptions = Receptions(folder, steering.scenario)

    def finish(self, summary: Summary) -> None:
        self.digest.scenario = self._steering.scenario
        self._summary = summary
        self.close()

    def steering(self) -> Steering:
        if self._summary:
            raise InputError("the run has ended")
        return self._steering

    def close(self) -> None:
        self._steering.end()

    async def _look(self) -> None:
        if self._steering.phase == "starting":  # the folder may be an old run's
            raise web.HTTPServiceUnavailable(text="building and starting")
        await asyncio.wait([asyncio.wrap_future(self._steering.save_rows())], timeout=_SAVE_WAIT_S)
        self.digest.scenario = self._steering.scenario

    def _state_so_far(self) -> State:
        steering = self._steering
        state, now_s = self._digested(steering.saved_s)
        self.digest.let_go_before(steering.saved_s - _HELD_PAST_S)
        state["run"] = SteeredState(
            phase=steering.phase,
            pace=steering.pace,
            is_paused=steering.is_paused,
            now_s=now_s,
            can_steer=True,
            leader=steering.leader,
            waiting=steering.waiting,
            offers=offers(self._controls, self._receptions.now(steering.channels)),
        )
        return state


class StoredRun(ShownRun):
    """While its own process still writes it, it is followed by what that saves."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read_summary()
        if not (folder / "tables").is_dir():
            raise InputError(f"{folder} holds no tables")
        self._stored_ns = 0
        self._scenario = load_stored_scenario(folder)
        self._begin_digest()

    def steering(self) -> Steering:
        raise InputError(
            "the run has ended" if self._summary else "only its own `--live` page can steer a run"
        )

    def close(self) -> None:
        """It holds nothing open."""

    async def _look(self) -> None:
        self._read_summary()  # first, because a run saves it last
        if (stored_ns := (self._folder / "scenario.yaml").stat().st_mtime_ns) != self._stored_ns:
            self._scenario, self._stored_ns = load_stored_scenario(self._folder), stored_ns
        is_outgrown = self._scenario.duration_ns > self._room_ns
        has_new_flow = self._scenario.flows.keys() != self.digest.scenario.flows.keys()
        is_replaced = read_label(self._folder) != self._label  # by `--overwrite`, while no page looked
        if self._summary or is_outgrown or has_new_flow or is_replaced:
            self._begin_digest()
        self.digest.scenario = self._scenario

    def _state_so_far(self) -> State:
        state, now_s = self._digested(self._saved_s)
        state["run"] = {"phase": self._phase(now_s), "pace": None, "is_paused": False, "now_s": now_s}
        return state

    def _phase(self, now_s: float) -> Phase:
        if self.digest.origin_s is None:
            return "warm-up"
        is_over = now_s >= self._scenario.duration_ns / SECOND and not self._scenario.open_end
        return "drain" if is_over else "measuring"

    def _read_summary(self) -> None:
        summary = read_summary(self._folder)
        self._saved_s = summary.end_s
        self._summary = None if summary.status == Status.RUNNING else summary

    def _begin_digest(self) -> None:
        """A script's duration grows. With room for twice as much, its tables are seldom read anew."""
        self._label = read_label(self._folder)
        may_grow = self._scenario.open_end and self._summary is None
        self._room_ns = self._scenario.duration_ns * (2 if may_grow else 1)
        self.digest = Digest(self._folder, replace(self._scenario, duration_ns=self._room_ns))
