"""`attenuate`: links get weaker."""

import math

from testbed.scenario.events.links import LinkEvent
from testbed.scenario.keys import key, values
from testbed.scenario.model.event_views import Control, Reception
from testbed.scenario.model.stage import Occurrence, Stage


def _beyond_margin(reception: Reception) -> str:
    """Less than a link's margin would change nothing."""
    return f"{max(math.ceil(reception.margin_db), 0) + 3}dB"


class Attenuate(LinkEvent):
    kind = "attenuate"
    example = "{between: [a, b], by: 15dB}"
    meaning = "Adds a path loss."
    control = Control("Attenuation", "links", {"by": _beyond_margin})

    by_db: float = key("by", values.LOSS, "The loss, on top of the link's own.")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        self.add_effect(stage, occurrence, by_db=self.by_db)

    @property
    def detail(self) -> str:
        return f"{self.describe_links()}: {self.by_db:g}dB"
