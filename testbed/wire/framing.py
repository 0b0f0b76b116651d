"""Checksummed frames among a console's text. nodes/console/framing.c is the other end."""

import binascii
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from testbed.wire.console import (
    ESCAPE,
    ESCAPE_MASK,
    FRAME_END,
    FRAME_START,
    MAX_PACKET_BYTES,
    Header,
    Message,
)
from testbed.wire.layout import packer, reader
from testbed.wire.protocol import CONSOLE

_CRC_START = 0xFFFF
_HEADER = packer(Header)
_SPECIAL = re.compile(b"[%c%c%c]" % (ESCAPE, FRAME_START, FRAME_END))
_ESCAPED = re.compile(b"%c(.)" % ESCAPE, re.DOTALL)
_LONGEST_FRAME_BYTES = 2 * (_HEADER.size + MAX_PACKET_BYTES + 4)
# A frame as far as it goes, or the end of one whose start was lost.
_FRAME = re.compile(b"%c([^%c%c]*)(%c?)|%c" % (FRAME_START, FRAME_START, FRAME_END, FRAME_END, FRAME_END))


class Record(NamedTuple):
    time_us: int
    message: Message


@dataclass(frozen=True)
class Frame:
    records: list[Record]
    raw: bytes  # as on the wire


@dataclass(frozen=True)
class DamagedFrame:
    pass


def encode(message: Message, time_us: int = 0) -> bytes:
    body = message.pack()
    content = _HEADER.pack(CONSOLE.kinds[type(message)], len(body), time_us) + body
    content += binascii.crc_hqx(content, _CRC_START).to_bytes(2)
    escaped = _SPECIAL.sub(lambda match: bytes([ESCAPE, match[0][0] ^ ESCAPE_MASK]), content)
    return bytes([FRAME_START]) + escaped + bytes([FRAME_END])


class Decoder:
    """Splits a console's output, in pieces of any size, into text and frames."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> Iterator[bytes | Frame | DamagedFrame]:
        data, self._unfinished = self._unfinished + data, b""
        position = 0
        for match in _FRAME.finditer(data):
            if match.start() > position:
                yield data[position : match.start()]
            position = match.end()
            if match[2]:
                yield _decode(match[0])
            elif position == len(data) and match[1] is not None and len(match[0]) < _LONGEST_FRAME_BYTES:
                self._unfinished = match[0]
            else:
                yield DamagedFrame()
        if position < len(data):
            yield data[position:]


def _decode(raw: bytes) -> Frame | DamagedFrame:
    content = _ESCAPED.sub(lambda match: bytes([match[1][0] ^ ESCAPE_MASK]), raw[1:-1])
    if binascii.crc_hqx(content, _CRC_START) != 0:
        return DamagedFrame()
    records = decode_records(content[:-2])
    return Frame(records, raw) if records else DamagedFrame()


def decode_records(batch: bytes) -> list[Record]:
    """None of them, unless all are whole."""
    records = []
    position = 0
    try:
        while position < len(batch):
            kind, size, time_us = _HEADER.unpack_from(batch, position)
            position += _HEADER.size + size
            records.append(Record(time_us, reader(CONSOLE.messages[kind])(batch[position - size : position])))
    except (IndexError, ValueError, struct.error):  # noise passes a checksum now and then
        return []
    return records if position == len(batch) else []
