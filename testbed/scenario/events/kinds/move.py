"""`move`: a node goes to another place."""

from collections.abc import Iterator
from typing import Self

from testbed.basics import Position
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Claim, Span
from testbed.scenario.model.event_views import Sketch
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.spelling import known_name
from testbed.wire import link


class Move(EventKind):
    kind = "move"
    example = "{node: a, to: [40, 0]}"
    meaning = "Glides straight during `for`, or jumps without it. A node's moves may not overlap."
    span = Span.TAKES
    changes_channel = suits_probes = True

    node: str = key("node", values.NODE, "It needs a `position`, and the scenario no `links`.")
    to_m: Position = key("to", values.POSITION, "Where it then stays.")

    def resolved(self, reading: Reading) -> Self:
        scenario, named = reading.scenario, reading.at("node")
        if self.node in scenario.groups:
            raise named.error(f"{self.node!r} is a group, but a move takes one node")
        known_name(named.item, "node", scenario.nodes, named.context)
        if scenario.links is not None:
            raise reading.error(
                f"`links` ({scenario.locate('links')}) fixes every path loss, "
                "so a move would change nothing; use `attenuate`, or `propagation` with no `links`"
            )
        if scenario.nodes[self.node].position_m is None:
            raise reading.error(f"node {self.node!r} needs a `position` to start from")
        return self

    def claims(self, scenario: Scenario, for_ns: int | None) -> Iterator[Claim]:
        clash = f"at {{at}} node {self.node!r} is already moving ({{other}})"
        yield Claim((self.kind, self.node), 1, for_ns or 1, f"{clash}; two moves of one node may not overlap")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        start_ns, end_ns, _ = occurrence
        stage.send(
            link.Move(start_ns if end_ns == link.NEVER_NS else end_ns, *self.to_m), start_ns, self.node
        )

    @property
    def subjects(self) -> tuple[str]:
        return (self.node,)

    @property
    def detail(self) -> str:
        return f"to {list(self.to_m)}"

    def draw(self, sketch: Sketch, done: float) -> None:
        if self.node in sketch.places_m:
            (x, y), (to_x, to_y) = sketch.places_m[self.node], self.to_m[:2]
            sketch.places_m[self.node] = (x + done * (to_x - x), y + done * (to_y - y))
