"""`console`: a line is typed into nodes' command lines."""

import re
import unicodedata
from dataclasses import replace
from typing import Self

from testbed.basics import SECOND, list_names
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, values
from testbed.scenario.limits import MAX_CONSOLE_BYTES
from testbed.scenario.model import ProbeFirmware, RcpFirmware
from testbed.scenario.model.event import Span
from testbed.scenario.model.event_views import Control, Disturbance
from testbed.scenario.model.stage import ExpectedAnswer, Occurrence, Stage
from testbed.scenario.syntax.units import TIME

_WITHIN_NS = 10 * SECOND


def _one_line(text: str) -> str:
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
            raise ValueError(f"must be one line with no control characters, but has {character!r}")
    if len(text.encode()) > MAX_CONSOLE_BYTES:
        raise ValueError(f"has {len(text.encode())} bytes, but a line may have {MAX_CONSOLE_BYTES}")
    return text


LINE = values.TEXT.then(_one_line)


class ConsoleLine(EventKind):
    kind = "console"
    title = "Console"
    example = "{node: a, send: router table}"
    meaning = "Types a line, which takes no time. Lines of one moment are typed in the order of the list."
    span = Span.INSTANT
    control = Control("Console line", "node", {"send": "state"})
    works_on_real_air = comes_last = True

    nodes: Nodes = key("node", NODES, "Those that get the line. A probe has no command line.")
    text: str = key("send", LINE, f"At most {MAX_CONSOLE_BYTES} bytes, with no control characters.")
    pattern: str | None = key(
        "expect",
        values.PATTERN,
        "A line of [the answer](scenario.md#expecting-an-answer) must match it, or the run fails.",
        default=None,
    )
    within_ns: int | None = key(
        "within",
        values.PERIOD,
        f"With `expect`: how long that line may take. The default is {TIME.write(_WITHIN_NS)}.",
        default=None,
    )

    def resolved(self, reading: Reading) -> Self:
        if self.within_ns and self.pattern is None:
            raise reading.at("within").error("needs `expect`, the pattern that the answer must match")
        for name in self.nodes:
            if isinstance(reading.scenario.nodes[name].firmware, ProbeFirmware):
                raise reading.at("node").error(f"node {name!r} is a probe, which has no command line")
            if isinstance(reading.scenario.nodes[name].firmware, RcpFirmware):
                raise reading.at("node").error(
                    f"node {name!r} is a co-processor, whose command line is ot-ctl"
                )
        return replace(self, within_ns=self.within_ns or _WITHIN_NS) if self.pattern else self

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        expected = ExpectedAnswer(re.compile(self.pattern), self.within_ns or 0) if self.pattern else None
        for name in self.nodes:
            stage.type_line(name, self.text, occurrence.start_ns, expected)

    @property
    def wanted(self) -> str | None:
        """What it expects, in words."""
        if not self.pattern:
            return None
        whom = list_names([each if isinstance(each, str) else f"the {each}" for each in self.nodes.written])
        within = TIME.write(self.within_ns or 0)
        return f"{whom} should answer `{self.text}` with `{self.pattern}` within {within}"

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def detail(self) -> str:
        return self.text

    @property
    def disturbance(self) -> Disturbance:
        return Disturbance(self.nodes, self.text.strip() in ("reset", "factoryreset"), self.text)
