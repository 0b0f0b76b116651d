"""All the images of a mesh that are run through their command lines."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial

from testbed.basics import SECOND, list_names
from testbed.mesh.nodes.cli.node import CliNode, Observer
from testbed.mesh.nodes.on_air import EXTENDED, SHORT, Frame, OnAir
from testbed.mesh.nodes.stack import Stack
from testbed.results.capture import is_broadcast, source_address
from testbed.simulation.simulation import Simulation
from testbed.wire.console import ThreadRole
from testbed.wire.link import NEVER_NS

_FOLLOWS_PARENT_WITHIN_NS = 10 * SECOND


class CliNodes(dict[str, CliNode]):
    """A command line reports nothing unasked. But roles change only through MLE, whose frames come from
    extended addresses, so a node is asked when the air shows one. A sleepy child's polls are none.

    It is one of the loop's schedules, and must be the last, to type what the others have handed it.
    """

    def __init__(self, simulation: Simulation, air: OnAir, observer: Observer) -> None:
        super().__init__(
            (name, CliNode(simulation, number, observer))
            for number, name in enumerate(simulation.names)
            if simulation.scenario.nodes[name].has_cli
        )
        self._simulation = simulation
        air.on_sent.append(self._on_sent)
        for node in self.values():
            air.listen(node.name, partial(_on_heard, node))

    @property
    def next_ns(self) -> int:
        return min((node.terminal.next_ns for node in self.values()), default=NEVER_NS)

    def hand_over(self) -> None:
        for node in self.values():
            if node.terminal.next_ns <= self._simulation.now_ns:
                node.terminal.hand_over()

    def on_second(self, stacks: Mapping[str, Stack]) -> None:
        now_ns = self._simulation.now_ns
        for node in self.values():
            parent = stacks[node.parent] if node.role == ThreadRole.CHILD and node.parent else node
            has_moved = parent.partition not in (None, node.partition)  # a broadcast may tell its child
            if has_moved and now_ns - parent.changed_ns < _FOLLOWS_PARENT_WITHIN_NS:
                node.may_have_changed()
            node.on_second(now_ns)

    def warnings(self) -> list[str]:
        complaints: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for name, node in self.items():
            for what, count in node.complaints.items():
                complaints[what][name] = count
        return [
            f"{list_names(sorted(nodes))} {what}"
            + (f", {nodes.total()} times" * (nodes.total() > len(nodes)))
            for what, nodes in complaints.items()
        ]

    def _on_sent(self, frame: Frame) -> None:
        if node := self.get(frame.sender):
            size_bytes, address = source_address(frame.psdu)
            if size_bytes == EXTENDED or (size_bytes == SHORT and address != node.rloc16):
                node.may_have_changed()


def _on_heard(node: CliNode, frame: Frame) -> None:
    if source_address(frame.psdu)[0] == EXTENDED and not is_broadcast(frame.psdu):
        node.may_have_changed()
