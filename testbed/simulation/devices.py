"""Tells the emulator of a node's devices, and gives it their readings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from testbed.chips.terminals import terminals_of
from testbed.scenario.devices.signals import Input
from testbed.scenario.model import Scenario
from testbed.scenario.traces.readings import Readings
from testbed.wire import emulated


class Attachments:
    """Making one reads the files. The emulator then follows them by itself, with no message for a row."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        devices = (device for node in scenario.nodes.values() for device in node.devices)
        inputs = dict.fromkeys(fed for device in devices for fed in device.inputs.values())
        until_ns = scenario.horizon_ns + scenario.drain_ns
        self.readings = {fed: readings for fed in inputs if (readings := fed.readings(until_ns))}
        self._files: dict[Input, Path] = {}

    def messages(self, name: str, scratch: Path) -> Iterator[emulated.AttachDevice]:
        node = self._scenario.nodes[name]
        for device in node.devices:
            settings = device.settings(terminals_of(node.chip))
            inputs = {key: fed for key, fed in device.inputs.items() if fed.signal is not None}
            yield emulated.AttachDevice.of(
                device.kind,
                **{key: value for key, value in settings.items() if value is not None},
                inputs={
                    key: self.readings[fed].values[0] if fed in self.readings else fed.signal
                    for key, fed in inputs.items()
                },
                readings={
                    key: self._file(fed, scratch) for key, fed in inputs.items() if fed in self.readings
                },
            )

    def _file(self, fed: Input, scratch: Path) -> str:
        if fed not in self._files:
            self._files[fed] = scratch / f"readings-{len(self._files)}.bin"
            _write(self.readings[fed], self._files[fed])
        return str(self._files[fed])


def _write(readings: Readings, path: Path) -> None:
    """Without the first, which the device has from the start."""
    rows = np.empty(len(readings.values), emulated.Reading.array(b"").dtype)
    rows["time_ns"], rows["value"] = readings.times_ns, readings.values
    rows[1:].tofile(path)
