"""Tells a file's format by its content."""

from pathlib import Path

from testbed.bounded_files import read_bounded
from testbed.chips.facts import ChipFacts
from testbed.chips.image_formats.intel_hex import is_intel_hex, read_intel_hex
from testbed.chips.image_formats.magic import is_elf
from testbed.chips.image_formats.piece import Piece
from testbed.chips.image_formats.uf2 import is_uf2, read_uf2
from testbed.errors import InputError

_MOST_FILE_BYTES = 16 << 20  # but for an ELF, whose debug sections are never read
_TELLING_BYTES = 4096


def start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_TELLING_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_image(path: Path, address: int | None, facts: ChipFacts) -> tuple[list[Piece], list[range]]:
    """`address` is that of a raw binary. Also gives the addresses that an ELF takes while it runs."""
    start = start_of(path)
    taken: list[range] = []
    if not start:
        raise InputError(f"{path} is empty")
    has_addresses = is_elf(start) or is_uf2(start) or is_intel_hex(start)
    if has_addresses and address is not None:
        raise InputError(f"{path} holds its own addresses, so it takes no `at`; that is for a raw binary")
    if address is not None:
        pieces = [Piece(address, read_bounded(path, _MOST_FILE_BYTES))]
    elif is_elf(start):
        from testbed.chips.image_formats.elf import read_elf

        pieces, taken = read_elf(path, facts)
    elif is_uf2(start):
        pieces = read_uf2(path, read_bounded(path, _MOST_FILE_BYTES), facts)
    elif is_intel_hex(start):
        pieces = read_intel_hex(path, read_bounded(path, _MOST_FILE_BYTES))
    else:
        raise InputError(
            f"{path} is not an ELF, Intel HEX or UF2 file. If it is a raw binary, give its address "
            f"with `at`, as in {{file: {path.name}, at: {facts.flash.start:#x}}}"
        )
    if not (pieces := [piece for piece in pieces if piece.data]):
        raise InputError(f"{path} puts nothing into flash")
    return pieces, taken
