"""`attenuate`: links get weaker."""

from testbed.scenario.events.links import LinkEvent
from testbed.scenario.keys import key, values
from testbed.scenario.model.event_views import Control
from testbed.scenario.model.stage import Occurrence, Stage


class Attenuate(LinkEvent):
    kind = "attenuate"
    example = "{between: [a, b], by: 15dB}"
    meaning = "Adds a path loss."
    control = Control("Attenuation", "links", {"by": "15dB"})

    by_db: float = key("by", values.LOSS, "The loss, on top of the link's own.")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        self.add_effect(stage, occurrence, by_db=self.by_db)

    @property
    def detail(self) -> str:
        return f"{self.describe_links()}: {self.by_db:g}dB"
