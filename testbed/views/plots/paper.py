"""What the plots for a paper have in common: one column's width, small type, and safe colours."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure

COLUMN_INCHES = 3.4
# Okabe and Ito's set for colour-blind readers, as recalled; its yellow is last, being faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#BBBBBB"
_LEGEND_CHARACTERS = 56  # in a row
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
}


@contextmanager
def paper_style() -> Iterator[None]:
    with rc_context(_STYLE):
        yield


def add_legend(figure: Figure, handles: Sequence[Artist], titles: Sequence[str]) -> None:
    """Below the axes, where it hides nothing. The figure grows by its height."""
    columns = max(1, min(len(titles), _LEGEND_CHARACTERS // (max(map(len, titles)) + 5)))
    figure.set_figheight(figure.get_figheight() + 0.15 * -(-len(titles) // columns))
    spacing = {"handlelength": 1.8, "handletextpad": 0.4, "columnspacing": 1.0}
    figure.legend(handles, titles, loc="outside lower center", ncols=columns, frameon=False, **spacing)
