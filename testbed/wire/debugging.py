"""The messages between the controller and a host with which a debugger drives one emulated core."""

from dataclasses import dataclass

from testbed.wire.layout import U8, U32
from testbed.wire.link import Message


@dataclass(frozen=True)
class SetTrap(Message):
    """A breakpoint; or, with `watched_bytes`, a watch on changes of memory."""

    address: U32
    watched_bytes: U32 = 0
    is_set: bool = True


@dataclass(frozen=True)
class Halt(Message):
    """Before the core's next instruction."""


@dataclass(frozen=True)
class Halted(Message):
    """Nothing moves anywhere until `Resume`. The messages below are for that time."""

    watched_address: U32  # or 0
    registers: bytes  # r0 to r15, then xPSR


@dataclass(frozen=True)
class Peek(Message):
    """This one may come at any time, and for any host. A native node's addresses count from its image."""

    address: U32
    count: U32


@dataclass(frozen=True)
class Peeked(Message):
    data: bytes  # none, unless all of it is plain memory: reading a register may change it


@dataclass(frozen=True)
class Poke(Message):
    address: U32
    data: bytes


@dataclass(frozen=True)
class SetRegister(Message):
    place: U8  # among those of `Halted`
    value: U32


@dataclass(frozen=True)
class Resume(Message):
    for_one_instruction: bool = False
