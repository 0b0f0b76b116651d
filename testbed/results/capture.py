"""Reads the frames of a capture: their MAC headers, and their payloads without Thread's encryption."""

import hmac
import os
import struct
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESCCM

LATEST_ROW_S = 62  # a frame's row waits up to a minute for its receiver: emulators/ns3/channel/fates.cc

_FILE_HEADER_BYTES, _RECORD_HEADER_BYTES = 24, 16
_READ_BYTES = 1 << 16
_RECORD = struct.Struct("<I4xI4x2xH")  # its second, its size, and that of the TAP header that follows
_ADDRESS_BYTES = (0, 0, 2, 8)
_SECURED, _ASKS_FOR_ACK = 0x08, 0x20
_LAST_GENERAL_TYPE = 3  # beacons, data, ACKs and commands have one layout
_LAST_HEADER_IES = (0x7E, 0x7F)
_BEFORE_PAYLOAD_IES, _LAST_PAYLOAD_IE = 0x7E, 0xF
_BYTE_NS, _PHY_HEADER_BYTES = 32_000, 6
_SECURITY_CONTROL = 0x0D  # level 5, key identifier mode 1: what Thread uses for data


def read_psdus(capture: Path) -> Iterator[bytes]:
    with capture.open("rb") as file:
        file.seek(_FILE_HEADER_BYTES)
        while len(head := file.read(_RECORD.size)) == _RECORD.size:
            _, size, tap_size = _RECORD.unpack(head)
            yield file.read(size - 4)[tap_size - 4 :]


class GrowingCapture:
    """Holds the latest frames by their numbers, while the air still writes more."""

    def __init__(self, path: Path) -> None:
        self.psdus: dict[int, bytes] = {}
        self.count = 0  # of those that were read
        self._path = path
        self._seconds: deque[int] = deque()  # in which those that it holds began
        self._read_bytes = _FILE_HEADER_BYTES
        self._unread, self._at = b"", 0

    def read_up_to(self, most: int, since_s: int) -> None:
        """As far as it has them: one is not written until all before it have ended. Older ones are let go."""
        while self.count < most and (self._take_frame() or self._read_more()):
            while self._seconds and self._seconds[0] < since_s:
                del self.psdus[self.count - len(self._seconds) + 1]
                self._seconds.popleft()

    def _take_frame(self) -> bool:
        if self._at + _RECORD.size > len(self._unread):
            return False
        second, size, tap_size = _RECORD.unpack_from(self._unread, self._at)
        if (end := self._at + _RECORD_HEADER_BYTES + size) > len(self._unread):
            return False
        self.count += 1
        self.psdus[self.count] = self._unread[end - size + tap_size : end]
        self._seconds.append(second)
        self._at = end
        return True

    def _read_more(self) -> bool:
        with self._path.open("rb", buffering=0) as file:
            more = os.pread(file.fileno(), _READ_BYTES, self._read_bytes)
        self._read_bytes += len(more)
        self._unread, self._at = self._unread[self._at :] + more, 0
        return bool(more)


def source_address(psdu: bytes) -> tuple[int, int]:
    """Its size in bytes, which is 0 if the frame has none, and its value."""
    if len(psdu) < 2 or psdu[0] & 7 > _LAST_GENERAL_TYPE or (end := _header_bytes(psdu)) + 2 > len(psdu):
        return 0, 0
    size_bytes = _ADDRESS_BYTES[psdu[1] >> 6]
    return size_bytes, int.from_bytes(psdu[end - size_bytes : end], "little")


def link_addresses(psdu: bytes) -> tuple[bytes, bytes]:
    """Of a data frame's sender and its receiver, with the highest byte first. Either may be empty."""
    if len(psdu) < 2 or (end := _header_bytes(psdu)) + 2 > len(psdu):
        return b"", b""
    target_bytes, source_bytes = _ADDRESS_BYTES[psdu[1] >> 2 & 3], _ADDRESS_BYTES[psdu[1] >> 6]
    at = 3 - (sequence_number(psdu) is None)
    at += 2 * (end - at > target_bytes + source_bytes)
    return psdu[end - source_bytes : end][::-1], psdu[at : at + target_bytes][::-1]


def sequence_number(psdu: bytes) -> int | None:
    return None if len(psdu) < 3 or psdu[1] & 0x31 == 0x21 else psdu[2]


def is_broadcast(psdu: bytes) -> bool:
    return link_addresses(psdu)[1] == b"\xff\xff"


def asks_for_ack(psdu: bytes) -> bool:
    return bool(psdu and psdu[0] & _ASKS_FOR_ACK)


def airtime_ns(psdu_bytes: int) -> int:
    return (_PHY_HEADER_BYTES + psdu_bytes) * _BYTE_NS


def plain_payload(psdu: bytes) -> bytes | None:
    """Of a data frame that is not secured, after all its IEs (IEEE 802.15.4-2015, 7.4.3.1)."""
    if len(psdu) < 2 or psdu[0] & (7 | _SECURED) != 1:
        return None
    at, has_ie = _end_of_header_ies(psdu, _header_bytes(psdu))
    while has_ie and at < len(psdu) - 2:
        head = int.from_bytes(psdu[at : at + 2], "little")
        at += 2 + (head & 0x7FF)
        has_ie = head >> 11 & 0xF != _LAST_PAYLOAD_IE
    return psdu[at:-2]


class Decrypter:
    """Undoes Thread's MAC encryption (IEEE 802.15.4-2006, 7.6.3). `later_keys` may still grow."""

    def __init__(self, *first_keys: bytes, later_keys: Sequence[bytes] = ()) -> None:
        self._first_keys = first_keys
        self._later_keys = later_keys
        self._checkers: dict[tuple[bytes, int], AESCCM] = {}

    def payload(self, psdu: bytes, sender_eui64: int) -> bytes | None:
        """Of any data frame. None if it is secured in another way than Thread's, or with another key."""
        if len(psdu) < 2 or psdu[0] & (7 | _SECURED) != 1 | _SECURED:
            return plain_payload(psdu)
        if len(psdu) < (at := _header_bytes(psdu)) + 12 or psdu[at] != _SECURITY_CONTROL:
            return None
        from cryptography.exceptions import InvalidTag  # slow to load, and most runs decrypt nothing
        from cryptography.hazmat.primitives.ciphers.aead import AESCCM

        nonce = sender_eui64.to_bytes(8) + psdu[at + 4 : at : -1] + b"\x05"
        key_index, secret_at = psdu[at + 5], _end_of_header_ies(psdu, at + 6)[0]
        for key in (*reversed(self._later_keys), *self._first_keys):
            if (key, key_index) not in self._checkers:
                self._checkers[key, key_index] = AESCCM(_mac_key(key, key_index), tag_length=4)
            with suppress(InvalidTag):
                return self._checkers[key, key_index].decrypt(nonce, psdu[secret_at:-2], psdu[:secret_at])
        return None


def _mac_key(network_key: bytes, key_index: int) -> bytes:
    """Thread's key derivation, of which it is the second half."""
    return hmac.digest(network_key, ((key_index - 1) % 128).to_bytes(4) + b"Thread", "sha256")[16:]


def _header_bytes(psdu: bytes) -> int:
    """Up to the end of the addresses (IEEE 802.15.4-2015, 7.2.1 and table 7-2)."""
    target_bytes, source_bytes = _ADDRESS_BYTES[psdu[1] >> 2 & 3], _ADDRESS_BYTES[psdu[1] >> 6]
    is_version_2, is_compressed = psdu[1] >> 4 & 3 == 2, bool(psdu[0] & 0x40)
    if not target_bytes and not source_bytes:
        pan_ids = int(is_version_2 and is_compressed)
    elif target_bytes and source_bytes:
        pan_ids = 2 - is_compressed - (is_version_2 and target_bytes == source_bytes == 8)
    else:
        pan_ids = 1 - (is_version_2 and is_compressed)
    return 3 - (is_version_2 and psdu[1] & 1) + 2 * pan_ids + target_bytes + source_bytes


def _end_of_header_ies(psdu: bytes, at: int) -> tuple[int, bool]:
    """Of those that begin there, if any, and whether payload IEs follow (IEEE 802.15.4-2015, 7.4.2.1)."""
    has_ie, head = psdu[1] & 0x32 == 0x22, 0
    while has_ie and at < len(psdu):
        head = int.from_bytes(psdu[at : at + 2], "little")
        at += 2 + (head & 0x7F)
        has_ie = head >> 7 & 0xFF not in _LAST_HEADER_IES
    return at, head >> 7 & 0xFF == _BEFORE_PAYLOAD_IES
