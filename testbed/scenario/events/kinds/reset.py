"""`reset`: as the reset pin does."""

from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes
from testbed.scenario.keys import key
from testbed.scenario.model.event import Span
from testbed.scenario.model.event_views import Control, Disturbance
from testbed.scenario.model.stage import Occurrence, Stage


class Reset(EventKind):
    kind = "reset"
    meaning = "Resets these nodes. It takes no time."
    span = Span.INSTANT
    instead_of_for = "use `power_off` to keep a node off"
    control = Control("Reset", "value")
    is_bare = works_on_real_air = suits_probes = True

    nodes: Nodes = key("node", NODES, "Those that are reset.")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        for name in self.nodes:
            stage.reset(name, occurrence.start_ns)

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def disturbance(self) -> Disturbance:
        return Disturbance(self.nodes, restarts=True)
