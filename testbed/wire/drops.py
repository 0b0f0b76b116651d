"""What built-in nodes drop of the packets that only the capture can follow."""

from dataclasses import dataclass

from testbed.wire.layout import U8, U16, U32, U64
from testbed.wire.link import Message


@dataclass(frozen=True)
class WatchDrops(Message):
    """From now on the air tells of each."""


@dataclass(frozen=True)
class StackDropped(Message):
    dropped_ns: U64
    why: U8  # a journeys.Reason
    culprit: U16  # who kept the channel busy, or NO_NODE
    mic: U32  # of the frame by which it came, if it has no head
    head: bytes  # the start of its IPv6 packet
