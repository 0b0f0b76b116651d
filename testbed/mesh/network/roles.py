"""Follows what Thread nodes tell of their roles, and finds each child's parent."""

from collections import defaultdict

from testbed.mesh.network.parts import Parts
from testbed.mesh.nodes.stack import Stack
from testbed.wire.console import RoleChanged, ThreadRole

_ROUTER_BITS = 0xFC00


class Roles:
    """It is also the observer of the command lines."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._routers: defaultdict[int, set[Stack]] = defaultdict(set)  # all that have had each address

    def on_ready(self, node: Stack, time_ns: int) -> None:
        self._parts.flows.need_commands = True
        self._parts.note(node.name, time_ns, "boot", None)

    def on_role(self, node: Stack, time_ns: int, record: RoleChanged) -> None:
        parts = self._parts
        parts.routes.on_role(node.name, time_ns, record)
        eid = node.address
        if node.on_role(time_ns, record):
            parts.note(node.name, time_ns, "role", record.role.name.lower())
            if node.is_attached:
                parts.life_cycle.on_attached(node, time_ns)
        parts.flows.need_commands |= node.address != eid or node.name in parts.clis
        if record.rloc16 & _ROUTER_BITS == record.rloc16:
            self._routers[record.rloc16].add(node)
        self._find_parent(node, time_ns)
        if node.name in parts.clis and node.role > ThreadRole.CHILD:  # its children may tell sooner
            for child in parts.thread_nodes.values():
                if child.rloc16 is not None and child.rloc16 & _ROUTER_BITS == node.rloc16:
                    self._find_parent(child, time_ns)

    def on_failure(self, node: Stack, time_ns: int, what: str) -> None:
        self._parts.fail(node.name, time_ns, what)

    def _find_parent(self, child: Stack, time_ns: int) -> None:
        """A child's short address starts with its parent's."""
        if child.role != ThreadRole.CHILD or child.rloc16 is None:
            return
        wanted = (child.rloc16 & _ROUTER_BITS, child.partition)
        found = [node for node in self._routers[wanted[0]] if (node.rloc16, node.partition) == wanted]
        parent = min(found, key=lambda node: (node.name in self._parts.clis, node.number), default=None)
        if parent and parent.name != child.parent:
            child.counts["parent_changes"] += child.parent is not None
            child.parent = parent.name
            self._parts.changed.add(child.name)
            self._parts.note(child.name, time_ns, "parent", parent.name)
