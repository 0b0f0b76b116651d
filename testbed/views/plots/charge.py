"""Each node's charge by purpose: the shares, and beside them the total, which spans decades in one mesh."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter

from testbed.errors import InputError
from testbed.summary.charge import FLOW_PREFIX
from testbed.views.plots.paper import COLOURS, COLUMN_INCHES, GREY, add_legend

_MOST_NAMED = 32
_ROW_INCHES = 0.125
_LEAST_SHARE = 0.005  # of some node's charge; less could not be seen
# So that two plots can stand side by side. The other parts take the colours that are left.
_USUAL_COLOURS = dict(
    zip(("listening", "retries", "polls", "upkeep", "forwarding", "sleep"), COLOURS, strict=False)
)


def part_colours(parts: Sequence[str]) -> list[str]:
    taken = {_USUAL_COLOURS.get(part) for part in parts}
    free = (colour for colour in reversed(COLOURS) if colour not in taken)
    return [_USUAL_COLOURS.get(part) or next(free) for part in parts]


def draw_charge(figure: Figure, charge_uc: pd.DataFrame, *, is_radio_only: bool) -> None:
    """`charge_uc` has a row for each node and a column for each part."""
    charge_uc = charge_uc.fillna(0)
    totals_uc = charge_uc.sum(axis="columns").sort_values(ascending=False, kind="stable")
    totals_uc = totals_uc[totals_uc > 0]
    if totals_uc.empty:
        raise InputError("there is nothing to plot: this result has no `charge_uc` for those nodes")
    shares = charge_uc.loc[totals_uc.index].div(totals_uc, axis="index")
    largest = shares.max()[lambda most: most >= _LEAST_SHARE].nlargest(len(COLOURS))
    parts = [part for part in map(str, shares) if part in largest]
    bands = {
        part.replace(FLOW_PREFIX, "flow ", 1).replace("other_", "other "): (shares[part], colour)
        for part, colour in zip(parts, part_colours(parts), strict=True)
    }
    if (rest := shares.drop(columns=parts).sum(axis="columns")).any():
        bands["the rest"] = rest, GREY

    count = len(shares)
    is_named = count <= _MOST_NAMED
    figure.set_size_inches(COLUMN_INCHES, 0.55 + _ROW_INCHES * (max(count, 6) if is_named else 18))
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1.2))
    rows, before = np.arange(1, count + 1), np.zeros(count)
    for share, colour in bands.values():
        percents = 100 * share.to_numpy()
        if is_named:
            left.barh(rows, percents, 0.8, before, color=colour, linewidth=0)
        else:  # one shape, since thin bars would show seams
            edges = np.arange(count + 1) + 0.5
            left.stairs(
                before + percents,
                edges,
                baseline=before,
                orientation="horizontal",
                fill=True,
                color=colour,
                linewidth=0,
            )
        before = before + percents
    whose = "its radio's" if is_radio_only else "its"
    left.set(xlabel=f"share of {whose} charge (%)", xlim=(0, 100), ylim=(count + 0.5, 0.5))
    if is_named:
        left.set_yticks(rows, list(totals_uc.index))
    else:
        left.set_ylabel("nodes, by rank of their charge")

    totals_mc = totals_uc.to_numpy() / 1000
    right.plot(totals_mc, rows, "o", color="black", markersize=3 if is_named else 1)
    decades = math.floor(math.log10(totals_mc.min() / 1.2)), math.ceil(math.log10(totals_mc.max() * 1.2))
    right.set(xscale="log", xlabel="total (mC)", xlim=(10.0 ** decades[0], 10.0 ** decades[1]))
    right.xaxis.set_major_locator(LogLocator(numticks=4))
    right.xaxis.set_minor_formatter(NullFormatter())
    right.grid(alpha=0.3, linewidth=0.5)
    right.tick_params(left=False)
    add_legend(figure, [Patch(color=colour) for _, colour in bands.values()], list(bands))
