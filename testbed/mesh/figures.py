"""A running mesh's figures so far."""

import math
from collections.abc import Iterator, Mapping

from testbed.errors import UnknownNameError
from testbed.mesh.control import Control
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
            raise UnknownNameError(self._control.stamped(unknown("figure", str(path), self.complete())))
        if path.startswith("flows.") and not path.endswith(_RATES):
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
            self._values = as_floats(self._control.summary or self._control.experiment.measurement.so_far())
            self._is_complete = True
        return self._values

    def _work_out(self, path: str) -> None:
        experiment = self._control.experiment
        section, name, *_ = *path.split("."), ""
        if not self._control.summary and section == "flows" and name in experiment.network.flows.by_name:
            self._values |= as_floats(experiment.measurement.flow_so_far(name), f"flows.{name}.")
        elif not self._control.summary and section == "nodes" and name in experiment.scenario.nodes:
            self._values |= as_floats(experiment.measurement.node_so_far(name), f"nodes.{name}.")
        else:
            self.complete()


def figures_of_node(control: Control, name: str) -> dict[str, float]:
    summary = control.summary
    return as_floats(summary.nodes[name] if summary else control.experiment.measurement.node_so_far(name))


def as_floats(section: Section, prefix: str = "") -> dict[str, float]:
    return {prefix + key: math.nan if value is None else value for key, value in section.numbers().items()}
