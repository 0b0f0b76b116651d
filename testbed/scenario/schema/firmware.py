"""A node's `firmware`: how it is written, resolved, and written back."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, WrapValidator

from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP, Chip
from testbed.chips.facts import ChipChanges
from testbed.scenario.model import Firmware, ImageFirmware, OpenThreadFirmware, ProbeFirmware
from testbed.scenario.schema import fields
from testbed.scenario.schema.fields import Text, choice, length, number, quantity
from testbed.scenario.schema.form import Form, or_word
from testbed.scenario.syntax.named_files import is_read, named_path
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import SIZE
from testbed.scenario.syntax.yaml_reader import read_file

_PAGE_BYTES = 4096
_WORD_BYTES = 4
_EXTERNAL_MEMORY = range(0x60000000, 0xA0000000)

Word = Annotated[int, number(0, 2**32 - 1)]
MemorySize = Annotated[int, quantity(SIZE, _PAGE_BYTES, 64 << 20, _PAGE_BYTES)]


class MemoryForm(Form):
    kind = "memory"
    example = "{at: 0x60000000, size: 1MiB}"

    start: Annotated[int, number(0, 2**32 - 1, _PAGE_BYTES)] = Field(alias="at")
    size_bytes: MemorySize = Field(alias="size")


class RegisterForm(Form):
    kind = "register"
    example = "{at: 0x40003118, reads: 1}"

    address: Annotated[int, number(0, 2**32 - 1, _WORD_BYTES)] = Field(alias="at")
    value: Word = Field(alias="reads")


class ChipForm(Form):
    kind = "chip"
    example = "{base: cc2538, flash: 256KiB}"

    base: Annotated[Chip, choice("chip", Chip)]
    flash_bytes: MemorySize | None = Field(None, alias="flash")
    ram_bytes: MemorySize | None = Field(None, alias="ram")
    cycles_per_instruction: Annotated[float, number(0.5, 100, step=None)] | None = None
    memories: Annotated[tuple[MemoryForm, ...], length(0, 8, "at most 8 memories")] = ()
    registers: Annotated[tuple[RegisterForm, ...], length(0, 4096, "at most 4,096 registers")] = ()


def _is_chip_file(name: str) -> bool:
    return name.casefold().endswith((".yaml", ".yml"))


def _chip_or_file(value: object, read_mapping: Any) -> Any:
    if isinstance(value, str) and _is_chip_file(value):
        return value
    return or_word("chip", Chip, ChipForm).func(value, read_mapping)  # type: ignore[call-arg]


class FirmwareForm(Form):
    kind = "firmware"
    example = "{image: app.elf, chip: nrf52840}"

    openthread: Text | None = None
    application: Text | None = None
    image: Text | None = None
    chip: Annotated[ChipForm, WrapValidator(_chip_or_file, json_schema_input_type=str | ChipForm)] | None = (
        None
    )
    ready: fields.Pattern | None = None  # the same as the node's key


WrittenFirmware = Annotated[FirmwareForm, or_word("firmware", Literal["openthread", "probe"], FirmwareForm)]


def resolve_firmware(form: FirmwareForm | str, item: Item, context: str) -> Firmware:
    if isinstance(form, str):
        return ProbeFirmware() if form == "probe" else OpenThreadFirmware()
    keys = form.model_fields_set - {"ready"}
    if keys and keys <= {"openthread", "application"}:
        folders = {key: named_path(item.at(key), f"{context}.{key}", folder=True) for key in keys}
        return OpenThreadFirmware(folders.get("openthread"), folders.get("application"))
    if form.chip is None or keys != {"image", "chip"}:
        raise item.error(
            f"{context}: expected openthread, probe, {{openthread: TREE}}, {{application: FOLDER}} "
            "or {image: FILE, chip: nrf52840}"
        )
    image = named_path(item.at("image"), f"{context}.image")
    chip: Any = form.chip
    if isinstance(chip, str) and chip in CHIPS:
        return ImageFirmware(image, chip)
    place = item.at("chip")
    if not isinstance(chip, str):
        return ImageFirmware(image, chip.base, _changes(chip, place))
    file = named_path(place, f"{context}.chip")
    if not is_read(place):
        return ImageFirmware(image, DEFAULT_CHIP, chip_file=file)  # no view shows the chip
    place = read_file(file, chip)
    chip = ChipForm.read(place)
    return ImageFirmware(image, chip.base, _changes(chip, place), file)


def write_firmware(firmware: Firmware) -> str | dict[str, Any]:
    if isinstance(firmware, ProbeFirmware):
        return "probe"
    if isinstance(firmware, ImageFirmware):
        return {"image": str(firmware.image), "chip": _write_chip(firmware)}
    folders = {"openthread": firmware.tree, "application": firmware.application}
    return {key: str(folder) for key, folder in folders.items() if folder} or "openthread"


def _changes(form: ChipForm, item: Item) -> ChipChanges:
    facts = CHIPS[form.base]
    for key, size_bytes, most in (
        ("flash", form.flash_bytes, facts.flash),
        ("ram", form.ram_bytes, facts.ram),
    ):
        if size_bytes and size_bytes > len(most):
            raise item.at(key).error(f"{key}: the {facts.title} has at most {SIZE.write(len(most))}")
    memories = tuple(range(memory.start, memory.start + memory.size_bytes) for memory in form.memories)
    for index, memory in enumerate(memories):
        if memory[0] not in _EXTERNAL_MEMORY or memory[-1] not in _EXTERNAL_MEMORY:
            raise item.at("memories", index).error(f"memories: must lie {_between(_EXTERNAL_MEMORY)}")
    if any(lower.stop > upper.start for lower, upper in pairwise(sorted(memories, key=lambda m: m.start))):
        raise item.at("memories").error("memories: two of them overlap")
    for index, register in enumerate(form.registers):
        if any(register.address in memory for memory in (facts.flash, facts.ram, *memories)):
            raise item.at("registers", index).error(f"registers: {register.address:#x} lies in plain memory")
    registers = tuple((register.address, register.value) for register in form.registers)
    changes = ChipChanges(**form.given("base", "memories", "registers"))
    return replace(changes, memories=memories, registers=registers)


def _between(addresses: range) -> str:
    return f"from {addresses[0]:#x} to {addresses[-1]:#x}"


def _write_chip(firmware: ImageFirmware) -> str | dict[str, Any]:
    if firmware.chip_file and _is_chip_file(firmware.chip_file.name):  # a link may lead to any name
        return str(firmware.chip_file)
    changes = firmware.changes
    if changes == ChipChanges():
        return firmware.chip
    return ChipForm.write({"base": firmware.chip, **vars(changes)}, "memories", "registers") | {
        "memories": [{"at": hex(m.start), "size": SIZE.write(len(m))} for m in changes.memories],
        "registers": [{"at": hex(address), "reads": hex(value)} for address, value in changes.registers],
    }
