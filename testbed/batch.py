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


def _add_report(folder: Path, scenario: Scenario, summary: Summary) -> None:
    from testbed.views.page.report import add_report  # slow to load, and the run can start without it

    add_report(folder, scenario, summary)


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
    mesh = Mesh(scenario, out, replace(options or Options(), on_end=_add_report))
    control = mesh.control
    mesh.experiment.loop.on_second += [partial(call, mesh) for call in on_second]
    with deferred_interrupts(control.interrupt):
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
            control.abandon(Status.INTERRUPTED)
    assert control.summary
    return control.summary
