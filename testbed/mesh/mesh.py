"""A running mesh, which its client moves on: a batch run, the live page, a script or a test."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Self

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.mesh import additions
from testbed.mesh.control import Control, Options
from testbed.mesh.figures import Figures
from testbed.mesh.node import Node, Nodes
from testbed.mesh.waiting import Duration, Waiter
from testbed.scenario.model import Scenario
from testbed.summary.run import Status
from testbed.wire.console import ThreadRole

__tracebackhide__ = True  # pytest then shows the line of the test, and none of ours


class Mesh:
    """Simulated time moves only within its calls, and where it stops changes nothing in the run."""

    def __init__(self, scenario: Scenario, out: Path, options: Options) -> None:
        self.control = Control(scenario, out, options)
        self.experiment = self.control.experiment
        self._waiter = Waiter(self.control)
        self._stacks = self.experiment.network.thread_nodes

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> bool | None:
        """After an exception the flows still drain, so that the stored scenario repeats the whole capture."""
        if error is None:
            self.close()
        elif not isinstance(error, KeyboardInterrupt) and self.experiment.can_drain:
            self._close(Status.INTERRUPTED)
        else:
            self.control.abandon(Status.INTERRUPTED)
        return None

    def __repr__(self) -> str:
        state = "closed" if self.control.summary else "running"
        return f"<{state} mesh of {len(self.nodes)} nodes at {self.time_s:.3f} s>"

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        """By name, in the order of the scenario."""
        return Nodes(self.control, self._waiter)

    @property
    def time_s(self) -> float:
        """The measured time so far. It is 0 after the warm-up, and an event's `at` counts the same way."""
        self._waiter.note_clock()
        return self.control.measured_ns / SECOND

    @property
    def warmup_s(self) -> float:
        """Add it to `time_s` for the time in logs, tables and the capture, which count from power-on."""
        return (self.experiment.start_ns or 0) / SECOND

    @property
    def partitions(self) -> list[set[str]]:
        """The names of the nodes in each partition, the largest first.

        A detached node is a partition of its own. One that is off, or whose stack is, is in none.
        """
        parts: dict[int | str, set[str]] = {}
        for name, stack in self._stacks.items():
            if stack.role != ThreadRole.DISABLED:
                parts.setdefault(name if stack.partition is None else stack.partition, set()).add(name)
        return sorted(parts.values(), key=len, reverse=True)

    @property
    def leader(self) -> Node | None:
        """None while there is none. Of several, that of the largest partition."""
        return self._leader_among(self._stacks)

    @property
    def leaders(self) -> dict[str | None, Node | None]:
        """The `leader` of each network, by the network's name. The one without a name has the key None."""
        networks = self.experiment.scenario.networks
        return {network: self._leader_among(names) for network, names in networks.items()}

    @property
    def figures(self) -> Mapping[str, float]:
        """The summary's numbers so far, by the key paths of `expect`. A null is NaN."""
        figures = Figures(self.control, self._waiter)
        self.control.before_change(figures.complete)
        return figures

    def advance(self, time: Duration) -> None:
        """Runs for that long: a text with its unit, such as "30s", or a number of seconds."""
        with self.control.call(f"advance({time!r})"):
            self.control.run_to(self._waiter.span(time, "advance").end_ns)

    def until(self, condition: Callable[[], object], timeout: Duration = "10min") -> float:
        """Runs until `condition()` is true, and returns how many seconds that took, to within 10 ms.

        Raises:
            Timeout: It was still false after `timeout`.
        """
        with self.control.call("until"):
            if not callable(condition):
                raise InputError(self.control.stamped(f"until needs a function, as in `lambda: {condition}`"))
            began_ns = self.control.now_ns
            span = self._waiter.span(timeout, "timeout")
            self._waiter.wait(condition, span, lambda: f"{_describe(condition)} is still false")
            return (self.control.now_ns - began_ns) / SECOND

    def inject(self, event: Mapping[str, object]) -> None:
        """Any event of a scenario, without `at`. Returns when it has begun, which takes 8 ms."""
        with self.control.call(f"inject({event!r})"):
            additions.inject_event(self.control, event)

    def schedule(self, event: Mapping[str, object]) -> float:
        """As `inject`, but no time passes, so several can begin together. Returns its `at`, in seconds."""
        with self.control.call(f"schedule({event!r})"):
            return additions.schedule_event(self.control, event) / SECOND

    def add_flow(self, name: str, flow: Mapping[str, object]) -> None:
        """Any flow of a scenario. Its `start` and `stop` count from now."""
        with self.control.call(f"add_flow({name!r})"):
            additions.add_flow(self.control, name, flow)

    def save(self) -> None:
        """Writes the result so far to its folder now. Otherwise that happens every few seconds."""
        if not self.control.summary:
            with self.control.call("save"):
                self.control.save()

    def close(self) -> None:
        """Ends the measured time, lets the flows drain, and writes the result. A second call does nothing."""
        self._close(Status.COMPLETED)

    def _leader_among(self, names: Iterable[str]) -> Node | None:
        leaders = {name for name in names if self._stacks[name].role == ThreadRole.LEADER}
        if len(leaders) > 1:
            leaders &= next(part for part in self.partitions if part & leaders)
        return self.nodes[min(leaders)] if leaders else None

    def _close(self, status: Status) -> None:
        if not self.control.summary:
            with self.control.call("close"):
                self.control.close(status)


def _describe(condition: Callable[[], object]) -> str:
    code = getattr(condition, "__code__", None)
    return (
        f"the condition at {Path(code.co_filename).name}:{code.co_firstlineno}" if code else repr(condition)
    )
