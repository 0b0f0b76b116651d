"""`led`: a light on a pin."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from testbed.basics import SECOND
from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import CURRENT, LEVEL, PIN, Device, Level, Need
from testbed.scenario.keys import key, values
from testbed.scenario.keys.shapes import one_or_more

BRIGHTNESS = "brightness"

Answer = Literal["any", "brighter", "dimmer"]


class Led(Device):
    kind = "led"
    title = "LED"
    example = "{name: lamp, pin: P0.13, active: low}"
    meaning = "A light. Its changes are in the table `devices`, and the summary times them from each press."

    pin: str = key("pin", PIN, "The pin that drives it, as an output or by PWM.")
    active: Level = key("active", LEVEL, "The level at which it shines.", default="high")
    current_ua: float = key(
        "current",
        CURRENT,
        "What it draws at full brightness.",
        default=2_000.0,  # assumed: a small indicator
    )
    follows: tuple[str, ...] | None = key(
        "follows",
        one_or_more(values.TEXT),
        "The buttons that it should answer: a node, a group, or NODE.BUTTON. By default all there are.",
        default=None,
    )
    answer: Answer = key(
        "answer",
        values.choice("answer", Answer),
        "Which changes count as an answer to a press.",
        default="any",
    )
    within_ns: int = key(
        "within",
        values.PERIOD,
        "A press that it has not answered in this time is missed.",
        default=10 * SECOND,
    )

    def needs(self) -> Iterator[Need]:
        yield Need("pin", "pin", self.pin)

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {"pin": self.pin, "active_high": self.active == "high", "current_ua": self.current_ua}

    @property
    def outputs(self) -> Mapping[str, float]:
        return {BRIGHTNESS: 0.0}

    def is_following(self, node: str, button: str, groups: Mapping[str, Sequence[str]]) -> bool:
        return self.follows is None or any(
            node in groups.get(place, (place,)) and name in ("", button)
            for place, _, name in (text.partition(".") for text in self.follows)
        )
