"""`noise`: measured readings are replayed, as each node hears them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from testbed.basics import MILLISECOND
from testbed.scenario.events.interferers import OnChannels
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model.event import LENGTH
from testbed.scenario.model.event_views import Sketch
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.named_files import is_read, named_path
from testbed.scenario.traces.noise import read_noise, read_noise_trace
from testbed.wire import link


@dataclass
class _TracesInAir:
    numbers: dict[Path, int] = field(default_factory=dict)


class Noise(OnChannels):
    kind = "noise"
    example = "{trace: noise.txt}"
    meaning = "Replays measured readings, as heard at each node."

    trace: Path = key("trace", values.PATH.then(Path, str), "A noise trace.")
    sample_ns: int = key(
        "sample",
        LENGTH,
        "How long each reading lasts. The trace's own spacing wins over the default.",
        default=MILLISECOND,
    )
    nodes: Nodes | None = key("nodes", NODES, "Those that hear it; all by default.", default=None)

    def resolved(self, reading: Reading) -> Self:
        path = named_path(reading.item.at("trace"), f"{reading.context}.trace")
        own_ns = read_noise_trace(path).sample_ns if is_read(reading.item) else None
        return replace(
            super().resolved(reading),
            trace=path,
            sample_ns=own_ns if own_ns and reading.item.at("sample").empty else self.sample_ns,
            losses_db=dict.fromkeys(self.nodes or reading.all_nodes(), 0.0),
        )

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        numbers = stage.memory(_TracesInAir).numbers
        if self.trace not in numbers:
            numbers[self.trace] = len(numbers)
            stage.send(link.AddNoiseTrace(read_noise(self.trace).astype("<f4").tobytes()))
        own = {"burst_ns": self.sample_ns, "channels": self.channel_mask, "number": numbers[self.trace]}
        stage.send(self.emitter(stage, occurrence, link.Emitter.NOISE_TRACE, **own), occurrence.start_ns)

    @property
    def detail(self) -> str:
        return self.trace.name

    def draw(self, sketch: Sketch, done: float) -> None:
        sketch.interferers.append((self.kind, None))
