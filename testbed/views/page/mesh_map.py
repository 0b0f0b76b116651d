"""The mesh at one moment: where the nodes are, what they do, which links they use, and who interferes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from testbed.basics import SECOND
from testbed.results.pieces import EventRow
from testbed.scenario.events.casting import as_happened
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Event, Span
from testbed.scenario.model.event_views import Sketch
from testbed.views.page.links import Links, Usage
from testbed.views.page.messages import Interferer, Map, MapNode
from testbed.views.page.routing import Routing, Ways

_LINK_SPAN_S = (20, 240)  # long enough for a sleepy node's poll, within these bounds
_MOST_LINKS = 300  # more would hide the nodes
_LAYOUT_WORK = 2_000_000  # pairs of nodes, times rounds
_JUST_BEFORE_S = 1e-6  # so that what lasts to the end is still seen there


class MeshMap:
    def __init__(self, scenario: Scenario) -> None:
        self._names = list(scenario.nodes)
        self.links = Links(self._names)
        self.routing = Routing(scenario)
        self._roles: list[tuple[float, str, str]] = []
        self._rows_with_roles: list[EventRow] = []
        self._cast: tuple[object, Sequence[Event]] = (None, ())
        places = {name: node.position_m[:2] for name, node in scenario.nodes.items() if node.position_m}
        self._is_to_scale = len(places) == len(self._names)
        links = tuple((link.source, link.target) for link in scenario.links or ())
        self._places = places if self._is_to_scale else _lay_out(tuple(self._names), links)
        polls_s = [node.idle_poll_ns / SECOND for node in scenario.nodes.values() if node.role == "sleepy"]
        self._span_s = float(np.clip(1.1 * max(polls_s, default=0), *_LINK_SPAN_S))

    def add_events(self, rows: Sequence[EventRow]) -> None:
        self._rows_with_roles += (row for row in rows if "role: " in (row["detail"] or ""))
        self._roles += (
            (row["time_s"], row["node"], row["detail"] or "disabled")
            for row in rows
            if row["node"] and row["event"] in ("role", "boot")
        )

    @property
    def held_changes(self) -> int:
        return len(self._roles) + len(self.routing)

    def let_go_before(self, time_s: float) -> None:
        """It can no longer show an earlier moment."""
        self.routing.let_go_before(time_s)
        holding = {change[1]: change for change in self._roles if change[0] <= time_s}
        self._roles = [*holding.values(), *(change for change in self._roles if change[0] > time_s)]

    def sink(self, scenario: Scenario) -> str | None:
        """The node that most traffic heads for, whose routes a reader wants first."""
        targets: Counter[str] = Counter()
        for flow in scenario.flows.values():
            targets[flow.sources[0] if flow.targets else flow.target] += len(flow.ends)
        ranked = (*(name for name, _ in targets.most_common(1)), *scenario.border_routers)
        return next((name for name in ranked if name in scenario.nodes), None)

    def at(self, time_s: float, origin_s: float | None, scenario: Scenario) -> Map:
        """`time_s` counts from `origin_s`, the start of measuring, or before that from power-on."""
        clock_s = (origin_s or 0) + time_s - _JUST_BEFORE_S
        events = self._events(scenario, origin_s)
        sketch, interferers = self._sketch(events, time_s - _JUST_BEFORE_S, scenario)
        ways = self.routing.at(clock_s)
        roles = {name: role for since_s, name, role in self._roles if since_s <= clock_s}
        routed = {self._names[node]: role for node, role in ways.roles.items()}
        roles |= {
            name: role if role == "detached" else f"RPL {role}"
            for name, role in routed.items()
            if not scenario.nodes[name].runs_thread
        }
        places = {**self._places, **sketch.places_m}
        off = sketch.off | {name for name, role in routed.items() if role == "off"}
        nodes: list[MapNode] = [
            {"name": name, "place": places[name], "state": _state(scenario, name, roles, off)}
            for name in self._names
        ]
        is_on = np.array([name not in off for name in self._names])
        usage = self.links.at(clock_s, self._span_s)
        usage = Usage(*np.array(usage)[:, is_on[usage.one] & is_on[usage.other]])
        busy = np.array(usage[:4]).T[usage.frames > 0]
        idle = self._idle_links(usage, ways, nodes)
        return {
            "at_s": time_s,
            "is_to_scale": self._is_to_scale,
            "span_s": max(self._span_s, self.links.width_s),
            "nodes": nodes,
            "links": busy[np.argsort(-busy[:, 3], kind="stable")[:_MOST_LINKS]].tolist(),
            "link_count": len(busy),
            "idle_links": idle[:_MOST_LINKS],
            "interferers": interferers,
            "leaders": [n for n, name in enumerate(self._names) if roles.get(name) == "leader" and is_on[n]],
            "parents": ways.parents,
            "partitions": ways.partitions,
            "routes": [route for route in ways.routes if is_on[route[0]]],
        }

    def places_of(
        self, culprit: str | None, time_s: float, origin_s: float, scenario: Scenario
    ) -> list[Sequence[float]]:
        """Where the events of that name last interfered from. A message can be lost after they have ended."""
        if culprit is None or culprit in scenario.nodes:
            return []
        sketch = Sketch({})
        named = (
            event
            for event in self._events(scenario, origin_s)
            if (event.name or event.action.kind) == culprit
        )
        begun = list(_begun(named, time_s, scenario))
        holding = [each for each in begun if _holds(each[1], time_s * SECOND - each[0])]
        for _, event in holding or begun[-1:]:
            event.action.draw_after(sketch, 0, event.for_ns)
        return [place for _, place in sketch.interferers if place]

    def _events(self, scenario: Scenario, origin_s: float | None) -> Sequence[Event]:
        """With the nodes that their roles met."""
        known = (len(scenario.events), len(self._rows_with_roles), origin_s)
        if known != self._cast[0]:
            self._cast = (
                known,
                () if origin_s is None else as_happened(scenario, self._rows_with_roles, origin_s),
            )
        return self._cast[1]

    def _sketch(
        self, events: Iterable[Event], time_s: float, scenario: Scenario
    ) -> tuple[Sketch, list[Interferer]]:
        sketch = Sketch(dict(self._places) if self._is_to_scale else {})
        interferers: list[Interferer] = []
        for start_ns, event in _begun(events, time_s, scenario):
            if _holds(event, since_ns := time_s * SECOND - start_ns):
                event.action.draw_after(sketch, max(0, round(since_ns)), event.for_ns)
                new = sketch.interferers[len(interferers) :]
                interferers += [{"kind": kind, "name": event.name, "place": place} for kind, place in new]
        return sketch, interferers

    def _idle_links(self, usage: Usage, ways: Ways, nodes: list[MapNode]) -> list[tuple[int, int]]:
        """Those that routes name, and those that last worked, unless something since rules them out."""
        pairs = [(node, next_hop) for node, _, next_hop, _ in ways.routes]
        pairs += [(node, parent) for node, parent in enumerate(ways.parents) if parent is not None]
        is_free = np.array(
            [
                node["place"] == self._places[node["name"]]
                and (parent is None or "child" not in node["state"])
                for node, parent in zip(nodes, ways.parents, strict=True)
            ]
        )
        ends = np.array([usage.one, usage.other]).T
        pairs += ends[(usage.has_worked > 0) & is_free[usage.one] & is_free[usage.other]].tolist()
        busy = set(map(tuple, ends[usage.frames > 0].tolist()))
        return [
            (one, other)
            for one, other in dict.fromkeys((a, b) if a < b else (b, a) for a, b in pairs)
            if (one, other) not in busy
            and ways.partitions[one] == ways.partitions[other]
            and "off" not in (nodes[one]["state"], nodes[other]["state"])
        ]


def _begun(events: Iterable[Event], time_s: float, scenario: Scenario) -> Iterator[tuple[int, Event]]:
    """The latest occurrence of each event that has begun, in order."""
    until_ns = min(round(time_s * SECOND) + 1, scenario.duration_ns)
    begun = (
        (starts[-1], event) for event in events if until_ns > 0 and (starts := event.starts_ns(until_ns))
    )
    return iter(sorted(begun, key=lambda each: each[0]))


def _holds(event: Event, since_ns: float) -> bool:
    return event.action.span is not Span.LASTS or event.for_ns is None or since_ns < event.for_ns


def _state(scenario: Scenario, name: str, roles: dict[str, str], off: set[str]) -> str:
    node, role = scenario.nodes[name], roles.get(name, "disabled")
    if name in off:
        return "off"
    if role == "child" and node.role == "sleepy":
        return "sleepy child"
    if role == "disabled":
        return "not in Thread"
    return "border router" if node.role == "border-router" and role != "detached" else role


@lru_cache(maxsize=16)  # a suite of tests, or a sweep, has the same few meshes again and again
def _lay_out(names: tuple[str, ...], links: tuple[tuple[str, str], ...]) -> Mapping[str, tuple[float, float]]:
    import networkx as nx  # slow to load, and most scenarios give positions

    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(names)
    graph.add_edges_from(links)
    places: Any = nx.circular_layout(graph)
    if graph.number_of_edges():
        rounds = int(np.clip(_LAYOUT_WORK / len(graph) ** 2, 5, 200))
        places = nx.forceatlas2_layout(graph, pos=places, max_iter=rounds, seed=1)
    points = np.array([places[name] for name in names], float)
    points -= points.mean(axis=0)
    if len(points) > 1:
        points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # its long side goes across
    return {name: (x, y) for name, (x, y) in zip(names, points.tolist(), strict=True)}
