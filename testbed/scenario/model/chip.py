"""The chip of a user's image: a built-in one by name, or a description of how it differs from one."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP, Chip
from testbed.chips.facts import ChipChanges
from testbed.scenario.keys import Keys, Value, key, section, values
from testbed.scenario.keys.shapes import listed
from testbed.scenario.syntax.named_files import is_read
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import SIZE
from testbed.scenario.syntax.yaml_reader import read_file

_PAGE_BYTES = 4096
_WORD_BYTES = 4
_EXTERNAL_MEMORY = range(0x60000000, 0xA0000000)

_CHIP_NAME = values.choice("chip", CHIPS)
_MEMORY_SIZE = values.quantity(SIZE, _PAGE_BYTES, 64 << 20, _PAGE_BYTES)


def word(step: int) -> Value[int]:
    number = values.integer(0, 2**32 - 1, step)
    in_hex = {"type": ["integer", "string"], "pattern": "^0[xX][0-9a-fA-F]{1,8}$"}
    return Value(number.read, hex, {**number.schema, **in_hex}, "0 to 0xFFFFFFFF")


class Memory(Keys):
    kind = "memory"
    example = "{at: 0x60000000, size: 1MiB}"

    start: int = key("at", word(_PAGE_BYTES), "Its first address. It must lie from 0x60000000 to 0x9FFFFFFF.")
    size_bytes: int = key("size", _MEMORY_SIZE, "Its size, in whole pages of 4 KiB.")


class Register(Keys):
    kind = "register"
    example = "{at: 0x40003118, reads: 1}"

    address: int = key("at", word(_WORD_BYTES), "The register's address.")
    value: int = key("reads", word(1), "The value that it reads as, whatever is written to it.")


class ChipDescription(Keys):
    kind = "chip"
    title = "Chip"
    example = "{base: cc2538, flash: 256KiB}"

    base: Chip = key("base", _CHIP_NAME, "The built-in chip that yours differs from.")
    flash_bytes: int | None = key(
        "flash", _MEMORY_SIZE, "The size of its flash, which is at most that of the base.", default=None
    )
    ram_bytes: int | None = key(
        "ram", _MEMORY_SIZE, "The size of its RAM, which is at most that of the base.", default=None
    )
    cycles_per_instruction: float | None = key(
        "cycles_per_instruction",
        values.real(0.5, 100),
        "The clock cycles that an instruction takes, in place of the base's mean.",
        default=None,
    )
    memories: tuple[Memory, ...] = key(
        "memories",
        listed(section(Memory), "at most 8 memories", most=8),
        "Up to 8 further ranges of plain memory.",
        default=(),
    )
    registers: tuple[Register, ...] = key(
        "registers",
        listed(section(Register), "at most 4,096 registers", most=4096),
        "Up to 4,096 registers that have a fixed value.",
        default=(),
    )


@dataclass(frozen=True)
class ChosenChip:
    base: Chip
    changes: ChipChanges = field(default_factory=ChipChanges)
    file: Path | None = None


def _read_chip(item: Item, context: str) -> ChosenChip:
    if not isinstance(item.value, str):
        return _read_description(item, context)
    if not _is_chip_file(item.value):
        return ChosenChip(_CHIP_NAME.read(item, context))
    file = values.FILE.read(item, context)
    if not is_read(item):
        return ChosenChip(DEFAULT_CHIP, file=file)  # no view shows the chip
    return replace(_read_description(read_file(file, item.value), ""), file=file)


def _read_description(item: Item, context: str) -> ChosenChip:
    chip = ChipDescription.read(item, context)
    facts = CHIPS[chip.base]
    for name, size_bytes, most in (
        ("flash", chip.flash_bytes, facts.flash),
        ("ram", chip.ram_bytes, facts.ram),
    ):
        if size_bytes and size_bytes > len(most):
            raise item.at(name).error(f"{name}: the {facts.title} has at most {SIZE.write(len(most))}")
    memories = tuple(range(memory.start, memory.start + memory.size_bytes) for memory in chip.memories)
    for index, memory in enumerate(memories):
        if memory[0] not in _EXTERNAL_MEMORY or memory[-1] not in _EXTERNAL_MEMORY:
            cause = f"must lie from {_EXTERNAL_MEMORY[0]:#x} to {_EXTERNAL_MEMORY[-1]:#x}"
            raise item.at("memories", index).error(f"memories: {cause}")
    if any(lower.stop > upper.start for lower, upper in pairwise(sorted(memories, key=lambda m: m.start))):
        raise item.at("memories").error("memories: two of them overlap")
    for index, register in enumerate(chip.registers):
        if any(register.address in memory for memory in (facts.flash, facts.ram, *memories)):
            raise item.at("registers", index).error(f"registers: {register.address:#x} lies in plain memory")
    registers = tuple((register.address, register.value) for register in chip.registers)
    changes = ChipChanges(chip.flash_bytes, chip.ram_bytes, chip.cycles_per_instruction, memories, registers)
    return ChosenChip(chip.base, changes)


def _write_chip(chip: ChosenChip) -> str | dict[str, Any]:
    if chip.file and _is_chip_file(chip.file.name):  # a link may lead to any name
        return str(chip.file)
    if (changes := chip.changes) == ChipChanges():
        return chip.base
    return ChipDescription(
        chip.base,
        changes.flash_bytes,
        changes.ram_bytes,
        changes.cycles_per_instruction,
        tuple(Memory(memory.start, len(memory)) for memory in changes.memories),
        tuple(Register(*register) for register in changes.registers),
    ).write()


def _is_chip_file(name: str) -> bool:
    return name.casefold().endswith((".yaml", ".yml"))


CHIP = Value(
    _read_chip,
    _write_chip,
    {
        "anyOf": [
            _CHIP_NAME.schema,
            {"type": "string", "pattern": r"\.[yY][aA]?[mM][lL]$"},
            section(ChipDescription).schema,
        ]
    },
    f"{_CHIP_NAME.shown}, a YAML file, {section(ChipDescription).shown}",
)
