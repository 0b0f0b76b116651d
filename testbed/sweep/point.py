"""Runs one point, in a worker of either kind."""

from collections.abc import Callable
from pathlib import Path

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.mesh.mesh import Mesh
from testbed.results.inputs import Archive
from testbed.scenario import Scenario
from testbed.simulation.reuse.kept import Repeats
from testbed.summary.run import Status
from testbed.sweep.answers import Ran


def run_point(
    scenario: Scenario, archive: Archive, out: Path, is_shared: bool, check: Callable[[], None] = lambda: None
) -> Ran:
    """`is_shared`: other points may have the same warm-up. `check` may end it with KeyboardInterrupt."""
    repeats = Repeats.EXPECTED if is_shared else Repeats.NONE
    meshes: list[Mesh] = []
    options = Options(archive=archive, is_draft=True, repeats=repeats, on_progress=lambda _: check())
    if run_scenario(scenario, out, options, on_start=meshes.append).status == Status.INTERRUPTED:
        raise InterruptedError("the point was interrupted")
    return Ran(out, meshes[0].experiment.simulation.line.is_reused)
