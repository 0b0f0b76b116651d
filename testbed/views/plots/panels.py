"""The usual plots of one run, as panels over one time axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from testbed.scenario.events.catalog import installed_event_keys
from testbed.summary.run import Summary

_MOST_LINES = 10  # the colours repeat after that
_MOST_EVENTS = 50
_LOSS_BINS = 100
_PANEL_HEIGHT_INCHES = 1.9


@dataclass(frozen=True)
class _Panel:
    table: str
    column: str
    by: str
    title: str
    style: str  # of a line, or "dots"
    scale: float = 1


_PANELS = {
    "goodput": _Panel("flows", "goodput_kbps", "flow", "goodput (kb/s)", "steps-pre"),
    "latency": _Panel("deliveries", "latency_ms", "flow", "latency (ms)", "dots"),
    "radio": _Panel("nodes", "radio_duty_cycle", "node", "radio on (%)", "steps-pre", 100),
    "cpu": _Panel("nodes", "cpu_duty_cycle", "node", "CPU on (%)", "steps-pre", 100),
    "cwnd": _Panel("tcp", "cwnd_bytes", "flow", "cwnd (B)", "steps-post"),
    "rtt": _Panel("tcp", "srtt_ms", "flow", "smoothed RTT (ms)", "steps-post"),
    "loss": _Panel("frames", "frame", "fate", "frames lost (1/s)", "steps-pre"),
}
PANEL_KINDS = tuple(_PANELS)


def draw_run(
    figure: Figure,
    summary: Summary,
    tables: Mapping[str, pd.DataFrame],
    kinds: Sequence[str],
    only: Mapping[str, Sequence[str]],
) -> None:
    """`only` holds the names to keep, for "flow" and "node"."""
    start_s, span_s = summary.warmup_s or 0, summary.simulated_s or 0
    drawn = {kind: _lines(_PANELS[kind], tables, only, start_s, span_s) for kind in kinds or _PANELS}
    drawn = {kind: lines for kind, lines in drawn.items() if lines or kinds}
    figure.set_size_inches(10, 0.8 + _PANEL_HEIGHT_INCHES * len(drawn))
    column = figure.subplots(len(drawn), sharex=True, squeeze=False)[:, 0]
    for axes, (kind, lines) in zip(column, drawn.items(), strict=True):
        _draw_panel(axes, _PANELS[kind], lines)
    _mark_events(list(column), tables["events"], start_s, span_s)
    column[-1].set(xlabel="measured time (s)", xlim=(0, span_s))


def _lines(
    panel: _Panel,
    tables: Mapping[str, pd.DataFrame],
    only: Mapping[str, Sequence[str]],
    start_s: float,
    span_s: float,
) -> "dict[str, pd.Series[float]]":
    rows = tables[panel.table]
    rows = rows[(rows["time_s"] >= start_s) & rows[panel.column].notna()]
    rows = rows.set_index(rows["time_s"] - start_s)
    if panel.by == "fate":
        return _losses(rows, only.get("node"), span_s)
    if panel.by in only:
        rows = rows[rows[panel.by].isin(only[panel.by])]
    lines = {}
    for name, part in rows.groupby(panel.by, sort=False):
        if panel.table == "flows":  # a group's flow has a row for each member
            lines[str(name)] = part[panel.column].groupby(level=0).sum()
        elif panel.table == "tcp" and part["source"].nunique() > 1:
            lines |= {f"{name} from {source}": own[panel.column] for source, own in part.groupby("source")}
        else:
            lines[str(name)] = part[panel.column] * panel.scale
    return lines


def _losses(
    frames: pd.DataFrame, nodes: Sequence[str] | None, span_s: float
) -> "dict[str, pd.Series[float]]":
    lost = frames[~frames["fate"].isin(["delivered", "no_receiver"])]  # nobody was meant to hear those
    if nodes:
        lost = lost[lost["sender"].isin(nodes) | lost["receiver"].isin(nodes)]
    edges_s = np.linspace(0, span_s, min(_LOSS_BINS, int(span_s) or 1) + 1)
    return {
        str(fate): pd.Series(np.histogram(part.index, edges_s)[0] / np.diff(edges_s), edges_s[1:])
        for fate, part in lost.groupby("fate")
    }


def _draw_panel(axes: Axes, panel: _Panel, lines: "Mapping[str, pd.Series[float]]") -> None:
    named = list(lines)
    if len(named) > _MOST_LINES:
        named = sorted(lines, key=lambda name: -lines[name].mean())[: _MOST_LINES // 2]
    handles = {}
    for name, line in lines.items():
        times_s, values = line.index.to_numpy(), line.to_numpy()
        if panel.style == "steps-pre":  # a sample stands for the time before it
            times_s, values = np.append(0, times_s), np.append(values[0], values)
        look: dict[str, Any] = (
            {"linestyle": "none", "marker": ".", "markersize": 3}
            if panel.style == "dots"
            else {"drawstyle": panel.style, "linewidth": 1}
        )
        if name not in named:
            look |= {"color": "0.8", "zorder": 1}
        title = name if name in named else f"{len(lines) - len(named)} lower"
        (handles[title],) = axes.plot(times_s, values, **look)
    if handles:
        titles = [*named, *(title for title in handles if title not in named)]
        axes.legend(
            [handles[title] for title in titles],
            titles,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            fontsize="x-small",
            frameon=False,
        )
    else:
        axes.text(0.5, 0.5, "none in this run", ha="center", transform=axes.transAxes)
    axes.set_ylabel(panel.title)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.grid(alpha=0.3)


def _mark_events(column: Sequence[Axes], events: pd.DataFrame, start_s: float, span_s: float) -> None:
    marked = events[events["event"].isin(installed_event_keys())].drop_duplicates(
        ["time_s", "event", "until_s"]
    )
    titled_s = -span_s
    for event in marked.head(_MOST_EVENTS).to_dict("records"):
        from_s, until_s = event["time_s"] - start_s, event["until_s"] - start_s
        for axes in column:
            axes.axvline(from_s, color="0.4", linewidth=0.8, linestyle=":")
            if pd.notna(until_s):
                axes.axvspan(from_s, until_s, color="0.5", alpha=0.12, linewidth=0)
        if from_s - titled_s > span_s / 10:  # closer titles would overlap
            title = event["event"] if pd.isna(event["name"]) else event["name"]
            column[0].text(from_s, 1.03, title, fontsize="small", transform=column[0].get_xaxis_transform())
            titled_s = from_s
