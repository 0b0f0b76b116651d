"""Intel HEX."""

import re
from pathlib import Path

from testbed.chips.image_formats.piece import Piece
from testbed.errors import InputError

_RECORD = re.compile(r":(?:[0-9A-Fa-f]{2})+")
_COMMENTS = ("#", ";", "//")
_DATA, _END = 0, 1
_BASE_SHIFTS = {2: 4, 4: 16}  # a segment's address, and the upper half of a linear one
_ENTRY_POINTS = (3, 5)  # the core takes its own from the vector table


def is_intel_hex(start: bytes) -> bool:
    return b"\0" not in start and bool(re.search(rb"(?:^|[\r\n\xbf])[ \t]*:[0-9A-Fa-f]{8}", start))


def read_intel_hex(path: Path, content: bytes) -> list[Piece]:
    pieces: list[Piece] = []
    base = end_line = last_line = 0
    for number, written in enumerate(re.split(r"\r*\n|\r", content.decode("utf-8-sig", "replace")), 1):
        line = written.strip().rstrip("\x1a")  # with which DOS ends a file
        if not line or line.startswith(_COMMENTS):
            continue
        place, last_line = f"{path}:{number}", number
        if end_line:
            raise InputError(
                f"{place}: the file goes on after its end record in line {end_line}; "
                "give each image as a file of its own"
            )
        kind, offset, data = _read_record(place, line)
        if kind == _DATA:
            pieces.append(Piece(base + offset, data))
        elif kind == _END:
            end_line = number
        elif kind in _BASE_SHIFTS and len(data) == 2:
            base = int.from_bytes(data) << _BASE_SHIFTS[kind]
        elif kind not in _ENTRY_POINTS:
            raise InputError(f"{place}: Intel HEX has no record of type {kind:02X} with {len(data)} bytes")
    if not end_line:
        raise InputError(f"{path}:{last_line}: the file is cut short: its end record :00000001FF is missing")
    return pieces


def _read_record(place: str, line: str) -> tuple[int, int, bytes]:
    import bincopy  # few runs need it

    if not _RECORD.fullmatch(line):
        raise InputError(f"{place}: not an Intel HEX record, which is a colon and pairs of hex digits")
    if len(line) != (length := 11 + 2 * int(line[1:3], 16)):
        raise InputError(f"{place}: the record has {len(line)} characters, but its count asks for {length}")
    try:
        kind, offset, _, data = bincopy.unpack_ihex(line)
    except bincopy.Error:
        raise InputError(
            f"{place}: bad checksum: the record ends in {line[-2:]}, "
            f"but its bytes give {bincopy.crc_ihex(line[1:-2]):02X}"
        ) from None
    return kind, offset, bytes(data)
