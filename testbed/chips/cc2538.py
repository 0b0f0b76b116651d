"""Texas Instruments' CC2538, as the CC2538SF53."""

from collections.abc import Set

from testbed.chips.facts import ARMV7_M, ChipFacts, interpolate
from testbed.wire.emulated import Load


class _DataSheet:
    """Data sheet SWRS096, "Electrical characteristics"."""

    sleep_ua = 1.3  # PM2

    _ON_CRYSTAL_UA, _ON_RC_UA, _PM1_UA = 13_000, 7000, 600

    def rx_ua(self, *, on_ldo: bool) -> float:
        return 24_000  # while it waits for a frame; a strong frame takes 20 mA

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float:
        return interpolate({0: 24_000, 7: 34_000}, power_dbm)

    def cpu_ua(self, loads: Set[Load]) -> float:
        return self._ON_CRYSTAL_UA if loads & {Load.CRYSTAL, Load.CRYSTAL_START} else self._ON_RC_UA

    def peripherals_ua(self, loads: Set[Load]) -> float:
        if loads & {Load.CPU, Load.RX, Load.TX}:
            return 0
        if Load.FAST_CLOCK in loads:
            return self.cpu_ua(loads)  # there is no figure for a core that waits in PM0, so this is a bound
        return self._PM1_UA if Load.LIGHT_SLEEP in loads else 0


# Data sheet SWRS096, "Features".
FACTS = ChipFacts(
    title="CC2538",
    core="Cortex-M3",
    architectures=ARMV7_M,
    clock_hz=32_000_000,
    cycles_per_instruction=1.644,  # the nRF52840's; not derived for this core
    flash=range(0x200000, 0x280000),
    ram=range(0x20000000, 0x20008000),
    boot_pointer_from_end=0x24,  # in the customer configuration area
    sensitivity_dbm=-97.0,
    data_sheet=_DataSheet(),
)
