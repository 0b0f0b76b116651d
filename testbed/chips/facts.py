"""The form of what is known of a chip, and of what a user changes about one."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from testbed.basics import SECOND
from testbed.wire.emulated import Load

# What a core runs, as Arm's build attribute Tag_CPU_arch numbers it.
ARMV7_M = (10, 11, 12)  # v7, v6-M and v6S-M
ARMV7E_M = (*ARMV7_M, 13)


class DataSheet(Protocol):
    """What a chip draws at 3 V and 25 °C, in µA. The figures are the whole chip's, clocks included."""

    sleep_ua: float

    def rx_ua(self, *, on_ldo: bool) -> float: ...

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float: ...

    def cpu_ua(self, loads: Set[Load]) -> float:
        """What the core adds while it is awake."""

    def peripherals_ua(self, loads: Set[Load]) -> float:
        """What oscillators, timers and the UART add to the core's and the radio's figures."""


def interpolate(table: Mapping[int, int], power_dbm: int) -> float:
    return float(np.interp(power_dbm, list(table), list(table.values())))


@dataclass(frozen=True)
class ChipFacts:
    title: str
    core: str
    architectures: tuple[int, ...]
    clock_hz: int
    cycles_per_instruction: float
    flash: range
    ram: range
    sensitivity_dbm: float
    data_sheet: DataSheet
    settings: range = range(0)  # a page apart from the flash, which an image may fill too
    boot_pointer_from_end: int = 0  # where the flash names its vector table; 0 if that is at its start
    uf2_families: tuple[int, ...] = ()  # its own first
    tx_powers_dbm: tuple[int, ...] = ()  # that the built-in firmware can set; none if it does not run here
    sleep_share: Callable[[Set[Load]], float] = lambda _: 1  # what is left of `sleep_ua` with parts off

    def instruction_sixteenths_ns(self, own_cycles: float | None = None) -> int:
        """The time that the emulator gives every instruction."""
        return round((own_cycles or self.cycles_per_instruction) * 16 * SECOND / self.clock_hz)


@dataclass(frozen=True)
class ChipChanges:
    """How a user's chip or board differs from the built-in chip that it is based on."""

    flash_bytes: int | None = None
    ram_bytes: int | None = None
    cycles_per_instruction: float | None = None
    memories: tuple[range, ...] = ()
    registers: tuple[tuple[int, int], ...] = ()  # each address, and what it reads as
