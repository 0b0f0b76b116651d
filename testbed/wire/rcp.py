"""The console's messages that only a radio co-processor needs."""

from testbed.wire.console import CcaMode, Message
from testbed.wire.layout import I8, U8, U32


class ConfigureRcp(Message, frozen=True):
    """It speaks Spinel from then on."""

    tx_power_dbm: I8
    cca_mode: CcaMode
    cca_threshold_dbm: I8
    retry_delay_us: U32
    csl_accuracy_ppm: U8


class Spinel(Message, frozen=True):
    """A piece of the HDLC stream, either way. It has a frame to itself, and gets no answer."""

    data: bytes
