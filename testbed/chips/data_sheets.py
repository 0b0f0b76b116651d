"""What each chip draws at 3 V and 25 °C, in µA. The figures are the whole chip's, clocks included."""

from collections.abc import Mapping, Set
from typing import Protocol

import numpy as np

from testbed.chips.facts import Chip
from testbed.wire.emulated import Load


class DataSheet(Protocol):
    sleep_ua: float

    def rx_ua(self, *, on_ldo: bool) -> float: ...

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float: ...

    def cpu_ua(self, loads: Set[Load]) -> float:
        """What the core adds while it is awake."""

    def peripherals_ua(self, loads: Set[Load]) -> float:
        """What oscillators, timers and the UART add to the core's and the radio's figures."""


def _interpolate(table: Mapping[int, int], power_dbm: int) -> float:
    return float(np.interp(power_dbm, list(table), list(table.values())))


class Nrf52840:
    """The symbols are those of the product specification's chapter "Current consumption"."""

    sleep_ua = 3.16  # ION_RAMON_RTC

    # RADIO, "Radio current consumption (transmitter)": with DC/DC, and without the clocks.
    _TRANSMITTER_UA: Mapping[int, int] = {
        -40: 2300,
        -20: 2700,
        -16: 2800,
        -12: 3000,
        -8: 3300,
        -4: 3100,
        0: 4800,
        4: 9600,
        8: 14800,
    }
    _SLOW_TIMER_UA = 418  # ITIMER0; a second timer adds nothing (ITIMER1), so this is the fast clock's
    _FAST_TIMER_UA = 595  # ITIMER3
    _CRYSTAL_UA = 646 - 418  # ITIMER2 less ITIMER0
    # CLOCK: a crystal draws ISTART_X32M in the mean of its first 1,000 µs, and later ISTBY_X32M. These are
    # the highest of five crystals'. The difference is put into the 360 µs that our crystal takes to start.
    _CRYSTAL_START_UA = _CRYSTAL_UA + (833 - 143) * 1000 / 360
    _PIN_EVENT_UA = 17.37 - 0.97  # ION_RAMOFF_GPIOTE less ION_RAMOFF_EVENT
    # The specification lacks these three. Nordic's engineers give them in DevZone threads 66914 and 45676.
    _UART_UA, _EASY_DMA_UA, _FLASH_UA = 55, 1200, 4000

    def rx_ua(self, *, on_ldo: bool) -> float:
        return 6530 * (10_100 / 6260 if on_ldo else 1)  # IRADIO_RX2; IRADIO_RX1 over IRADIO_RX0

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float:
        dcdc_ua = 6400 - self._TRANSMITTER_UA[0] + _interpolate(self._TRANSMITTER_UA, power_dbm)  # IRADIO_TX5
        # The line through the two powers that have both figures: IRADIO_TX1 to IRADIO_TX4.
        return 4820 + (dcdc_ua - 3830) * (10_800 - 4820) / (6400 - 3830) if on_ldo else dcdc_ua

    def cpu_ua(self, loads: Set[Load]) -> float:
        on_ldo = Load.LDO in loads
        # Beside the radio it shares the clocks: IS0 to IS3, each less the radio's own figure.
        if Load.TX in loads:
            return 15_400 - 10_800 if on_ldo else 8100 - 6400
        if Load.RX in loads:
            return 16_200 - 10_100 if on_ldo else 8600 - 6260
        return 6300 if on_ldo else self._FLASH_UA if Load.FLASH in loads else 3300  # ICPU2, ICPU0

    def peripherals_ua(self, loads: Set[Load]) -> float:
        total_ua = (
            (Load.FAST_TIMER in loads) * (self._FAST_TIMER_UA - self._SLOW_TIMER_UA)
            + (Load.UART in loads) * self._UART_UA
            + (Load.CRYSTAL_START in loads) * self._CRYSTAL_START_UA
        )
        if loads & {Load.CPU, Load.RX, Load.TX}:
            return total_ua  # their figures include the fast clock, the crystal and the bus
        return (
            total_ua
            + bool(loads & {Load.FAST_CLOCK, Load.FAST_TIMER, Load.UART}) * self._SLOW_TIMER_UA
            + (Load.CRYSTAL in loads) * self._CRYSTAL_UA
            + (Load.PIN_EVENT in loads) * self._PIN_EVENT_UA
            + (Load.DMA in loads) * self._EASY_DMA_UA
        )


class Cc2538:
    """Data sheet SWRS096, "Electrical characteristics"."""

    sleep_ua = 1.3  # PM2

    _ON_CRYSTAL_UA, _ON_RC_UA, _PM1_UA = 13_000, 7000, 600

    def rx_ua(self, *, on_ldo: bool) -> float:
        return 24_000  # while it waits for a frame; a strong frame takes 20 mA

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float:
        return _interpolate({0: 24_000, 7: 34_000}, power_dbm)

    def cpu_ua(self, loads: Set[Load]) -> float:
        return self._ON_CRYSTAL_UA if loads & {Load.CRYSTAL, Load.CRYSTAL_START} else self._ON_RC_UA

    def peripherals_ua(self, loads: Set[Load]) -> float:
        if loads & {Load.CPU, Load.RX, Load.TX}:
            return 0
        if Load.FAST_CLOCK in loads:
            return self.cpu_ua(loads)  # there is no figure for a core that waits in PM0, so this is a bound
        return self._PM1_UA if Load.LIGHT_SLEEP in loads else 0


DATA_SHEETS: Mapping[Chip, DataSheet] = {"nrf52840": Nrf52840(), "cc2538": Cc2538()}
