"""`frame_loss`: links lose frames. The air drops them, or on real air the boards that receive them."""

from collections.abc import Iterator
from dataclasses import field, replace
from typing import Self

from testbed.scenario.events.links import LinkEvent
from testbed.scenario.events.losses import BOARD_NOTICE_NS, memory_claim
from testbed.scenario.events.reading import Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Claim
from testbed.scenario.model.event_views import Control
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire.board import MAX_FRAME_LOSSES

_ROUNDING = 1e-9  # 80% / (1 - 80%) is not quite 4 in floats


class FrameLoss(LinkEvent):
    kind = "frame_loss"
    example = "{between: [a, b], rate: 20%}"
    meaning = "Drops frames, before link retries."
    control = Control("Frame loss", "links", {"rate": "30%"})
    works_on_real_air = True
    notice_on_boards_ns = BOARD_NOTICE_NS

    rate: float = key("rate", values.SHARE, "The share of the frames that is lost.")
    burst_frames: float | None = key(
        "burst",
        values.real(1, 1_000_000),
        "The mean length of a run of losses: at least rate / (1 - rate), with a rate below 100%. "
        "Without it, losses are independent.",
        default=None,
    )
    is_on_real_air: bool = field(default=False, repr=False)

    def resolved(self, reading: Reading) -> Self:
        if self.burst_frames is not None:
            if self.rate == 1:
                raise reading.at("burst").error("needs a rate below 100%, or a run of losses never ends")
            # A good frame separates two runs, which bounds the rate that runs of a given length can reach.
            if self.burst_frames < (shortest := self.rate / (1 - self.rate)) - _ROUNDING:
                cause = f"must be at least {shortest:.6g} to reach this rate: rate / (1 - rate)"
                raise reading.at("burst").error(cause)
        return replace(super().resolved(reading), is_on_real_air=reading.scenario.air == "real")

    def claims(self, scenario: Scenario, for_ns: int | None) -> Iterator[Claim]:
        for _, receiver in self.ways() if self.is_on_real_air else ():
            yield memory_claim(receiver, MAX_FRAME_LOSSES, "lossy links", for_ns)

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        if not self.is_on_real_air:
            self.add_effect(stage, occurrence, rate=self.rate, burst_frames=self.burst_frames or 0)
            return
        for sender, receiver in self.ways():
            stage.drop(receiver, occurrence, self.rate, sender, self.burst_frames or 0)

    @property
    def detail(self) -> str:
        return f"{self.describe_links()}: {self.rate * 100:g}%"
