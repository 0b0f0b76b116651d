"""The base of every kind of device, and the values that several kinds take."""

import re
from collections.abc import Iterable, Mapping
from typing import ClassVar, Literal, NamedTuple, Self

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.signals import Input
from testbed.scenario.keys import Keys, Value, key, section, values
from testbed.scenario.keys.shapes import scalar
from testbed.scenario.syntax.units import CURRENT as _CURRENT

Level = Literal["low", "high"]


def _read_pin(text: str) -> str:
    numbered = re.fullmatch(r"P(\d)[._](\d\d?)", text.strip().upper())
    return f"P{numbered[1]}.{numbered[2]:0>2}" if numbered else text.strip().upper()


def in_hex(low: int, high: int) -> Value[int]:
    number = values.integer(low, high)
    spelt = {"type": ["integer", "string"], "pattern": "^0[xX][0-9a-fA-F]{1,8}$"}
    return Value(number.read, hex, {**number.schema, **spelt}, f"{low:#x} to {high:#x}")


PIN = scalar(_read_pin, shown="a pin")
BUS = scalar(lambda text: text.strip().lower(), shown="a bus")
LEVEL = values.choice("level", Level)
CURRENT = values.real_quantity(_CURRENT, 0, 10_000_000)


class Need(NamedTuple):
    """A terminal that a device takes. On an I²C bus it takes only its address."""

    key: str  # under which the user names it
    sort: Literal["pin", "analogue pin", "SPI bus", "I2C bus"]
    terminal: str
    address: int | None = None


class Mistake(NamedTuple):
    key_path: tuple[str, ...]
    cause: str


class Device(Keys, kw_only=True):
    """A subclass gives `kind`, which is its key in `devices`, `meaning`, its own keys and the two methods."""

    title = "Any device"
    meaning: ClassVar[str]  # for the manual

    name: str | None = key(
        "name",
        values.NAME,
        "What events, tests and results call it. By default its kind, with a number from the second on.",
        default=None,
    )

    def needs(self) -> Iterable[Need]:
        raise NotImplementedError

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        """The keys that its model in the emulator takes. Those that are None are left out."""
        raise NotImplementedError

    @property
    def inputs(self) -> Mapping[str, Input]:
        """What the world does to it."""
        return {}

    @property
    def outputs(self) -> Mapping[str, float]:
        """What the firmware does to it, as it is at first."""
        return {}

    def mistakes(self) -> Iterable[Mistake]:
        """In how its keys fit together."""
        return ()

    @classmethod
    def value(cls) -> Value[Self]:
        return section(cls)
