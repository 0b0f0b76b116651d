"""What a kind of event tells those that show it or plan for it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from testbed.basics import Position


class Reception(NamedTuple):
    """How the node that is chosen on the live page hears the others."""

    channel: int
    margin_db: float  # of the strongest frame that it got, over its sensitivity


class Control(NamedTuple):
    """Its entry in the live page's menu."""

    label: str
    # The node that is chosen becomes the action's whole value, its `node`, one end of its links,
    # or the spot beside which it is placed.
    aim: Literal["value", "node", "links", "spot"]
    # Further keys, each with the value that is offered, or with how that follows from the chosen node.
    inputs: Mapping[str, str | Callable[[Reception], str]] = {}
    note: str = ""  # shown below the form, where its effect is less than its label suggests


class Disturbance(NamedTuple):
    """What it means for nodes' routines, and so for their polls and battery life."""

    nodes: Iterable[str]
    restarts: bool  # they go down while it lasts, and then boot
    typed: str = ""  # into their consoles


@dataclass
class Sketch:
    """The page's map at one moment."""

    places_m: dict[str, tuple[float, float]]  # empty if the map is not to scale
    off: set[str] = field(default_factory=set)
    interferers: list[tuple[str, Position | None]] = field(default_factory=list)  # each with its kind
