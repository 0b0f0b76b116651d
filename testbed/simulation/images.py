"""A node's image files: what they put into its flash, and which function an address lies in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP
from testbed.chips.facts import ChipFacts
from testbed.chips.image_formats.magic import is_elf
from testbed.chips.image_formats.piece import Piece
from testbed.chips.image_formats.reading import read_image, start_of
from testbed.errors import InputError
from testbed.scenario.model.firmware import ImageFile, ImageFirmware
from testbed.scenario.syntax.units import SIZE

_ERASED = b"\xff"
_GAP = re.compile(rb"\xff{4096,}")  # a raw binary must spell out what lies between its parts
_WORD_BYTES = 4


@dataclass(frozen=True)
class Files:
    """All that one node runs."""

    paths: tuple[Path, ...]

    @property
    def name(self) -> str:
        return " and ".join(path.name for path in self.paths)

    @property
    def elves(self) -> list[Path]:
        return [path for path in self.paths if is_elf(start_of(path))]


@dataclass(frozen=True)
class Programmed:
    """A chip as it leaves the programmer. Each content starts at its memory's first address."""

    flash: bytes
    settings: bytes
    occupied_bytes: int  # of the flash


class _Run(NamedTuple):
    """Addresses that one file fills without a gap."""

    start: int
    stop: int
    file: int


def program(firmware: ImageFirmware) -> Programmed:
    """Refuses files that the chip could not run."""
    facts, files = CHIPS[firmware.chip], firmware.files
    room = facts.flash[: firmware.changes.flash_bytes]
    pieces = [_read(file, facts, firmware.changes.ram_bytes) for file in files]
    runs = sorted(run for index, own in enumerate(pieces) for run in _runs(files[index].path, index, own))
    in_flash = [run for run in runs if run.start not in facts.settings]
    for run in runs:
        memory, what = (facts.settings, "settings") if run.start in facts.settings else (room, "flash")
        _check_inside(files[run.file].path, range(run.start, run.stop), memory, f"the {facts.title}'s {what}")
    for lower, upper in pairwise(runs):
        if upper.start < lower.stop and not _share_settings(lower, upper, pieces, facts):
            raise InputError(
                f"{files[lower.file].path} and {files[upper.file].path} overlap, "
                f"from {upper.start:#x} to {min(lower.stop, upper.stop) - 1:#x}"
            )
    everything = [piece for own in pieces for piece in own]
    flash = _content(everything, room)
    _check_boots(files, in_flash, flash, room, facts)
    gaps = (
        gap
        for file, own in zip(files, pieces, strict=True)
        if file.address is not None and file.address in room
        for gap in _GAP.findall(own[0].data)
    )
    occupied_bytes = sum(run.stop - run.start for run in in_flash) - sum(map(len, gaps))
    return Programmed(flash, _content(everything, facts.settings), occupied_bytes)


def flash_content(image: Path) -> bytes:
    """Of an image for the built-in firmware's chip."""
    return program(ImageFirmware(image, DEFAULT_CHIP)).flash


def describe_address(files: Files, address: int) -> str:
    """As "main (0x1a4)", from whichever ELF holds the address."""
    from cpp_demangle import demangle  # few runs need these

    from testbed.chips.image_formats.elf import function_at

    address &= ~1  # the Thumb bit
    for path in files.paths:
        if name := function_at(path, address):
            with suppress(ValueError):  # it is not mangled
                name = demangle(name) if name.startswith("_Z") else name
            return f"{name} ({address:#x})"
    return f"no known function ({address:#x})" if files.elves else f"the code at {address:#x}"


def _read(file: ImageFile, facts: ChipFacts, ram_bytes: int | None) -> list[Piece]:
    pieces, taken = read_image(file.path, file.address, facts)
    _check_ram(file.path, taken, facts, ram_bytes)
    return pieces


def _runs(path: Path, index: int, pieces: Iterable[Piece]) -> Iterator[_Run]:
    """A file may say the same twice, but must not contradict itself."""
    start, data = 0, bytearray()
    for piece in sorted(piece for piece in pieces if not piece.is_padding):
        if piece.address > start + len(data):
            if data:
                yield _Run(start, start + len(data), index)
            start, data = piece.address, bytearray()
        known = data[piece.address - start : piece.stop - start]
        if not piece.data.startswith(known):
            raise InputError(f"{path} overlaps itself: it has two different contents for {piece.address:#x}")
        data += piece.data[len(known) :]
    yield _Run(start, start + len(data), index)


def _share_settings(lower: _Run, upper: _Run, pieces: Sequence[Sequence[Piece]], facts: ChipFacts) -> bool:
    """A boot loader and its application often carry the same ones."""
    if upper.start not in facts.settings:
        return False
    both = slice(upper.start - facts.settings.start, min(lower.stop, upper.stop) - facts.settings.start)
    first, second = (_content(pieces[run.file], facts.settings)[both] for run in (lower, upper))
    return first == second


def _content(pieces: Iterable[Piece], memory: range) -> bytes:
    content = bytearray()
    for piece in sorted(pieces, key=lambda piece: not piece.is_padding):
        if piece.address in memory:
            content += _ERASED * (piece.stop - memory.start - len(content))
            content[piece.address - memory.start : piece.stop - memory.start] = piece.data
    return bytes(content)


def _check_boots(
    files: Sequence[ImageFile], runs: Sequence[_Run], flash: bytes, room: range, facts: ChipFacts
) -> None:
    def is_filled(address: int) -> bool:
        return any(run.start <= address < run.stop for run in runs)

    names = " and ".join(str(file.path) for file in files)
    puts = f"{names} {'puts' if len(files) == 1 else 'put'} nothing"
    if not runs:
        raise InputError(f"{puts} into flash")
    advice = "An application needs its boot loader: give both, as in `image: [boot.hex, app.hex]`"
    table = room.start
    if facts.boot_pointer_from_end:
        pointer = room.stop - facts.boot_pointer_from_end
        if not is_filled(pointer):
            raise InputError(
                f"{puts} at {pointer:#x}, where the {facts.title} looks for its boot address. {advice}. "
                "For an image that was built for less flash, describe the chip with `flash`"
            )
        table = int.from_bytes(flash[pointer - room.start :][:_WORD_BYTES], "little")
    if table in room and not is_filled(table):
        raise InputError(
            f"{puts} at {table:#x}, where the {facts.title} boots; the content starts at "
            f"{runs[0].start:#x}. {advice}"
        )


def _check_ram(path: Path, taken: Iterable[range], facts: ChipFacts, most_bytes: int | None) -> None:
    # ARMv7-M keeps a whole region for RAM, whatever a chip has of it.
    in_ram = [span for span in taken if span and span.start >> 29 == facts.ram.start >> 29]
    for span in in_ram:
        _check_inside(path, span, facts.ram, f"the {facts.title}'s RAM")
    if most_bytes and (ram_bytes := sum(map(len, in_ram))) > most_bytes:
        raise InputError(f"{path} needs {ram_bytes} bytes of RAM, but the chip has {most_bytes}")


def _check_inside(path: Path, span: range, room: range, what: str) -> None:
    if span.start not in room or span.stop > room.stop:
        raise InputError(
            f"{path} loads {len(span)} bytes at {span.start:#x}, outside {what} "
            f"({SIZE.write(len(room))} from {room.start:#x})"
        )
