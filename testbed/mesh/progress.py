"""How far a run has got."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from testbed.basics import SECOND

Phase = Literal["starting", "warm-up", "measuring", "drain"]


@dataclass(frozen=True)
class Progress:
    phase: Phase
    done_ns: int
    total_ns: int | None
    speed: float  # simulated seconds for each second of the host's


class ProgressMeter:
    def __init__(self, show: Callable[[Progress], None]) -> None:
        self._show = show
        self.begin("starting", 0, None)

    def begin(self, phase: Phase, now_ns: int, total_ns: int | None) -> None:
        self.phase = phase
        self._began_ns, self._total_ns, self._began_s = now_ns, total_ns, time.monotonic()

    def show(self, now_ns: int) -> None:
        done_ns = now_ns - self._began_ns
        speed = done_ns / SECOND / (time.monotonic() - self._began_s)
        self._show(Progress(self.phase, done_ns, self._total_ns, speed))
