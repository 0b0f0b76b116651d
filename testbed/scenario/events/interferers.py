"""The bases of the kinds of event that put other signals on the air."""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import field, replace
from functools import partial
from typing import Any, Self

from msgspec import structs

from testbed.basics import CHANNELS, SECOND, Position
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import Value, key, shapes, values
from testbed.scenario.model.event_views import Sketch
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax import units
from testbed.scenario.syntax.tree import Item
from testbed.wire import link

_DAY_NS = 86_400 * SECOND

DailyLoad = tuple[tuple[int, float], ...]  # (second of the day, share of the time), sorted


def _read_load(item: Item, context: str) -> DailyLoad:
    if not item.entries:
        return ((0, values.SHARE.read(item, context)),)
    load: dict[int, float] = {}
    for text, share in item.entries.items():
        match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", text.strip())
        if match is None:
            raise share.error(f'{context}: expected a time of day from "00:00" to "23:59", not {text!r}')
        hours, minutes, seconds = map(int, match.groups("0"))
        if (second := 3_600 * hours + 60 * minutes + seconds) in load:
            raise share.error(f"{context}: the time {text} is given twice")
        load[second] = values.SHARE.read(share, f"{context}: {text}")
    return tuple(sorted(load.items()))


def _write_load(load: DailyLoad) -> Any:
    if len(load) == 1 and load[0][0] == 0:
        return values.SHARE.write(load[0][1])
    return {
        f"{at_s // 3_600:02}:{at_s // 60 % 60:02}:{at_s % 60:02}".removesuffix(":00"): values.SHARE.write(
            share
        )
        for at_s, share in load
    }


def _read_channel(text: str) -> int:
    if (channel := units.read_number(text)) not in CHANNELS:
        raise ValueError(f"{text} is not a channel; they go from {CHANNELS[0]} to {CHANNELS[-1]}")
    return int(channel)


_LOSSES = shapes.by_name(values.NODE, values.LOSS)
_PATH_LOSS: Value[float | Mapping[str, float]] = Value(
    lambda item, context: (_LOSSES if item.entries else values.LOSS).read(item, context),
    lambda loss: (_LOSSES if isinstance(loss, Mapping) else values.LOSS).write(loss),
    {"anyOf": [values.LOSS.schema, _LOSSES.schema]},
    f"{values.LOSS.shown}, or these by name",
)
_CHANNELS = shapes.one_or_more(
    shapes.scalar(_read_channel, shown=f"{CHANNELS[0]} to {CHANNELS[-1]}", enum=list(CHANNELS))
).then(lambda channels: tuple(sorted(set(channels))))
POWER = values.real_quantity(units.POWER, -150, 60)
LOAD = Value(
    _read_load,
    _write_load,
    {"anyOf": [values.SHARE.schema, {"type": "object", "additionalProperties": values.SHARE.schema}]},
    f"{values.SHARE.shown}, or these by time of day",
)
LOAD_MEANING = "The share of the time that it sends, or a mapping from times of day by `clock` to shares."


class Interference(EventKind, kw_only=True):
    changes_channel = True
    suits_probes = True

    losses_db: Mapping[str, float] | None = field(default=None, repr=False)  # who is not in it hears nothing

    def emitter(
        self, stage: Stage, occurrence: Occurrence, kind: link.Emitter, **own: Any
    ) -> link.AddInterferer:
        losses_db = [self.losses_db.get(name, math.inf) for name in stage.names] if self.losses_db else []
        return structs.replace(
            link.AddInterferer.zeroed(),
            emitter=kind,
            end_ns=occurrence.end_ns,
            seed=occurrence.seed,
            culprit=occurrence.culprit,
            load=1.0,
            path_losses_db=struct.pack(f"<{len(losses_db)}f", *losses_db),
            **own,
        )


class OnChannels(Interference, kw_only=True):
    channels: tuple[int, ...] = key("channels", _CHANNELS, "Those that it covers.", default=CHANNELS)
    channel: tuple[int, ...] | None = key("channel", _CHANNELS, "The same as `channels`.", default=None)

    @property
    def channel_mask(self) -> int:
        return sum(1 << CHANNELS.index(channel) for channel in self.channels)

    def resolved(self, reading: Reading) -> Self:
        if self.channel and reading.item.at("channels").value is not None:
            raise reading.at("channel").error("give `channel` or `channels`, not both")
        return replace(super().resolved(reading), channels=self.channel or self.channels, channel=None)


class Transmitter(Interference, kw_only=True):
    position_m: Position | None = key(
        "position", values.POSITION, "Where it is. Every node then needs a position.", default=None
    )
    path_loss: float | Mapping[str, float] | None = key(
        "path_loss",
        _PATH_LOSS,
        "In place of `position`: one loss for all nodes, or a mapping from nodes and groups.",
        default=None,
    )
    nodes: Nodes | None = key(
        "nodes", NODES, "With one `path_loss`: those that hear it; all by default.", default=None
    )
    power_dbm: float = key("power", POWER, "The power that it sends with.", default=0.0)

    def resolved(self, reading: Reading) -> Self:
        if (self.position_m is None) == (self.path_loss is None):
            raise reading.error("needs either a `position`, such as [5, 5], or a `path_loss`")
        if self.nodes and not isinstance(self.path_loss, float):
            raise reading.at("nodes").error("needs one `path_loss` for them all, such as 60dB")
        if self.position_m and (unplaced := reading.census.unplaced):
            raise reading.at("position").error(
                f"node {unplaced!r} has no `position` to measure from; "
                "give every node one, or give the interferer a `path_loss` instead"
            )
        return replace(super().resolved(reading), losses_db=self._losses_db(reading.at("path_loss")))

    def emitter(
        self, stage: Stage, occurrence: Occurrence, kind: link.Emitter, **own: Any
    ) -> link.AddInterferer:
        x_m, y_m, z_m = self.position_m or (0.0, 0.0, 0.0)
        return super().emitter(
            stage, occurrence, kind, power_dbm=self.power_dbm, x_m=x_m, y_m=y_m, z_m=z_m, **own
        )

    def draw(self, sketch: Sketch, done: float) -> None:
        sketch.interferers.append((self.kind, self.position_m))

    def _losses_db(self, reading: Reading) -> Mapping[str, float] | None:
        if not isinstance(self.path_loss, Mapping):
            if self.path_loss is None:
                return None
            return dict.fromkeys(self.nodes or reading.all_nodes(), self.path_loss)
        losses_db: dict[str, float] = {}
        # As with node keys, later groups win, and a node's own entry wins over them all.
        for name in sorted(self.path_loss, key=lambda name: name in reading.scenario.nodes):
            nodes = reading.nodes(Item(name, reading.item.at(name).origin))
            losses_db |= dict.fromkeys(nodes, self.path_loss[name])
        return losses_db


def emit_by_load(stage: Stage, emitter: link.AddInterferer, load: DailyLoad, start_ns: int) -> None:
    """One emitter for each stretch of constant load. The day's last load holds past midnight."""
    day_ns = start_ns - (start_ns - stage.midnight_ns) % _DAY_NS
    marks = [(day_ns + day * _DAY_NS + at_s * SECOND, share) for day in (-1, 0, 1) for at_s, share in load]
    share = [share for time_ns, share in marks if time_ns <= start_ns][-1]
    end_ns = min(emitter.end_ns, *(time_ns for time_ns, _ in marks if time_ns > start_ns))
    if share > 0:
        stage.send(structs.replace(emitter, end_ns=end_ns, load=share), start_ns)
    if end_ns < emitter.end_ns:
        stage.later(end_ns, partial(emit_by_load, stage, emitter, load))
