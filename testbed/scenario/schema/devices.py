"""Checks each node's devices against its chip, each other, and their files."""

from collections.abc import Iterator, Sequence

from testbed.chips.catalogue import CHIPS
from testbed.chips.terminals import Terminals, terminals_of
from testbed.errors import InputError
from testbed.scenario.devices.kind import Device, Mistake, Need
from testbed.scenario.devices.kinds.button import Button
from testbed.scenario.devices.kinds.led import Led
from testbed.scenario.model import ImageFirmware, Node, Scenario
from testbed.scenario.syntax.spelling import unknown

_MOST_LISTED = 8


def check_devices(scenario: Scenario, *, reads_files: bool) -> None:
    for name, node in scenario.nodes.items():
        if node.devices and node.backend != "renode":
            raise InputError(
                f"{scenario.locate('nodes', name, 'devices')}: nodes.{name}.devices: only an emulated chip "
                f"has pins and buses, but its backend is {node.backend} "
                f"({scenario.locate('nodes', name, 'backend')}); use renode"
            )
        owners: dict[object, Device] = {}
        for index, device in enumerate(node.devices):
            for key_path, cause in _mistakes(scenario, node, device, owners):
                path = ("nodes", name, "devices", str(index), device.kind, *key_path)
                raise InputError(f"{scenario.locate(*path)}: {'.'.join(path)}: {cause}")
            if reads_files:
                for fed in device.inputs.values():
                    fed.readings(scenario.horizon_ns + scenario.drain_ns)


def _mistakes(
    scenario: Scenario, node: Node, device: Device, owners: dict[object, Device]
) -> Iterator[Mistake]:
    """Only the first is sound: each check relies on those before it."""
    if owners.setdefault(("name", device.name), device) is not device:
        yield Mistake(("name",), f"the node has another device called {device.name!r}")
    yield from device.mistakes()
    terminals = terminals_of(node.chip)
    for need in device.needs():
        if need.terminal not in (known := _offered(terminals, need)):
            lack = f"the {CHIPS[node.chip].title} has no {need.sort} {need.terminal}"
            yield Mistake((need.key,), f"{lack}; it has {_listed(known)}")
        if need.terminal in terminals.console_pins and not isinstance(node.firmware, ImageFirmware):
            yield Mistake((need.key,), f"the built-in firmware has its console on {need.terminal}")
        if need.sort != "SPI bus":
            if other := owners.get((need.terminal, need.address)):
                place = "" if need.address is None else f"the address {need.address:#04x} on "
                yield Mistake((need.key,), f"{place}{need.terminal} is already taken by {other.name!r}")
            owners[need.terminal, need.address] = device
    if isinstance(device, Led):
        yield from _check_follows(scenario, device)


def _offered(terminals: Terminals, need: Need) -> Sequence[str]:
    return {
        "pin": terminals.pins,
        "analogue pin": terminals.analog_pins,
        "SPI bus": terminals.spi_buses,
        "I2C bus": terminals.i2c_buses,
    }[need.sort]


def _listed(names: Sequence[str]) -> str:
    return f"{names[0]} to {names[-1]}" if len(names) > _MOST_LISTED else ", ".join(names) or "none"


def _check_follows(scenario: Scenario, led: Led) -> Iterator[Mistake]:
    for text in led.follows or ():
        place, _, name = text.partition(".")
        if place not in scenario.nodes and place not in scenario.groups:
            yield Mistake(("follows",), unknown("node or group", place, [*scenario.nodes, *scenario.groups]))
        nodes = (scenario.nodes[member] for member in scenario.groups.get(place, (place,)))
        buttons = (each for node in nodes for each in node.devices if isinstance(each, Button))
        if not any(name in ("", button.name) for button in buttons):
            yield Mistake(("follows",), f"{place!r} has no button{f' {name!r}' if name else ''}")
