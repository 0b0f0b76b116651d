"""The CC2538's pins and buses."""

from testbed.chips.terminals import Terminals

TERMINALS = Terminals(
    pins=tuple(f"P{port}{pin}" for port in "ABCD" for pin in range(8)),
    analog_pins=tuple(f"PA{pin}" for pin in range(8)),  # AIN0 to AIN7
    spi_buses=("spi0", "spi1"),
    i2c_buses=("i2c0",),
    pull_ohms=20_000,  # the data sheet's, as recalled
)
