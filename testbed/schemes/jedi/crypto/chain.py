"""Authenticates a signed session's readings, as the links of its hash chain are disclosed."""

import ctypes
import hmac
from dataclasses import dataclass, field
from enum import Enum

from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.library import HashUse, call, keyed_hash
from testbed.schemes.jedi.crypto.replays import Counters
from testbed.schemes.jedi.crypto.wrapped import TAG_BYTES, Schedule

_DISCLOSURE_LAG = 2


class Authenticity(Enum):
    UNSIGNED = "unsigned"
    PENDING = "pending"  # until its link is disclosed
    AUTHENTIC = "authentic"
    FORGED = "forged"
    LATE = "late"  # its link may have been public before it came, so its MAC proves nothing


@dataclass
class Reading:
    data: bytes
    session_id: bytes
    counter: int
    authenticity: Authenticity = Authenticity.UNSIGNED  # the reader changes it when it knows more


@dataclass
class Chain:
    """Any reader can make a reading with any counter, so only an authentic one uses its counter up."""

    session_id: bytes
    schedule: Schedule
    link: bytes  # the latest that is known
    number: int = 0
    # By counter and data; with the number of the link that each waits for, and its message.
    _waiting: dict[tuple[int, bytes], tuple[int, bytes, Reading]] = field(default_factory=dict)
    _authentic: Counters = field(default_factory=Counters)
    _late: Counters = field(default_factory=Counters)

    @property
    def size_bytes(self) -> int:
        waiting_bytes = sum(2 * len(message) for _, message, _ in self._waiting.values())
        return self._authentic.size_bytes + self._late.size_bytes + waiting_bytes

    def learn(self, number: int, link: bytes) -> None:
        (early_number, early), later = sorted([(number, link), (self.number, self.link)])
        is_in_range = number < self.schedule.intervals + _DISCLOSURE_LAG
        if not is_in_range or self._descend(*later, early_number) != early:
            raise JediError("the message is altered: its link is not of the signed hash chain")
        self.number, self.link = later
        self._settle()

    def admit(self, reading: Reading, message: bytes, interval: int, arrival_ms: int) -> bool:
        """False for a replay."""
        number, content = interval + _DISCLOSURE_LAG, (reading.counter, reading.data)
        if reading.counter in self._authentic or content in self._waiting:
            return False
        if arrival_ms < self.schedule.start_ms + number * self.schedule.interval_ms:
            reading.authenticity = Authenticity.PENDING
            self._waiting[content] = (number, message, reading)
            self._settle()
            return True
        if reading.counter in self._late:
            return False
        reading.authenticity = Authenticity.LATE
        self._late.add(reading.counter)
        return True

    def _settle(self) -> None:
        for content in [content for content, entry in self._waiting.items() if entry[0] <= self.number]:
            number, message, reading = self._waiting.pop(content)
            link = self._descend(self.number, self.link, number)
            mac = keyed_hash(HashUse.MAC, link, message[:-TAG_BYTES], TAG_BYTES)
            is_right = hmac.compare_digest(mac, message[-TAG_BYTES:])
            reading.authenticity = Authenticity.AUTHENTIC if is_right else Authenticity.FORGED
            if is_right:
                self._authentic.add(reading.counter)

    def _descend(self, number: int, link: bytes, to: int) -> bytes:
        buffer = ctypes.create_string_buffer(link, len(link))
        call("chain_descend", buffer, self.session_id, number, to)
        return buffer.raw
