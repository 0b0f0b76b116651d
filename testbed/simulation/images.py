"""A node's ELF: what goes into its flash, and which function an address lies in."""

from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import ARMAttributesSection, SymbolTableSection

from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP, Chip
from testbed.chips.facts import ChipChanges, ChipFacts
from testbed.errors import InputError
from testbed.scenario.syntax.units import SIZE

_MICROCONTROLLER = ord("M")  # Arm's build attribute Tag_CPU_arch_profile


def flash_content(image: Path, chip: Chip = DEFAULT_CHIP, changes: ChipChanges | None = None) -> bytes:
    """From the flash's first address on. Refuses an image that the chip could not run."""
    facts, changes = CHIPS[chip], changes or ChipChanges()
    try:
        with image.open("rb") as file:
            elf = ELFFile(file)
            _check_architecture(image, elf, facts)
            segments = [(s.header, s.data()) for s in elf.iter_segments("PT_LOAD")]
    except (ELFError, OSError, OverflowError, ValueError) as error:
        raise InputError(f"{image} cannot be read as an ELF file: {error}") from error
    room = facts.flash[: changes.flash_bytes]
    flash = bytearray()
    ram_bytes = 0
    for segment, data in segments:
        if len(data) < segment.p_filesz:
            raise InputError(f"{image} is cut short")
        if data and segment.p_paddr not in facts.ignored:
            _check_inside(image, segment.p_paddr, len(data), room, f"the {facts.title}'s flash")
            offset = segment.p_paddr - room.start
            flash += b"\xff" * (offset + len(data) - len(flash))
            flash[offset : offset + len(data)] = data
        # ARMv7-M keeps a whole region for RAM, whatever a chip has of it.
        if segment.p_memsz and segment.p_vaddr >> 29 == facts.ram.start >> 29:
            _check_inside(image, segment.p_vaddr, segment.p_memsz, facts.ram, f"the {facts.title}'s RAM")
            ram_bytes += segment.p_memsz
    if not flash:
        raise InputError(f"{image} puts nothing into flash")
    if changes.ram_bytes and ram_bytes > changes.ram_bytes:
        raise InputError(f"{image} needs {ram_bytes} bytes of RAM, but the chip has {changes.ram_bytes}")
    return bytes(flash)


def _check_architecture(image: Path, elf: ELFFile, facts: ChipFacts) -> None:
    if elf["e_machine"] != "EM_ARM":
        raise InputError(f"{image} is built for {elf.get_machine_arch()}, not for Arm's {facts.core}")
    if elf["e_type"] != "ET_EXEC":
        raise InputError(f"{image} is an object file or a library, not a linked image")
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
            f"{image} is built for the Arm architecture {tags.get('TAG_CPU_NAME', tags['TAG_CPU_ARCH'])}, "
            f"which the {facts.title}'s {facts.core} cannot run"
        )


def _check_inside(image: Path, address: int, size_bytes: int, room: range, what: str) -> None:
    if address not in room or address + size_bytes > room.stop:
        raise InputError(
            f"{image} loads {size_bytes} bytes at {address:#x}, outside {what} "
            f"({SIZE.write(len(room))} from {room.start:#x})"
        )


def describe_address(image: Path, address: int) -> str:
    """As "main (0x1a4)". A C++ name stays as the linker has it."""
    address &= ~1  # the Thumb bit
    with image.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            if (
                symbol["st_info"]["type"] == "STT_FUNC"
                and 0 <= address - (symbol["st_value"] & ~1) < symbol["st_size"]
            ):
                return f"{symbol.name} ({address:#x})"
    return f"no known function ({address:#x})"
