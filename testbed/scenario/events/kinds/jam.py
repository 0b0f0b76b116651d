"""`jam`: a steady signal on some channels."""

from testbed.basics import CHANNELS
from testbed.scenario.events.interferers import OnChannels, Transmitter
from testbed.scenario.model.event_views import Control
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire.link import Emitter


class Jam(OnChannels, Transmitter):
    kind = "jam"
    example = "{position: [5, 5], channels: [25, 26]}"
    meaning = "An interferer that never pauses."
    control = Control("Jammer", "spot", {"power": "0dBm"})

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        emitter = self.emitter(stage, occurrence, Emitter.JAMMER, channels=self.channel_mask)
        stage.send(emitter, occurrence.start_ns)

    @property
    def detail(self) -> str:
        channels = (
            "all channels" if set(self.channels) == set(CHANNELS) else f"channels {list(self.channels)}"
        )
        return f"{channels} at {self.power_dbm:g}dBm"
