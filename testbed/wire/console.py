"""Commands to the firmware and records from it. They share its console with the CLI's text.

Times are in microseconds on the node's own clock, which starts at its boot and drifts.
"""

from enum import IntEnum

from testbed.transports import TRANSPORTS, description
from testbed.wire.layout import I8, U8, U16, U32, U64, Bytes16, Packed, constant

# UTF-8 has none of these three bytes, so text needs no escaping.
FRAME_START = 0xFE
FRAME_END = 0xFF
ESCAPE = 0xFD
ESCAPE_MASK = 0x20

WAKE_BYTE = 0x00  # wakes a console that is off, and is otherwise ignored
BATCH_BYTES = 512
RECEIVE_BUFFER_BYTES = 4096

MAX_PACKET_BYTES = 1280
GROUP_PREFIX = 0xFF15  # of the flows' multicast addresses: transient, and site-local as Matter's are

FIRST_TIMESTAMP_S = 1  # of the dataset that a mesh starts with

# What one node has for its flows, and what each flow and each TCP connection takes besides its buffers
FLOW_MEMORY_BYTES = 73728
FLOW_BYTES = 680
CONNECTION_BYTES = 1280
SESSION_BYTES = 9216  # of DTLS or TLS, with all that Mbed TLS allocates during its handshake
LEAST_TLS_WINDOW_BYTES = 256  # for a flight of the handshake
DTLS_RECORD_BYTES = description.DTLS_RECORD_BYTES
MAX_PROBE_FLOWS = 32
MAX_TRANSPORTS = 33
MAX_NOTIFIED_BYTES = 1024  # RFC 7252, 4.6
MAX_SEALED_BYTES = 448  # of a reading, with what its scheme adds
MAX_KEYS_BYTES = 4096  # all that a sensor is provided with
MAX_KEY_PARTS = 8
MAX_WRAPPED_KEY_BYTES = 3072
NOTE_BLOCK_BYTES = 256
MAX_PACKET_LOSSES = 8  # at one time

PAGE_FLOW = 0xFFFF  # the number that a node's page has among its flows
MAX_PAGE_BYTES = 256
PAGE_WINDOW_BYTES = 1848

# UDP with an image's command line. Wireshark takes none of these ports for another protocol.
CLI_PORT = 40998
FIRST_TAG_PORT = 40700
TAGS = 256  # which tell apart the datagrams that a command line has under way
TEXT_NUMBER_BYTES = 4  # in the letters a to z


class DeviceType(IntEnum):
    ROUTER = 0
    END_DEVICE = 1
    SLEEPY = 2
    BORDER_ROUTER = 3


class CcaMode(IntEnum):
    ENERGY = 0
    CARRIER = 1
    CARRIER_AND_ENERGY = 2
    CARRIER_OR_ENERGY = 3


Transport = IntEnum(  # type: ignore[misc]
    "Transport",
    {constant(name): each.number for name, each in TRANSPORTS.items() if each.number is not None}
    | {"UDP_TEXT": 32},  # in place of UDP, where the other end is a command line
)


class ThreadRole(IntEnum):
    """In the order of OpenThread's otDeviceRole."""

    DISABLED = 0
    DETACHED = 1
    CHILD = 2
    ROUTER = 3
    LEADER = 4


class Header(Packed, frozen=True):
    kind: U8
    size: U16
    time_us: U64


class Message(Packed, frozen=True):
    pass


class Booted(Message, frozen=True):
    version: U32
    batch_address: U32  # of the records that wait to be sent: a U16 that counts their bytes, then those


class Packet(Message, frozen=True):
    """An IPv6 packet between a border router and the wire. It has a frame to itself, and gets no answer."""

    packet: bytes


# Commands. The time in the header is a stamp of the sender's choice. A command may be repeated, and each
# gets an `Answer` unless its stamp is 0.


class Configure(Message, frozen=True):
    """Also answered by `Configured`."""

    device_type: DeviceType
    channel: U8
    tx_power_dbm: I8
    cca_mode: CcaMode
    cca_threshold_dbm: I8
    max_children: U16
    is_full_device: bool
    buffers: U16
    heap_bytes: U32
    retry_delay_us: U32
    retries_back_off: bool
    direct_retries: U8
    indirect_retries: U8
    indirect_first: bool
    manages_queue: bool
    poll_ms: U32  # 0: only as OpenThread needs to
    fast_poll_ms: U32  # 0: no adaptive polling
    poll_backs_off: bool
    csl_period_us: U32  # 0: no CSL
    csl_timeout_s: U16
    csl_accuracy_ppm: U8
    child_timeout_s: U32
    supervision_interval_s: U16
    supervision_timeout_s: U16
    searches_for_parent: bool
    uses_allow_list: bool
    uses_remote_radio: bool
    eui64: U64
    pan_id: U16
    network_key: Bytes16
    timestamp_s: U64  # of the dataset
    routable_address: Bytes16  # for reaching the server; zeros if there is no border router


class AllowNeighbour(Message, frozen=True):
    eui64: U64


class StartThread(Message, frozen=True):
    pass


class StartFlow(Message, frozen=True):
    """To each end. Only the source needs the peer and the times. A second one changes the peer, and may
    bring the stop forward.
    """

    flow: U16
    transport: Transport
    is_source: bool
    peer: Bytes16  # a probe's is its short address, as a frame has it
    port: U16  # CoAP is served on its usual port, whatever this is
    first_sequence: U32
    start_us: U64
    stop_us: U64
    every_us: U64  # 0: bulk
    jitter_us: U64
    is_poisson: bool  # then `every_us` is the mean of exponential gaps
    seed: U32
    size_bytes: U32
    reply_bytes: U32
    is_counted: bool
    count: U32  # then the source makes no more messages than this
    backlog: U32  # and a reliable one first sends so many that were made before `first_sequence`
    turn: U16  # unless 0, it takes the place and the memory of the source's flow with the same one
    burst: U16
    batch: U16
    queue: U16
    segment_bytes: U16
    send_window_bytes: U16
    receive_window_bytes: U16
    block_bytes: U16
    is_observed: bool  # then the target opens the exchange, and needs the peer, the times and the seed
    connects_per_request: bool
    is_sealed: bool  # then `size_bytes` includes the scheme's overhead, and the target needs the peer too
    is_secure: bool = False
    shared_key: Bytes16 = bytes(16)
    longest_poll_ms: U32 = 0  # of its two ends, for which a handshake must wait


class JoinGroup(Message, frozen=True):
    address: Bytes16


class ServePage(Message, frozen=True):
    """Answer HTTP and CoAP requests for `/` with this text."""

    text: bytes


class Provide(Message, frozen=True):
    """A piece of a sensor's keys. They are a row of parts, each behind its size in two bytes."""

    offset: U16
    data: bytes


class LoadKeys(Message, frozen=True):
    """All has been provided."""

    size_bytes: U16
    overhead_bytes: U16  # what sealing must add to a reading
    boot_count: U32
    scheme: bytes  # its name


class StartRotations(Message, frozen=True):
    flow: U16
    number: U32  # of the rotation that ends at `next_us`
    start_us: U64
    next_us: U64
    rotation_us: U64  # 0: one session lasts for the whole boot
    boot_ms: U64  # on its readers' clock, which keeps the true time
    own_ns_per_second: U32  # what the node's clock counts in one of theirs


class SendNote(Message, frozen=True):
    """To the server: send this to the flow's source, over the mesh."""

    flow: U16
    at_us: U64
    note: bytes


class DropPackets(Message, frozen=True):
    start_us: U64
    stop_us: U64
    parts_per_million: U32
    seed: U32


class ConfigureProbe(Message, frozen=True):
    channel: U8
    tx_power_dbm: I8
    short_address: U16


class Flush(Message, frozen=True):
    """Asks for the records that are waiting for a full batch."""


# Records


class Configured(Message, frozen=True):
    address: Bytes16  # mesh-local, and the same whatever the node's place in the mesh


class RoleChanged(Message, frozen=True):
    role: ThreadRole
    rloc16: U16
    partition: U32
    addresses: bytes  # its unicast addresses, of 16 bytes each. It is sent when they change, too


class Answer(Message, frozen=True):
    stamp: U64  # the command's
    error: U8  # an otError; 0 if it was carried out


class Failed(Message, frozen=True):
    """The firmware's last words."""

    address: U32
    reason: bytes


class QueueDropped(Message, frozen=True):
    """OpenThread dropped a packet or a fragment from its send queue."""


class OutOfBuffers(Message, frozen=True):
    """OpenThread asked for a message buffer, and the pool had none."""


class MemoryTaken(Message, frozen=True):
    """The most since the boot."""

    buffers: U16
    heap_bytes: U32
    heap_refusals: U32
    other_bytes: U32  # for those buffers, and for flows and schemes


class FlowRecord(Message, frozen=True):
    flow: U16


class StreamReceived(FlowRecord, frozen=True):
    size_bytes: U32


class StreamBroken(FlowRecord, frozen=True):
    pass


class SourceFinished(FlowRecord, frozen=True):
    """The flow has stopped, and its queue is empty."""


class TransportSample(FlowRecord, frozen=True):
    """A sender's state when an acknowledgement has come, and its counts since the last sample."""

    cwnd_bytes: U16  # 0 for CoAP
    ssthresh_bytes: U16
    rtt_ms: U16  # 0 if there is no estimate
    segments: U8
    retransmissions: U8
    timeouts: U8
    fast_retransmissions: U8


class MessageDropped(FlowRecord, frozen=True):
    """It found the application's queue full. It counts as sent too."""

    sequence: U32


class MessageSent(FlowRecord, frozen=True):
    sequence: U32


class MessageDelivered(FlowRecord, frozen=True):
    sequence: U32


class MessageProgress(FlowRecord, frozen=True):
    """So much of a long message of a counted flow has arrived."""

    sequence: U32
    size_bytes: U32


class MemberAnswered(FlowRecord, frozen=True):
    """The reply of one member to a multicast."""

    sequence: U32
    address: Bytes16


class ObserverRegistered(FlowRecord, frozen=True):
    """The target of an observed flow has learnt that it is."""


class BroadcastHeard(FlowRecord, frozen=True):
    """By a probe, in a survey."""

    rssi_dbm: I8


class Stored(FlowRecord, frozen=True):
    """A sealed message, which the server cannot read."""

    message: bytes


class NoteBlock(FlowRecord, frozen=True):
    """A piece of what a sensor sends beside its readings, such as a wrapped key. It may come twice."""

    note: U16
    block: U8
    has_more: bool
    data: bytes


class Corrupted(FlowRecord, frozen=True):
    pass
