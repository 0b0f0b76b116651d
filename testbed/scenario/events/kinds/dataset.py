"""`dataset`: the whole mesh moves to another channel or network key."""

import re
from dataclasses import replace
from typing import Self

from testbed.basics import CHANNELS, MILLISECOND, SECOND, list_names
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Reading
from testbed.scenario.events.roles import may_tell_role
from testbed.scenario.keys import key, shapes, values
from testbed.scenario.model import ProbeFirmware
from testbed.scenario.model.event import Span
from testbed.scenario.model.stage import DatasetChange, Occurrence, Stage
from testbed.scenario.syntax.named_files import is_read
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.units import TIME
from testbed.scenario.traces.k7 import read_k7_trace

_DRAWN = "new"
_LONGEST_DELAY_NS = 72 * 3_600 * SECOND  # OpenThread's DelayTimerTlv::kMaxDelay


def _read_key(text: str) -> str:
    if text.strip().lower() in (_DRAWN, "random", "true"):
        return _DRAWN
    digits = re.sub(r"^0x|[:\s-]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{32}", digits):
        raise ValueError(f"expected `{_DRAWN}` or 32 hex digits, not {text!r}")
    return digits


class Dataset(EventKind):
    kind = "dataset"
    example = "{channel: 15, delay: 30s}"
    meaning = "Gives the leader a [pending dataset](life-cycle.md#changing-the-dataset). It takes no time."
    span = Span.INSTANT
    instead_of_for = "its `delay` says when the change takes effect"
    works_on_real_air = comes_last = True

    channel: int | None = key(
        "channel", values.integer(CHANNELS[0], CHANNELS[-1]), "The new channel.", default=None
    )
    network_key: str | None = key(
        "key",
        shapes.scalar(_read_key, shown=f"`{_DRAWN}`, 32 hex digits"),
        f"The new network key. `{_DRAWN}` draws one from the seed.",
        default=None,
    )
    delay_ns: int | None = key(
        "delay",
        values.quantity(TIME, SECOND, _LONGEST_DELAY_NS, MILLISECOND),
        "How long the nodes have to learn of it. The default is Thread's least: 30s, or 5min with a `key`.",
        default=None,
    )
    network: str | None = key(
        "network",
        values.NAME,
        "Which [network](networks.md) changes. It is needed if there are several and all have names.",
        default=None,
    )

    def resolved(self, reading: Reading) -> Self:
        scenario = reading.scenario
        if self.channel is None and self.network_key is None:
            raise reading.error(f"needs a `channel` or a `key`, as in {self.example}")
        if self.channel and scenario.trace and is_read(reading.item):
            channels = read_k7_trace(scenario.trace).channels
            if self.channel not in channels:
                raise reading.at("channel").error(
                    f"{scenario.trace.name} has rows only for channel {', '.join(map(str, channels))}"
                )
        routers = (node for node in scenario.nodes.values() if node.can_route)
        if all(isinstance(node.firmware, ProbeFirmware) or node.cli == "off" for node in routers):
            raise reading.error("no node can become the leader of a Thread mesh")
        delay_ns = self.delay_ns or DatasetChange.least_delay_ns(bool(self.network_key))
        return replace(self, delay_ns=delay_ns, network=self._network(reading))

    def _network(self, reading: Reading) -> str | None:
        networks = {node.network for node in reading.scenario.nodes.values() if may_tell_role(node)}
        names = sorted(filter(None, networks))
        if self.network:
            return known_name(reading.item.at("network"), "network", names, f"{reading.context}.network")
        if None in networks or not names:
            return None
        if len(names) > 1:
            raise reading.error(f"needs a `network`, since there are several: {list_names(names)}")
        return names[0]

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        assert self.delay_ns
        given = bytes.fromhex(self.network_key) if self.network_key and self.network_key != _DRAWN else None
        change = DatasetChange(self.channel, bool(self.network_key), given, self.delay_ns, self.network)
        stage.change_dataset(change, occurrence.start_ns)

    @property
    def detail(self) -> str:
        parts = [f"channel {self.channel}"] * bool(self.channel) + ["a new key"] * bool(self.network_key)
        whose = f" for {self.network}" if self.network else ""
        return f"{' and '.join(parts)}{whose} in {TIME.write(self.delay_ns or 0)}"
