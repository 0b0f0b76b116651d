"""Finds the nodes that have the roles which an event names."""

from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from testbed.basics import list_names
from testbed.errors import InputError
from testbed.mesh.network import Network
from testbed.scenario.events.casting import Casting
from testbed.scenario.events.reading import Opening
from testbed.scenario.events.roles import IN_THREAD, tells_role
from testbed.scenario.model import ProbeFirmware
from testbed.scenario.model.event import Action
from testbed.simulation.identity import derive
from testbed.wire.console import ThreadRole

_ROUTER_BITS = 0xFC00


class Cast(NamedTuple):
    action: Action
    chosen: list[str]
    shortfall: str | None  # if fewer had a role than its `count`


def cast_roles(network: Network, casting: Casting, seed: int, going_off: Container[str]) -> Cast:
    """As the mesh is now. Raises InputError if no node has a role, or those that have do not suit it."""
    chosen: list[tuple[str, ...]] = []
    taken, shortfall = set(casting.named), None
    for opening in casting.openings:
        role = opening.role
        holders = [name for name in _holders(network, opening) if name not in going_off]
        if not holders:
            raise InputError(f"no node had the role {role}{_blind_spot(network, opening)}")
        if role.name == "leader":  # in the order of `Mesh.partitions`
            sizes = Counter(stack.partition for stack in network.thread_nodes.values())
            largest = [partition for partition, _ in sizes.most_common()]
            holders.sort(key=lambda name: (largest.index(network.thread_nodes[name].partition), name))
        else:
            holders.sort(key=lambda name: (name in taken, derive(seed, "role", name)))
        if role.count and len(holders) < role.count:
            shortfall = f"fewer than {role.count} nodes had the role {role}"
        drawn = set(holders[: role.count])
        chosen.append(tuple(name for name in opening.candidates if name in drawn))
        taken |= drawn
    everyone = list(dict.fromkeys(name for names in chosen for name in names))
    return Cast(casting.action(chosen), everyone, shortfall)


def check_roles(network: Network, casting: Casting) -> None:
    """Raises InputError if no node has one of them now."""
    for opening in casting.openings:
        if not _holders(network, opening):
            raise InputError(f"no node has the role {opening.role}{_blind_spot(network, opening)}")


def _holders(network: Network, opening: Opening) -> list[str]:
    stacks, role = network.thread_nodes, opening.role.name
    powered = [name for name in opening.candidates if not network.outages.is_off(name)]
    if role not in IN_THREAD:
        return powered
    if role == "parent":
        parents = {_parent(network, name) for name in opening.relatives or stacks}
        return [name for name in powered if name in parents]
    holders = [name for name in powered if stacks[name].role == ThreadRole[role.upper()]]
    return [name for name in holders if not opening.relatives or _parent(network, name) in opening.relatives]


def _parent(network: Network, name: str) -> str | None:
    """A child's last known parent is still its parent if its short address starts with that one's."""
    child = network.thread_nodes[name]
    if child.role != ThreadRole.CHILD or child.rloc16 is None or child.parent is None:
        return None
    parent = network.thread_nodes[child.parent]
    return parent.name if parent.is_attached and parent.rloc16 == child.rloc16 & _ROUTER_BITS else None


def _blind_spot(network: Network, opening: Opening) -> str:
    unknown = [
        name
        for name, node in network.scenario.nodes.items()
        if not tells_role(node) and not isinstance(node.firmware, ProbeFirmware)
    ]
    may_matter = unknown and opening.role.name in IN_THREAD and not opening.role.among
    return f", but that of {list_names(unknown)} cannot be known" if may_matter else ""
