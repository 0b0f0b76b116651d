"""The chips that can be emulated, and a user's own description of one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Chip = Literal["nrf52840", "cc2538"]


@dataclass(frozen=True)
class Currents:
    """A user's own. None stands for the data sheet's, which depends on the chip's state."""

    rx_ua: float | None = None
    tx_ua: float | None = None
    cpu_ua: float | None = None
    idle_ua: float | None = None
    sleep_ua: float | None = None


@dataclass(frozen=True)
class ChipFacts:
    title: str
    core: str
    architectures: tuple[int, ...]  # what the core runs, as Arm's build attribute Tag_CPU_arch numbers it
    clock_hz: int
    flash: range
    ram: range
    ignored: range = range(0)  # where an image may put settings that the model does without
    sensitivity_dbm: float = -100.0


_ARMV7_M = (10, 11, 12)  # v7, v6-M and v6S-M
_ARMV7E_M = 13

CHIPS: Mapping[Chip, ChipFacts] = {
    # Product specification, "Memory"; the sensitivity is that in IEEE 802.15.4 mode.
    "nrf52840": ChipFacts(
        title="nRF52840",
        core="Cortex-M4",
        architectures=(*_ARMV7_M, _ARMV7E_M),
        clock_hz=64_000_000,
        flash=range(0x100000),
        ram=range(0x20000000, 0x20040000),
        ignored=range(0x10001000, 0x10002000),  # the UICR
    ),
    # The CC2538SF53: data sheet SWRS096, "Features".
    "cc2538": ChipFacts(
        title="CC2538",
        core="Cortex-M3",
        architectures=_ARMV7_M,
        clock_hz=32_000_000,
        flash=range(0x200000, 0x280000),
        ram=range(0x20000000, 0x20008000),
        sensitivity_dbm=-97.0,
    ),
}


@dataclass(frozen=True)
class ChipChanges:
    """How a user's chip or board differs from the built-in chip that it is based on."""

    flash_bytes: int | None = None
    ram_bytes: int | None = None
    cycles_per_instruction: float | None = None
    memories: tuple[range, ...] = ()
    registers: tuple[tuple[int, int], ...] = ()  # each address, and what it reads as
