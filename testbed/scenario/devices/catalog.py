"""Finds the kinds of device in the modules of `kinds`, and gives the value of a node's `devices`."""

import importlib
import itertools
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import replace

from testbed.scenario.devices import kinds
from testbed.scenario.devices.kind import Device
from testbed.scenario.keys import Key, Keys, more_keys, section
from testbed.scenario.keys.shapes import listed

_MOST_DEVICES = 64


def _kinds() -> Iterator[type[Device]]:
    for found in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, type) and issubclass(value, Device) and value.__module__ == found.name:
                yield value


class _WrittenDevice(Keys):
    kind = "device"
    title = "Device"
    example = "{button: {name: b1, pin: P0.11}}"

    by_kind: Mapping[str, Device] = more_keys(
        lambda: (Key(kind.kind, kind.value(), kind.meaning) for kind in _kinds())
    )

    def only(self) -> Device:
        if not self.by_kind:
            raise ValueError(f"needs a kind with its keys, as in {self.example}")
        first, *others = self.by_kind
        if others:
            raise ValueError(f"{first} and {others[0]} are two devices; start the second with `- `")
        return self.by_kind[first]


def _named(devices: tuple[Device, ...]) -> tuple[Device, ...]:
    taken = {device.name for device in devices}

    def free_name(kind: str) -> str:
        names = (f"{kind}{number if number > 1 else ''}" for number in itertools.count(1))
        taken.add(name := next(name for name in names if name not in taken))
        return name

    return tuple(each if each.name else replace(each, name=free_name(each.kind)) for each in devices)


_DEVICE = section(_WrittenDevice).then(_WrittenDevice.only, lambda each: _WrittenDevice({each.kind: each}))
DEVICES = listed(_DEVICE, f"at most {_MOST_DEVICES} devices", most=_MOST_DEVICES).then(_named)
