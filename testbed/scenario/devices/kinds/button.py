"""`button`: a switch on a pin."""

from collections.abc import Iterator, Mapping

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import LEVEL, PIN, Device, Level, Need
from testbed.scenario.devices.signals import Input
from testbed.scenario.keys import key, values
from testbed.scenario.syntax.units import Dimension
from testbed.scenario.traces.readings import Quantity

PRESSED = "pressed"

_RESISTANCE = Dimension(
    "resistance",
    "10kohm",
    {"ohm": 1, "kohm": 1_000, "Mohm": 1_000_000},
    {"ohm": "Ω", "kohm": "k kΩ", "Mohm": "MΩ"},
)


class Button(Device):
    kind = "button"
    example = "{name: b1, pin: P0.11}"
    meaning = "A switch, which the event `press` closes."

    pin: str = key("pin", PIN, "The pin that it is on.")
    active: Level = key("active", LEVEL, "The pin's level while it is pressed.", default="low")
    pull_ohms: float | None = key(
        "pull",
        values.real_quantity(_RESISTANCE, 100, 100_000_000),
        "A resistor on the board that pulls the pin the other way. Without one, the firmware must pull it.",
        default=None,
    )

    def needs(self) -> Iterator[Need]:
        yield Need("pin", "pin", self.pin)

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {
            "pin": self.pin,
            "active_high": self.active == "high",
            "chip_pull_ohms": terminals.pull_ohms,
            "own_pull_ohms": self.pull_ohms,
        }

    @property
    def inputs(self) -> Mapping[str, Input]:
        return {PRESSED: Input(Quantity(PRESSED, PRESSED, 0, 1), 0.0)}
