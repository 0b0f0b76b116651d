"""Proofs that a layout cannot form within Thread's limits. A layout that passes them may still not form."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from testbed.basics import list_names
from testbed.planning.link_costs import COST_LIMIT, NO_LINK, cheapest_ways
from testbed.planning.reach import Reach
from testbed.planning.tree import Tree
from testbed.simulation.simulation import Numbers

MOST_ROUTERS = 32  # in one Thread partition
_LONGEST_ROUTE_HOPS = 15  # between routers: a route's cost is 1 or more for each hop, and 16 means none
_CANNOT_FORM = "this layout cannot form: "


def describe_shortages(tree: Tree) -> list[str]:
    reach, lines = tree.reach, []
    beyond = {reach.names[place] for place in tree.beyond_leader()}
    for mesh, leader in zip(reach.meshes, tree.leaders, strict=True):
        checks = (_too_many_nodes, _too_wide, _too_long, _crowded_parents) if len(mesh) > 2 else ()
        causes = [cause for check in checks if (cause := check(reach, mesh))]
        lines += [_CANNOT_FORM + cause for cause in causes]
        if not causes and (far := sorted(mesh & beyond)):
            cost = max(int(tree.leader_costs[reach.places[name]]) for name in far)
            lines.append(
                f"this layout is too wide for one partition: from its leader, {reach.names[leader]}, "
                f"the route to {list_names(far)} costs up to {cost}, and Thread drops a route that costs "
                f"{COST_LIMIT} or more"
            )
    return lines


def describe_excess(reach: Reach, mesh: set[str]) -> str | None:
    """The one proof that holds however the links turn out."""
    cause = _too_many_nodes(reach, mesh)
    return cause and _CANNOT_FORM + cause


def _too_many_nodes(reach: Reach, mesh: set[str]) -> str | None:
    nodes = reach.scenario.nodes
    places = sorted((nodes[name].max_children for name in mesh & reach.routers), reverse=True)[:MOST_ROUTERS]
    most = len(places) + sum(places)
    if len(mesh) <= most:
        return None
    is_stock = any(nodes[name].stack == "stock" for name in mesh & reach.routers)
    network = nodes[min(mesh)].network
    subject = f"the network {network!r}" if network else "it"
    cause = (
        f"{subject} has {len(mesh)} nodes, but {len(places)} routers (Thread allows {MOST_ROUTERS}) "
        f"with their `max_children` hold {most}"
    )
    if is_stock:
        cause += "; with `stack: stock`, that key's default is 10"
    if len(mesh) > MOST_ROUTERS * (1 + max(places)):
        cause += "; the key `network` divides nodes among several networks"
    return cause


def _too_wide(reach: Reach, mesh: set[str]) -> str | None:
    """Nodes that share no possible router each need their own."""
    if len(mesh & reach.routers) <= MOST_ROUTERS:
        return None
    is_taken = np.zeros(len(reach.routers), bool)
    needed = 0
    for name in sorted(mesh, key=lambda n: (len(reach.routers_near(n)) + (n in reach.routers), n)):
        routers = reach.routers_near(name)
        routers = np.append(routers, reach.places[name]) if name in reach.routers else routers
        if not is_taken[routers].any():
            is_taken[routers] = True
            needed += 1
    if needed <= MOST_ROUTERS:
        return None
    return f"it needs at least {needed} routers to reach every node, and Thread allows {MOST_ROUTERS}"


def _too_long(reach: Reach, mesh: set[str]) -> str | None:
    routers = mesh & reach.routers
    if len(routers) <= _LONGEST_ROUTE_HOPS:
        return None
    one_each = np.ones(2**16)
    one_each[NO_LINK] = np.inf
    end = reach.places[min(routers)]
    for _sweep in range(2):  # the farthest from anywhere lies at one end
        start, hops = end, cheapest_ways(reach.backbone, one_each, np.array([end])).costs
        end = int(np.where(hops < np.inf, hops, -1).argmax())
    if hops[end] - 2 <= _LONGEST_ROUTE_HOPS:  # each end may be a child
        return None
    limits = f"{_LONGEST_ROUTE_HOPS} hops between routers, and {MOST_ROUTERS} routers"
    ends = f"{reach.names[start]} and {reach.names[end]}"
    return f"{ends} are {hops[end]:.0f} hops apart, and Thread allows {limits}"


def _crowded_parents(reach: Reach, mesh: set[str]) -> str | None:
    """Matches children to the routers that they hear."""
    children = mesh - reach.routers
    if not children or _too_many_nodes(reach, mesh):
        return None
    room = np.array([reach.scenario.nodes[name].max_children for name in reach.names[: len(reach.routers)]])
    # A child whose routers have room for everyone always finds a parent.
    choices = [near for near in map(reach.routers_near, children) if room[near].sum() < len(children)]
    if _fit_greedily(choices, room.copy()):
        return None
    import networkx as nx  # slow to load, and seldom needed

    alike = Counter(frozenset(near.tolist()) for near in choices)
    network: nx.DiGraph[object] = nx.DiGraph()
    source, sink = object(), object()
    for parents, count in alike.items():
        network.add_edge(source, parents, capacity=count)
        network.add_edges_from((parents, parent) for parent in parents)
    for parent in frozenset().union(*alike):
        network.add_edge(parent, sink, capacity=int(room[parent]))
    placed, (crowded, _) = nx.minimum_cut(network, source, sink)
    if placed == alike.total():
        return None
    full = list_names(sorted(reach.names[place] for place in crowded if isinstance(place, int)))
    return f"{alike.total() - placed} children find no parent, because of the `max_children` of {full}"


def _fit_greedily(choices: list[Numbers], room: NDArray[np.int_]) -> bool:
    """Each child takes the emptiest of its routers, and those with the fewest choose first."""
    for near in sorted(choices, key=len):
        if not room[emptiest := near[room[near].argmax()]]:
            return False
        room[emptiest] -= 1
    return True
