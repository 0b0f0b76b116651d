"""Where devices can be attached to a chip. Each chip has a module of its name here, with its `TERMINALS`."""

import importlib
import importlib.util
from dataclasses import dataclass


@dataclass(frozen=True)
class Terminals:
    """The names are those of the chip's `Description` in the emulator."""

    pins: tuple[str, ...] = ()
    analog_pins: tuple[str, ...] = ()
    spi_buses: tuple[str, ...] = ()
    i2c_buses: tuple[str, ...] = ()
    pull_ohms: float | None = None  # of a pin's own pull-up or pull-down
    console_pins: tuple[str, ...] = ()  # that the built-in firmware uses


def terminals_of(chip: str) -> Terminals:
    name = f"{__name__}.{chip}"
    return importlib.import_module(name).TERMINALS if importlib.util.find_spec(name) else Terminals()
