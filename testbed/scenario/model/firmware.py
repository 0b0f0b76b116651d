"""What a node runs: the project's firmware, its probe, or a user's image."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testbed.chips.catalogue import Chip
from testbed.chips.facts import ChipChanges
from testbed.scenario.keys import Keys, key, more_keys, section, values
from testbed.scenario.keys.shapes import or_word
from testbed.scenario.model.chip import CHIP, ChosenChip


class OpenThreadFirmware(Keys):
    """The project's firmware."""

    tree: Path | None = key(
        "openthread",
        values.FOLDER,
        "Your own OpenThread tree, to build on in place of the pinned one.",
        default=None,
    )
    application: Path | None = key(
        "application",
        values.FOLDER,
        "Your own C or C++ sources, which are compiled into the built-in firmware.",
        default=None,
    )


@dataclass(frozen=True)
class ImageFirmware:
    """A user's own ELF."""

    image: Path
    chip: Chip
    changes: ChipChanges = field(default_factory=ChipChanges)
    chip_file: Path | None = field(default=None, compare=False)  # where `chip` and `changes` came from


@dataclass(frozen=True)
class ProbeFirmware:
    """The project's link-survey firmware, which has no stack."""


Firmware = OpenThreadFirmware | ImageFirmware | ProbeFirmware


class _AnyFirmware(Keys):
    """Which of these keys are written decides the kind of firmware."""

    kind = "firmware"
    title = "Firmware"
    example = "{image: app.elf, chip: nrf52840}"

    built_in: dict[str, Any] = more_keys(OpenThreadFirmware.defined_keys().values)
    image: Path | None = key(
        "image",
        values.FILE,
        "Your own ELF. It needs `chip`, the `renode` back end, and a fixed `warmup` or a `ready` pattern.",
        default=None,
    )
    chip: ChosenChip | None = key(
        "chip",
        CHIP,
        "The chip that runs `image`: its name, a description, or a file that holds one.",
        default=None,
    )
    ready: str | None = key("ready", values.PATTERN, "The same as the node's `ready`.", default=None)

    def chosen(self) -> Firmware:
        if self.built_in and not (self.image or self.chip):
            return OpenThreadFirmware(**self.built_in)
        if self.image and self.chip and not self.built_in:
            return ImageFirmware(self.image, self.chip.base, self.chip.changes, self.chip.file)
        raise ValueError(
            "expected openthread, probe, {openthread: TREE}, {application: FOLDER} "
            "or {image: FILE, chip: nrf52840}"
        )

    @classmethod
    def of(cls, firmware: Firmware) -> "_AnyFirmware":
        if isinstance(firmware, ImageFirmware):
            return cls({}, firmware.image, ChosenChip(firmware.chip, firmware.changes, firmware.chip_file))
        return cls(vars(firmware))


_BY_WORD: dict[str, Firmware] = {"openthread": OpenThreadFirmware(), "probe": ProbeFirmware()}
FIRMWARE = or_word(section(_AnyFirmware).then(_AnyFirmware.chosen, _AnyFirmware.of), "firmware", _BY_WORD)
