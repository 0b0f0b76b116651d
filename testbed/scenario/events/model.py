"""The events of a validated scenario. Groups are expanded to nodes, and times are whole nanoseconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from testbed.basics import CHANNELS, MILLISECOND, Position

DailyLoad = tuple[tuple[int, float], ...]  # (second of the day, share of the time), sorted


@dataclass(frozen=True)
class Pairs:
    """The links from each source to each target. A node may be both; it has no link to itself."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]
    both_ways: bool


@dataclass(frozen=True)
class FrameLoss:
    key: ClassVar[str] = "frame_loss"

    pairs: Pairs
    rate: float
    burst_frames: float | None = None  # the mean length of a run of losses; None: losses are independent


@dataclass(frozen=True)
class PacketLoss:
    key: ClassVar[str] = "packet_loss"

    nodes: tuple[str, ...]
    rate: float


@dataclass(frozen=True)
class Attenuate:
    key: ClassVar[str] = "attenuate"

    pairs: Pairs
    by_db: float


@dataclass(frozen=True)
class PowerOff:
    key: ClassVar[str] = "power_off"

    nodes: tuple[str, ...]


@dataclass(frozen=True)
class Reset:
    key: ClassVar[str] = "reset"

    nodes: tuple[str, ...]


@dataclass(frozen=True)
class Revoke:
    key: ClassVar[str] = "revoke"

    grant: str


@dataclass(frozen=True)
class Move:
    """Glides in a straight line while the event lasts, or jumps if it has no length; then stays."""

    key: ClassVar[str] = "move"

    node: str
    to_m: Position


@dataclass(frozen=True)
class ConsoleLine:
    key: ClassVar[str] = "console"

    nodes: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Placement:
    """Where an interferer is: exactly one of the two. A node without a path loss hears nothing of it."""

    position_m: Position | None = None
    path_losses_db: Mapping[str, float] | None = None


@dataclass(frozen=True)
class Wifi:
    key: ClassVar[str] = "wifi"

    placement: Placement
    channel: int
    power_dbm: float = 15.0
    load: DailyLoad = ((0, 1.0),)  # a scenario must give it
    burst_ns: int = MILLISECOND


@dataclass(frozen=True)
class Bluetooth:
    key: ClassVar[str] = "bluetooth"

    placement: Placement
    power_dbm: float = 0.0
    load: DailyLoad = ((0, 1.0),)


@dataclass(frozen=True)
class Jam:
    key: ClassVar[str] = "jam"

    placement: Placement
    channels: tuple[int, ...] = CHANNELS
    power_dbm: float = 0.0


@dataclass(frozen=True)
class Noise:
    """Replays measured readings, as each of `nodes` hears them."""

    key: ClassVar[str] = "noise"

    trace: Path
    sample_ns: int = MILLISECOND
    nodes: tuple[str, ...] = ()  # the loader names them all by default
    channels: tuple[int, ...] = CHANNELS


Action = (
    FrameLoss
    | PacketLoss
    | Revoke
    | Attenuate
    | PowerOff
    | Reset
    | Move
    | ConsoleLine
    | Wifi
    | Bluetooth
    | Jam
    | Noise
)


@dataclass(frozen=True)
class Event:
    at_ns: int
    for_ns: int | None  # None: to the end
    every_ns: int | None  # None: once
    name: str | None
    action: Action
    until_ns: int | None = None  # no occurrence starts at or after it
    place: str = field(default="", compare=False)  # where it was written, for messages

    def starts_ns(self, horizon_ns: int) -> range:
        """When each occurrence starts."""
        return range(self.at_ns, min(horizon_ns, self.until_ns or horizon_ns), self.every_ns or horizon_ns)
