"""Each mesh that only the wire joins to the others has a prefix of its own."""

from testbed.planning.reach import Reach
from testbed.scenario.model import SERVER, Scenario
from testbed.simulation.identity import routable_address
from testbed.simulation.simulation import Simulation


def plan_subnets(reach: Reach) -> dict[str, int]:
    """By node. One that starts out of every border router's reach expects the first of its network."""
    nodes = reach.scenario.nodes
    leads = list(enumerate(reach.wired_leads))[::-1]
    by_mesh = {reach.mesh_of(lead): number for number, lead in leads}
    by_home = {nodes[lead].home: number for number, lead in leads}
    return {name: by_mesh.get(reach.mesh_of(name), by_home.get(nodes[name].home, 0)) for name in reach.names}


def planned_addresses(scenario: Scenario) -> dict[str, bytes]:
    """The routable addresses of the server and the Thread nodes, before there is a run to ask."""
    subnets: dict[str, int] = {}
    if len(scenario.border_routers) > 1:
        with Simulation(scenario, runs_nodes=False) as simulation:
            subnets = plan_subnets(Reach(simulation))
    names = (SERVER, *(name for name, node in scenario.nodes.items() if node.runs_thread))
    return {name: routable_address(scenario, name, subnets.get(name, 0)) for name in names}
