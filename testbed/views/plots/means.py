"""Draws means over seeds against a sweep's first key, with one panel for each figure."""

import math
import re
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from testbed.compare.means import over_seeds
from testbed.compare.outcomes import Outcome, by_case
from testbed.errors import InputError
from testbed.scenario.syntax.units import TIME

MOST_PANELS = 12

_MOST_IN_LEGEND = 20
_PANEL_INCHES = (5.5, 3.2)
_MARKERS = "osD^v"
_QUANTITY = re.compile(r"([+-]?\d+(?:\.\d+)?)\s*([A-Za-z%]*)")


def draw_means(canvas: Figure, sides: Mapping[str, Sequence[Outcome]], figures: Sequence[str]) -> None:
    """One line for each of `sides` and each combination of the other keys."""
    if not figures:
        raise InputError("there is nothing to plot: no run has completed")
    lines: dict[str, dict[str, list[Outcome]]] = {}
    x_key = next((key for runs in sides.values() for key in runs[0].labels if key != "seed"), "")
    for side, outcomes in sides.items():
        for case, runs in by_case(outcomes).items():
            others = [f"{key}={label}" for key, label in case if key != x_key]
            title = ", ".join([side, *others] if len(sides) > 1 and x_key else others)
            lines.setdefault(title, {})[dict(case).get(x_key, side)] = runs
    labels = list(dict.fromkeys(label for line in lines.values() for label in line))
    scale = _numeric_scale(labels)
    places = scale or {label: float(index) for index, label in enumerate(labels)}
    figures = figures[:MOST_PANELS]
    columns = min(2, len(figures))
    rows = math.ceil(len(figures) / columns)
    canvas.set_size_inches(max(7, columns * _PANEL_INCHES[0]), rows * _PANEL_INCHES[1] + 1)
    for number, figure in enumerate(figures, start=1):
        axes = canvas.add_subplot(rows, columns, number)
        _draw_panel(axes, figure, list(lines.values()), places, is_scale=bool(scale))
        axes.set_xlabel(_literal(x_key))
    canvas.suptitle("Means over seeds, with 95 % confidence intervals")
    if 1 < len(lines) <= _MOST_IN_LEGEND:
        titles = [_literal(title) for title in lines]
        handles = [bars[0] for bars in canvas.axes[0].containers]
        canvas.legend(handles, titles, loc="outside lower center", ncols=2, frameon=False)


def _draw_panel(
    axes: Axes,
    figure: str,
    lines: Sequence[Mapping[str, Sequence[Outcome]]],
    places: Mapping[str, float],
    is_scale: bool,
) -> None:
    span = max(places.values()) - min(places.values()) or 1
    for number, line in enumerate(lines):
        labels = sorted(line, key=places.__getitem__)
        estimates = [over_seeds(line[label], figure) for label in labels]
        # Bars at one place would hide each other.
        shift = (number - (len(lines) - 1) / 2) / len(lines) * (0.02 * span if is_scale else 0.3)
        axes.errorbar(
            [places[label] + shift for label in labels],
            [estimate.mean for estimate in estimates],
            [
                [max(0, estimate.mean - estimate.low) for estimate in estimates],  # 0 for NaN too
                [max(0, estimate.high - estimate.mean) for estimate in estimates],
            ],
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=4,
            linestyle="-" if is_scale else "none",
            capsize=3,
        )
    ticks: dict[float, str] = {}
    for label in sorted(places, key=places.__getitem__):
        if not ticks or places[label] - max(ticks) >= span / 25:  # closer ones would overlap
            ticks[places[label]] = _literal(label)
    axes.set_xticks(list(ticks), list(ticks.values()), rotation=45, ha="right", rotation_mode="anchor")
    if not is_scale:
        axes.set_xlim(-0.5, len(places) - 0.5)
    axes.set_title(figure, fontsize="medium")
    axes.grid(alpha=0.3)


def _numeric_scale(labels: Sequence[str]) -> dict[str, float] | None:
    """Where the labels lie, if all are times or all are numbers of one unit."""
    matches = [match for label in labels if (match := _QUANTITY.fullmatch(label))]
    if len(matches) == len(labels) and len({match[2] for match in matches}) == 1:
        return {match[0]: float(match[1]) for match in matches}
    try:
        return {label: float(TIME.read(label)) for label in labels}
    except ValueError:
        return None


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # or Matplotlib reads it as mathematics
