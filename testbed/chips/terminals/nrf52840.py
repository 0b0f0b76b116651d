"""The nRF52840's pins and buses."""

from testbed.chips.terminals import Terminals

TERMINALS = Terminals(
    pins=tuple(f"P{pin // 32}.{pin % 32:02}" for pin in range(48)),
    analog_pins=tuple(f"P0.{pin:02}" for pin in (2, 3, 4, 5, 28, 29, 30, 31)),  # AIN0 to AIN7
    spi_buses=("spi0", "spi1", "spi2", "spi3"),
    i2c_buses=("i2c0", "i2c1"),
    pull_ohms=13_000,  # the typical RPU and RPD, as DevZone thread 107277 quotes them for the nRF52 series
    console_pins=("P0.06", "P0.08"),
)
