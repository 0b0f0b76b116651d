"""The routing tree at one moment: each node's parent, or its next hop towards a root."""

from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from testbed.results.mesh_state import NodeState, partitions_of
from testbed.views.plots.paper import COLOURS, COLUMN_INCHES, add_legend

Place = tuple[float, float]

_MOST_NAMED = 40
# Shapes tell the roles apart, which leaves colour for the partitions. Each with its size.
_MARKERS = {
    "leader": ("*", 1.7),
    "root": ("*", 1.7),
    "router": ("o", 1),
    "child": ("^", 0.9),
    "detached": ("s", 0.9),
    "disabled": ("D", 0.8),
    "off": ("x", 1),
}


def draw_tree(
    figure: Figure, nodes: Mapping[str, NodeState], roots: Sequence[str], places_m: Mapping[str, Place] | None
) -> None:
    """A partition's root is the first of `roots` in it, or else its leader. Without places, it is by hops."""
    partitions = partitions_of(dict(nodes))
    tops = [top for members in partitions if (top := _root(nodes, members, roots))]
    upward = _upward(nodes, tops)
    places = places_m or _by_hops(nodes, upward, tops)
    axes = figure.subplots()
    if places_m:
        _set_up_map(figure, axes, places)
    else:
        _set_up_hops(figure, axes, places)

    colours = {name: COLOURS[min(n, 6)] for n, members in enumerate(partitions) for name in members}
    size = float(np.clip(40 / np.sqrt(len(nodes)), 2, 5.5))
    _draw_links(axes, places, upward, colours, size)
    legend = {}
    for role in sorted(
        {node.role for node in nodes.values()}, key=[*_MARKERS, *(n.role for n in nodes.values())].index
    ):
        marker, scale = _MARKERS.get(role, ("P", 1))
        names = [name for name, node in nodes.items() if node.role == role]
        x, y = np.transpose([places[name] for name in names])
        shades = [colours.get(name, "0.3") for name in names]
        axes.scatter(
            x, y, (scale * size) ** 2, shades, marker=marker, linewidths=0.9 * (role == "off"), zorder=2
        )
        legend[role] = Line2D(
            [],
            [],
            marker=marker,
            markersize=4.5 * scale,
            color="0.3",
            linestyle="none",
            markeredgewidth=0.9 * (role == "off"),
        )
    if len(partitions) > 1:
        for number, members in enumerate(partitions[:6]):
            legend[f"with {_root(nodes, members, roots) or members[0]} ({len(members)})"] = Line2D(
                [], [], color=COLOURS[number]
            )
    _name(axes, places, list(nodes) if len(nodes) <= _MOST_NAMED else tops[:3], tops)
    add_legend(figure, list(legend.values()), list(legend))


def _draw_links(
    axes: Axes,
    places: Mapping[str, Place],
    upward: Mapping[str, str],
    colours: Mapping[str, str],
    size: float,
) -> None:
    links = {name: (places[name], places[above]) for name, above in upward.items() if above in places}
    if len(places) > _MOST_NAMED:
        shades = [colours.get(name, "0.4") for name in links]
        axes.add_collection(
            LineCollection(list(links.values()), colors=shades, linewidths=size / 7, zorder=1)
        )
        return
    for name, (start, end) in links.items():
        bend = 0.12 if _passes_a_node(start, end, places) else 0  # or it would seem to end there
        look: dict[str, Any] = {
            "arrowstyle": "-|>",
            "mutation_scale": 6,
            "shrinkA": 0,
            "shrinkB": 0.6 * size,
            "linewidth": 0.7,
        }
        axes.add_patch(
            FancyArrowPatch(
                start, end, connectionstyle=f"arc3,rad={-bend}", color=colours.get(name, "0.4"), **look
            )
        )


def _passes_a_node(start: Place, end: Place, places: Mapping[str, Place]) -> bool:
    seen = (np.array([complex(*place) for place in places.values()]) - complex(*start)) / (
        complex(*end) - complex(*start)
    )
    return bool(((seen.real > 0.05) & (seen.real < 0.95) & (abs(seen.imag) < 0.03)).any())


def _root(nodes: Mapping[str, NodeState], members: list[str], wanted: Sequence[str]) -> str | None:
    leaders = (name for name in members if nodes[name].role in ("leader", "root"))
    return next((name for name in (*wanted, *leaders) if name in members), None)


def _upward(nodes: Mapping[str, NodeState], tops: Sequence[str]) -> dict[str, str]:
    """Each node's next one. A root that is a child is reached through its parent."""
    by_partition = {nodes[top].partition: top for top in tops}
    upward = {}
    for name, node in nodes.items():
        top = by_partition.get(node.partition)
        target = top and (nodes[top].parent or top)
        if name == top:
            continue
        if top and name == target:
            upward[name] = top
        elif node.parent:
            upward[name] = node.parent
        elif target in node.routes:
            upward[name] = node.routes[target].next_hop
    return upward


def _by_hops(
    nodes: Mapping[str, NodeState], upward: Mapping[str, str], tops: Sequence[str]
) -> dict[str, Place]:
    """Leaves get a row each. Nodes with no way to a root stand in a column of their own."""
    graph: nx.DiGraph[str] = nx.DiGraph((above, name) for name, above in upward.items())
    graph.add_nodes_from(nodes)
    places: dict[str, Place] = {}
    row = 0
    for top in tops:
        hops = nx.single_source_shortest_path_length(graph, top)
        for name in nx.dfs_postorder_nodes(graph, top):
            below = [places[child][1] for child in graph[name]]
            row += not below
            places[name] = hops[name], (min(below) + max(below)) / 2 if below else row
    stray = [name for name in nodes if name not in places]
    return places | {
        name: (-1, 1 + max(row - 1, len(stray) - 1) * (n + 0.5) / len(stray)) for n, name in enumerate(stray)
    }


def _set_up_map(figure: Figure, axes: Axes, places: Mapping[str, Place]) -> None:
    """To scale. A long and narrow site gets room around it."""
    points_m = np.array(list(places.values()))
    sides_m = np.ptp(points_m, axis=0)
    longest_m = sides_m.max() or 1
    sides_m = np.maximum(sides_m + 0.14 * longest_m, (longest_m, 0.3 * longest_m))
    middle_m = (points_m.min(axis=0) + points_m.max(axis=0)) / 2
    (left_m, low_m), (right_m, high_m) = middle_m - sides_m / 2, middle_m + sides_m / 2
    axes.set(xlabel="x (m)", ylabel="y (m)", xlim=(left_m, right_m), ylim=(low_m, high_m), aspect="equal")
    figure.set_size_inches(COLUMN_INCHES, 0.85 + 2.85 * sides_m[1] / sides_m[0])


def _set_up_hops(figure: Figure, axes: Axes, places: Mapping[str, Place]) -> None:
    least, most = (int(extreme(hops for hops, _ in places.values())) for extreme in (min, max))
    rows = max(row for _, row in places.values())
    figure.set_size_inches(COLUMN_INCHES, 0.6 + float(np.clip(0.2 * rows, 0.8, 3.6)))
    ticks = [*range(least, 0), *range(0, most + 1, 1 + most // 12)]
    axes.set_xticks(ticks, ["no way" if hops < 0 else str(hops) for hops in ticks])
    room = max(0.6, 0.04 * rows)  # for the names
    axes.set(
        xlabel="hops to the root", yticks=[], xlim=(least - 0.4, most + 0.4), ylim=(1 - room, rows + room)
    )
    axes.spines["left"].set_visible(False)


def _name(axes: Axes, places: Mapping[str, Place], names: Sequence[str], tops: Sequence[str]) -> None:
    for name in names:
        backing: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.3}
        weight = "bold" if name in tops else "normal"
        axes.annotate(
            name,
            places[name],
            (2.5, 2.5),
            textcoords="offset points",
            ha="left",
            va="bottom",
            fontsize=6,
            weight=weight,
            bbox=backing,
            zorder=3,
        )
