"""`move`: a node goes to another place, or along a path."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from testbed.basics import Position
from testbed.errors import InputError
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Reading
from testbed.scenario.events.roles import NODE_OR_ROLE, Role
from testbed.scenario.keys import key, values
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Claim, Span
from testbed.scenario.model.event_views import Sketch
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.named_files import is_read, named_path
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.traces.paths import Waypoints, read_path
from testbed.wire import link

_LEGS_AT_ONCE = 256

_Leg = tuple[int, link.Move]  # with its start


@dataclass
class _Moved:
    places_m: dict[str, Position] = field(default_factory=dict)  # where each node's last move ends


class Move(EventKind):
    kind = "move"
    example = "{node: a, to: [40, 0]}"
    meaning = (
        "Glides straight `to` a place during `for`, or jumps without it; or follows a `path`. "
        "A node's moves may not overlap."
    )
    span = Span.TAKES
    changes_channel = suits_probes = True

    named: str | Role = key("node", NODE_OR_ROLE, "It needs a `position`, and the scenario no `links`.")
    to_m: Position | None = key("to", values.POSITION, "Where it then stays.", default=None)
    path: Path | None = key(
        "path",
        values.PATH.then(Path, str),
        "In place of `to`: a [table](scenario.md#paths) of time, x, y and optionally z.",
        default=None,
    )
    movers: tuple[str, ...] = field(default=(), repr=False)  # one, unless a role has yet to be filled
    position_m: Position = field(default=(0.0, 0.0, 0.0), compare=False, repr=False)  # the node's own
    waypoints: Waypoints | None = field(default=None, compare=False, repr=False)

    @property
    def node(self) -> str:
        return self.movers[0]

    def resolved(self, reading: Reading) -> Self:
        scenario, named = reading.scenario, reading.at("node")
        if (self.to_m is None) == (self.path is None):
            raise reading.error("needs either `to`, such as [40, 0], or `path`, such as walk.csv")
        movers = self._movers(named)
        if scenario.links is not None:
            raise reading.error(
                f"`links` ({scenario.locate('links')}) fixes every path loss, "
                "so a move would change nothing; use `attenuate`, or `propagation` with no `links`"
            )
        if unplaced := next((name for name in movers if scenario.nodes[name].position_m is None), None):
            raise reading.error(f"node {unplaced!r} needs a `position` to start from")
        placed = replace(
            self, movers=movers, position_m=scenario.nodes[movers[0]].position_m or self.position_m
        )
        return placed._with_waypoints(reading.at("path")) if self.path else placed

    def claims(self, scenario: Scenario, for_ns: int | None) -> Iterator[Claim]:
        held_ns = for_ns or self.own_length_ns or 1
        for name in self.movers:
            clash = f"at {{at}} node {name!r} is already moving ({{other}})"
            yield Claim((self.kind, name), 1, held_ns, f"{clash}; two moves of one node may not overlap")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        start_ns, end_ns = occurrence.start_ns, occurrence.end_ns
        end_ns = start_ns if end_ns == link.NEVER_NS else end_ns
        places_m = stage.memory(_Moved).places_m
        from_m = places_m.get(self.node, self.position_m)
        if self.waypoints:
            places_m[self.node] = self.waypoints.place_at(end_ns - start_ns, from_m)
            self._hand_over(stage, _legs(self.waypoints, start_ns, end_ns, places_m[self.node]))
        elif self.to_m:
            places_m[self.node] = self.to_m
            stage.send(link.Move(end_ns, *self.to_m), start_ns, self.node)

    @property
    def own_length_ns(self) -> int | None:
        return (self.waypoints and self.waypoints.times_ns[-1]) or None

    @property
    def subjects(self) -> tuple[str]:
        return (self.node,)

    @property
    def detail(self) -> str:
        return f"along {self.path.name}" if self.path else f"to {list(self.to_m or ())}"

    def draw(self, sketch: Sketch, done: float) -> None:
        if self.to_m and self.node in sketch.places_m:
            (x, y), (to_x, to_y) = sketch.places_m[self.node], self.to_m[:2]
            sketch.places_m[self.node] = (x + done * (to_x - x), y + done * (to_y - y))

    def draw_after(self, sketch: Sketch, since_ns: int, for_ns: int | None) -> None:
        if self.waypoints and self.node in sketch.places_m:
            from_m = (*sketch.places_m[self.node], 0.0)
            sketch.places_m[self.node] = self.waypoints.place_at(min(since_ns, for_ns or since_ns), from_m)[
                :2
            ]
        else:
            super().draw_after(sketch, since_ns, for_ns)

    def _movers(self, reading: Reading) -> tuple[str, ...]:
        if isinstance(self.named, Role):
            if self.named.count != 1:
                raise reading.at("count").error("a move takes one node")
            return reading.nodes().members
        if self.named in reading.scenario.groups:
            raise reading.error(f"{self.named!r} is a group, but a move takes one node")
        return (known_name(reading.item, "node", reading.scenario.nodes, reading.context),)

    def _with_waypoints(self, reading: Reading) -> Self:
        path = named_path(reading.item, reading.context)
        if is_read(reading.item):
            return replace(self, path=path, waypoints=read_path(path, self.position_m[2]))
        waypoints = None
        with suppress(InputError, OSError):  # a stored result's map needs them, but its page does not
            waypoints = read_path(path, self.position_m[2]) if path.is_file() else None
        return replace(self, path=path, waypoints=waypoints)

    def _hand_over(self, stage: Stage, legs: Iterator[_Leg]) -> None:
        """The air gets a long path in pieces. None begins with a jump, which a later move could overtake."""
        for count, (start_ns, move) in enumerate(legs):
            if count >= _LEGS_AT_ONCE and move.end_ns > start_ns:
                stage.later(start_ns, partial(self._go_on, stage, move, legs))
                return
            stage.send(move, start_ns, self.node)

    def _go_on(self, stage: Stage, move: link.Move, legs: Iterator[_Leg], start_ns: int) -> None:
        stage.send(move, start_ns, self.node)
        self._hand_over(stage, legs)


def _legs(waypoints: Waypoints, start_ns: int, end_ns: int, last_m: Position) -> Iterator[_Leg]:
    """Up to `end_ns`, when the node is at `last_m`."""
    since_ns, passed = start_ns, waypoints.passed(end_ns - start_ns)
    for index in range(passed):
        until_ns = start_ns + waypoints.times_ns[index]
        # The air works out the links anew for each frame while any node glides, so a rest is no glide.
        if not index or waypoints.place_m(index) != waypoints.place_m(index - 1):
            yield since_ns, link.Move(until_ns, *waypoints.place_m(index))
        since_ns = until_ns
    if since_ns < end_ns and passed < len(waypoints.times_ns):
        yield since_ns, link.Move(end_ns, *last_m)
