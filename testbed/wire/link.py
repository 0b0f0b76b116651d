"""Messages between the controller, the air, and the hosts that run nodes.

The controller has a socket to the air, which calls the hosts and passes on what is not its own. A `Header`
goes before each message, and gives its node and its simulated time.
"""

from enum import IntEnum

from testbed.wire.layout import F32, F64, I8, U8, U16, U32, U64, Bytes16, Packed

NO_NODE = 0xFFFF
SERVER_NODE = 0xFFFE  # it has a console like a node's, which the air serves
NEVER_NS = 2**63 - 1
MOST_MESSAGE_BYTES = 2**30  # a long trace, with a row for each channel, takes hundreds of MB

# No frame shows in a receiver sooner than its preamble and delimiter take: 10 symbols of 16 us (IEEE
# 802.15.4-2015, 12.1). A node may therefore run this far ahead of the air.
LOOKAHEAD_NS = 160_000


class RadioMode(IntEnum):
    OFF = 0
    RX_IDLE = 1  # the receiver draws current, but looks for no frame
    LISTEN = 2
    TX_IDLE = 3


class Fate(IntEnum):
    DELIVERED = 0
    TOO_WEAK = 1
    COLLIDED = 2
    INTERFERED = 3
    INJECTED_LOSS = 4
    RADIO_OFF = 5
    NO_RECEIVER = 6


class Hearing(IntEnum):
    """Whether a signal makes a node's clear-channel check fail."""

    UNKNOWN = 0
    HEARD = 1
    HIDDEN = 2


class FaultCause(IntEnum):
    EXCEPTION = 0  # `detail` is the exception's number
    BAD_ADDRESS = 1  # `detail` is the address
    SPINNING = 2  # `detail` is the unmodelled register that it waits on, or 0
    NO_VECTOR_TABLE = 3
    ABORTED = 4
    SIGNAL = 5  # in a native node; `detail` is its number
    WATCHDOG = 6  # `detail` is the unmodelled register on which it waited until the watchdog bit
    RESET_LOOP = 7  # `detail` is how often it has reset itself within a second
    MISSING_ACCELERATOR = 8  # `detail` is a register of it; its results would be wrong


class Propagation(IntEnum):
    LINKS = 0
    LOG_DISTANCE = 1
    FRIIS = 2
    INDOOR = 3


class Building(IntEnum):
    """In the order of ns-3's building types."""

    RESIDENTIAL = 0
    OFFICE = 1
    COMMERCIAL = 2


class Emitter(IntEnum):
    WIFI = 0
    BLUETOOTH = 1
    JAMMER = 2
    NOISE_TRACE = 3


class Header(Packed, frozen=True):
    size: U32
    kind: U16
    node: U16
    time_ns: U64


class Message(Packed, frozen=True):
    pass


class Hello(Message, frozen=True):
    """The first message of the air."""

    version: U32


# From the controller to the air


class OpenAir(Message, frozen=True):
    propagation: Propagation
    exponent: F64
    reference_loss_db: F64
    shadowing_db: F64
    nakagami_m: F64  # 0: no fading
    building: Building
    room_x_m: F64
    room_y_m: F64
    floor_height_m: F64
    wall_loss_db: F64
    longest_advance_ns: U64  # caps how far a host runs in one go; results do not depend on it
    capture_path: bytes


class AddRadio(Message, frozen=True):
    host: U8
    eui64: U64
    seed: U64
    x_m: F64
    y_m: F64
    z_m: F64
    sensitivity_dbm: F64
    short_address: U16  # if it is known before the node uses it; else 0xFFFF
    tx_power_dbm: I8  # these two are for the survey; a frame carries its own
    channel: U8
    senses_frames_dbm: F64  # the least that its clear-channel check takes for busy; only to name culprits
    senses_energy_dbm: F64  # the same for other signals
    cca_doubt_db: F64  # how much more it may take, where the firmware chooses


class LinkState(Packed, frozen=True):
    """One direction of a link, from that time on."""

    time_ns: U64
    source: U16
    target: U16
    channel: U8  # 0: all
    path_loss_db: F64
    delivery_ratio: F32  # of the frames that noise and interference spare


class SetLinks(Message, frozen=True):
    rows: bytes  # in the order of their times


class AddLinkEffect(Message, frozen=True):
    """Acts on the frames that start from its time until `end_ns`."""

    end_ns: U64
    seed: U64
    attenuation_db: F64
    loss_rate: F64
    burst_frames: F64  # 0: losses are independent
    both_ways: bool
    culprit: U16  # the event's number in `Arrival`
    sides: bytes  # for each node: 1 if it is a source, plus 2 if it is a target


class Move(Message, frozen=True):
    end_ns: U64
    x_m: F64
    y_m: F64
    z_m: F64


class AddNoiseTrace(Message, frozen=True):
    """They are numbered as they come."""

    readings_dbm: bytes  # F32 each


class AddInterferer(Message, frozen=True):
    emitter: Emitter
    end_ns: U64
    seed: U64
    power_dbm: F64
    load: F64
    burst_ns: U64  # of Wi-Fi; or a noise trace's time between readings
    number: U16  # Wi-Fi's channel, or the noise trace's number
    channels: U16  # of a jammer or noise trace; bit 0 is channel 11
    x_m: F64
    y_m: F64
    z_m: F64
    culprit: U16  # the event's number in `Arrival`
    path_losses_db: bytes  # F32 for each node; if empty, the position counts


class LoadLibrary(Message, frozen=True):
    """More of the server's code."""

    path: bytes


class AddServer(Message, frozen=True):
    """With the wired network that it is on."""

    rtt_ns: U64
    address: Bytes16
    seed: U64
    is_outside: bool  # then the controller carries its packets, each a `WirePacket`


class AddBorderRouter(Message, frozen=True):
    """Joins the node that this message names to the wired network."""

    is_board: bool  # then the controller carries its frames: `WireFrame`, and `ConsoleInput` back


class WireFrame(Message, frozen=True):
    frame: bytes


class WirePacket(Message, frozen=True):
    packet: bytes


class WireCounts(Message, frozen=True):
    """Among the answers to `Sample`, for each border router."""

    node: U16
    packets_in: U64
    packets_out: U64


class Survey(Message, frozen=True):
    """Asks for `Budgets`."""

    least_snr_db: F64
    sides: bytes  # for each node: 1 if it is a source, plus 2 if it is a target


class UsesAddress(Message, frozen=True):
    """The node has said that this is its short address now."""

    short_address: U16


class LastArrivals(Message, frozen=True):
    """Asks for the `Arrivals` of the frames whose receiver is still in doubt."""


class RunUntil(Message, frozen=True):
    """Answered by all that happens before its time, and then by `Reached`."""

    stops_at_news: bool = False  # just after a node's console output or change of power


class Sample(Message, frozen=True):
    """Asks for `RadioTimes`, `SendingTimes` and each host's `CpuTimes`; `Reached` follows them."""

    counts_ram: bool


# From the air to the controller


class Reached(Message, frozen=True):
    next_event_ns: U64


class Budget(Packed, frozen=True):
    source: U16
    target: U16
    path_loss_db: F32
    snr_db: F32
    frame_loss: F32  # of full frames, to noise, fading and a trace's delivery ratio


class Budgets(Message, frozen=True):
    rows: bytes


class Arrival(Packed, frozen=True):
    """What became of a frame at one node that it was meant for."""

    time_ns: U64
    frame: U32  # its number in the capture
    sender: U16
    receiver: U16
    channel: U8
    size_bytes: U8
    frame_type: U8
    fate: Fate
    rssi_dbm: F32
    sinr_db: F32
    culprit: U16  # who was most in its way: a node, past the nodes' numbers an event, or NO_NODE
    culprit_frame: U32  # 0 if that was no frame
    hearing: Hearing  # of that signal, by the sender


class Arrivals(Message, frozen=True):
    rows: bytes


class Switch(Packed, frozen=True):
    """A radio came on or went off. The moments between sending and receiving do not count as off."""

    time_ns: U64
    node: U16
    is_on: bool


class Switches(Message, frozen=True):
    rows: bytes


class RadioTime(Packed, frozen=True):
    rx_ns: U64
    frames: U64  # that it sent, without ACKs
    retries: U64  # of those, the ones that repeat the one before
    polls: U64  # of those, the commands that ask for an ACK


class RadioTimes(Message, frozen=True):
    rows: bytes  # one for each node


class SendingTime(Packed, frozen=True):
    node: U16
    power_dbm: I8
    tx_ns: U64


class SendingTimes(Message, frozen=True):
    rows: bytes  # one for each node and power that it has sent with


# From the controller to a host. Those with a time come at least LOOKAHEAD_NS before it. The host sends
# PowerOn, PowerOff and Reset back when it carries them out.


class AddNode(Message, frozen=True):
    eui64: U64
    seed: U64
    busy_limit_ns: U64  # a core that gets no further for this long is spinning
    must_sleep: bool  # to stay awake for that long is enough
    is_modem: bool  # its console's bytes have crossed a real line, and take no more time
    chip: Bytes16  # its name, padded with zeros
    flash_bytes: U32  # that the chip has
    instruction_sixteenths_ns: U32  # the mean time of an instruction
    path: bytes  # of the flash's content from its first address, or of a native node's image


class PowerOn(Message, frozen=True):
    pass


class PowerOff(Message, frozen=True):
    pass


class Reset(Message, frozen=True):
    pass


class ConsoleInput(Message, frozen=True):
    data: bytes


# From a host to the controller


class ConsoleOutput(Message, frozen=True):
    """Its time is the end of the last byte."""

    data: bytes


class Fault(Message, frozen=True):
    cause: FaultCause
    detail: U32
    pc: U32
    lr: U32
    story: bytes = b""  # an `emulated.CoreFault`, if that is how it began


# From the air to a host


class Advance(Message, frozen=True):
    """Run all that starts before this time, or stop sooner where the air must act; then say `Idle`."""


class FrameStart(Message, frozen=True):
    """The node has locked on to a frame. Its time is the start of the preamble."""

    rssi_dbm: F32
    psdu: bytes


class FrameAmended(Message, frozen=True):
    """The frame that the node has locked on to goes on otherwise than it was told."""

    psdu: bytes


class FrameEnd(Message, frozen=True):
    """The receiver is now idle, until it is told to listen again."""

    intact: bool


class Measured(Message, frozen=True):
    energy_dbm: F32  # the mean
    carrier: bool


class EnergyChanged(Message, frozen=True):
    """On the channel that the radio watches, with its own noise."""

    milliwatts: F64


# From a host to the air


class Idle(Message, frozen=True):
    """Its time is that of the host's next event."""


class Tune(Message, frozen=True):
    """Cuts short a frame that is being sent or received, and cancels a measurement."""

    mode: RadioMode
    channel: U8


class Transmit(Message, frozen=True):
    power_dbm: I8
    psdu: bytes  # with its FCS


class AmendFrame(Message, frozen=True):
    """Only bytes that are still to be sent may differ; the length, until the delimiter has ended."""

    psdu: bytes  # with its FCS


class CutFrame(Message, frozen=True):
    """The radio stops before its frame's end. Unlike after `Tune`, the host waits for the air."""


class SetTxPower(Message, frozen=True):
    """For a transmitter that is charged for what the air does not carry."""

    power_dbm: I8


class SetDelimiter(Message, frozen=True):
    """A radio locks on only to frames that were sent with its own."""

    delimiter: U8


class Measure(Message, frozen=True):
    duration_ns: U32


class WatchEnergy(Message, frozen=True):
    """Asks for `EnergyChanged`, now and at every change."""

    channel: U8
