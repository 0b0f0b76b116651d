"""A running mesh's figures so far."""

import math
from collections.abc import Callable, Iterator, Mapping

from testbed.errors import UnknownNameError
from testbed.mesh.control import Control
from testbed.mesh.measuring.measurement import Measurement
from testbed.mesh.waiting import Waiter
from testbed.scenario.syntax.spelling import unknown
from testbed.summary.section import Section

# Of a flow's figures, these change as time passes, even while no node does anything.
_RATES = ("goodput_kbps", "longest_gap_s", "fairness", "sent", "reliability")


class Figures(Mapping[str, float]):
    """The summary's numbers at one moment, by their key paths. A null is NaN.

    A wait may ask for one of them every few milliseconds, so only the flow or node that is read is worked
    out. Before time moves on, the mesh has any that is still held `complete` itself.
    """

    def __init__(self, control: Control, waiter: Waiter) -> None:
        self._control = control
        self._waiter = waiter
        self._values: dict[str, float] = {}
        self._is_complete = False

    def __getitem__(self, path: str) -> float:
        if path not in self._values and not self._is_complete:
            self._work_out(str(path))
        if path not in self._values:
            self._waiter.note_counts()  # it may yet come, for a condition that uses `get` or `in`
            raise UnknownNameError(self._control.stamped(unknown("figure", str(path), self.complete())))
        if path.startswith("flows.") and not path.endswith(_RATES) and ".lost." not in path:
            self._waiter.note_counts()
        else:
            self._waiter.note_clock()
        return self._values[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self.complete())

    def __len__(self) -> int:
        return len(self.complete())

    def __repr__(self) -> str:
        return repr(self.complete())

    def complete(self) -> dict[str, float]:
        if not self._is_complete:
            summary = self._control.summary
            self._values = as_floats(summary or _look(self._control, Measurement.so_far))
            self._is_complete = True
        return self._values

    def _work_out(self, path: str) -> None:
        control = self._control
        section, name, *_ = *path.split("."), ""
        if not control.summary and section == "flows" and name in control.experiment.network.flows.by_name:
            self._values |= as_floats(_look(control, lambda now: now.flow_so_far(name)), f"flows.{name}.")
        elif section == "nodes" and name in control.experiment.scenario.nodes:
            self._values |= figures_of_node(control, name, f"nodes.{name}.")
        else:
            self.complete()


def figures_of_node(control: Control, name: str, prefix: str = "") -> dict[str, float]:
    summary = control.summary
    return as_floats(
        summary.nodes[name] if summary else _look(control, lambda now: now.node_so_far(name)), prefix
    )


def _look(control: Control, read: Callable[[Measurement], Section]) -> Section:
    with control.looking():
        return read(control.experiment.measurement)


def as_floats(section: Section, prefix: str = "") -> dict[str, float]:
    return {prefix + key: math.nan if value is None else value for key, value in section.numbers().items()}
