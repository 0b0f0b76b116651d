"""Draws the kinds of plot that were asked of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.results.diagnosis.base.words import moment
from testbed.results.diagnosis.charge import charge_table
from testbed.results.mesh_state import NodeState, mesh_at
from testbed.scenario.load import load_stored_scenario
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.units import TIME
from testbed.summary.run import Summary
from testbed.views.plots.charge import draw_charge
from testbed.views.plots.latency import draw_latencies
from testbed.views.plots.panels import PANEL_KINDS, draw_run
from testbed.views.plots.paper import paper_style
from testbed.views.plots.tree import draw_tree

# Each is a figure of its own, and takes these arguments.
_FOR_PAPERS = {"tree": ("at", "root"), "latency_cdf": ("flows", "nodes"), "charge": ("nodes",)}


@dataclass(frozen=True)
class Choice:
    flows: Sequence[str] | None
    nodes: Sequence[str] | None
    at: float | str | None
    root: str | None


def draw(
    figure: Figure,
    folder: Path,
    summary: Summary,
    tables: Mapping[str, pd.DataFrame],
    kinds: Sequence[str],
    choice: Choice,
) -> None:
    flows, nodes = ([names] if isinstance(names, str) else names for names in (choice.flows, choice.nodes))
    _check(summary, kinds, Choice(flows, nodes, choice.at, choice.root))
    if not _FOR_PAPERS.keys() & kinds:
        draw_run(
            figure,
            summary,
            tables,
            kinds,
            {by: names for by, names in (("flow", flows), ("node", nodes)) if names},
        )
        return
    with paper_style():
        if kinds[0] == "tree":
            _draw_tree(figure, folder, summary, tables, choice)
        elif kinds[0] == "charge":
            names = list(nodes or summary.nodes)
            is_radio_only = all(summary.nodes[name].current_ua is None for name in names)
            draw_charge(
                figure, charge_table(summary).loc[list(dict.fromkeys(names))], is_radio_only=is_radio_only
            )
        else:
            deliveries = tables["deliveries"]
            draw_latencies(figure, deliveries[deliveries["flow"].isin(flows or summary.flows)], nodes)


def _check(summary: Summary, kinds: Sequence[str], choice: Choice) -> None:
    for what, names, known in (
        ("plot", kinds, [*PANEL_KINDS, *_FOR_PAPERS]),
        ("flow", choice.flows or (), summary.flows),
        ("node", [*(choice.nodes or ()), *filter(None, [choice.root])], summary.nodes),
    ):
        if strangers := [name for name in names if name not in known]:
            raise InputError(unknown(what, strangers[0], known))
    alone = next((kind for kind in kinds if kind in _FOR_PAPERS), None)
    if alone and len(kinds) > 1:
        raise InputError(f"the plot {alone!r} is a figure of its own: draw it with no other kind")
    taken = _FOR_PAPERS[alone] if alone else ("flows", "nodes")
    if unused := [name for name, value in vars(choice).items() if value is not None and name not in taken]:
        raise InputError(f"this plot takes {' and '.join(taken)}, but not {unused[0]}")
    if not summary.simulated_s and alone != "tree":
        raise InputError("there is nothing to plot: the run ended before measuring began")


def _draw_tree(
    figure: Figure, folder: Path, summary: Summary, tables: Mapping[str, pd.DataFrame], choice: Choice
) -> None:
    if "routes" not in tables:
        raise InputError("there is nothing to plot: an earlier version wrote this result, without `routes`")
    span_s = summary.simulated_s or 0
    try:
        at_s = float(TIME.read(choice.at) / SECOND) if isinstance(choice.at, str) else choice.at
    except ValueError as error:
        raise InputError(f"at: {error}") from None
    at_s = span_s if at_s is None else at_s
    if not -(summary.warmup_s or 0) <= at_s <= span_s:
        raise InputError(f"at: {at_s:g} s is outside the run, which measured from 0 to {span_s:g} s")
    time_s = (summary.warmup_s or 0) + at_s
    known = mesh_at(tables["routes"], time_s)
    if not known:
        raise InputError("there is nothing to plot: no node had shown a role or a parent by then")
    nodes = {name: known.get(name) or NodeState("unknown", None, None, 0) for name in summary.nodes}
    scenario = load_stored_scenario(folder)
    places_m = {name: node.position_m[:2] for name, node in scenario.nodes.items() if node.position_m}
    # One above another would hide it, and one that has moved would be in the wrong place.
    has_moved = (tables["events"].query("event == 'move'")["time_s"] <= time_s).any()
    is_map = len(set(places_m.values())) == len(nodes) and not has_moved
    draw_tree(
        figure, nodes, [*filter(None, [choice.root]), *scenario.border_routers], places_m if is_map else None
    )
    figure.suptitle(f"routes at {moment(at_s, 3)}" if span_s else "routes in the warm-up", fontsize="medium")
