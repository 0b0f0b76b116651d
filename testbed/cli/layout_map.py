"""Draws a scenario's nodes and links."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import SupportsFloat

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from testbed.errors import InputError
from testbed.planning.budgets import USABLE_FRAME_LOSS, Budget, Budgets

_MARKERS = {"border-router": "D", "router": "s", "end-device": "o", "sleepy": "."}
_MOST_LABELS = 150
_MOST_LINES = 40_000
_MOST_LAID_OUT = 500  # by forces, which takes memory for every pair


def _drawn_links(budgets: Budgets) -> Iterator[Budget]:
    """Usable links with a router at one end; in a large scenario, only each node's strongest."""
    can_route = np.array([node.can_route for node in budgets.nodes])
    routers, children = np.flatnonzero(can_route), np.flatnonzero(~can_route)
    most = _MOST_LINES // len(budgets.nodes)
    for sources, targets in ((routers, budgets.everyone), (children, routers)):
        for rows in budgets.pieces(sources, targets):
            usable = rows[rows["frame_loss"] < USABLE_FRAME_LOSS]
            for own in np.split(usable, np.flatnonzero(np.diff(usable["source"])) + 1):
                kept = own[np.argpartition(-own["snr_db"], most)[:most]] if len(own) > most else own
                yield from budgets.unpack(kept)


def draw_map(path: Path, budgets: Budgets, cut_off: Collection[str]) -> None:
    scenario, usable = budgets.scenario, list(_drawn_links(budgets))
    places = {name: node.position_m[:2] for name, node in scenario.nodes.items() if node.position_m}
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    if len(places) == len(scenario.nodes):
        axes.set(xlabel="x (m)", ylabel="y (m)")
    else:
        graph: nx.Graph[str] = nx.Graph((link.source, link.target) for link in usable)
        graph.add_nodes_from(scenario.nodes)
        layout: Mapping[str, Iterable[SupportsFloat]]
        if len(graph) <= _MOST_LAID_OUT:
            layout = nx.forceatlas2_layout(graph, seed=1)
        else:
            layout = nx.circular_layout(nx.path_graph(nx.dfs_preorder_nodes(graph)))
        places = {name: (float(x), float(y)) for name, (x, y) in layout.items()}
        axes.set_axis_off()
    for is_marginal, label, colour, style in (
        (False, "good link", "0.6", "solid"),
        (True, "marginal link", "tab:orange", "dashed"),
    ):
        lines = {
            tuple(sorted((places[b.source], places[b.target])))
            for b in usable
            if b.is_marginal == is_marginal
        }
        axes.add_collection(
            LineCollection(sorted(lines), label=label, colors=colour, linestyles=style, linewidths=0.7)
        )
    for role, marker in _MARKERS.items():
        if spots := [places[name] for name, node in scenario.nodes.items() if node.role == role]:
            axes.scatter([x for x, _ in spots], [y for _, y in spots], marker=marker, label=role, zorder=2)
    if spots := [places[name] for name in cut_off]:
        axes.scatter(
            [x for x, _ in spots],
            [y for _, y in spots],
            s=200,
            facecolors="none",
            edgecolors="tab:red",
            label="cut off",
        )
    for name in places if len(places) <= _MOST_LABELS else ():
        axes.annotate(name, places[name], xytext=(5, 5), textcoords="offset points")
    axes.set_aspect("equal", adjustable="datalim")
    figure.legend(loc="outside upper center", ncols=6)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write the map to {path}: {error}") from error
