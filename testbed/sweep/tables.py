"""A sweep's tables and its plot."""

import sys
from collections.abc import Sequence
from pathlib import Path

from testbed.compare.means import choose_figures, means_columns
from testbed.compare.outcomes import Outcome, points_columns
from testbed.results.export import write_csv
from testbed.sweep.processes import can_fork, start_process
from testbed.views.plots.canvas import canvas
from testbed.views.plots.means import draw_means


def save_tables(out: Path, outcomes: Sequence[Outcome]) -> None:
    write_csv(points_columns(outcomes), out / "sweep.csv")
    write_csv(means_columns(outcomes), out / "means.csv")


def save_all(out: Path, outcomes: Sequence[Outcome]) -> None:
    """The plot is drawn on another core meanwhile, where this process can be forked."""
    (out / "sweep.png").unlink(missing_ok=True)
    figures = choose_figures(outcomes)
    drawing = start_process(_try_plot, out, outcomes, figures) if figures and can_fork() else None
    try:
        save_tables(out, outcomes)
    finally:
        if drawing:
            drawing.join()
    if figures and (not drawing or drawing.exitcode):
        _save_plot(out, outcomes, figures)


def _try_plot(out: Path, outcomes: Sequence[Outcome], figures: Sequence[str]) -> None:
    try:
        _save_plot(out, outcomes, figures)
    except Exception:  # the sweep's own process then meets the error, and reports it
        sys.exit(1)


def _save_plot(out: Path, outcomes: Sequence[Outcome], figures: Sequence[str]) -> None:
    with canvas(out / "sweep.png") as figure:
        draw_means(figure, {"all seeds": outcomes}, figures)
        if layout := figure.get_layout_engine():  # saving would draw all of it once more for that
            layout.execute(figure)
            figure.set_layout_engine(None)
