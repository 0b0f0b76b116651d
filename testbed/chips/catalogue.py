"""The chips by name. A module in this package that has `FACTS` adds the chip of the module's name."""

import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from testbed.chips.facts import ChipFacts

Chip = str  # its name

DEFAULT_CHIP: Final = "nrf52840"  # the built-in firmware's, which native nodes and boards stand for


def _find() -> dict[Chip, ChipFacts]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = {name: importlib.import_module(f"{__package__}.{name}") for name in (DEFAULT_CHIP, *names)}
    return {name: module.FACTS for name, module in modules.items() if hasattr(module, "FACTS")}


CHIPS: Mapping[Chip, ChipFacts] = _find()
