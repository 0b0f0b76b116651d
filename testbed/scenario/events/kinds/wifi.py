"""`wifi`: an access point sends bursts on one of its channels."""

from testbed.basics import MICROSECOND, MILLISECOND
from testbed.scenario.events.interferers import (
    LOAD,
    LOAD_MEANING,
    POWER,
    DailyLoad,
    Transmitter,
    emit_by_load,
)
from testbed.scenario.keys import key, values
from testbed.scenario.model.event_views import Control, Reception
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.units import TIME
from testbed.wire.link import Emitter

_BURST = values.quantity(TIME, 100 * MICROSECOND, 10 * MILLISECOND)


def _overlapping_channel(reception: Reception) -> str:
    """Wi-Fi's channel n is centred 2 MHz above the mesh's n + 11, and 13 is the last in common use."""
    return str(min(max(reception.channel - 11, 1), 13))


class Wifi(Transmitter, kw_only=True):
    kind = "wifi"
    example = "{position: [5, 5], channel: 6, load: 30%}"
    meaning = "A Wi-Fi interferer."
    control = Control("Wi-Fi", "spot", {"channel": _overlapping_channel, "load": "50%", "power": "0dBm"})

    power_dbm: float = key("power", POWER, "The power that it sends with.", default=15.0)
    channel: int = key("channel", values.integer(1, 14), "Wi-Fi's own number.")
    load: DailyLoad = key("load", LOAD, LOAD_MEANING)
    burst_ns: int = key("burst", _BURST, "The length of each burst.", default=MILLISECOND)

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        emitter = self.emitter(stage, occurrence, Emitter.WIFI, burst_ns=self.burst_ns, number=self.channel)
        emit_by_load(stage, emitter, self.load, occurrence.start_ns)

    @property
    def detail(self) -> str:
        return f"channel {self.channel} at {self.power_dbm:g}dBm"
