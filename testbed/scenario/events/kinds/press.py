"""`press`: a button is held down."""

from dataclasses import field, replace
from typing import Self

from testbed.basics import MILLISECOND
from testbed.scenario.devices.kinds.button import PRESSED, Button
from testbed.scenario.devices.kinds.led import Led
from testbed.scenario.events.holds import Hold, Holds, find_device
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model.event import Span
from testbed.scenario.model.event_views import Disturbance
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire.link import NEVER_NS

_TAP_NS = 200 * MILLISECOND


class Press(EventKind):
    kind = "press"
    example = "{node: a, button: b1}"
    meaning = "Holds a [button](devices.md) down during `for`, or for 200ms without it."
    span = Span.TAKES

    nodes: Nodes = key("node", NODES, "Those whose button is pressed.")
    button: str | None = key("button", values.TEXT, "Its name, if a node has several.", default=None)
    holds: tuple[Hold, ...] = field(default=(), repr=False)
    lamps: tuple[str, ...] = field(default=(), repr=False)  # nodes on a battery, whose LEDs follow it

    def resolved(self, reading: Reading) -> Self:
        nodes, groups = reading.scenario.nodes, reading.scenario.groups
        places = {n: find_device(reading.at("button"), n, self.button, "button", Button) for n in self.nodes}
        buttons = [(node, str(nodes[node].devices[place].name)) for node, place in places.items()]
        lamps = (
            name
            for name, node in nodes.items()
            for led in node.devices
            if node.battery_mah is not None and isinstance(led, Led)
            if any(led.is_following(*button, groups) for button in buttons)
        )
        holds = tuple(Hold(node, place, PRESSED, 1) for node, place in places.items())
        return replace(self, holds=holds, lamps=tuple(lamps))

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        start_ns, end_ns = occurrence.start_ns, occurrence.end_ns
        for hold in self.holds:
            stage.memory(Holds).add(
                stage, hold, start_ns, start_ns + _TAP_NS if end_ns == NEVER_NS else end_ns
            )

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def detail(self) -> str:
        return self.button or ""

    @property
    def disturbance(self) -> Disturbance:
        return Disturbance(tuple(dict.fromkeys((*self.nodes, *self.lamps))), restarts=False)
