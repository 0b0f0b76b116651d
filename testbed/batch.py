"""The batch run: the client of a mesh that measures for the scenario's duration."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from testbed.errors import RunError
from testbed.mesh.control import Options
from testbed.mesh.interruption import Finished, deferred_interrupts
from testbed.mesh.mesh import Mesh
from testbed.scenario.model import Scenario
from testbed.summary.run import Status, Summary
from testbed.views.page.following import Follower


def measure(mesh: Mesh) -> None:
    mesh.advance(f"{mesh.experiment.scenario.duration_ns}ns")


def run_scenario(
    scenario: Scenario,
    out: Path,
    options: Options | None = None,
    *,
    on_start: Callable[[Mesh], None] = lambda _: None,
    on_second: Sequence[Callable[[Mesh], None]] = (),
    drive: Callable[[Mesh], None] = measure,
) -> Summary:
    """Returns the summary, whose `status` tells how the run ended. Raises only if nothing ran.

    `drive` takes the mesh through the measured time. Each of `on_second` is called at every whole simulated
    second from power-on, and may raise `Finished`.
    """

    def on_end(folder: Path, ended: Scenario, summary: Summary) -> None:
        begun = follower.stop() if follower else None
        from testbed.views.page.report import add_report  # slow to load, and the run can start without it

        add_report(folder, ended, summary, begun)

    mesh = Mesh(scenario, out, replace(options or Options(), on_end=on_end))
    control = mesh.control
    mesh.experiment.loop.on_second += [partial(call, mesh) for call in on_second]
    with deferred_interrupts(control.interrupt):
        is_fixed = drive is measure and not on_second
        follower = Follower(mesh.experiment.folder.path, mesh.experiment.scenario) if is_fixed else None
        try:
            on_start(mesh)
            control.warm_up()
            drive(mesh)
            mesh.close()
        except Finished:
            control.abandon(Status.COMPLETED)
        except RunError as failure:
            control.abandon(Status.FAILED, str(failure))
        except KeyboardInterrupt:
            pass
        finally:
            try:
                control.abandon(Status.INTERRUPTED)
            finally:
                if follower:  # or Python would wait for it at its end
                    follower.stop()
    assert control.summary
    return control.summary
