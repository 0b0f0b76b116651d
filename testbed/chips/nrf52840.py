"""Nordic's nRF52840."""

from collections.abc import Mapping, Set

from testbed.chips.facts import ARMV7E_M, ChipFacts, interpolate
from testbed.wire.emulated import Load


class _DataSheet:
    """The symbols are those of the product specification's chapter "Current consumption"."""

    sleep_ua = 3.16  # ION_RAMON_RTC
    _SLEEP_WITHOUT_RAM_UA = 1.50  # ION_RAMOFF_RTC
    _OFF_UA, _OFF_WITHOUT_RAM_UA = 1.86, 0.40  # IOFF_RAMON_RESET, IOFF_RAMOFF_RESET
    _FRUGAL_RC_SAVES_UA = 0.70 - 0.30  # CLOCK: ILFRC less ILFULP
    _RAM_OFF_SHARES: Mapping[Load, float] = {
        Load.RAM_OFF_32K: 1 / 8,
        Load.RAM_OFF_64K: 1 / 4,
        Load.RAM_OFF_128K: 1 / 2,
        Load.RAM_OFF_256K: 1,
    }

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
    _ADC_UA = 1240 - 646  # ISAADC,RUN, less the fast clock and the crystal (ITIMER2)
    _PIN_EVENT_UA = 17.37 - 0.97  # ION_RAMOFF_GPIOTE less ION_RAMOFF_EVENT
    # The specification lacks these three. Nordic's engineers give them in DevZone threads 66914 and 45676.
    _UART_UA, _EASY_DMA_UA, _FLASH_UA = 55, 1200, 4000

    def sleep_share(self, loads: Set[Load]) -> float:
        """Between the figures with all RAM and with none, each part of it is taken to cost the same."""
        with_ram_ua, without_ram_ua = (
            (self._OFF_UA, self._OFF_WITHOUT_RAM_UA)
            if Load.SYSTEM_OFF in loads
            else (self.sleep_ua, self._SLEEP_WITHOUT_RAM_UA)
        )
        off_share = sum(share for load, share in self._RAM_OFF_SHARES.items() if load in loads)
        saved_ua = off_share * (with_ram_ua - without_ram_ua)
        saved_ua += (Load.FRUGAL_RC in loads) * self._FRUGAL_RC_SAVES_UA
        return (with_ram_ua - saved_ua) / self.sleep_ua

    def rx_ua(self, *, on_ldo: bool) -> float:
        return 6530 * (10_100 / 6260 if on_ldo else 1)  # IRADIO_RX2; IRADIO_RX1 over IRADIO_RX0

    def tx_ua(self, power_dbm: int, *, on_ldo: bool) -> float:
        dcdc_ua = 6400 - self._TRANSMITTER_UA[0] + interpolate(self._TRANSMITTER_UA, power_dbm)  # IRADIO_TX5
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
            + (Load.ADC in loads) * self._ADC_UA
            + (Load.CRYSTAL_START in loads) * self._CRYSTAL_START_UA
        )
        if loads & {Load.CPU, Load.RX, Load.TX}:
            return total_ua  # their figures include the fast clock, the crystal and the bus
        return (
            total_ua
            + bool(loads & {Load.FAST_CLOCK, Load.FAST_TIMER, Load.UART, Load.ADC}) * self._SLOW_TIMER_UA
            + (Load.CRYSTAL in loads) * self._CRYSTAL_UA
            + (Load.PIN_EVENT in loads) * self._PIN_EVENT_UA
            + (Load.DMA in loads) * self._EASY_DMA_UA
        )


# Product specification, "Memory"; the sensitivity is that in IEEE 802.15.4 mode.
FACTS = ChipFacts(
    title="nRF52840",
    core="Cortex-M4",
    architectures=ARMV7E_M,
    clock_hz=64_000_000,
    # The instructions of a TCP transfer, weighed with the timings of the Cortex-M4 Technical Reference Manual
    # (ARM DDI 0439D, 3.3). `python -m benchmarks.cycles` derives it.
    cycles_per_instruction=1.644,
    flash=range(0x100000),
    ram=range(0x20000000, 0x20040000),
    settings=range(0x10001000, 0x10002000),  # the UICR
    uf2_families=(0xADA52840, 0x1B57745F),  # NRF52840 and NRF52, in the format's uf2families.json
    sensitivity_dbm=-100.0,
    tx_powers_dbm=(-40, -20, -16, -12, -8, -4, 0, 2, 3, 4, 5, 6, 7, 8),  # the TXPOWER register
    data_sheet=_DataSheet(),
    sleep_share=_DataSheet().sleep_share,
)
