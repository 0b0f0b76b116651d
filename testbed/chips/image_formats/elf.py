"""A linked ELF: what it puts into flash and RAM, and its functions."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import ARMAttributesSection, SymbolTableSection
from elftools.elf.segments import Segment

from testbed.chips.facts import ChipFacts
from testbed.chips.image_formats.magic import is_elf
from testbed.chips.image_formats.piece import Piece
from testbed.errors import InputError

_FUNCTION = 2  # STT_FUNC
_MICROCONTROLLER = ord("M")  # Arm's build attribute Tag_CPU_arch_profile


def read_elf(path: Path, facts: ChipFacts) -> tuple[list[Piece], list[range]]:
    """Also gives the addresses that each segment takes while it runs."""
    try:
        with path.open("rb") as file:
            elf = ELFFile(file)
            _check_architecture(path, elf, facts)
            segments = list(elf.iter_segments("PT_LOAD"))
            pieces = [piece for segment in segments for piece in _pieces(path, elf, segment)]
    except (ELFError, OSError, OverflowError, ValueError) as error:
        raise InputError(f"{path} cannot be read as an ELF file: {error}") from error
    return pieces, [range(s["p_vaddr"], s["p_vaddr"] + s["p_memsz"]) for s in segments]


def function_at(path: Path, address: int) -> str | None:
    """Its name as the linker has it. None also for a file that is no ELF."""
    functions, names = _functions(path, path.stat().st_mtime_ns)
    at = next((name_at for start, end, name_at in functions if start <= address < end), None)
    return None if at is None else names[at:].partition(b"\0")[0].decode(errors="replace")


@lru_cache(maxsize=8)
def _functions(path: Path, modified_ns: int) -> tuple[list[tuple[int, int, int]], bytes]:
    """Each one's start, its end, and its place among the names, which follow.

    pyelftools takes half a second for an image's symbols. `modified_ns` tells a rebuilt file from the last.
    """
    with path.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab") if is_elf(file.peek()) else None
        if not isinstance(table, SymbolTableSection):
            return [], b""
        symbols, names = table.data(), table.stringtable.data()
    if table.elffile.elfclass == 32:
        fields = struct.iter_unpack("<IIIB3x", symbols)
    else:
        fields = ((at, value, size, kind) for at, kind, value, size in struct.iter_unpack("<IB3xQQ", symbols))
    return [(v & ~1, (v & ~1) + size, at) for at, v, size, kind in fields if kind & 0xF == _FUNCTION], names


def _pieces(path: Path, elf: ELFFile, segment: Segment) -> Iterator[Piece]:
    """Only the sections: a linker may start a segment below them, with the file's own header."""
    data, address = segment.data(), segment["p_paddr"]
    if len(data) < segment["p_filesz"]:
        raise InputError(f"{path} is cut short")
    if not elf.num_sections():
        yield Piece(address, data)
    sections = sorted(
        (section["sh_offset"] - segment["p_offset"], section["sh_size"], section["sh_addralign"])
        for section in elf.iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS"
    )
    stop = 0
    for start, size_bytes, alignment in sections:
        if size_bytes and 0 <= start < len(data):
            if stop and 0 < start - stop < alignment:
                yield Piece(address + stop, data[stop:start], is_padding=True)
            stop = start + size_bytes
            yield Piece(address + start, data[start:stop])


def _check_architecture(path: Path, elf: ELFFile, facts: ChipFacts) -> None:
    if elf["e_machine"] != "EM_ARM":
        raise InputError(f"{path} is built for {elf.get_machine_arch()}, not for Arm's {facts.core}")
    if elf["e_type"] != "ET_EXEC":
        raise InputError(f"{path} is an object file or a library, not a linked image")
    section = elf.get_section_by_name(".ARM.attributes")
    tags = {
        attribute.tag: attribute.value
        for vendor in (section.iter_subsections("aeabi") if isinstance(section, ARMAttributesSection) else ())
        for scope in vendor.iter_subsubsections()
        for attribute in scope.iter_attributes()
    }
    if "TAG_CPU_ARCH" in tags and (
        tags["TAG_CPU_ARCH"] not in facts.architectures
        or tags.get("TAG_CPU_ARCH_PROFILE") != _MICROCONTROLLER
    ):
        raise InputError(
            f"{path} is built for the Arm architecture {tags.get('TAG_CPU_NAME', tags['TAG_CPU_ARCH'])}, "
            f"which the {facts.title}'s {facts.core} cannot run"
        )
