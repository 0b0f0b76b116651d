"""`sht4x`: Sensirion's sensor of temperature and humidity."""

from collections.abc import Iterator, Mapping

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import BUS, Device, Need, in_hex
from testbed.scenario.devices.signals import Input, Signal, signal
from testbed.scenario.keys import key
from testbed.scenario.traces.readings import HUMIDITY, TEMPERATURE


class Sht4x(Device):
    kind = "sht4x"
    title = "SHT4x"
    example = "{bus: i2c0, temperature: readings.csv}"
    meaning = "Sensirion's sensor of temperature and humidity."

    bus: str = key("bus", BUS, "Its I²C bus.")
    address: int = key("address", in_hex(0x44, 0x46), "It depends on the part's variant.", default=0x44)
    temperature_c: Signal = key("temperature", signal(TEMPERATURE), "What it measures.", default=25.0)
    humidity_percent: Signal = key("humidity", signal(HUMIDITY), "The relative humidity.", default=50.0)

    def needs(self) -> Iterator[Need]:
        yield Need("bus", "I2C bus", self.bus, self.address)

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {"bus": self.bus, "address": self.address}

    @property
    def inputs(self) -> Mapping[str, Input]:
        return {
            "temperature": Input(TEMPERATURE, self.temperature_c),
            "humidity": Input(HUMIDITY, self.humidity_percent),
        }
