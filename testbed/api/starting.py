"""`testbed.start`"""

import atexit
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import TracebackType

from testbed.api.arguments import read_scenario
from testbed.api.result import Result
from testbed.errors import RunError
from testbed.mesh import mesh
from testbed.mesh.control import Options
from testbed.mesh.interruption import interrupt_on_termination
from testbed.results.folder import chosen_folder
from testbed.scenario.model import Scenario
from testbed.simulation.reuse.kept import Repeats
from testbed.simulation.simulation import Stepping
from testbed.summary.run import Status, Summary
from testbed.views.page.report import add_report

_unclosed: set["Mesh"] = set()


class Mesh(mesh.Mesh):
    """A mesh that a script drives. `testbed.start` makes one; leaving its `with` block closes it."""

    def __init__(
        self,
        scenario: Scenario,
        out: Path,
        *,
        overwrite: bool,
        realtime: bool,
        check: bool,
        stepping: Stepping,
    ) -> None:
        options = Options(
            overwrite, realtime, stepping=stepping, repeats=Repeats.POSSIBLE, on_end=self._on_end
        )
        super().__init__(scenario, out, options)
        self.experiment.is_open_ended = True
        self._check = check
        _unclosed.add(self)
        interrupt_on_termination(lambda: _unclosed)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        try:
            super().__exit__(kind, error, trace)
        except RunError:
            if self._check and error is None:  # or else the script's own error says more
                raise
        has_broken = self.control.summary is not None and self.control.summary.status == Status.FAILED
        return has_broken and isinstance(error, RunError) and not self._check

    @property
    def folder(self) -> Path:
        """Where its result is written."""
        return self.experiment.folder.path

    @cached_property
    def result(self) -> Result:
        """Once it is closed."""
        if not self.control.summary:
            cause = "the mesh has no result until it is closed; leave its `with` block, or call close()"
            raise RunError(self.control.stamped(cause))
        return Result(self.folder)

    def _on_end(self, folder: Path, scenario: Scenario, summary: Summary) -> None:
        _unclosed.discard(self)
        add_report(folder, scenario, summary)


def start(
    scenario: str | PathLike[str] | Mapping[str, object],
    out: str | PathLike[str] | None = None,
    *,
    seed: int | None = None,
    backend: str | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    overwrite: bool = False,
    check: bool = True,
    realtime: bool = False,
    bench: str | PathLike[str] | None = None,
    cores: int | None = None,
) -> Mesh:
    """Powers the nodes on, and returns the mesh after its warm-up. The arguments are those of `testbed.run`.

    The scenario needs no `duration`: measuring ends when the mesh is closed. With `check=False`, a run that
    breaks ends its `with` block quietly, and one that breaks in the warm-up is returned closed.

    Raises:
        InputError: The scenario or an argument is wrong. Nothing ran.
        SetupError: A tool is missing or a build failed. Nothing ran.
        RunError: The run broke. The results so far are kept, as they are after KeyboardInterrupt.
    """
    stepping = Stepping(cores=cores)
    name, loaded = read_scenario(scenario, seed, backend, overrides, bench, open_end=True)
    with chosen_folder(Path(out) if out else None, name) as folder:
        started = Mesh(loaded, folder, overwrite=overwrite, realtime=realtime, check=check, stepping=stepping)
    try:
        with started.control.call("start"):
            started.control.warm_up()
    except BaseException as error:
        started.control.abandon(Status.INTERRUPTED)
        if check or not isinstance(error, RunError):
            raise
    started.experiment.network.log_reader.unread.is_keeping = True
    return started


@atexit.register
def _end_unclosed() -> None:
    for left in list(_unclosed):
        left.control.abandon(Status.INTERRUPTED)
