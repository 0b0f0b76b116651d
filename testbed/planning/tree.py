"""Which node is expected to lead each mesh, and through whom the others join it."""

import math

import numpy as np

from testbed.planning.budgets import in_pieces
from testbed.planning.link_costs import COST_LIMIT, Costs, LinkCosts, cheapest_ways
from testbed.planning.reach import Reach
from testbed.simulation.simulation import Numbers

_UPGRADE_THRESHOLD = (
    16  # kRouterUpgradeThreshold: with this many routers, a node becomes one only for a child
)


class Tree:
    """Its arrays go by the places of `Reach`."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.link_costs = LinkCosts(reach.scenario.propagation)
        self._link_counts = np.count_nonzero(reach.levels, axis=0)
        self.leaders = np.array([self._first_of(mesh) for mesh in reach.meshes], np.intp)
        self._grow()
        if len(stretched := reach.mesh_ids[self.beyond_leader()]):
            for number in np.flatnonzero(np.isin(reach.mesh_ids[self.leaders], stretched)):
                if reach.meshes[number].isdisjoint(reach.wired_leads):
                    self.leaders[number] = self._middle(self.leaders[number])
            self._grow()

    def beyond_leader(self) -> Numbers:
        """Routers that have no route to their leader, and so leave its partition again and again."""
        return np.flatnonzero(self.must_route & (self.leader_costs >= COST_LIMIT))

    def _first_of(self, mesh: set[str]) -> int:
        """A border router's prefix must be there before sleepy nodes join."""
        places = self.reach.places
        if leads := mesh.intersection(self.reach.wired_leads):
            return places[leads.pop()]
        return min(
            (places[name] for name in mesh & self.reach.routers), key=lambda p: (-self._link_counts[p], p)
        )

    def _middle(self, leader: int) -> int:
        """Halfway between the two routers that are farthest apart."""
        sweeps = [self._costs_from(np.array([leader]))]
        is_ours = self.may_route & (sweeps[0] < math.inf)
        for _ in range(2):
            sweeps.append(self._costs_from(np.where(is_ours, sweeps[-1], -1).argmax(0, keepdims=True)))
        return int(np.where(is_ours, np.maximum(sweeps[1], sweeps[2]), math.inf).argmin())

    def _costs_from(self, starts: Numbers) -> Costs:
        return cheapest_ways(
            self.reach.backbone, self.link_costs.routing, starts, relays=self.may_route
        ).costs

    def _grow(self) -> None:
        reach, table, count = self.reach, self.link_costs.joining, len(self.reach.routers)
        ways = cheapest_ways(reach.backbone, table, self.leaders)
        self.parents = np.full(len(reach.names), -1)  # -1: it waits for nobody
        self.parents[:count] = ways.previous
        mesh_ids = reach.mesh_ids[:count]
        for children in in_pieces(count + np.flatnonzero(reach.mesh_ids[count:] >= 0), count):
            through = ways.costs + table[reach.levels[children]]
            is_ours = mesh_ids == reach.mesh_ids[children, None]
            self.parents[children] = np.where(is_ours, through, math.inf).argmin(axis=1)
        is_needed = np.isin(np.arange(count), [*self.leaders, *self.parents])
        self.may_route = is_needed | self.link_costs.allows_upgrade[reach.best_heard[:count]]
        has_room = np.bincount(mesh_ids, self.may_route)[mesh_ids] <= _UPGRADE_THRESHOLD
        self.must_route = is_needed | (self.may_route & has_room)
        self.leader_costs = self._costs_from(self.leaders)
