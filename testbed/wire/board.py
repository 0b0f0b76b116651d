"""The console's messages that only a physical board needs."""

from testbed.wire.console import CcaMode, Message
from testbed.wire.layout import I8, U8, U16, U32, U64, Bytes16, Packed

MAX_FRAME_LOSSES = 32  # senders whose frames one board drops at one time


# These two come first and must never change, so that any version can tell that another is not its own.


class Identify(Message, frozen=True):
    flash_bytes: U32


class Identity(Message, frozen=True):
    flash_crc32: U32  # of that many bytes
    device_id: U64


class Restart(Message, frozen=True):
    erases_settings: bool


class ReportUsage(Message, frozen=True):
    """Asks for `Spent` at that time, and each second after it."""

    first_us: U64


class Spent(Message, frozen=True):
    """Totals since some time after the boot."""

    radio_us: U64
    sending_us: U64  # a part of `radio_us`
    busy_us: U64
    frames: U32
    retries: U32
    tx_power_dbm: I8  # at present


class ReportRole(Message, frozen=True):
    """For when a `RoleChanged` may have been lost on the line."""


class DropFrames(Message, frozen=True):
    """Those from one sender. It replaces the loss of the same number."""

    number: U32
    eui64: U64
    short_address: U16
    start_us: U64
    stop_us: U64
    ppm_after_success: U32
    ppm_after_loss: U32
    seed: U32


# Between a board's remote MAC and the modem that runs its real one, in nodes/modem.


class PendingAddress(Packed, frozen=True):
    size: U8
    value: U64


class RadioState(Message, frozen=True):
    """All of it each time, so that the next one makes up for one that is lost."""

    tx_power_dbm: I8
    cca_mode: CcaMode
    cca_threshold_dbm: I8
    pan_id: U16
    short_address: U16
    alternate_short_address: U16
    extended_address: U64
    promiscuous: bool
    pending_for_all: bool
    is_listening: bool
    channel: U8
    previous_key: Bytes16
    current_key: Bytes16
    next_key: Bytes16
    key_index: U8
    least_counter: U32
    pending: bytes  # PendingAddress each


class RadioSend(Message, frozen=True):
    token: U8
    channel: U8
    uses_csma: bool
    max_backoffs: U8
    listens_while_waiting: bool
    needs_sealing: bool
    psdu: bytes


class RadioScan(Message, frozen=True):
    token: U8
    channel: U8
    duration_us: U32


class RadioOutcome(Message, frozen=True):
    token: U8
    status: U8  # a mac_status_t
    dbm: I8  # of the scan, or of the ACK
    lqi: U8
    key_index: U8  # what the frame was sealed with
    counter: U32
    ack: bytes


class RadioReceived(Message, frozen=True):
    channel: U8
    rssi_dbm: I8
    lqi: U8
    acked_with_pending: bool
    ack_key_index: U8  # 0 unless its ACK was secured
    ack_counter: U32
    psdu: bytes


class RadioProbing(Message, frozen=True):
    """The link metrics that a neighbour gets in its ACKs."""

    address_size: U8
    address: U64
    metrics: U8
