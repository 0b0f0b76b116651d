"""Between the controller and an air that stands, for a copy of its process."""

from testbed.wire.layout import U32
from testbed.wire.link import Message


class Fork(Message, frozen=True):
    """The air sends it back. Then one byte brings the copy's files, as emulators/ns3/sync/forks.cc lists."""


class Forked(Message, frozen=True):
    pid: U32  # of a child of the controller; 0 if the process cannot be copied
    is_sound: bool  # no other thread stirred meanwhile. If one did, the copy must be killed
