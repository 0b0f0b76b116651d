"""The figure that a plot of the API is drawn on."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from matplotlib import pyplot
from matplotlib.figure import Figure

from testbed.sweep.plot import save_figure


@contextmanager
def canvas(path: str | PathLike[str] | None) -> Iterator[Figure]:
    """With no path it is pyplot's, so that a notebook or `pyplot.show()` shows it."""
    figure = pyplot.figure(layout="constrained") if path is None else Figure(layout="constrained")
    try:
        yield figure
    except BaseException:
        pyplot.close(figure)
        raise
    if path is not None:
        save_figure(figure, Path(path))
