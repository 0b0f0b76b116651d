"""The USB Flashing Format: blocks of 512 bytes, each with its own address."""

import struct
from pathlib import Path

from testbed.chips.facts import ChipFacts
from testbed.chips.image_formats.piece import Piece
from testbed.errors import InputError

_START, _END = b"UF2\nWQ]\x9e", 0x0AB16F30
_BLOCK = struct.Struct("<8s6I476sI")
_NOT_FOR_FLASH, _HOLDS_A_FILE, _NAMES_A_FAMILY = 0x1, 0x1000, 0x2000


def is_uf2(start: bytes) -> bool:
    return start.startswith(_START)


def read_uf2(path: Path, content: bytes, facts: ChipFacts) -> list[Piece]:
    """A file may serve several chips. As in a boot loader, the blocks for the others are passed over."""
    if len(content) % _BLOCK.size:
        raise InputError(f"{path} is cut short, in its UF2 block {len(content) // _BLOCK.size + 1}")
    pieces: list[Piece] = []
    other_families: set[int] = set()
    present = len(content) // _BLOCK.size
    for index, block in enumerate(_BLOCK.iter_unpack(content), 1):
        start, flags, address, size_bytes, _, total, family, data, end = block
        if (start, end) != (_START, _END) or size_bytes > len(data):
            raise InputError(f"{path}: its UF2 block {index} is damaged")
        if flags & (_NOT_FOR_FLASH | _HOLDS_A_FILE):
            continue
        if flags & _NAMES_A_FAMILY and family not in facts.uf2_families:
            other_families.add(family)
        elif total > present:
            raise InputError(f"{path} is cut short: it has {present} of its {total} UF2 blocks")
        else:
            pieces.append(Piece(address, data[:size_bytes]))
    if other_families and not pieces:
        found = ", ".join(f"{family:#010x}" for family in sorted(other_families)[:4])
        own = f"is {facts.uf2_families[0]:#010x}" if facts.uf2_families else "files name none"
        raise InputError(f"{path} is for another chip: its UF2 family is {found}; the {facts.title}'s {own}")
    return pieces
