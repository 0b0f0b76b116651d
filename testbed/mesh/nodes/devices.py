"""Follows what the nodes' devices report, for the tables, the figures and a script."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator

from testbed.basics import SECOND
from testbed.results.tables import Table
from testbed.scenario.devices.kind import Device
from testbed.scenario.devices.kinds.button import Button
from testbed.scenario.devices.kinds.led import Led
from testbed.scenario.devices.signals import ReadingsFile
from testbed.simulation.simulation import Simulation
from testbed.wire.emulated import ChangeCause, DeviceChanged, StartReadings


class DeviceState:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.outputs = dict(device.outputs)
        self.held: dict[str, float] = {}  # the inputs that events hold
        # An LED's changes, or the moments at which a button went down.
        self.times_ns, self.levels, self.is_by_firmware = array("q"), array("d"), array("b")

    def take(self, time_ns: int, change: DeviceChanged) -> None:
        name = change.name.decode()
        if isinstance(self.device, Button) and change.value and not self.held.get(name):
            self.times_ns.append(time_ns)
        if isinstance(self.device, Led):
            self.times_ns.append(time_ns)
            self.levels.append(change.value)
            self.is_by_firmware.append(change.cause == ChangeCause.FIRMWARE)
        if change.cause == ChangeCause.HELD:
            self.held[name] = change.value
        elif change.cause == ChangeCause.LET_GO:
            self.held.pop(name, None)
        else:
            self.outputs[name] = change.value


class Devices:
    def __init__(self, simulation: Simulation, table: Table) -> None:
        self._simulation = simulation
        self._table = table
        nodes = simulation.scenario.nodes
        self.states = {name: [*map(DeviceState, n.devices)] for name, n in nodes.items() if n.devices}
        self._start_ns: int | None = None
        self._pressed: dict[tuple[str, str], DeviceState] = {}

    def brief(self, start_ns: int) -> None:
        """The times in files of readings count from then."""
        self._start_ns = start_ns
        for number, name in enumerate(self._simulation.names):
            inputs = (fed for state in self.states.get(name, ()) for fed in state.device.inputs.values())
            if any(isinstance(fed.signal, ReadingsFile) for fed in inputs):
                self._simulation.send(number, StartReadings(), start_ns)

    def take(self, node: str, time_ns: int, change: DeviceChanged) -> None:
        state = self.states[node][change.device]
        state.take(time_ns, change)
        if isinstance(state.device, Button):
            self._pressed[node, str(state.device.name)] = state
        self._table.add(time_ns / SECOND, node, state.device.name, change.name.decode(), change.value)

    def value(self, state: DeviceState, name: str) -> float:
        """Of an input, or else of an output, at this moment."""
        fed = state.device.inputs.get(name)
        if name in state.held:
            return state.held[name]
        if fed is None or fed.signal is None:
            return state.outputs[name]
        if not isinstance(fed.signal, ReadingsFile):
            return fed.signal
        readings = self._simulation.attachments.readings[fed]
        since_ns = 0 if self._start_ns is None else max(0, self._simulation.now_ns - self._start_ns)
        return readings.values[bisect_right(readings.times_ns, since_ns) - 1]

    def leds(self) -> Iterator[tuple[Led, DeviceState]]:
        states = (state for states in self.states.values() for state in states)
        return ((state.device, state) for state in states if isinstance(state.device, Led))

    def presses_ns(self, led: Led) -> list[int]:
        """Of the buttons that it follows. Those of one moment are one, as the LED can answer only once."""
        groups = self._simulation.scenario.groups
        followed = (state for button, state in self._pressed.items() if led.is_following(*button, groups))
        return sorted({time_ns for state in followed for time_ns in state.times_ns})
