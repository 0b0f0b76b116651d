"""What a flow's `protocol` may be. Each module here that has a `TRANSPORT` adds one."""

import importlib
import math
import pkgutil
from collections.abc import Mapping

from testbed.transports.description import Transport


def _discover() -> dict[str, Transport]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    found: list[Transport] = [module.TRANSPORT for module in modules if hasattr(module, "TRANSPORT")]
    found.sort(key=lambda transport: math.inf if transport.number is None else transport.number)
    for key in ("name", "number"):
        values = [value for transport in found if (value := getattr(transport, key)) is not None]
        if len(set(values)) < len(values):
            raise ValueError(f"two transports have the same {key}: {values}")
    return {transport.name: transport for transport in found}


TRANSPORTS: Mapping[str, Transport] = _discover()
