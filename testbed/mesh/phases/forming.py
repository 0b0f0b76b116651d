"""Starts the Thread nodes, and tells when their mesh has settled."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice

from testbed.basics import SECOND, list_names
from testbed.mesh.nodes.stack import Stack
from testbed.planning.capacity import MOST_ROUTERS, describe_shortages
from testbed.planning.reach import CUTS_DESCRIBED, Reach
from testbed.planning.routes import Routes
from testbed.planning.tree import Tree
from testbed.scenario.model import Scenario
from testbed.wire.console import ThreadRole

QUIET_NS = 130 * SECOND  # a node may wait 120 s before it becomes a router
_TURN_NS = 30 * SECOND

# Every router that hears a joining node answers it. This many answers take about a quarter of a second's air.
_ANSWERS_PER_STEP = 40


class Forming:
    """In turn, each node starts once the one that it is expected to attach to has joined.

    Nodes that start together each found a partition, and over weak links those never merge.
    """

    def __init__(self, scenario: Scenario, reach: Reach, nodes: Mapping[str, Stack]) -> None:
        self._scenario = scenario
        self._reach = reach
        self._nodes = nodes
        self.starts_nodes = scenario.join != "manual"
        self._mesh_numbers = {name: number for number, mesh in enumerate(reach.meshes) for name in mesh}
        self._tree = Tree(reach)
        self._waiting: dict[str, str | None] = dict.fromkeys(nodes if self.starts_nodes else ())
        if scenario.join == "in-turn":
            parents = zip(reach.names, self._tree.parents.tolist(), strict=True)
            self._waiting.update((name, reach.names[parent]) for name, parent in parents if parent >= 0)

    def start_nodes(self, now_ns: int) -> None:
        ready = [name for name, after in self._waiting.items() if self._may_start(name, after, now_ns)]
        if self._scenario.join == "in-turn":
            ready = self._share_out(ready)
        for name in ready:
            del self._waiting[name]
            self._nodes[name].start(now_ns)

    def has_settled(self, now_ns: int) -> bool:
        if not self.starts_nodes:
            return all(node.has_booted and not node.awaits_boot_commands for node in self._nodes.values())
        # A router on its own waits for nobody, so it must not change when the others start measuring.
        several = [mesh for mesh in self._reach.meshes if len(mesh) > 1]
        meshes = [[self._nodes[name] for name in mesh] for mesh in several or self._reach.meshes]
        return not self._waiting and all(
            node.is_attached and node.partition == mesh[0].partition and now_ns - node.changed_ns >= QUIET_NS
            for mesh in meshes
            for node in mesh
        )

    def describe_cut_off(self) -> list[str]:
        """The nodes outside the largest partition, and the flows that have no route."""
        return self._describe_partitions() + self._describe_unroutable() if self.starts_nodes else []

    def describe_unsettled(self, now_ns: int) -> list[str]:
        restless = sorted(name for name, node in self._nodes.items() if now_ns - node.changed_ns < QUIET_NS)
        return (
            describe_shortages(self._tree)
            + self.describe_cut_off()
            + ([f"{list_names(restless)} kept changing role"] if restless else [])
        )

    def _describe_partitions(self) -> list[str]:
        """One line for each set of nodes outside the largest partition."""
        attached = Counter(node.partition for node in self._nodes.values() if node.is_attached)
        largest = max(attached, key=attached.__getitem__, default=None)
        main = {name for name, node in self._nodes.items() if node.is_attached and node.partition == largest}
        parts: dict[int | None, list[str]] = {}
        for name in sorted(set(self._nodes) - main):
            parts.setdefault(self._nodes[name].partition, []).append(name)
        if not main:
            return ["no node was a router"] if self._nodes else []
        return [
            f"cut off from {list_names(sorted(main))}: {list_names(names)}; "
            + self._reach.describe_cut(names, main)
            for names in islice(parts.values(), CUTS_DESCRIBED)
        ] + (
            [f"{len(self._nodes) - len(main)} nodes were cut off in all"]
            if len(parts) > CUTS_DESCRIBED
            else []
        )

    def _describe_unroutable(self) -> list[str]:
        known_parents = {
            name: node.parent if node.role == ThreadRole.CHILD else None
            for name, node in self._nodes.items()
            if node.is_attached and (node.parent or node.role != ThreadRole.CHILD)
        }
        return Routes(self._tree, known_parents).describe_unroutable()

    def _may_start(self, name: str, after: str | None, now_ns: int) -> bool:
        if not self._nodes[name].has_booted or after is None:
            return self._nodes[name].has_booted
        before = self._nodes[after]
        has_had_its_turn = before.started_ns is not None and now_ns - before.started_ns >= _TURN_NS
        return before.is_attached or before.cannot_start or has_had_its_turn

    def _share_out(self, ready: list[str]) -> list[str]:
        """Routers go first. Nodes that wait for nobody are not held back, nor do they hold others back."""
        starting = [name for name in ready if not self._waiting[name]]
        answers: Counter[int] = Counter()
        for name in sorted(
            (n for n in ready if self._waiting[n]), key=lambda n: n not in self._reach.routers
        ):
            if answers[mesh := self._mesh_numbers[name]] < _ANSWERS_PER_STEP:
                answers[mesh] += min(len(self._reach.routers_near(name)), MOST_ROUTERS)
                starting.append(name)
        return starting
