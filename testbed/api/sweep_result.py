"""A sweep's folder, as Python objects."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from testbed.api.result import Result
from testbed.compare.means import choose_figures, means_columns
from testbed.compare.outcomes import MANIFEST, is_sweep, points_columns, read_outcomes
from testbed.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SweepResult:
    """The points of a sweep. `sweep[n]` is the run in row n of `points`.

    Attributes:
        folder: Where the files are.
        points: A row for each point: its keys, its figures, and how it ended.
        means: A row for each case and figure: its mean over seeds, with a 95 % confidence interval.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self._outcomes = read_outcomes(self.folder)
        self.points: pd.DataFrame = pd.DataFrame(points_columns(self._outcomes))
        self.means: pd.DataFrame = pd.DataFrame(means_columns(self._outcomes))

    def plot(self, *figures: str, path: str | PathLike[str] | None = None) -> "Figure":
        """Draws means against the sweep's first key, with a line for each combination of the others.

        Args:
            figures: Key paths into the summary, such as `flows.*.segment_loss`. By default, the main ones.
            path: Also saves the figure, as .png, .svg or .pdf.
        """
        from testbed.views.plots.canvas import canvas  # Matplotlib is slow to load
        from testbed.views.plots.means import draw_means

        with canvas(path) as figure:
            draw_means(figure, {"all seeds": self._outcomes}, choose_figures(self._outcomes, figures))
        return figure

    def __getitem__(self, row: int) -> Result:
        return Result(self._outcomes[row].folder)

    def __len__(self) -> int:
        return len(self._outcomes)

    def __repr__(self) -> str:
        return f"<SweepResult {self.folder}: {len(self)} points>"


def load_sweep(folder: str | PathLike[str]) -> SweepResult:
    """Opens the folder that `testbed sweep` wrote. Raises InputError if it is none."""
    if not is_sweep(Path(folder)):
        raise InputError(f"{folder} is not a sweep's folder: it has no {MANIFEST}")
    return SweepResult(folder)
