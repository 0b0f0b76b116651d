"""`bluetooth`: a link that hops over the whole band."""

from testbed.scenario.events.interferers import LOAD, LOAD_MEANING, DailyLoad, Transmitter, emit_by_load
from testbed.scenario.keys import key
from testbed.scenario.model.event_views import Control
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire.link import Emitter


class Bluetooth(Transmitter):
    kind = "bluetooth"
    example = "{position: [5, 5], load: 30%}"
    meaning = "A Bluetooth interferer."
    control = Control("Bluetooth", "spot", {"load": "50%", "power": "0dBm"})

    load: DailyLoad = key("load", LOAD, LOAD_MEANING, default=((0, 1.0),))

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        emit_by_load(
            stage, self.emitter(stage, occurrence, Emitter.BLUETOOTH), self.load, occurrence.start_ns
        )

    @property
    def detail(self) -> str:
        return f"at {self.power_dbm:g}dBm"
