"""Checks what a scenario asks of several Thread networks."""

from dataclasses import replace

from testbed.errors import InputError
from testbed.scenario.limits import MAX_NETWORKS
from testbed.scenario.model import SERVER, Flow, Scenario
from testbed.scenario.syntax.tree import Item

USUAL_NETWORK = "mesh-testbed"  # Thread's name for that of the nodes without the key

_LONGEST_NAME = 16  # OT_NETWORK_NAME_MAX_SIZE


def resolve_networks(scenario: Scenario, root: Item) -> Scenario:
    """A `network` in `defaults` or a group is not meant for a node that gets no dataset from the testbed."""
    if not any(node.network for node in scenario.nodes.values()):
        return scenario
    nodes = dict(scenario.nodes)
    for name, node in scenario.nodes.items():
        if node.network and not node.runs_thread:
            if root.at("nodes", name, "network").value is not None:
                raise _error(scenario, name, "needs the built-in firmware, or an image with OpenThread's CLI")
            nodes[name] = replace(node, network=None)
    scenario = replace(scenario, nodes=nodes)
    _check_names(scenario)
    if len(scenario.networks) > 1:
        _check_members(scenario)
    return scenario


def check_flow_networks(scenario: Scenario, flow: Flow, item: Item, context: str) -> None:
    """Only the wire leads out of a network."""
    if len(scenario.networks) < 2 or not flow.transport.is_routed:
        return
    nodes = scenario.nodes
    for ends in flow.ends.values():
        in_thread = [end for end in ends if end != SERVER and nodes[end].runs_thread]
        if SERVER not in ends and len({nodes[end].network for end in in_thread}) < 2:
            continue
        for end in in_thread:
            if not scenario.is_wired(end):
                raise item.error(
                    f"{context}: from {ends[0]} to {ends[1]} it must cross the wire, but no node of "
                    f"{describe_network(nodes[end].network)} has `role: border-router`"
                )


def describe_network(name: str | None) -> str:
    return "the network without a name" if name is None else f"the network {name!r}"


def _check_names(scenario: Scenario) -> None:
    spellings: dict[str, str] = {}
    for number, (network, (first, *_)) in enumerate(scenario.networks.items()):
        if number >= MAX_NETWORKS:
            cause = f"{len(scenario.networks):,} networks are more than the limit of {MAX_NETWORKS}"
            raise _error(scenario, first, cause)
        if network is None:
            continue
        if len(network) > _LONGEST_NAME:
            raise _error(scenario, first, f"Thread allows a network's name {_LONGEST_NAME} characters")
        if network.casefold() == USUAL_NETWORK and None in scenario.networks:
            cause = (
                f"{USUAL_NETWORK!r} is the network of the nodes without the key; leave it out to join them"
            )
            raise _error(scenario, first, cause)
        if (other := spellings.setdefault(network.casefold(), network)) != network:
            raise _error(scenario, first, f"{network!r} and {other!r} differ only in letter case")


def _check_members(scenario: Scenario) -> None:
    nodes = scenario.nodes
    for name in scenario.rcps[:1]:
        raise _error(scenario, name, "a co-processor's host is told of one network, and there are several")
    for network, members in scenario.networks.items():
        if scenario.join != "manual" and not any(nodes[name].can_route for name in members):
            raise _error(scenario, members[0], f"no node of {describe_network(network)} is a router")
    for name, node in nodes.items():
        needed = [("parent", node.parent)]
        if node.joiner and scenario.commissioner:
            needed.append(("commissioner", scenario.commissioner.node))
        for what, other in needed:
            if other and nodes[other].runs_thread and nodes[other].network != node.network:
                own, others = describe_network(node.network), describe_network(nodes[other].network)
                raise _error(scenario, name, f"it is in {own}, but its {what} {other!r} is in {others}")


def _error(scenario: Scenario, name: str, cause: str) -> InputError:
    return InputError(f"{scenario.locate('nodes', name, 'network')}: nodes.{name}.network: {cause}")
