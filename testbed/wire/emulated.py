"""The messages that only a host of emulated chips knows."""

import json
from enum import IntEnum
from typing import Self

from testbed.wire.layout import F64, U8, U16, U32, U64, Packed
from testbed.wire.link import Message


class NoticeCause(IntEnum):
    """Why a real chip may act otherwise than its model."""

    UNMODELLED_REGISTER = 0
    UNMODELLED_RADIO_MODE = 1
    RADIO_WITHOUT_CRYSTAL = 2
    WATCHDOG_RESET = 3
    UNMODELLED_DEVICE_COMMAND = 4  # `address` is the command
    HARMLESS_REGISTER = 5  # it is not modelled, but nothing in a run depends on it


class Trap(IntEnum):
    """Why a core faults. Each is the number of its bit in CFSR, or 32 more than that in HFSR."""

    FETCH_VIOLATION = 0
    DATA_VIOLATION = 1
    UNSTACKING_VIOLATION = 3
    STACKING_VIOLATION = 4
    FETCH_ERROR = 8
    BUS_ERROR = 9
    UNSTACKING_ERROR = 11
    STACKING_ERROR = 12
    UNDEFINED_INSTRUCTION = 16
    INVALID_STATE = 17
    INVALID_RETURN = 18
    NO_COPROCESSOR = 19
    UNALIGNED = 24
    DIVISION_BY_ZERO = 25
    VECTOR_ERROR = 33
    SUPERVISOR_CALL = 62  # that cannot be taken
    BREAKPOINT = 63


class Aftermath(IntEnum):
    """What has come of a core's fault."""

    NONE = 0  # no handler was run
    IN_HANDLER = 1
    RETURNED = 2
    RESET = 3
    LOOPS = 4
    LOCKUP = 5
    RETRIES = 6
    RESETS_AGAIN = 7


class Load(IntEnum):
    """What draws current. Each is the number of a bit in a combination."""

    POWERED = 0
    CPU = 1
    RX = 2
    TX = 3
    FLASH = 4  # being written or erased
    CRYSTAL_START = 5
    CRYSTAL = 6
    FAST_CLOCK = 7  # for a timer at up to 1 MHz, or another peripheral
    FAST_TIMER = 8
    UART = 9
    DMA = 10
    LDO = 11  # the linear regulator, in place of the DC/DC converter
    LIGHT_SLEEP = 12
    PIN_EVENT = 13  # a GPIOTE channel that waits for an edge
    ADC = 14
    FRUGAL_RC = 15  # the sleep clock's RC oscillator, in its ultra-low-power mode
    SYSTEM_OFF = 16
    RAM_OFF_32K = 17  # these four add up to the RAM that keeps no content
    RAM_OFF_64K = 18
    RAM_OFF_128K = 19
    RAM_OFF_256K = 20


class ConsolePort(IntEnum):
    UART0 = 0
    UART1 = 1
    RTT = 2  # its channel 0; the others count on from here
    ANY = 255


def combination_of(*loads: Load) -> int:
    return sum(1 << load for load in loads)


def loads_in(combination: int) -> frozenset[Load]:
    return frozenset(load for load in Load if combination >> load & 1)


class AddMemory(Message, frozen=True):
    """From a user's description of a chip, as is `FixRegister`."""

    start: U32
    size_bytes: U32


class FixRegister(Message, frozen=True):
    """It reads as this whatever is written."""

    address: U32
    value: U32


class ProgramSettings(Message, frozen=True):
    """What the image puts into the chip's page of settings, from its first address."""

    content: bytes


class WatchConsoles(Message, frozen=True):
    """For a user's image, whose console may be on any port."""

    typed_into: ConsolePort


class ConsoleSource(Message, frozen=True):
    """The node's next `ConsoleOutput` is from this port, and not from UART0."""

    port: U8


class UnheardInput(Message, frozen=True):
    """This was typed while the firmware had no console open."""

    data: bytes


class UsbAwaited(Message, frozen=True):
    """The firmware has looked for a USB cable."""


class SetDrift(Message, frozen=True):
    """How much too fast the node's crystals run, from its next boot on. Without it they are exact."""

    sleep_ppm: F64
    fast_ppm: F64


class AttachDevice(Message, frozen=True):
    """Comes before the node's first `PowerOn`. A node's devices are numbered as they come."""

    description: bytes  # a JSON object: its `kind`, and the pins, buses and settings that this kind takes

    @classmethod
    def of(cls, kind: str, **keys: object) -> Self:
        return cls(json.dumps({"kind": kind, **keys}).encode())


class SetDeviceInput(Message, frozen=True):
    """What the world does to a device from that time on, whether the node is on or off."""

    device: U8
    value: F64  # NaN gives the input back to what feeds it
    name: bytes  # such as a button's `pressed`


class Reading(Packed, frozen=True):
    """A row of a file that `AttachDevice` names under `readings`."""

    time_ns: U64  # from `StartReadings`
    value: F64


class StartReadings(Message, frozen=True):
    pass


class ChangeCause(IntEnum):
    FIRMWARE = 0
    RESTART = 1  # the chip lost its power, or was reset
    HELD = 2  # by `SetDeviceInput`, as is the next
    LET_GO = 3


class DeviceChanged(Message, frozen=True):
    device: U8
    cause: ChangeCause
    value: F64
    name: bytes  # such as an LED's `brightness`


class DeviceCharge(Message, frozen=True):
    """In answer to `Sample`."""

    node: U16
    device: U8
    charge_uc: F64


class Notice(Message, frozen=True):
    """The firmware did, for the first time, something to which a real chip may react otherwise."""

    cause: NoticeCause
    address: U32
    pc: U32


class CoreFault(Message, frozen=True):
    """The run goes on, unless this is the story of a `Fault`."""

    trap: Trap
    aftermath: Aftermath
    address: U32
    pc: U32
    lr: U32
    count: U32  # of this fault at this place, up to 100; for RESETS_AGAIN, of the resets
    ago_ns: U64


class NoticeCount(Message, frozen=True):
    """In answer to `Sample`, if it has grown."""

    cause: NoticeCause
    address: U32
    count: U64


class CpuTime(Packed, frozen=True):
    node: U16
    busy_ns: U64
    pc: U32
    ram_bytes: U32  # that have been written since power-on; 0 unless asked for


class CpuTimes(Message, frozen=True):
    rows: bytes


class LoadTime(Packed, frozen=True):
    node: U16
    combination: U32
    spent_ns: U64


class LoadTimes(Message, frozen=True):
    """In answer to `Sample`."""

    rows: bytes  # one for each combination of loads that a node has had


class OwnReset(Message, frozen=True):
    """The chip starts again, and not because it was told to."""
