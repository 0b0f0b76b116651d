"""The JSON that the page's scripts get, from the server or from inside report.html.

Times count from the start of measuring; before it, from power-on.
"""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

from testbed.mesh.progress import Phase


class Plot(TypedDict):
    keys: list[str]  # flows, nodes or causes of loss
    edges_s: list[float]
    values: list[list[float | None]] | None  # by key and bin; None if there is nothing to draw


class Mark(TypedDict):
    """An event on the time axis."""

    at_s: float
    until_s: float | None
    event: str
    lasts: bool  # to the end, if it has no `until_s`
    name: str | None
    detail: str | None
    nodes: list[str]


class MapNode(TypedDict):
    name: str
    place: Sequence[float]
    state: str


class Interferer(TypedDict):
    kind: str
    place: Sequence[float] | None


class Map(TypedDict):
    is_to_scale: bool
    span_s: float  # over which the links' frames are counted
    nodes: list[MapNode]
    links: list[tuple[int, int, int, int]]  # two nodes' numbers, the frames between them, those that arrived
    link_count: int  # with those that are left out
    interferers: list[Interferer]


class Heading(TypedDict):
    kind: Literal["met", "missed", "unfinished"]  # the style that colours it
    words: str


class RunState(TypedDict):
    phase: Phase
    pace: float | None
    is_paused: bool
    now_s: float


class State(TypedDict):
    """It has `run` while the run goes, and then `summary` and `heading`."""

    duration_s: float
    until_s: float  # where the plots end
    map_s: float
    flows: list[str]
    plots: dict[str, Plot]
    marks: list[Mark]
    map: Map
    run: NotRequired[RunState]
    summary: NotRequired[dict[str, Any]]  # a `Summary`
    heading: NotRequired[Heading]


class Frame(TypedDict):
    """A row of the frames table, and how long the frame was on the air."""

    time_s: float
    length_s: NotRequired[float]
    frame: int
    sender: str
    receiver: str | None
    channel: int
    size_bytes: int
    type: str
    fate: str
    rssi_dbm: float | None
    sinr_db: float | None


class RadioWindow(TypedDict):
    from_s: float
    to_s: float
    lanes: list[str]  # the nodes that are drawn
    frames: list[Frame]
    on_s: list[tuple[str, float, float]]  # a node, and from when to when its radio was on
    found_s: NotRequired[float]  # of the frame that was looked for


class Snapshot(TypedDict):
    """All that report.html shows."""

    state: State
    radios: RadioWindow
