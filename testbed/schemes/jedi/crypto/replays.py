"""What a reader remembers, so that nothing opens twice."""

import hashlib
import struct

_PAGE_COUNTERS = 4096
_PAGE_BYTES = 700  # its bits, and Python's own
_FILTER_BYTES = 16 << 20


class Counters:
    """A set of a session's counters, at a bit each. It has no window, so no reading is too late for it."""

    def __init__(self) -> None:
        self._pages: dict[int, int] = {}

    def __contains__(self, counter: int) -> bool:
        page, place = divmod(counter, _PAGE_COUNTERS)
        return bool(self._pages.get(page, 0) >> place & 1)

    def add(self, counter: int) -> None:
        page, place = divmod(counter, _PAGE_COUNTERS)
        self._pages[page] = self._pages.get(page, 0) | 1 << place

    @property
    def size_bytes(self) -> int:
        return len(self._pages) * _PAGE_BYTES


class ClosedSessions:
    """A Bloom filter of session keys. It never misses one, and its size is fixed.

    After a million sessions it takes one new session in 10^10 for a closed one.
    """

    def __init__(self) -> None:
        self._bits = bytearray()  # most readers never close a session

    def __contains__(self, key: bytes) -> bool:
        return bool(self._bits) and all(self._bits[byte] >> bit & 1 for byte, bit in _places(key))

    def add(self, key: bytes) -> None:
        self._bits = self._bits or bytearray(_FILTER_BYTES)
        for byte, bit in _places(key):
            self._bits[byte] |= 1 << bit


def _places(key: bytes) -> list[tuple[int, int]]:
    words = struct.unpack("<8I", hashlib.sha256(key).digest())
    return [divmod(word % (8 * _FILTER_BYTES), 8) for word in words]
