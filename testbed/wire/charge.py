"""What the air needs to tell the purposes of a node's time apart, and how it reports them."""

from enum import IntEnum

from testbed.wire.layout import I8, U16, U32, U64, Packed
from testbed.wire.link import Message
from testbed.wire.trace import Note


class Activity(IntEnum):
    ATTEMPT_BEGINS = 0  # at sending a frame, with its back-offs
    POLL_BEGINS = 1
    RETRY_BEGINS = 2
    POLL_RETRY_BEGINS = 3
    ATTEMPT_ENDS = 4  # on a node that listens anyway
    ATTEMPT_ENDS_AWAKE = 5  # on one that stays awake only because of it
    RADIO_SLEEPS = 6
    WINDOW_OPENS = 7  # or its crystal starts
    WINDOW_PLANNED = 8
    RADIO_SERVED = 9  # the stack has dealt with a frame that came, or with the fate of one that went
    CONSOLE_WOKE = 10
    # These nest, and each lasts until its WORK_ENDS.
    CIPHER_BEGINS = 11
    CONSOLE_BEGINS = 12
    JOB_BEGINS = 13
    JOB_PREEMPTED = 14
    WORK_ENDS = 15


class ActivityChanged(Note, frozen=True):
    activity: Activity


class Purpose(IntEnum):
    LISTENING = 0  # or, with the radio off, nothing
    POLLS = 1
    CSL = 2
    FLOW = 3
    RETRIES = 4
    FORWARDING = 5
    UPKEEP = 6
    CRYPTOGRAPHY = 7
    OTHER_FRAMES = 8
    CONSOLE = 9
    UNCLAIMED = 10  # the core woke, and nothing above came of it


class Consumer(IntEnum):
    RECEIVER = 0
    TRANSMITTER = 1
    CHIP = 2


class LoadsChanged(Message, frozen=True):
    """From a host to the air."""

    combination: U32


class ClearPurposes(Message, frozen=True):
    """From the controller: `PurposeTimes` count from now on."""


class PurposeTime(Packed, frozen=True):
    node: U16
    purpose: Purpose
    flow: U16  # its number, for that purpose
    consumer: Consumer
    power_dbm: I8  # of the transmitter
    combination: U32  # of the chip's loads
    spent_ns: U64


class PurposeTimes(Message, frozen=True):
    """In answer to `Sample`."""

    rows: bytes  # in the order of the nodes
