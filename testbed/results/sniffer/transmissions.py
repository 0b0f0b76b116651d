"""A frame on the air, with what became of it."""

from typing import NamedTuple

from testbed.results.capture import airtime_ns


class Reception(NamedTuple):
    node: str | None
    fate: str
    culprit: str | None
    is_hidden: bool | None


class Transmission(NamedTuple):
    number: int
    time_ns: int
    sender: str
    is_ack: bool
    psdu: bytes
    receptions: list[Reception]

    @property
    def end_ns(self) -> int:
        return self.time_ns + airtime_ns(len(self.psdu))
