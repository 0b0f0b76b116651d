"""A node, and the keys that it may have."""

import math
import re
from dataclasses import replace
from typing import Any, Literal, get_args

from testbed.basics import CHANNELS, MICROSECOND, MILLISECOND, SECOND, Position
from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP, Chip
from testbed.scenario.devices.catalog import DEVICES
from testbed.scenario.devices.kind import Device
from testbed.scenario.keys import Keys, key, section, values
from testbed.scenario.keys.service_types import SERVICE_TYPE
from testbed.scenario.keys.shapes import Value, listed, or_word, scalar
from testbed.scenario.keys.values import SWITCH, choice, integer, quantity, real_quantity
from testbed.scenario.limits import MAX_NEIGHBOURS
from testbed.scenario.model.commissioning import PSKD_OR_NONE
from testbed.scenario.model.firmware import FIRMWARE, Firmware, ImageFirmware, OpenThreadFirmware
from testbed.scenario.syntax.units import CHARGE, CURRENT, DRIFT, POWER, SIZE, TIME

Role = Literal["border-router", "router", "end-device", "sleepy"]
Backend = Literal["renode", "native", "board"]
ThreadDevice = Literal["ftd", "mtd"]
Preset = Literal["testbed", "stock"]
Air = Literal["real", "simulated"]
Cli = Literal["auto", "on", "off", "openthread", "zephyr"]
CcaMode = Literal["energy", "carrier", "carrier-and-energy", "carrier-or-energy"]

_CHIP = CHIPS[DEFAULT_CHIP]
_CSL_UNIT_NS = 160 * MICROSECOND  # ten symbols
_OFF = {"off": 0, "false": 0, "no": 0}
# nRF Connect SDK, subsys/net/openthread/Kconfig.defconfig at 01343bf: OPENTHREAD_NUM_MESSAGE_BUFFERS
_PRODUCT_BUFFERS = {"ftd": 96, "mtd": 64}


def _read_tx_power_dbm(text: str) -> int:
    power_dbm = POWER.read(text)
    level_dbm = min(_CHIP.tx_powers_dbm, key=lambda level: abs(level - power_dbm))
    if level_dbm != power_dbm:
        levels = ", ".join(map(str, _CHIP.tx_powers_dbm))
        raise ValueError(
            f"the {_CHIP.title} cannot send at {text}; the nearest level is {level_dbm}dBm (of {levels})"
        )
    return level_dbm


def _read_eui64(text: str) -> int:
    digits = re.sub(r"^0x|[:.\s-]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{16}", digits):
        raise ValueError(f"expected 16 hex digits, such as f4:ce:36:00:00:00:00:01, not {text!r}")
    return int(digits, 16)


AIR = choice("air", Air)
_CURRENT = real_quantity(CURRENT, 0, 10_000_000)
_CLI_WORDS = {"true": "on", "yes": "on", "false": "off", "no": "off"}
_CLI: Value[Any] = replace(
    choice("kind of CLI", (*get_args(Cli), *_CLI_WORDS)).then(lambda word: _CLI_WORDS.get(word, word)),
    schema={"enum": [*get_args(Cli), *_CLI_WORDS, True, False]},
    shown=choice("", Cli).shown,
)
_TX_POWER = scalar(
    _read_tx_power_dbm,
    POWER.write,
    shown=", ".join(map(str, _CHIP.tx_powers_dbm)) + " dBm",
    type="string",
)
_EUI64 = scalar(
    _read_eui64, lambda eui64: eui64.to_bytes(8).hex(":"), shown="16 hex digits", type=["string", "number"]
)


class Cca(Keys):
    kind = "cca"
    title = "CCA"
    example = "{mode: energy, threshold: -75dBm}"

    mode: CcaMode = key("mode", choice("cca mode", CcaMode), "What makes the channel busy.", default="energy")
    threshold_dbm: int = key(
        "threshold",
        quantity(POWER, -92, -20),
        "The energy at which the channel counts as busy, in whole dBm.",
        default=-75,  # IEEE 802.15.4-2006, 6.9.9: 10 dB above the required sensitivity of -85 dBm
    )

    def least_frame_dbm(self, sensitivity_dbm: float) -> float:
        """The weakest frame that makes the channel busy."""
        energy_dbm = math.nextafter(self.threshold_dbm, math.inf)
        return {
            "energy": energy_dbm,
            "carrier": sensitivity_dbm,
            "carrier-and-energy": max(sensitivity_dbm, energy_dbm),
            "carrier-or-energy": min(sensitivity_dbm, energy_dbm),
        }[self.mode]

    @property
    def least_energy_dbm(self) -> float:
        """The same for any other signal."""
        return self.threshold_dbm if self.mode in ("energy", "carrier-or-energy") else math.inf


class Currents(Keys):
    """A user's own. None stands for the data sheet's, which depends on the chip's state."""

    kind = "currents"
    example = "{rx: 6.5mA, sleep: 3uA}"

    rx_ua: float | None = key("rx", _CURRENT, "The current while the radio listens.", default=None)
    tx_ua: float | None = key(
        "tx", _CURRENT, "The current while the radio sends, at any power.", default=None
    )
    cpu_ua: float | None = key("cpu", _CURRENT, "The current while the core is awake.", default=None)
    idle_ua: float | None = key(
        "idle",
        _CURRENT,
        "The current while the core and the radio are off, but a crystal, timer or UART runs.",
        default=None,
    )
    sleep_ua: float | None = key(
        "sleep", _CURRENT, "The current that flows all the time that the node has power.", default=None
    )


class Node(Keys):
    kind = "node"
    example = "{role: router, position: [0, 0]}"

    role: Role = key(
        "role",
        choice("role", Role),
        "What the node may become. Thread decides whether a `router` really routes. "
        "There may be [several](border-routers.md) with the role `border-router`.",
        default="router",
    )
    position_m: Position | None = key(
        "position",
        values.POSITION,
        "Where the node is. It needs one unless there are `links`, the air is real, or it is the only node.",
        default=None,
    )
    backend: Backend = key(
        "backend",
        choice("backend", Backend),
        "What runs the firmware: an emulated chip, the host's own processor, or a physical board.",
        default="renode",
    )
    firmware: Firmware = key(
        "firmware",
        FIRMWARE,
        "What the node runs. A `probe` has no stack and no command line; it sends and counts bare frames. "
        "An `rcp` is a [radio co-processor](linux.md#a-radio-co-processor) for a Linux program.",
        default=OpenThreadFirmware(),
    )
    device: ThreadDevice | None = key(
        "device",
        choice("device", ThreadDevice),
        "Whether OpenThread is built as a [full or a minimal device](stack.md#full-and-minimal-devices). "
        "Without it, routers and boards are `ftd`, and other nodes `mtd`.",
        default=None,
    )
    stack: Preset = key(
        "stack",
        choice("stack", Preset),
        "With `stock`, unwritten keys have [OpenThread's own defaults](stack.md#the-stock-stack).",
        default="testbed",
    )
    buffers: int | None = key(
        "buffers",
        integer(8, 16383),  # OpenThread counts a child's messages in 14 bits
        "OpenThread's [message buffers](stack.md#message-buffers), of 128 B each. "
        "Without it, an `ftd` has 96 and an `mtd` 64.",
        default=None,
    )
    heap_bytes: int | None = key(
        "heap",
        quantity(SIZE, 1024, 1 << 30),
        "The most that the [heap](stack.md#ram) may hold. Without it, that is the RAM that is left.",
        default=None,
    )
    channel: int = key(
        "channel", integer(CHANNELS[0], CHANNELS[-1]), "The node's IEEE 802.15.4 channel.", default=26
    )
    network: str | None = key(
        "network",
        values.NAME,
        "The [Thread network](networks.md) that the node is in. All nodes without the key are in one.",
        default=None,
    )
    tx_power_dbm: int = key("tx_power", _TX_POWER, "The power that the radio sends with.", default=0)
    sensitivity_dbm: float = key(
        "sensitivity",
        real_quantity(POWER, -130, 0),
        "The signal at which 1 % of 20-byte frames are lost. The default is that of the node's chip.",
        default=_CHIP.sensitivity_dbm,
    )
    cca: Cca = key(
        "cca",
        section(Cca),
        "How the radio judges whether the channel is clear before it sends.",
        default=Cca(),
    )
    drift_ppm: float | None = key(
        "drift",
        real_quantity(DRIFT, -10_000, 10_000),
        "How much too fast the node's [sleep clock](clocks.md) runs. "
        "Without it, that is drawn within the crystal's tolerance.",
        default=None,
    )
    retry_delay_ns: int = key(
        "retry_delay",
        quantity(TIME, 0, SECOND, MICROSECOND),
        "A link retry waits for a time that is drawn uniformly between zero and this.",
        default=40 * MILLISECOND,  # the TCPlp study's choice against hidden terminals
    )
    retry_backoff: bool = key(
        "retry_backoff",
        SWITCH,
        "Whether a retry after a missing acknowledgement also waits as OpenThread's own MAC does: "
        "up to a limit that doubles with each retry, to 10 ms.",
        default=False,
    )
    poll_ns: int = key(  # 0: off
        "poll",
        or_word(quantity(TIME, 10 * MILLISECOND, 12 * 3_600 * SECOND, MILLISECOND), "setting", _OFF),
        "How often a sleepy node asks its parent for frames, in whole milliseconds. "
        "With `csl`, the default is `off`.",
        default=SECOND,
    )
    csl_ns: int = key(  # 0: off
        "csl",
        # OpenThread's shortest period, and the longest that a CSL IE holds
        or_word(quantity(TIME, 10 * MILLISECOND, 0xFFFF * _CSL_UNIT_NS), "setting", _OFF),
        "How often a sleepy node [listens for its parent](csl.md), rounded down to a multiple of 160 µs.",
        default=0,
    )
    csl_timeout_ns: int = key(
        "csl_timeout",
        quantity(TIME, 2 * SECOND, 3_600 * SECOND, SECOND),
        "A node with `csl` polls a second before it has sent nothing for this long, to stay in step.",
        default=20 * SECOND,  # as in the nRF Connect SDK's "OpenThread power consumption"
    )
    csl_accuracy_ppm: int = key(
        "csl_accuracy",
        quantity(DRIFT, 0, 255),
        "How far the node declares that its clock may be off, for CSL. `drift` is how far it really is.",
        default=40,  # IEEE 802.15.4's limit for a radio's crystal
    )
    id: int | None = key(
        "id",
        integer(1, 65535),
        "A number that no other node has. It becomes the last two bytes of the node's address.",
        default=None,
    )
    eui64: int | None = key(
        "eui64",
        _EUI64,
        "The node's own address, such as f4:ce:36:00:00:00:00:01. No other node may have it.",
        default=None,
    )
    neighbours: tuple[str, ...] | None = key(
        "neighbours",
        listed(values.NODE, f"at most {MAX_NEIGHBOURS} nodes", most=MAX_NEIGHBOURS),
        "The MAC accepts frames only from these nodes. The node's own name in the list is ignored.",
        default=None,
    )
    max_children: int = key(
        "max_children", integer(1, 128), "The most children that the node takes as a router.", default=64
    )
    busy_limit_ns: int = key(
        "busy_limit",
        values.PERIOD,
        "A core that gets no further for this long counts as spinning.",
        default=10 * SECOND,
    )
    fast_poll_ns: int = key(  # 0: off
        "fast_poll",
        or_word(quantity(TIME, 10 * MILLISECOND, 3600 * SECOND, MILLISECOND), "setting", _OFF),
        "How often a sleepy node polls while it waits for an answer. With `csl`, the default is `off`.",
        default=100 * MILLISECOND,  # the TCPlp study's
    )
    poll_backoff: bool = key(
        "poll_backoff", SWITCH, "Whether `fast_poll` doubles while no answer comes.", default=False
    )
    parent: str | None = key(
        "parent", values.NODE, "The only router that this child may attach to.", default=None
    )
    joiner: str | None = key(
        "joiner",
        PSKD_OR_NONE,
        "The node starts without credentials, and [is commissioned](life-cycle.md#commissioning) "
        "with this passphrase: 6 to 32 digits and capital letters, without I, O, Q and Z.",
        default=None,
    )
    parent_search: bool = key(
        "parent_search",
        SWITCH,
        "Whether the node, as a child, [looks for a better parent](life-cycle.md#parent-search) "
        "while it still has one.",
        default=False,  # a search keeps a sleepy node's receiver on for seconds
    )
    service: str | None = key(
        "service",
        SERVICE_TYPE,
        "The node [registers](border-routers.md#services) a service of this type over SRP.",
        default=None,
    )
    link_retries: int = key(
        "link_retries",
        integer(0, 255),
        "How often a frame that gets no acknowledgement is sent again.",
        default=15,  # OpenThread's
    )
    indirect_retries: int = key(
        "indirect_retries",
        integer(0, 255),
        "The same as `link_retries`, for a frame to a sleepy child.",
        default=0,  # OpenThread's
    )
    aqm: bool = key(
        "aqm",
        SWITCH,
        "Whether the node, as a relay, marks or drops packets that have waited long.",
        default=True,  # OpenThread's
    )
    indirect_first: bool = key(
        "indirect_first",
        SWITCH,
        "Whether the frame for a child that polls goes ahead of another frame's retries.",
        default=True,
    )
    devices: tuple[Device, ...] = key(
        "devices", DEVICES, "The [devices](devices.md) on an emulated chip's pins and buses.", default=()
    )
    currents: Currents = key(
        "currents",
        section(Currents),
        "Your own figures for the chip's currents, in place of the data sheet's.",
        default=Currents(),
    )
    extra_current_ua: float = key(
        "extra_current", _CURRENT, "The current that the rest of the board draws.", default=0.0
    )
    battery_mah: float | None = key(
        "battery",
        real_quantity(CHARGE, 0, 10_000_000),
        "The capacity of the battery, from which its life is worked out.",
        default=None,
    )
    self_discharge: float = key(
        "self_discharge",
        values.SHARE,
        "The share of its capacity that the battery loses by itself each year.",
        default=0.01,  # what makers give for a lithium coin cell
    )
    ready: str | None = key(
        "ready", values.PATTERN, "`warmup: auto` waits until this is found in the node's log.", default=None
    )
    boot_commands: tuple[str, ...] = key(
        "boot_commands",
        listed(values.TEXT, "at most 16 lines", most=16),
        "These are typed into the console after every boot, once the node has its other settings.",
        default=(),
    )
    cli: Cli | None = key(  # once resolved, an image's is off, openthread or zephyr, and another node's None
        "cli",
        _CLI,
        "Whether an `image` is [set up and started](openthread-cli.md) through "
        "OpenThread's CLI, and how that is typed to. The default, `auto`, goes by the image's content.",
        default=None,
    )
    port: str | None = key("port", values.TEXT, "A board's serial port, or a pyserial URL.", default=None)
    air: Air | None = key("air", AIR, "The same as the scenario's `air`.", default=None, is_stored=False)

    @property
    def chip(self) -> Chip:
        return self.firmware.chip if isinstance(self.firmware, ImageFirmware) else DEFAULT_CHIP

    @property
    def can_route(self) -> bool:
        return self.role in ("border-router", "router")

    @property
    def csl_period_ns(self) -> int:
        return self.csl_ns - self.csl_ns % _CSL_UNIT_NS

    @property
    def idle_poll_ns(self) -> int:
        """How often it polls, if it is sleepy and has nothing to send."""
        to_stay_in_step_ns = self.csl_timeout_ns - SECOND if self.csl_ns else 0
        return min(filter(None, (self.poll_ns, to_stay_in_step_ns)), default=0)

    @property
    def stack_device(self) -> ThreadDevice:
        """A board keeps one image, whatever role the next scenario gives it."""
        return self.device or ("ftd" if self.can_route or self.backend == "board" else "mtd")

    @property
    def is_full_device(self) -> bool:
        """In Thread's sense. A node that sleeps is never one, however it is built."""
        return self.can_route or (self.role == "end-device" and self.device == "ftd")

    @property
    def buffer_count(self) -> int:
        return self.buffers or _PRODUCT_BUFFERS["ftd" if self.is_full_device else self.device or "mtd"]

    @property
    def has_cli(self) -> bool:
        """Whether it is an image that the testbed runs through OpenThread's command line."""
        return self.cli in ("openthread", "zephyr")

    @property
    def runs_thread(self) -> bool:
        return self.has_cli or isinstance(self.firmware, OpenThreadFirmware)

    @property
    def home(self) -> tuple[bool, int, str | None]:
        """Equal for nodes that would form one mesh if they met."""
        return self.runs_thread, self.channel, self.network

    @property
    def allow_list(self) -> tuple[str, ...] | None:
        return self.neighbours if self.parent is None else (self.parent,)


class Group(Node, kw_only=True):
    example = "{nodes: [a, b], role: sleepy}"

    nodes: tuple[str, ...] = key(
        "nodes",
        listed(values.NODE, "nodes, such as [a, b]"),
        "The members, which share the group's other keys.",
    )
