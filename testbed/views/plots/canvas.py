"""The figure that a plot is drawn on."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from matplotlib import rc_context
from matplotlib.figure import Figure

from testbed.errors import InputError

_LEAST_PIXELS = 1000  # across, so that a figure of one column prints sharply


@contextmanager
def canvas(path: str | PathLike[str] | None) -> Iterator[Figure]:
    """It is saved to `path`. With none it is pyplot's, so that a notebook or `pyplot.show()` shows it."""
    if path is None:
        from matplotlib import pyplot  # slow to load

        figure = pyplot.figure(layout="constrained")
        try:
            yield figure
        except BaseException:
            pyplot.close(figure)
            raise
        return
    figure = Figure(layout="constrained")
    yield figure
    try:
        with rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3
            figure.savefig(path, dpi=max(figure.dpi, _LEAST_PIXELS / figure.get_figwidth()))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write the plot to {path}: {error}") from error
