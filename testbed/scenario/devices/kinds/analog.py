"""`analog`: a voltage on a pin."""

from collections.abc import Iterator, Mapping

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import CURRENT, PIN, Device, Need
from testbed.scenario.devices.signals import Input, Signal, signal
from testbed.scenario.keys import key
from testbed.scenario.traces.readings import VOLTAGE


class Analog(Device):
    kind = "analog"
    example = "{pin: P0.02, volts: 1.2}"
    meaning = "A voltage on a pin, for the chip's converter to read."

    pin: str = key("pin", PIN, "One of the chip's analogue inputs.")
    volts: Signal = key("volts", signal(VOLTAGE), "The pin's voltage.", default=0.0)
    current_ua: float = key("current", CURRENT, "What the source of the voltage draws.", default=0.0)

    def needs(self) -> Iterator[Need]:
        yield Need("pin", "analogue pin", self.pin)

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {"pin": self.pin, "current_ua": self.current_ua}

    @property
    def inputs(self) -> Mapping[str, Input]:
        return {"volts": Input(VOLTAGE, self.volts)}
