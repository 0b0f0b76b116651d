"""The messages between the controller and a host with which a debugger drives one emulated core."""

from testbed.wire.layout import U8, U32
from testbed.wire.link import Message


class SetTrap(Message, frozen=True):
    """A breakpoint; or, with `watched_bytes`, a watch on changes of memory."""

    address: U32
    watched_bytes: U32 = 0
    is_set: bool = True


class Halt(Message, frozen=True):
    """Before the core's next instruction."""


class Halted(Message, frozen=True):
    """Nothing moves anywhere until `Resume`. The messages below are for that time."""

    watched_address: U32  # or 0
    registers: bytes  # r0 to r15, then xPSR


class Peek(Message, frozen=True):
    """This one may come at any time, and for any host. A native node's addresses count from its image."""

    address: U32
    count: U32


class Peeked(Message, frozen=True):
    data: bytes  # none, unless all of it is plain memory: reading a register may change it


class Poke(Message, frozen=True):
    address: U32
    data: bytes


class SetRegister(Message, frozen=True):
    place: U8  # among those of `Halted`
    value: U32


class Resume(Message, frozen=True):
    for_one_instruction: bool = False
