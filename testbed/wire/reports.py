"""How the air runs on without the controller, and the batches in which it reports on the way."""

from enum import IntEnum

from testbed.wire.layout import U8, U16, U32, U64, Bytes16, Packed
from testbed.wire.link import Message


class Handling(IntEnum):
    """Of a console's record. A frame gets the least of its records'."""

    NEWS = 0  # the controller may act on it
    QUIET = 1  # it only counts it
    ROW = 2  # and takes it as a `RecordRow`


class Meter(IntEnum):
    RECEIVING = 0
    SENDING = 1  # its key is the power in dBm, as a byte
    RETRIES = 2
    BUSY = 3
    LOADS = 4  # its key is their combination
    DEVICE = 5  # its key is the device's place in its node's list


# From the controller to the air


class RecordKind(Packed, frozen=True):
    handling: Handling
    size_bytes: U16  # with any other, a record is news


class ClassifyRecords(Message, frozen=True):
    kinds: bytes  # a `RecordKind` for each of the console's messages


class SiftConsoles(Message, frozen=True):
    """From now on, the air reads the frames of these nodes."""

    nodes: bytes  # U16 each


class RunOn(Message, frozen=True):
    """As `RunUntil`, but by way of waypoints: each whole second, and each time of the two timetables.

    It stops at the first after any news. At the others it takes the sample that is due, and goes on.
    """

    stops_at_news: bool  # as in `RunUntil`
    tells_each_waypoint: bool  # or else only the last before any message that is not one of rows
    sample_ns: U64
    sample_every_ns: U64
    reading_ns: U64  # a second timetable of samples
    reading_every_ns: U64


class BreakOff(Message, frozen=True):
    """Stops the air at one of its next waypoints, if it is running on."""


# From the air to the controller


class Passed(Message, frozen=True):
    """All that happened before this waypoint has been told, but for samples."""

    captured_frames: U32  # that the capture had then
    ends_batch: bool


class RecordRow(Packed, frozen=True):
    heard_ns: U64  # when its frame ended
    time_us: U64
    node: U16
    kind: U8
    body: Bytes16


class Records(Message, frozen=True):
    rows: bytes


class Totals(Message, frozen=True):
    """A column for the next `Sampled`. One that does not come is all zeros, or NaN for `BUSY`."""

    meter: Meter
    key: U32
    amounts: bytes  # F64 for each sample and node


class Sampled(Message, frozen=True):
    times_ns: bytes  # U64 each


class SampledWhole(Message, frozen=True):
    """Follows the answers to a `Sample` that the air has taken by itself."""
