"""A validated scenario with every default filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from testbed.basics import MILLISECOND, OPEN_END_NS, SECOND, Position
from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP, Chip
from testbed.chips.facts import ChipChanges, Currents
from testbed.scenario.events.bookings import Bookings
from testbed.scenario.events.model import Event
from testbed.scenario.syntax.origins import Origins
from testbed.scenario.syntax.tree import Item
from testbed.transports import TRANSPORTS
from testbed.transports.description import Transport

SERVER = "server"  # the name of the wired host, as a flow's end

Role = Literal["border-router", "router", "end-device", "sleepy"]
Backend = Literal["renode", "native", "board"]
Air = Literal["real", "simulated"]
CcaMode = Literal["energy", "carrier", "carrier-and-energy", "carrier-or-energy"]
Join = Literal["in-turn", "together"]
Arrivals = Literal["periodic", "poisson"]
Connection = Literal["keep-open", "per-request"]
PropagationModel = Literal["log-distance", "friis", "indoor"]
Fading = Literal["none", "rayleigh", "nakagami"]
Building = Literal["office", "residential", "commercial"]


@dataclass(frozen=True)
class OpenThreadFirmware:
    """The project's firmware, on the pinned OpenThread or on the user's `tree`."""

    tree: Path | None = None
    application: Path | None = None  # a folder of the user's own sources, built into it


@dataclass(frozen=True)
class ImageFirmware:
    """A user's own ELF."""

    image: Path
    chip: Chip
    changes: ChipChanges = field(default_factory=ChipChanges)
    chip_file: Path | None = field(default=None, compare=False)  # where `chip` and `changes` came from


@dataclass(frozen=True)
class ProbeFirmware:
    """The project's link-survey firmware, which has no stack."""


Firmware = OpenThreadFirmware | ImageFirmware | ProbeFirmware


@dataclass(frozen=True)
class Cca:
    mode: CcaMode = "energy"
    threshold_dbm: int = -75  # IEEE 802.15.4-2006, 6.9.9: 10 dB above the required sensitivity of -85 dBm


@dataclass(frozen=True)
class Node:
    role: Role = "router"
    position_m: Position | None = None
    backend: Backend = "renode"
    firmware: Firmware = OpenThreadFirmware()
    channel: int = 26
    tx_power_dbm: int = 0
    sensitivity_dbm: float = CHIPS[DEFAULT_CHIP].sensitivity_dbm
    cca: Cca = Cca()
    retry_delay_ns: int = 40 * MILLISECOND  # the TCPlp study's choice against hidden terminals
    poll_ns: int = SECOND
    id: int | None = None
    eui64: int | None = None
    neighbours: tuple[str, ...] | None = None
    max_children: int = 64
    busy_limit_ns: int = 10 * SECOND  # a core that gets no further for this long counts as spinning
    fast_poll_ns: int = 100 * MILLISECOND  # the TCPlp study's; 0: no adaptive polling
    poll_backoff: bool = False
    parent: str | None = None
    link_retries: int = 15  # this and the next two are OpenThread's defaults
    indirect_retries: int = 0
    aqm: bool = True
    indirect_first: bool = True
    currents: Currents = field(default_factory=Currents)
    extra_current_ua: float = 0.0
    battery_mah: float | None = None
    self_discharge: float = 0.01  # of its capacity, each year: what makers give for a lithium coin cell
    ready: str | None = None  # a pattern; the warm-up waits for it in the node's log
    boot_commands: tuple[str, ...] = ()
    port: str | None = None  # a board's: a device, or any pyserial URL

    @property
    def can_route(self) -> bool:
        return self.role in ("border-router", "router")

    @property
    def allow_list(self) -> tuple[str, ...] | None:
        return self.neighbours if self.parent is None else (self.parent,)


@dataclass(frozen=True)
class Propagation:
    model: PropagationModel = "log-distance"
    exponent: float = 3.0  # the default of ns-3's LogDistancePropagationLossModel
    reference_loss_db: float = 40.0  # free space at 1 m and 2.4 GHz, by Friis's formula
    shadowing_db: float = 0.0  # the standard deviation
    fading: Fading = "none"
    nakagami_m: float = 1.0
    building: Building = "office"
    room_m: tuple[float, float] = (5.0, 5.0)
    floor_height_m: float = 3.0
    wall_loss_db: float = 5.0  # the default of ns-3's InternalWallLoss


@dataclass(frozen=True)
class Link:
    """One direction of a link."""

    source: str
    target: str
    path_loss_db: float
    frame_loss: float = 0.0  # of the frames that noise and interference spare


@dataclass(frozen=True)
class Bulk:
    """As much as the transport takes."""


@dataclass(frozen=True)
class Periodic:
    every_ns: int = SECOND
    size_bytes: int = 16
    jitter_ns: int = 0
    arrivals: Arrivals = "periodic"
    batch: int = 1
    burst: int = 1  # messages made at each period
    reply_bytes: int = 0


Traffic = Bulk | Periodic


@dataclass(frozen=True)
class Sealing:
    """A flow's `jedi`."""

    uri: str
    sign: bool = False
    aes_only: bool = False  # the baseline: one key that the readers already have

    @property
    def overhead_bytes(self) -> int:
        return 44 if self.sign and not self.aes_only else 18


@dataclass(frozen=True)
class LogPatterns:
    """What marks the messages of `protocol: log` in the nodes' logs."""

    sent: str
    received: str | None = None  # in the target's log
    answered: str | None = None  # or in the source's own, for a round trip
    size_bytes: int | None = None


@dataclass(frozen=True)
class Grant:
    name: str
    to: str
    uri: str
    granter: str | None = None  # a principal; None: the authority
    until_ns: int | None = None


@dataclass(frozen=True)
class Jedi:
    rotation_ns: int = 3600 * SECOND
    grants: tuple[Grant, ...] = ()


@dataclass(frozen=True)
class Flow:
    source_name: str  # as written: a node or a group
    sources: tuple[str, ...]
    target: str  # as written, too
    protocol: str
    traffic: Traffic
    start_ns: int | None = None
    stop_ns: int | None = None
    added_ns: int | None = None  # None: the nodes are told of it before measuring
    window_bytes: int = 1848  # the four segments of the TCPlp study
    send_window_bytes: int | None = None  # None: as `window_bytes`
    receive_window_bytes: int | None = None
    segment_bytes: int = 462  # five frames, as in TCPlp
    block_bytes: int = 512
    queue: int | None = None  # None: by the traffic
    connection: Connection | None = None  # None: by the protocol
    jedi: Sealing | None = None
    targets: tuple[str, ...] = ()  # the members, if `target` is a group
    patterns: LogPatterns | None = None

    @property
    def transport(self) -> Transport:
        return TRANSPORTS[self.protocol]

    @property
    def begin_ns(self) -> int:
        """When it is first on. Only a written `start` also fixes the phase of its messages."""
        return self.start_ns or self.added_ns or 0

    @property
    def ends(self) -> dict[str, tuple[str, str]]:
        """Each source and target, under the name of the one that tells them apart."""
        if self.targets:
            return {target: (self.sources[0], target) for target in self.targets}
        return {source: (source, self.target) for source in self.sources}

    @property
    def has_members(self) -> bool:
        return bool(self.targets) or self.sources != (self.source_name,)

    @property
    def has_sizes(self) -> bool:
        return self.patterns is None or self.patterns.size_bytes is not None

    @property
    def connects_per_request(self) -> bool:
        return self.connection == "per-request" if self.connection else self.transport.connects_per_request

    @property
    def message_bytes(self) -> int:
        """Bulk is checked and counted in pieces of a segment or a block."""
        if isinstance(self.traffic, Periodic):
            return self.traffic.size_bytes
        return self.segment_bytes if self.transport.is_stream else self.block_bytes

    @property
    def queue_messages(self) -> int:
        if isinstance(self.traffic, Bulk):
            return max(16, (self.send_window_bytes or self.window_bytes) // self.message_bytes + 2)
        batches = 3 * self.traffic.batch if self.traffic.batch > 1 or self.message_bytes <= 4096 else 1
        return self.queue or max(batches, self.traffic.burst, min(64, 4096 // self.message_bytes))


@dataclass(frozen=True)
class Bounds:
    min: float | None = None
    max: float | None = None
    max_drop: float | None = None  # these two are shares of the old figure, for `compare --check`
    max_rise: float | None = None


@dataclass(frozen=True, kw_only=True)
class Scenario:
    duration_ns: int
    open_end: bool = False
    warmup_ns: int | None = None  # None: until the mesh has settled
    drain_ns: int = 60 * SECOND
    clock: datetime = datetime(2025, 1, 6)
    seed: int = 1
    join: Join = "in-turn"
    air: Air | None = None  # None without boards
    sample_every_ns: int
    nodes: Mapping[str, Node]
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    propagation: Propagation = Propagation()
    links: tuple[Link, ...] | None = None  # None: `propagation` decides
    server_rtt_ns: int = 12 * MILLISECOND  # as in the TCPlp study
    jedi: Jedi = Jedi()
    trace: Path | None = None  # a K7 file; `links` is then empty
    flows: Mapping[str, Flow] = field(default_factory=dict)
    flow_defaults: Item | None = field(default=None, compare=False, repr=False)  # for flows added later
    events: tuple[Event, ...] = ()
    expect: Mapping[str, Bounds] = field(default_factory=dict)
    warnings: tuple[str, ...] = field(default=(), compare=False)  # what an imported topology lost
    origins: Origins = field(default_factory=Origins, compare=False, repr=False)
    bookings: Bookings | None = field(default=None, compare=False, repr=False)  # what its events take

    @property
    def horizon_ns(self) -> int:
        """When measuring ends, for all that the nodes are told."""
        return OPEN_END_NS if self.open_end else self.duration_ns

    @property
    def border_router(self) -> str | None:
        return next((name for name, node in self.nodes.items() if node.role == "border-router"), None)

    @property
    def boards(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.backend == "board"]

    @property
    def rotation_phase_ns(self) -> int:
        """Hourly JEDI rotations follow the clock; others count from the start of measuring."""
        into_hour_ns = (60 * self.clock.minute + self.clock.second) * SECOND
        return into_hour_ns if self.jedi.rotation_ns == 3600 * SECOND else 0

    def allow_list(self, name: str) -> tuple[str, ...] | None:
        """Whom the node's MAC listens to. On real air, nothing else can keep to `links`."""
        node = self.nodes[name]
        if self.air != "real" or self.links is None:
            return node.allow_list
        return tuple(
            link.source
            for link in self.links
            if link.target == name
            and self.nodes[link.source].tx_power_dbm - link.path_loss_db >= node.sensitivity_dbm
            and (node.allow_list is None or link.source in node.allow_list)
        )

    def radio_of(self, end: str) -> str:
        """The node at which a flow's end meets the mesh."""
        return (self.border_router or end) if end == SERVER else end

    def locate(self, *key_path: str | int) -> str:
        """Where a key was written, as "file:line" or the option that gave it.

        `locate("nodes", "c", "poll")` leads to the group or the defaults if the node took the value
        from there. For a key that nobody wrote, it gives the nearest key above it.
        """
        return self.origins.locate(key_path)
