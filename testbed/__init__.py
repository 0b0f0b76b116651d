"""Runs real IEEE 802.15.4 mesh firmware on emulated chips, over a simulated radio channel.

result = testbed.run("scenarios/three-hops.yaml", backend="native")
result.flows.goodput_kbps.mean()
result.plot()
"""

import importlib
from typing import TYPE_CHECKING

from testbed.errors import CommandError, InputError, RunError, SetupError, TestbedError, Timeout

if TYPE_CHECKING:
    from testbed.api.otci import connect_otci
    from testbed.api.result import Result, load
    from testbed.api.running import run, run_sweep
    from testbed.api.starting import Mesh, start
    from testbed.api.sweep_result import SweepResult, load_sweep
    from testbed.mesh.node import Node

__all__ = [
    "CommandError",
    "InputError",
    "Mesh",
    "Node",
    "Result",
    "RunError",
    "SetupError",
    "SweepResult",
    "TestbedError",
    "Timeout",
    "connect_otci",
    "load",
    "load_sweep",
    "run",
    "run_sweep",
    "start",
]

# Loaded at first use: the set-up imports this package before any library is installed.
_MODULES = {
    "Mesh": "api.starting",
    "start": "api.starting",
    "Node": "mesh.node",
    "connect_otci": "api.otci",
    "Result": "api.result",
    "load": "api.result",
    "run": "api.running",
    "run_sweep": "api.running",
    "SweepResult": "api.sweep_result",
    "load_sweep": "api.sweep_result",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"testbed.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
