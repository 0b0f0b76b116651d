"""What the firmware notes of packets and messages, and the rows that the air makes of that."""

from dataclasses import dataclass
from enum import IntEnum, auto

from testbed.wire.layout import U8, U16, U32, U64, Packed
from testbed.wire.link import Hearing, Message
from testbed.wire.trace import Note


class Reason(IntEnum):
    """Why a packet or a message got no further. testbed/mesh/flows/reasons.py has the words for each."""

    UNDER_WAY = 0
    WAITS_AT_SOURCE = auto()
    UNSEEN = auto()
    CROWDED_OUT = auto()
    NO_BUFFERS = auto()
    EVICTED = auto()
    QUEUE_FULL = auto()
    QUEUED_TOO_LONG = auto()
    NO_ROUTE = auto()
    NO_ADDRESS = auto()
    QUERY_FAILED = auto()
    NO_WAY_OUT = auto()
    NOT_PASSED_ON = auto()
    HOP_LIMIT = auto()
    CHILD_GONE = auto()
    THREAD_STOPPED = auto()
    OUT_OF_REACH = auto()
    NO_ACK = auto()
    NEXT_OFF = auto()
    ACKS_LOST = auto()
    BROADCAST_MISSED = auto()
    CHANNEL_BUSY = auto()
    FRAGMENT_LATE = auto()
    FRAGMENT_ASTRAY = auto()
    PACKET_LOSS = auto()
    FRAME_LOSS = auto()
    POWER_LOST = auto()
    WAS_OFF = auto()
    NOT_A_NEIGHBOUR = auto()
    INSECURE = auto()
    MALFORMED = auto()
    NOT_TAKEN = auto()
    NO_SOCKET = auto()
    NO_SESSION = auto()
    IGNORED = auto()
    NO_WIRED_ROUTE = auto()


class Sending(IntEnum):
    UNFINISHED = 0
    SENT = 1
    NO_ACK = 2
    BUSY = 3


# The workloads' notes. `flow` is the number by which the ends know it.


@dataclass(frozen=True)
class MessageMade(Note):
    flow: U16
    sequence: U32


@dataclass(frozen=True)
class MessageReleased(Note):
    """Its source will not send it again."""

    flow: U16
    sequence: U32
    is_crowded_out: bool


@dataclass(frozen=True)
class MessageRead(Note):
    """All of it has arrived, or all of its reply."""

    flow: U16
    sequence: U32


@dataclass(frozen=True)
class PieceLoaded(Note):
    """These bytes of a message go into the node's next datagram, or its next write to a stream."""

    flow: U16
    sequence: U32
    is_reply: bool
    offset: U32
    count: U16
    whole_bytes: U32


@dataclass(frozen=True)
class DatagramComes(Note):
    flow: U16
    is_aside: bool  # it has none of the pieces that were loaded


@dataclass(frozen=True)
class StreamCleared(Note):
    stream: U32


@dataclass(frozen=True)
class StreamWritten(Note):
    stream: U32
    count: U16


@dataclass(frozen=True)
class SegmentComes(Note):
    stream: U32
    flow: U16
    offset: U32
    count: U16


# The stack's notes. A `head` is the start of an IPv6 packet, and `buffer` stands for one of its messages.


@dataclass(frozen=True)
class PacketMade(Note):
    head: bytes


@dataclass(frozen=True)
class PacketNotMade(Note):
    reason: Reason


@dataclass(frozen=True)
class PacketRouted(Note):
    is_for_node: bool
    is_for_mesh: bool
    head: bytes


@dataclass(frozen=True)
class PacketDropped(Note):
    reason: Reason
    head: bytes  # without one, it is the packet that was routed last


@dataclass(frozen=True)
class PacketWired(Note):
    """From the wired network."""

    sender: U16
    receiver: U16  # NO_NODE if it has no route
    takes_ns: U64
    head: bytes


@dataclass(frozen=True)
class BufferHeld(Note):
    buffer: U32
    is_frame: bool  # it holds the frame that was taken last, and not the packet that was routed last


@dataclass(frozen=True)
class BufferDropped(Note):
    buffer: U32
    reason: Reason


@dataclass(frozen=True)
class BufferFreed(Note):
    buffer: U32


@dataclass(frozen=True)
class ForwardingStopped(Note):
    pass


@dataclass(frozen=True)
class FrameBuilt(Note):
    """The node's data frames are this one until the next is built."""

    buffer: U32  # 0 if it is for a neighbour alone, and Thread's own
    offset: U16
    end: U16
    whole_bytes: U16
    destination: U16  # 0xFFFE for an extended address
    is_indirect: bool
    mark: U32  # of the payload's end, which relays keep


@dataclass(frozen=True)
class FrameFinished(Note):
    sending: Sending
    tries: U8  # that it was allowed; 0 if that depends on a child's polls


@dataclass(frozen=True)
class FrameTaken(Note):
    mic: U32
    mark: U32


@dataclass(frozen=True)
class FrameRefused(Note):
    mic: U32
    reason: Reason


@dataclass(frozen=True)
class FrameDropped(Note):
    """The one that was taken last."""

    reason: Reason


# Between the controller and the air


@dataclass(frozen=True)
class FollowMember(Message):
    member: U16
    flow: U16  # the members of a multicast have one between them
    source: U16
    target: U16
    has_journeys: bool  # or else its packets are only told from those of other flows
    is_bulk: bool
    is_multicast: bool
    is_reliable: bool
    is_transfer: bool
    is_sealed: bool
    is_secure: bool


@dataclass(frozen=True)
class Hop(Packed):
    time_ns: U64
    waited_ns: U64
    member: U16
    sequence: U32
    is_bulk: bool
    is_reply: bool
    node: U16
    next_node: U16
    packets: U32
    frames: U32
    attempts: U32
    has_arrived: bool
    frame: U32  # 0 if none was on the air
    is_indirect: bool


@dataclass(frozen=True)
class Verdict(Packed):
    time_ns: U64
    member: U16
    sequence: U32
    is_settled: bool  # or else it holds only for now
    is_reply: bool
    node: U16
    why: U8  # a Reason
    next_node: U16
    has_frame: bool  # one that failed, which the rest is about
    attempts: U16
    frame: U32
    fate: U8  # a Fate, if there were attempts
    culprit: U16
    hearing: Hearing


@dataclass(frozen=True)
class HopCount(Packed):
    member: U16
    hops: U8
    packets: U32


@dataclass(frozen=True)
class Hops(Message):
    rows: bytes


@dataclass(frozen=True)
class Verdicts(Message):
    rows: bytes


@dataclass(frozen=True)
class HopCounts(Message):
    rows: bytes


@dataclass(frozen=True)
class AskVerdicts(Message):
    """The answer also has those of the messages that are still followed. Asking changes nothing."""

    has_drained: bool  # a transport that is still trying has had its time


@dataclass(frozen=True)
class AskLastHops(Message):
    """The run is over."""


@dataclass(frozen=True)
class AskHopCounts(Message):
    pass
