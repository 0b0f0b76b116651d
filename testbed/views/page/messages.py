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


class Tail(TypedDict):
    flow: str
    latency_ms: list[float]
    shares: list[float]  # of the delivered messages, those that took so long or longer


class Mark(TypedDict):
    """An event, with its repeats."""

    at_s: float
    last_s: float  # when the last of them began
    for_s: float | None
    count: int
    event: str
    name: str | None
    detail: str | None
    nodes: list[str]


class Lane(TypedDict):
    """When the events of one kind held, or the mesh was split."""

    name: str
    count: int
    spans_s: list[tuple[float, float | None]]  # one without an end lasts


class MapNode(TypedDict):
    name: str
    place: Sequence[float]
    state: str


class Interferer(TypedDict):
    kind: str
    name: str | None
    place: Sequence[float] | None


class Map(TypedDict):
    """Where a node is a number, that is its place in `nodes`."""

    at_s: float
    is_to_scale: bool
    span_s: float  # over which the links' frames are counted
    nodes: list[MapNode]
    links: list[tuple[int, int, int, int]]  # two nodes' numbers, the frames between them, those that arrived
    link_count: int  # with those that are left out
    idle_links: list[tuple[int, int]]
    interferers: list[Interferer]
    leaders: list[int]
    parents: list[int | None]  # by node
    partitions: list[int | None]
    routes: list[tuple[int, int, int, int | None]]  # a node, a target, the next hop and the cost


class Still(TypedDict):
    """A `Map`, as what makes it from the one before."""

    changed: dict[str, Any]
    entries: dict[str, dict[int, Any]]  # of its lists by node


class LossPlace(TypedDict):
    cause: str
    node: str | None
    count: int
    next_nodes: list[str]  # the commonest
    culprit: str | None  # the commonest
    culprit_count: int
    is_hidden: bool


class LossFigures(TypedDict):
    count: int
    causes: dict[str, int]
    nodes: dict[str, int]
    places: list[LossPlace]  # the worst
    place_count: int  # with those that are left out


class Hop(TypedDict):
    at_s: float
    node: str
    next_node: str | None
    frames: int | None
    attempts: int | None
    waited_ms: float | None
    has_arrived: bool | None
    is_reply: bool


class Message(TypedDict):
    """What finds a lost message's hops."""

    flow: str
    source: str
    target: str
    sequence: int | None
    due_s: float
    at_s: float  # when it was lost


class LostMessage(Message):
    number: int  # of its row in the table
    cause: str
    node: str | None
    next_node: str | None
    culprit: str | None
    culprit_places: list[Sequence[float]]  # of an interferer
    words: str


class Heading(TypedDict):
    kind: Literal["met", "missed", "unfinished"]  # the style that colours it
    words: str


class RunState(TypedDict):
    phase: Phase
    pace: float | None
    is_paused: bool
    now_s: float


class State(TypedDict):
    """It has `run`, and perhaps `figures`, while the run goes; and then `summary` and `heading`."""

    name: str
    facts: list[str]
    backends: list[str]
    batteries: list[str]  # the nodes that have one
    is_measured: bool  # measuring has begun
    duration_s: float
    until_s: float  # where the plots end
    flows: list[str]
    plots: dict[str, Plot]
    tail: list[Tail]
    marks: list[Mark]
    lanes: list[Lane]
    losses: LossFigures | None  # None in a folder from before they were recorded
    causes: dict[str, str]  # each with its phrase
    has_routes: bool
    sink: str | None
    map: Map
    figures: NotRequired[dict[str, Any]]  # so far, in the form of `summary`
    run: NotRequired[RunState]
    summary: NotRequired[dict[str, Any]]  # from `shown_figures`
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
    culprit: NotRequired[str | None]
    culprit_frame: NotRequired[int | None]
    is_hidden: NotRequired[bool | None]


class RadioWindow(TypedDict):
    from_s: float
    to_s: float
    lanes: list[str]  # the nodes that are drawn
    frames: list[Frame]
    on_s: list[tuple[str, float, float]]  # a node, and from when to when its radio was on
    found_s: NotRequired[float]  # of the frame that was looked for
    collision: NotRequired[Frame]  # that frame, if a collision was looked for


class Snapshot(TypedDict):
    """All that report.html shows."""

    state: State
    radios: list[RadioWindow]
    stills: list[Still]
    lost: list[LostMessage]
    hops: list[list[Hop]]  # of each of those
