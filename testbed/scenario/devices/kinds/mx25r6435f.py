"""`mx25r6435f`: Macronix's serial flash."""

from collections.abc import Iterator, Mapping

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import BUS, PIN, Device, Need
from testbed.scenario.keys import key


def _refuse_quad(bus: str) -> str:
    if bus == "qspi":
        raise ValueError("the nRF52840's QSPI already has an mx25r6435f behind it; leave the device out")
    return bus


class Mx25r6435f(Device):
    kind = "mx25r6435f"
    title = "MX25R6435F"
    example = "{bus: spi2, select: P0.17}"
    meaning = "A serial flash of 8 MiB, which starts erased."

    bus: str = key("bus", BUS.then(_refuse_quad), "Its SPI bus.")
    select: str = key("select", PIN, "Its chip select.")

    def needs(self) -> Iterator[Need]:
        yield from (Need("bus", "SPI bus", self.bus), Need("select", "pin", self.select))

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {"bus": self.bus, "select": self.select}
