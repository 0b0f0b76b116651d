"""Starts the Thread nodes, and tells when their mesh has settled."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from testbed.basics import SECOND, list_names
from testbed.mesh.life_cycle.joiners import Joiners
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.phases.turns import Turns
from testbed.planning.capacity import describe_excess, describe_shortages
from testbed.planning.reach import CUTS_DESCRIBED, Reach
from testbed.planning.routes import Routes
from testbed.planning.tree import Tree
from testbed.scenario.model import OpenThreadFirmware, Scenario
from testbed.wire.console import ThreadRole

QUIET_NS = 130 * SECOND  # a node may wait 120 s before it becomes a router
_TURN_NS = 30 * SECOND


class Forming:
    """In turn, each node starts once the one that it is expected to attach to has joined.

    Nodes that start together each found a partition, and over weak links those never merge.
    Joiners also take turns at the commissioner, which has one session at a time.
    """

    def __init__(
        self, scenario: Scenario, reach: Reach, nodes: Mapping[str, Stack], joiners: Joiners
    ) -> None:
        self._scenario = scenario
        self._reach = reach
        self._nodes = nodes
        self._joiners = joiners
        self.starts_nodes = scenario.join != "manual"
        self.last_start_ns = 0
        self.restless_until_ns = 0  # it cannot have settled sooner
        self._tree = Tree(reach)
        parents = zip(reach.names, self._tree.parents.tolist(), strict=True)
        self._parents = {name: reach.names[parent] for name, parent in parents if parent >= 0}
        if joiners.commissioner:
            self._put_first(joiners.commissioner.name)
        is_in_turn = scenario.join == "in-turn"
        waiting = {
            name: self._parents.get(name) if is_in_turn else None for name in nodes if self.starts_nodes
        }
        self._waiting_joiners = {name: waiting.pop(name) for name in nodes if is_in_turn and name in joiners}
        self._turns = Turns(reach, waiting)

    @property
    def has_waiting_nodes(self) -> bool:
        return bool(self._turns or self._waiting_joiners)

    @property
    def last_commissioned_ns(self) -> int:
        return max(self._joiners.commissioned_ns.values(), default=0)

    def start_nodes(self, now_ns: int) -> None:
        if not self.has_waiting_nodes:
            return
        for name in self._turns.take(
            lambda name: self._nodes[name].has_booted,
            lambda name: self._may_follow(name, now_ns),
            self._next_joiner(now_ns),
        ):
            self._waiting_joiners.pop(name, None)
            self._nodes[name].start(now_ns)
            self.last_start_ns = now_ns

    def has_settled(self, now_ns: int) -> bool:
        if not self.starts_nodes:
            return all(node.has_booted and not node.awaits_boot_commands for node in self._nodes.values())
        if self.has_waiting_nodes or now_ns < self.restless_until_ns:
            return False
        # A router on its own waits for nobody, so it must not change when the others start measuring.
        several = [mesh for mesh in self._reach.meshes if len(mesh) > 1]
        return all(self._is_calm(mesh, now_ns) for mesh in several or self._reach.meshes)

    def is_shut_out(self, name: str, now_ns: int) -> bool:
        return bool(self._joiners) and any(self._has_failed(each, now_ns) for each in self._way_up(name))

    def describe_cut_off(self) -> list[str]:
        """The nodes outside the largest partition, and the flows that have no route."""
        if not self.starts_nodes:
            return []
        apart = [
            line for names in self._scenario.networks.values() for line in self._describe_partitions(names)
        ]
        return self._joiners.describe_waiting() + apart + self._describe_unroutable()

    def describe_hopeless(self) -> list[str]:
        """The meshes that are sure never to settle."""
        meshes = (mesh for mesh in self._reach.meshes if all(map(self._keeps_to_its_keys, mesh)))
        return [line for mesh in meshes if self.starts_nodes and (line := describe_excess(self._reach, mesh))]

    def describe_unsettled(self, now_ns: int) -> list[str]:
        restless = sorted(name for name, node in self._nodes.items() if now_ns - node.changed_ns < QUIET_NS)
        return (
            describe_shortages(self._tree)
            + self.describe_cut_off()
            + ([f"{list_names(restless)} kept changing role"] if restless else [])
        )

    def _is_calm(self, mesh: set[str], now_ns: int) -> bool:
        """All are in one partition, but for joiners that fail, and those that need them."""
        nodes = [self._nodes[name] for name in mesh]
        self.restless_until_ns = max(node.changed_ns for node in nodes) + QUIET_NS
        if now_ns < self.restless_until_ns:
            return False
        last_joined_ns = max(
            node.joined_ns or 0 for node in nodes
        )  # it may be the router that a joiner lacked
        joiners = [self._joiners[name] for name in mesh.intersection(self._joiners)]
        if any(joiner.lacks_credentials and not joiner.is_stuck(last_joined_ns) for joiner in joiners):
            return False
        partitions = {node.partition for node in nodes if not self.is_shut_out(node.name, now_ns)}
        return None not in partitions and len(partitions) <= 1

    def _keeps_to_its_keys(self, name: str) -> bool:
        """Whether it must get in, and nothing but `max_children` says how many it takes."""
        node = self._scenario.nodes[name]
        is_plain = isinstance(node.firmware, OpenThreadFirmware) and not node.firmware.application
        return not node.joiner and (not node.can_route or (is_plain and not node.boot_commands))

    def _has_failed(self, name: str, now_ns: int) -> bool:
        if not (joiner := self._joiners.get(name)) or joiner.has_attached:
            return False
        return (
            joiner.is_stuck() if joiner.credentials_ns is None else now_ns - joiner.credentials_ns >= QUIET_NS
        )

    def _way_up(self, name: str) -> Iterator[str]:
        """The node, the one that it is expected to attach to, and so on."""
        yield name
        while name in self._parents:
            yield (name := self._parents[name])

    def _put_first(self, commissioner: str) -> None:
        """It cannot wait for a joiner. If it would, the mesh grows from the commissioner instead."""
        if not any(name in self._joiners for name in self._way_up(commissioner)):
            return
        first = commissioner
        if commissioner not in self._reach.routers:
            del self._parents[commissioner]
            near = (self._reach.names[place] for place in self._reach.routers_near(commissioner))
            if not (routers := [name for name in near if name not in self._joiners]):
                return
            first = self._parents[commissioner] = routers[0]
        way = [*self._way_up(first)]
        self._parents.pop(first, None)
        self._parents.update(zip(way[1:], way, strict=False))

    def _next_joiner(self, now_ns: int) -> tuple[str, str | None] | None:
        """With the node that it has waited for. It starts when the last has had its first attempt."""
        if not self._waiting_joiners:
            return None
        commissioner = self._joiners.commissioner
        assert commissioner
        is_overdue = commissioner.started_ns is not None and now_ns - commissioner.started_ns >= QUIET_NS
        is_taken = any(
            joiner.node.started_ns is not None
            and joiner.node.has_booted
            and joiner.lacks_credentials
            and not joiner.failures
            and now_ns - joiner.node.started_ns < QUIET_NS
            for joiner in self._joiners.values()
        )
        if is_taken or not (self._joiners.commissioner_is_active or is_overdue):
            return None
        ready = (
            (name, after)
            for name, after in self._waiting_joiners.items()
            if self._nodes[name].has_booted and (after is None or self._may_follow(after, now_ns))
        )
        return min(ready, key=lambda each: each[0] not in self._reach.routers, default=None)  # routers first

    def _describe_partitions(self, network: Collection[str]) -> list[str]:
        """One line for each set of the network's nodes outside its largest partition."""
        members = set(network)
        nodes = {name: node for name, node in self._nodes.items() if name in members}
        attached = Counter(node.partition for node in nodes.values() if node.is_attached)
        largest = max(attached, key=attached.__getitem__, default=None)
        joined = {largest} | {self._nodes[name].partition for name in self._reach.wired_leads}  # by the wire
        main = {name for name, node in nodes.items() if node.is_attached and node.partition in joined}
        parts: dict[int | None, list[str]] = {}
        outside = members - main - {n for n, joiner in self._joiners.items() if not joiner.has_attached}
        for name in sorted(outside):
            parts.setdefault(self._nodes[name].partition, []).append(name)
        if not main:
            among = f" among {list_names(sorted(members))}" if len(nodes) < len(self._nodes) else ""
            return [f"no node{among} was a router"]
        return [
            f"cut off from {list_names(sorted(main))}: {list_names(names)}; "
            + self._describe_cut(names, main)
            for names in islice(parts.values(), CUTS_DESCRIBED)
        ] + ([f"{len(nodes) - len(main)} nodes were cut off in all"] if len(parts) > CUTS_DESCRIBED else [])

    def _describe_cut(self, names: list[str], main: set[str]) -> str:
        for name in self._way_up(names[0]):
            if name in self._joiners and not self._joiners[name].has_attached:
                return f"the way leads through the joiner {name}, which had not got in"
        return self._reach.describe_cut(names, main)

    def _describe_unroutable(self) -> list[str]:
        known_parents = {
            name: node.parent if node.role == ThreadRole.CHILD else None
            for name, node in self._nodes.items()
            if node.is_attached and (node.parent or node.role != ThreadRole.CHILD)
        }
        return Routes(self._tree, known_parents).describe_unroutable()

    def _may_follow(self, after: str, now_ns: int) -> bool:
        """Whether the nodes that wait for that one may start."""
        before = self._nodes[after]
        began_ns = before.started_ns
        if joiner := self._joiners.get(after):
            if joiner.is_stuck():
                return True
            began_ns = joiner.credentials_ns
        has_had_its_turn = began_ns is not None and now_ns - began_ns >= _TURN_NS
        return before.is_attached or before.cannot_start or has_had_its_turn
