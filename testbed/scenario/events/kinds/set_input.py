"""`set_input`: what a device measures is held at a value."""

from dataclasses import field, replace
from typing import Self

from testbed.scenario.devices.kind import Device
from testbed.scenario.devices.signals import read_constant
from testbed.scenario.events.holds import Hold, Holds, find_device
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model.event_views import Disturbance
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.spelling import unknown


class SetInput(EventKind, kw_only=True):
    kind = "set_input"
    example = "{node: a, device: sht4x, input: temperature, to: 30}"
    meaning = (
        "Holds an input of a [device](devices.md) at a value. Afterwards its constant or file counts again."
    )

    nodes: Nodes = key("node", NODES, "Those that have the device.")
    device: str | None = key("device", values.TEXT, "Its name, if a node has several.", default=None)
    input: str | None = key(
        "input", values.TEXT, "Such as `temperature` or a register, if the device has several.", default=None
    )
    text: str = key("to", values.TEXT, "The value, as the input's own key would take a constant.")
    holds: tuple[Hold, ...] = field(default=(), repr=False)

    def resolved(self, reading: Reading) -> Self:
        return replace(self, holds=tuple(self._hold(reading, node) for node in self.nodes))

    def _hold(self, reading: Reading, node: str) -> Hold:
        place = find_device(reading.at("device"), node, self.device, "device", Device)
        device = reading.scenario.nodes[node].devices[place]
        if not (inputs := device.inputs):
            raise reading.at("device").error(f"{device.name!r} has no input; only the firmware acts on it")
        if self.input is None and len(inputs) > 1:
            raise reading.at("input").error(f"is required, because {device.name!r} has {', '.join(inputs)}")
        if (name := self.input or next(iter(inputs))) not in inputs:
            raise reading.at("input").error(unknown("input", name, inputs))
        try:
            return Hold(node, place, name, read_constant(inputs[name].quantity, self.text))
        except ValueError as error:
            raise reading.at("to").error(str(error)) from None

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        for hold in self.holds:
            stage.memory(Holds).add(stage, hold, occurrence.start_ns, occurrence.end_ns)

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def detail(self) -> str:
        return " ".join(filter(None, (self.device, self.input, "to", self.text)))

    @property
    def disturbance(self) -> Disturbance:
        return Disturbance(self.nodes, restarts=False)
