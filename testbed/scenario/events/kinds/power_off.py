"""`power_off`: nodes lose all but their flash."""

from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes
from testbed.scenario.keys import key
from testbed.scenario.model.event_views import Control, Disturbance, Sketch
from testbed.scenario.model.stage import Occurrence, Stage


class PowerOff(EventKind):
    kind = "power_off"
    meaning = "Takes these nodes' power. They boot again when the event ends."
    control = Control("Power failure", "value")
    is_bare = works_on_real_air = suits_probes = True

    nodes: Nodes = key("node", NODES, "Those that lose their power.")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        for name in self.nodes:
            stage.power_off(name, occurrence.start_ns, occurrence.end_ns)

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def disturbance(self) -> Disturbance:
        return Disturbance(self.nodes, restarts=True)

    def draw(self, sketch: Sketch, done: float) -> None:
        sketch.off.update(self.nodes)
