"""The console's messages for commissioning, changes of the dataset and factory resets."""

from enum import IntEnum

from testbed.wire.console import Message
from testbed.wire.layout import U8, U32, U64, Bytes16


class JoinerStep(IntEnum):
    """Where an attempt ended, from the least to the most progress."""

    NO_NETWORK = 0
    TIMED_OUT = 1
    REFUSED = 2
    NO_ENTRUST = 3


# Commands


class SetJoiner(Message, frozen=True):
    """Before `Configure`, whose dataset the node then does not take."""

    pskd: bytes


class StartCommissioner(Message, frozen=True):
    """It petitions whenever it is attached and not the commissioner."""


class AdmitJoiner(Message, frozen=True):
    """An entry that is there already stands. The commissioner forgets all when it stops."""

    eui64: U64
    pskd: bytes


class DismissJoiner(Message, frozen=True):
    eui64: U64


class ReplaceNeighbour(Message, frozen=True):
    """In the allow list."""

    old_address: U64
    new_address: U64


class ProposeDataset(Message, frozen=True):
    """To a leader. What it does not change is as in the pending dataset, or else in the active one."""

    least_timestamp_s: U64
    delay_ms: U32
    channel: U8  # 0: as it is
    has_key: bool
    key: Bytes16


class FactoryReset(Message, frozen=True):
    pass


# Records


class Blank(Message, frozen=True):
    """Just before `Booted`, if the node has no settings in its flash."""


class JoinerBegan(Message, frozen=True):
    has_own_pskd: bool  # and not one that was typed


class JoinerFailed(Message, frozen=True):
    step: JoinerStep
    pause_ms: U32  # until its next attempt; 0 if there is none


class Commissioned(Message, frozen=True):
    pass


class CommissionerChanged(Message, frozen=True):
    is_active: bool


class DatasetChanged(Message, frozen=True):
    """Sent for each dataset that is later than the first, also more than once."""

    is_pending: bool
    timestamp_s: U64  # the active one
    delay_ms: U32
    channel: U8
    key: Bytes16
