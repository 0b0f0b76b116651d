"""What the firmware notes of packets and messages, and the rows that the air makes of that."""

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


class MessageMade(Note, frozen=True):
    flow: U16
    sequence: U32


class MessageReleased(Note, frozen=True):
    """Its source will not send it again."""

    flow: U16
    sequence: U32
    is_crowded_out: bool


class MessageRead(Note, frozen=True):
    """All of it has arrived, or all of its reply."""

    flow: U16
    sequence: U32


class PieceLoaded(Note, frozen=True):
    """These bytes of a message go into the node's next datagram, or its next write to a stream."""

    flow: U16
    sequence: U32
    is_reply: bool
    offset: U32
    count: U16
    whole_bytes: U32


class DatagramComes(Note, frozen=True):
    flow: U16
    is_aside: bool  # it has none of the pieces that were loaded


class StreamCleared(Note, frozen=True):
    stream: U32


class StreamWritten(Note, frozen=True):
    stream: U32
    count: U16


class SegmentComes(Note, frozen=True):
    stream: U32
    flow: U16
    offset: U32
    count: U16


# The stack's notes. A `head` is the start of an IPv6 packet, and `buffer` stands for one of its messages.


class PacketMade(Note, frozen=True):
    head: bytes


class PacketNotMade(Note, frozen=True):
    reason: Reason


class PacketRouted(Note, frozen=True):
    is_for_node: bool
    is_for_mesh: bool
    head: bytes


class PacketDropped(Note, frozen=True):
    reason: Reason
    head: bytes  # without one, it is the packet that was routed last


class PacketWired(Note, frozen=True):
    """From the wired network."""

    sender: U16
    receiver: U16  # NO_NODE if it has no route
    takes_ns: U64
    head: bytes


class BufferHeld(Note, frozen=True):
    buffer: U32
    is_frame: bool  # it holds the frame that was taken last, and not the packet that was routed last


class BufferDropped(Note, frozen=True):
    buffer: U32
    reason: Reason


class BufferFreed(Note, frozen=True):
    buffer: U32


class ForwardingStopped(Note, frozen=True):
    pass


class FrameBuilt(Note, frozen=True):
    """The node's data frames are this one until the next is built."""

    buffer: U32  # 0 if it is for a neighbour alone, and Thread's own
    offset: U16
    end: U16
    whole_bytes: U16
    destination: U16  # 0xFFFE for an extended address
    is_indirect: bool
    mark: U32  # of the payload's end, which relays keep


class FrameFinished(Note, frozen=True):
    sending: Sending
    tries: U8  # that it was allowed; 0 if that depends on a child's polls


class FrameTaken(Note, frozen=True):
    mic: U32
    mark: U32


class FrameRefused(Note, frozen=True):
    mic: U32
    reason: Reason


class FrameDropped(Note, frozen=True):
    """The one that was taken last."""

    reason: Reason


# Between the controller and the air


class FollowMember(Message, frozen=True):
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


class Hop(Packed, frozen=True):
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


class Verdict(Packed, frozen=True):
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


class HopCount(Packed, frozen=True):
    member: U16
    hops: U8
    packets: U32


class Hops(Message, frozen=True):
    rows: bytes


class Verdicts(Message, frozen=True):
    rows: bytes


class HopCounts(Message, frozen=True):
    rows: bytes


class AskVerdicts(Message, frozen=True):
    """The answer also has those of the messages that are still followed. Asking changes nothing."""

    has_drained: bool  # a transport that is still trying has had its time


class AskLastHops(Message, frozen=True):
    """The run is over."""


class AskHopCounts(Message, frozen=True):
    pass
