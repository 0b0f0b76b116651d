"""The summary as a whole: how the run ended, and all its figures."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from testbed.summary.digits import beside, exactly
from testbed.summary.flows import FlowFigures
from testbed.summary.mesh import MeshFigures
from testbed.summary.nodes import NodeFigures
from testbed.summary.section import ByName, Identifier, Measure, Note, Section

FORMAT = 1


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    PENDING = "pending"  # a sweep's point that has no folder yet, so it is never stored
    RUNNING = "running"  # never stored either, since a run that is killed could not take it back


_EXIT_STATUS = {Status.COMPLETED: 0, Status.FAILED: 3}
_UNFINISHED_EXIT_STATUS = 130


class LagFigures(Section):
    mean: Annotated[float, Measure("On average", "ms")]
    max: Annotated[float, Measure("At most", "ms")]


class Expectation(Section):
    key: Annotated[
        str, Note("The figure's key path, with each `*` filled in; or `events.NAME.console.expect`")
    ]
    value: Annotated[int | float | None, Note("The figure; or the share of the answers that matched")]
    min: Annotated[float | None, Note("Its lower bound, if it has one")]
    max: Annotated[float | None, Note("Its upper bound, if it has one")]
    passed: Annotated[bool | None, Note("Null unless the run completed. A figure that is null fails")]
    wanted: Annotated[
        str | None, Note("Of a console's [answer](scenario.md#expecting-an-answer): what it should be")
    ] = None
    cause: Annotated[
        str | None, Note("If it failed, a sentence on its [top cause](why.md#a-failed-expectation), or null")
    ] = None

    @property
    def value_text(self) -> str:
        if self.wanted and self.value is not None:
            if self.value in (0, 1):
                return "matched" if self.value else "no match"
            return f"{beside(100 * self.value, 100, digits=3)} % matched"
        return "not measured" if self.value is None else beside(self.value, self.min, self.max)

    @property
    def bounds_text(self) -> str:
        limits = (("at least", self.min), ("at most", self.max))
        return self.wanted or " and ".join(
            f"{words} {exactly(limit)}" for words, limit in limits if limit is not None
        )

    def describe(self, *, with_cause: bool = True) -> str:
        verb = "was" if self.value is None else "is"
        text = f"{self.key} {verb} {self.value_text}, and should be {self.bounds_text}"
        if self.wanted:
            text = f"{self.key}: {self.wanted}"
        return f"{text}. {self.cause}" if self.cause and with_cause else text


class Summary(Section):
    format: Annotated[int, Identifier(f"Of the result folder: `{FORMAT}`")]
    status: Annotated[Status, Note("`completed`, `failed` or `interrupted`")]
    error: Annotated[str | None, Note("Why it failed")] = None
    scenario: Annotated[str | None, Note("The name of the scenario's file, without its ending")] = None
    seed: Annotated[int, Identifier("Of all random draws")]
    network_key: Annotated[str | None, Note("It decrypts the capture; of several networks, the first")] = None
    networks: Annotated[
        dict[str, dict[str, str]] | None,
        Note(
            "The `pan_id`, `extended_pan_id`, `mesh_local_prefix` and `network_key` "
            "of each [network with a name](networks.md), if there is any"
        ),
    ] = None
    later_network_keys: Annotated[
        list[str] | None, Note("Those of [later datasets](life-cycle.md#decrypting-the-capture), in order")
    ] = None
    versions: Annotated[
        dict[str, str] | None,
        Note("Of the testbed, Renode, ns-3, OpenThread, and the package of each plug-in in use"),
    ] = None
    inputs: Annotated[
        dict[str, str] | None, Note("The SHA-256 of each [input](result-folder.md#inputs), by its path")
    ] = None
    simulated_s: Annotated[float | None, Measure("The measured time", "s")] = None
    wall_s: Annotated[float | None, Measure("The host time that it took", "s")] = None
    warmup_s: Annotated[float | None, Measure("The simulated time before it", "s")] = None
    warmup_wall_s: Annotated[float | None, Measure("The host time that the warm-up took", "s")] = None
    startup_s: Annotated[float | None, Measure("Host time before the warm-up, without builds", "s")] = None
    lag_ms: Annotated[
        LagFigures | None, Note("How far a [real-time run](boards.md#real-time) was behind the wall clock")
    ] = None
    flows: Annotated[dict[str, FlowFigures], ByName("The figures of each flow", "flow")] = Field(
        default_factory=dict
    )
    fairness: Annotated[
        float | None,
        Measure("Jain's index over the goodputs of all flows and their members", "0 to 1", most=1),
    ] = None
    mesh: Annotated[MeshFigures | None, Note("How well the mesh [held together](routes.md#the-figures)")] = (
        None
    )
    nodes: Annotated[dict[str, NodeFigures], ByName("The figures of each node", "node")] = Field(
        default_factory=dict
    )
    expectations: Annotated[
        list[Expectation],
        Note("One for each figure that `expect` bounds, and each event that expects an answer"),
    ] = Field(default_factory=list)
    warnings: Annotated[
        list[str],
        Note(
            "Anything to check before trusting the figures, such as a member that delivered nothing, "
            "or a console command that was not carried out"
        ),
    ] = Field(default_factory=list)
    remarks: Annotated[
        list[str], Note("What explains a figure and need be no fault, such as a core that never sleeps")
    ] = Field(default_factory=list)
    harmless_registers: Annotated[
        list[str], Note("The registers that your code used which are not modelled, but cannot matter")
    ] = Field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return self.status == Status.COMPLETED

    @property
    def shortfall(self) -> str:
        """Why the figures of a run that is not complete are only a part."""
        return "the run is still going" if self.status == Status.RUNNING else "the run did not complete"

    @property
    def missed(self) -> list[Expectation]:
        """A part of a run proves nothing either way, so it misses none."""
        return [each for each in self.expectations if self.is_complete and not each.passed]

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS.get(self.status, _UNFINISHED_EXIT_STATUS) or int(bool(self.missed))

    @property
    def end_s(self) -> float:
        """How far measuring, or else the warm-up, got from power-on."""
        return (self.warmup_s or 0) + (self.simulated_s or 0)

    def numbers(self) -> dict[str, float | None]:
        """The flows' come first, and then the nodes'."""
        numbers = super().numbers()
        return {path: numbers[path] for path in sorted(numbers, key=figure_rank)}

    def fail(self, error: str) -> None:
        """For what breaks after the figures are made. An earlier error stands."""
        self.status, self.error = Status.FAILED, self.error or error


def figure_rank(path: str) -> tuple[bool, bool]:
    """Sorts key paths as tables show them."""
    return not path.startswith("flows."), not path.startswith("nodes.")


def measure_of(path: str) -> Measure | None:
    """None for a figure that a plug-in or a later version defines."""
    section: type[Section] | None = Summary
    note = None
    keys = iter(path.split("."))
    for key in keys:
        if isinstance(note, Measure):  # a mapping of its parts
            break
        if section is None or key not in section.entries():
            return None
        note, section = section.entries()[key]
        if isinstance(note, ByName):
            next(keys, None)
    return note if isinstance(note, Measure) else None
