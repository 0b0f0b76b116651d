"""What a client adds to a running mesh. It goes into the scenario, which then repeats the run by itself."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from testbed.basics import MICROSECOND
from testbed.errors import InputError
from testbed.mesh.control import Control
from testbed.mesh.effects.roles import check_roles
from testbed.scenario import with_event, with_flow
from testbed.scenario.events.casting import Casting
from testbed.scenario.events.catalog import event_kinds
from testbed.scenario.events.resolving import dump_events
from testbed.scenario.limits import MAX_FILE_BYTES

__tracebackhide__ = True  # pytest then shows the line of the test, and none of ours


def schedule_event(control: Control, event: Mapping[str, object]) -> int:
    """For as soon as the nodes can be told. Returns when that is in the measured time."""
    experiment = control.experiment
    at_ns = experiment.soonest_event_ns
    if experiment.scenario.boards and isinstance(event, Mapping):
        kinds = event_kinds(experiment.scenario.plugins)
        at_ns += max((kind.notice_on_boards_ns for key, kind in kinds.items() if key in event), default=0)
    with _dated(control):
        if at_ns >= experiment.scenario.horizon_ns or experiment.progress.phase == "drain":
            raise InputError("the measured time is over")
        scenario = with_event(experiment.scenario, event, at_ns)
        if scenario.events[-1].has_roles and experiment.progress.phase == "measuring":
            check_roles(experiment.network, Casting(scenario, scenario.events[-1]))
        _make_room(control, dump_events(replace(scenario, events=scenario.events[-1:])))
        scenario = control.keep_inputs(scenario)
    experiment.take_event(scenario)
    return at_ns


def inject_event(control: Control, event: Mapping[str, object]) -> None:
    """Returns when it has begun."""
    ahead_ns = schedule_event(control, event) - control.measured_ns
    control.run_to(control.now_ns + ahead_ns + MICROSECOND)


def add_flow(control: Control, name: str, flow: Mapping[str, object]) -> None:
    experiment = control.experiment
    with _dated(control):
        if not isinstance(name, str):
            raise InputError(f"a flow's name must be a text, and not {name!r}")
        scenario = with_flow(experiment.scenario, name, flow, control.measured_ns)
        _make_room(control, {name: scenario.flows[name].write()})
    experiment.take_flow(scenario, name)


def _make_room(control: Control, written: object) -> None:
    """Or the stored scenario could not be loaded. With an eighth more, a `repr` is longer than its YAML."""
    size_bytes = control.experiment.scenario_bytes + len(repr(written).encode()) * 9 // 8
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(
            f"the result's scenario.yaml would pass the limit of {MAX_FILE_BYTES >> 20} MiB; "
            "let one event repeat with `every`, or start another mesh"
        )
    control.experiment.scenario_bytes = size_bytes


@contextmanager
def _dated(control: Control) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(control.stamped(str(error))) from None
