"""What feeds a device's input: a constant, or a file of readings."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from testbed.scenario.keys import Keys, Value, key, section, values
from testbed.scenario.keys.shapes import scalar
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import read_number
from testbed.scenario.traces.readings import Quantity, Readings, read_readings, split_unit

_CONSTANT = re.compile(r"\W?\.?\d(?!.*(/|\.[a-z]))", re.IGNORECASE)  # `2024.csv` is a file


class ReadingsFile(Keys):
    kind = "readings"
    title = "Readings"
    example = "{file: readings.csv, column: outside}"

    file: Path = key("file", values.FILE, "A [table of times and values](devices.md#readings).")
    column: str | None = key(
        "column", values.TEXT, "The title of the column to take, if there is a doubt.", default=None
    )


Signal = float | ReadingsFile


class Input(NamedTuple):
    quantity: Quantity
    signal: Signal | None  # None: only an event gives it a value

    def readings(self, until_ns: int) -> Readings | None:
        if not isinstance(self.signal, ReadingsFile):
            return None
        return read_readings(self.signal.file, self.signal.column, self.quantity, until_ns)


def read_constant(quantity: Quantity, text: str) -> float:
    """Raises ValueError."""
    number, unit = split_unit(text.strip())
    return quantity.converted(float(read_number(number)), unit)


def signal(quantity: Quantity) -> Value[Signal]:
    constant, file = scalar(lambda text: read_constant(quantity, text)), section(ReadingsFile)

    def read(item: Item, context: str) -> Signal:
        if isinstance(item.value, dict):
            return file.read(item, context)
        if isinstance(item.value, str) and item.value and not _CONSTANT.match(item.value):
            return ReadingsFile(values.FILE.read(item, context))
        return constant.read(item, context)

    def write(fed: Signal) -> Any:
        if isinstance(fed, ReadingsFile):
            return fed.write() if fed.column else str(fed.file)
        return fed

    shown = f"{quantity.low:g} to {quantity.high:g} {quantity.symbol}" if quantity.symbol else "a number"
    schema = {"anyOf": [{"type": ["number", "string"]}, file.schema]}
    return Value(read, write, schema, f"{shown}, a CSV file, {file.shown}")
