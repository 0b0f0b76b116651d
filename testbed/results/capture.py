"""Reads the packets of a 6LoWPAN mesh out of its capture."""

import hmac
import os
import struct
from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from testbed.transports.description import TCP, UDP

_FILE_HEADER_BYTES = 24
_RECORD = struct.Struct("<8xI4x2xH")  # its size, and that of the TAP header that follows
_ADDRESS_BYTES = (0, 0, 2, 8)
_UNICAST_DATA, _TYPE_AND_FLAGS, _SECURED = 0x21, 0x27, 0x08
_ASKS_FOR_ACK = 0x20
_LAST_GENERAL_TYPE = 3  # beacons, data, ACKs and commands have one layout
_LAST_HEADER_IES = (0x7E, 0x7F)
_BEFORE_PAYLOAD_IES, _LAST_PAYLOAD_IE = 0x7E, 0xF
_BYTE_NS, _PHY_HEADER_BYTES = 32_000, 6
_IPV6_HEADER_BYTES = 40
_OPTION_HEADERS = (0, 43)  # hop-by-hop and routing, which RPL adds
_SECURITY_CONTROL = 0x0D  # level 5, key identifier mode 1: what Thread uses for data
THREADS_PORTS = {19788, 61631}  # of its link upkeep and its management, at both ends
_BLOCKS = 5  # of AES: enough to reach the end of a transport header


class Packet(NamedTuple):
    next_header: int
    identity: bytes  # the start of its transport header, with the checksum; the same at every hop
    transport_at: int = 0  # in the frame's payload
    target_interface: bytes = b""  # the end of its destination, as far as the header has it


def read_psdus(capture: Path) -> Iterator[bytes]:
    with capture.open("rb") as file:
        file.seek(_FILE_HEADER_BYTES)
        while len(head := file.read(_RECORD.size)) == _RECORD.size:
            size, tap_size = _RECORD.unpack(head)
            yield file.read(size - 4)[tap_size - 4 :]


class GrowingCapture:
    """Reads frames by their numbers, while the air still writes more."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = array("Q", [_FILE_HEADER_BYTES])  # of frame 1, and so on

    def count_up_to(self, most: int) -> int:
        """How many frames it has. One that has ended is not written until all before it have, too."""
        if most >= len(self._offsets):
            with self._path.open("rb") as file:
                file.seek(self._offsets[-1])
                while most >= len(self._offsets) and (head := file.read(_RECORD.size)):
                    self._offsets.append(file.seek(_RECORD.unpack(head)[0] - 4, os.SEEK_CUR))
        return len(self._offsets) - 1

    def read(self, numbers: Collection[int]) -> dict[int, bytes]:
        """Of those that were counted."""
        psdus = {}
        with self._path.open("rb") as file:
            for number in sorted(numbers):
                file.seek(self._offsets[number - 1])
                size, tap_size = _RECORD.unpack(file.read(_RECORD.size))
                psdus[number] = file.read(size - 4)[tap_size - 4 :]
        return psdus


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
    """Undoes Thread's MAC encryption (IEEE 802.15.4-2006, 7.6.3).

    The MIC is checked only to tell several network keys apart. `later_keys` may still grow.
    """

    def __init__(self, network_key: bytes, later_keys: Sequence[bytes] = ()) -> None:
        self._network_key = network_key
        self._later_keys = later_keys
        self._ciphers: dict[int, CipherContext] = {}
        self._checkers: dict[tuple[bytes, int], AESCCM] = {}

    def payload(self, psdu: bytes, sender_eui64: int) -> bytes | None:
        """Of a secured frame: its start, and zeros in place of the rest."""
        start = self.payload_start(psdu, sender_eui64) if psdu[0] & _SECURED else None
        return start and start.ljust(len(psdu) - _skip_ies(psdu, _header_bytes(psdu) + 6) - 6, b"\0")

    def whole_payload(self, psdu: bytes, sender_eui64: int) -> bytes | None:
        """Of any data frame. None if it is secured in another way than Thread's, or with another key."""
        if len(psdu) < 2 or not psdu[0] & _SECURED:
            return plain_payload(psdu)
        if len(psdu) < (at := _header_bytes(psdu)) + 12 or psdu[at] != _SECURITY_CONTROL:
            return None
        return self._with_any_key(psdu, at, nonce=sender_eui64.to_bytes(8) + psdu[at + 4 : at : -1] + b"\x05")

    def payload_start(self, psdu: bytes, sender_eui64: int, *, of_any: bool = False) -> bytes | None:
        """Of a data frame to one node, or with `of_any` also of one to all."""
        if len(psdu) < 12 or psdu[0] & _TYPE_AND_FLAGS | of_any * _ASKS_FOR_ACK != _UNICAST_DATA:
            return None
        at = _header_bytes(psdu)
        if not psdu[0] & _SECURED:
            return psdu[_skip_ies(psdu, at) : -2]
        if len(psdu) < at + 12 or psdu[at] != _SECURITY_CONTROL:
            return None
        prefix = b"\x01" + sender_eui64.to_bytes(8) + psdu[at + 4 : at : -1] + b"\x05\x00"
        if self._later_keys:
            return self._with_any_key(psdu, at, nonce=prefix[1:-1])
        secret = psdu[_skip_ies(psdu, at + 6) : -6][: 16 * _BLOCKS]
        counters = b"".join([prefix + bytes([block]) for block in range(1, _BLOCKS + 1)])
        stream = self._cipher(psdu[at + 5]).update(counters)[: len(secret)]
        return (int.from_bytes(secret) ^ int.from_bytes(stream)).to_bytes(len(secret))

    def _cipher(self, key_index: int) -> CipherContext:
        if key_index not in self._ciphers:
            key = _mac_key(self._network_key, key_index)
            self._ciphers[key_index] = Cipher(algorithms.AES(key), modes.ECB()).encryptor()
        return self._ciphers[key_index]

    def _with_any_key(self, psdu: bytes, at: int, nonce: bytes) -> bytes | None:
        key_index, secret_at = psdu[at + 5], _skip_ies(psdu, at + 6)
        for key in (*reversed(self._later_keys), self._network_key):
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


def _skip_ies(psdu: bytes, at: int) -> int:
    return _end_of_header_ies(psdu, at)[0]


def _end_of_header_ies(psdu: bytes, at: int) -> tuple[int, bool]:
    """Of those that begin there, if any, and whether payload IEs follow (IEEE 802.15.4-2015, 7.4.2.1)."""
    has_ie, head = psdu[1] & 0x32 == 0x22, 0
    while has_ie and at < len(psdu):
        head = int.from_bytes(psdu[at : at + 2], "little")
        at += 2 + (head & 0x7F)
        has_ie = head >> 7 & 0xFF not in _LAST_HEADER_IES
    return at, head >> 7 & 0xFF == _BEFORE_PAYLOAD_IES


class Reassembly:
    """Tells when a node has got the last fragment of a packet whose transport header is not compressed."""

    def __init__(self) -> None:
        self._begun: dict[tuple[str, bytes], tuple[Packet, int]] = {}  # each with how much has come

    def add(self, sender: str, payload: bytes) -> Packet | None:
        """The packet, if it is whole now. Fragments come in order."""
        head = payload[(at := _mesh_header_bytes(payload)) : at + 5].ljust(5, b"\0")
        size_bytes, key = int.from_bytes(head[:2]) & 0x7FF, (sender, payload[1:at] + head[2:4])
        if head[0] >> 3 == 0b11100:
            if key not in self._begun or self._begun[key][1] != 8 * head[4]:
                return None
            packet, have_bytes = self._begun.pop(key)
            have_bytes += len(payload) - at - 5
        elif not (first := parse_packet(payload)) or head[0] >> 3 != 0b11000:
            return first
        else:
            packet, have_bytes = first, _IPV6_HEADER_BYTES + len(payload) - first.transport_at
        if have_bytes >= size_bytes:
            return packet
        self._begun[key] = (packet, have_bytes)
        return None


def _mesh_header_bytes(payload: bytes) -> int:
    if payload[0] >> 6 != 0b10:
        return 0
    return 1 + (payload[0] & 0xF == 0xF) + (2 if payload[0] & 0x20 else 8) + (2 if payload[0] & 0x10 else 8)


def parse_packet(payload: bytes) -> Packet | None:
    """The packet that a 6LoWPAN payload begins, if it begins one (RFC 4944, RFC 6282)."""
    payload = payload.ljust(16 * _BLOCKS, b"\0")
    at = _mesh_header_bytes(payload)
    if payload[at] >> 3 == 0b11000:  # a first fragment
        at += 4
    first, second = payload[at : at + 2]
    if first >> 5 != 0b011 or second & 0x08:  # not IPHC, or multicast
        return None
    is_compressed = first & 0x04
    at += 2 + (second >> 7) + (4, 3, 1, 0)[first >> 3 & 3]
    source_bytes = (0 if second & 0x40 else 16, 8, 2, 0)[second >> 4 & 3]
    target_bytes = (16, 8, 2, 0)[second & 3]
    start = at + (not is_compressed) + (first & 3 == 0) + source_bytes + target_bytes
    try:
        packet = _transport(payload, start, None if is_compressed else payload[at])
    except IndexError:  # its options go on in another fragment
        return None
    return packet and packet._replace(target_interface=payload[start - min(8, target_bytes) : start])


def _transport(payload: bytes, at: int, next_header: int | None) -> Packet | None:
    """A `next_header` of None says that the header at `at` is compressed."""
    while next_header is None and payload[at] >> 4 == 0b1110:
        next_header, at = (None, at + 1) if payload[at] & 1 else (payload[at + 1], at + 2)
        at += 1 + payload[at]
    while next_header in _OPTION_HEADERS:
        next_header, at = payload[at], at + 8 * (1 + payload[at + 1])
    if next_header is not None:
        return Packet(next_header, payload[at : at + (18 if next_header == TCP else 8)], at)
    if payload[at] >> 2 != 0b111100:  # not UDP with its checksum
        return None
    is_a_flows = not THREADS_PORTS.issuperset(udp_ports(payload[at] & 3, payload[at + 1 : at + 5]))
    return Packet(UDP, payload[at : at + 19].ljust(19, b"\0")) if is_a_flows else None


def udp_ports(mode: int, field: bytes) -> tuple[int, int]:
    """Of the source and the destination (RFC 6282, 4.3.3)."""
    if mode == 3:
        return 0xF0B0 | field[0] >> 4, 0xF0B0 | field[0] & 0xF
    if mode == 2:
        return 0xF000 | field[0], int.from_bytes(field[1:3])
    return int.from_bytes(field[:2]), 0xF000 | field[2] if mode else int.from_bytes(field[2:4])
