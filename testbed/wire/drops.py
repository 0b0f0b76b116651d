"""What built-in nodes drop of the packets that only the capture can follow."""

from testbed.wire.layout import U8, U16, U32, U64
from testbed.wire.link import Message


class WatchDrops(Message, frozen=True):
    """From now on the air tells of each."""


class StackDropped(Message, frozen=True):
    dropped_ns: U64
    why: U8  # a journeys.Reason
    culprit: U16  # who kept the channel busy, or NO_NODE
    mic: U32  # of the frame by which it came, if it has no head
    head: bytes  # the start of its IPv6 packet
