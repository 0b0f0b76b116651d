"""The distribution of each flow's latency."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from testbed.errors import InputError
from testbed.views.plots.paper import COLOURS, COLUMN_INCHES, GREY, add_legend

_MOST_NAMED = 6
_MOST_STEPS = 1000  # more only make the file large
_DASHES = ("-", "--", "-.", ":")  # for print without colour
_LOGARITHMIC_FROM = 30  # the longest over the shortest


def draw_latencies(figure: Figure, deliveries: pd.DataFrame, nodes: Sequence[str] | None) -> None:
    """With `nodes`, a line for each of those that is an end of a flow."""
    rows = deliveries.dropna(subset="latency_ms")
    parts = {str(name): part for name, part in rows.groupby("flow", sort=False)}
    if nodes:
        parts = {
            f"{flow}, {node}": part[(part["source"] == node) | (part["target"] == node)]
            for flow, part in parts.items()
            for node in nodes
        }
    lines = {name: np.sort(part["latency_ms"].to_numpy()) for name, part in parts.items() if len(part)}
    if not lines:
        raise InputError(
            "there is nothing to plot: no such message was delivered, and a stream has no latency"
        )
    slowest = sorted(lines, key=lambda name: -lines[name][len(lines[name]) // 2])[:_MOST_NAMED]
    named = [name for name in lines if name in slowest]

    figure.set_size_inches(COLUMN_INCHES, 2.1)
    axes, handles = figure.subplots(), {}
    for name, latencies_ms in sorted(lines.items(), key=lambda line: line[0] not in named):
        kept = np.unique(np.linspace(0, len(latencies_ms) - 1, _MOST_STEPS).round().astype(int))
        steps = (
            np.append(latencies_ms[0], latencies_ms[kept]),
            np.append(0, 100 * (kept + 1) / len(latencies_ms)),
        )
        (line,) = axes.step(*steps, where="post", color=GREY, linewidth=0.6, zorder=1)
        if name in named:
            number = named.index(name)
            line.set(color=COLOURS[number], linestyle=_DASHES[number % len(_DASHES)], linewidth=1.2, zorder=2)
        handles[
            f"{name} (n = {len(latencies_ms):,})" if name in named else f"{len(lines) - len(named)} faster"
        ] = line

    least_ms, most_ms = min(each[0] for each in lines.values()), max(each[-1] for each in lines.values())
    if least_ms > 0 and most_ms > _LOGARITHMIC_FROM * least_ms:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if most_ms < 300 * least_ms else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(left=0)
    axes.set(xlabel="latency (ms)", ylabel="deliveries within it (%)", ylim=(0, 102))
    axes.grid(alpha=0.3, linewidth=0.5)
    add_legend(figure, list(handles.values()), list(handles))
