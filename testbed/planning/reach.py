"""Who can reach whom, judged from the link budgets before anything runs."""

import math
from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from testbed.planning.budgets import USABLE_FRAME_LOSS, Budget, Budgets, in_pieces
from testbed.planning.link_costs import NO_LINK, Levels, to_levels
from testbed.scenario.model import Scenario
from testbed.simulation.simulation import Numbers, Simulation

CUTS_DESCRIBED = 10


def _obstacle(scenario: Scenario, one: str, other: str) -> str | None:
    """Why two nodes cannot link up, however well they hear each other."""
    first, second = scenario.nodes[one], scenario.nodes[other]
    if first.channel != second.channel:
        return "they are on different channels"
    if first.network != second.network and first.runs_thread and second.runs_thread:
        return "they are in different networks"
    if not (first.can_route or second.can_route) and first.runs_thread:
        return "neither is a router"
    for node, peer in ((first, other), (second, one)):
        if node.allow_list is not None and peer not in node.allow_list:
            return f"`{'parent' if node.parent else 'neighbours'}` rules the link out"
    return None


class Reach:
    """The Thread nodes, and the links that work both ways.

    Those that can route come first in `names`, and a node's place there is its index in all arrays.
    `levels` has a row for each node and a column for each that can route, and holds the link's weaker way.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.budgets = Budgets(simulation)
        self.scenario = scenario = simulation.scenario
        threads = [n for n in simulation.names if scenario.nodes[n].runs_thread]
        self.names = sorted(threads, key=lambda name: not scenario.nodes[name].can_route)
        self.places = {name: place for place, name in enumerate(self.names)}
        self.routers = {name for name in threads if scenario.nodes[name].can_route}
        self.levels, sent = self._survey()
        self.levels[sent == NO_LINK] = NO_LINK
        self._strangers = self._keep_to_networks() if len(scenario.networks) > 1 else None
        self._keep_to_allow_lists()
        self.best_heard = self.levels.max(axis=1, initial=NO_LINK)
        np.minimum(self.levels, sent, out=self.levels)
        self.mesh_ids = self._find_meshes()
        meshes: dict[int, set[str]] = {}
        for name, mesh_id in zip(self.names, self.mesh_ids.tolist(), strict=True):
            meshes.setdefault(mesh_id, set()).add(name)
        self.orphans = sorted(meshes.pop(-1, ()))  # children with no router in reach
        self.meshes = sorted(meshes.values(), key=lambda mesh: (-len(mesh), min(mesh)))
        firsts: dict[int, str] = {}
        for name in scenario.border_routers:
            firsts.setdefault(self.mesh_of(name), name)
        self.wired_leads = list(firsts.values())  # the first border router of each mesh that has one

    @property
    def backbone(self) -> Levels:
        return self.levels[: len(self.routers)]

    def mesh_of(self, name: str) -> int:
        """-1 if it is in none."""
        return int(self.mesh_ids[self.places[name]]) if name in self.places else -1

    def border_routers_of(self, name: str) -> list[str]:
        """Those in its mesh."""
        return [each for each in self.scenario.border_routers if self.mesh_of(each) == self.mesh_of(name)]

    def routers_near(self, name: str) -> Numbers:
        return np.flatnonzero(self.levels[self.places[name]])

    def strangers_near(self, name: str) -> Counter[int]:
        """How many routers of other networks it hears, by their mesh."""
        if self._strangers is None:
            return Counter()
        return Counter(self.mesh_ids[np.flatnonzero(self._strangers[self.places[name]])].tolist())

    def meshes_of(self, network: str | None) -> list[set[str]]:
        """The largest first."""
        return [mesh for mesh in self.meshes if self.scenario.nodes[next(iter(mesh))].network == network]

    def describe_cut(self, inside: Collection[str], outside: Collection[str]) -> str:
        """How weak the best link is between two sets of nodes."""
        if self.scenario.air == "real":
            return "the boards do not hear one another, or `links` keeps them apart"
        budgets = self.budgets
        ours, theirs = (self._numbers(sorted(part)) for part in (inside, outside))
        links: list[Budget] = []
        has_any = False
        for piece in in_pieces(ours, len(theirs)):
            outward, inward = (
                budgets.between(*ends, -math.inf) for ends in ((piece, theirs), (theirs, piece))
            )
            has_any |= len(outward) + len(inward) > 0
            back = np.full((len(piece), len(theirs)), -1)
            back[piece.searchsorted(inward["target"]), theirs.searchsorted(inward["source"])] = range(
                len(inward)
            )
            found = back[piece.searchsorted(outward["source"]), theirs.searchsorted(outward["target"])]
            outward, inward = outward[found >= 0], inward[found[found >= 0]]
            weaker = np.where(inward["snr_db"] < outward["snr_db"], inward, outward)
            is_free = self._are_free(weaker["source"].astype(np.intp), weaker["target"].astype(np.intp))
            if len(weaker := weaker[is_free] if is_free.any() else weaker):
                links += budgets.unpack(weaker[[weaker["snr_db"].argmax()]])
        if not links:
            return "no link goes both ways" if has_any else "there is no link at all"
        best = max(links, key=lambda b: (not _obstacle(self.scenario, b.source, b.target), b.margin_db))
        obstacle = _obstacle(self.scenario, best.source, best.target)
        if not obstacle and best.margin_db >= 0 and best.frame_loss >= USABLE_FRAME_LOSS:
            obstacle = f"it loses {best.frame_loss:.0%} of full frames"
        margin = f"{abs(best.margin_db):.1f} dB {'below' if best.margin_db < 0 else 'above'} the sensitivity"
        return (
            f"the best link, {best.source} to {best.target}, has {best.path_loss_db:.1f} dB of path loss "
            f"and arrives at {best.rssi_dbm:.1f} dBm, {margin}{f', but {obstacle}' if obstacle else ''}"
        )

    def _numbers(self, names: Collection[str]) -> Numbers:
        return np.array([self.budgets.numbers[name] for name in names], np.intp)

    def _are_free(self, ones: Numbers, others: Numbers) -> NDArray[np.bool_]:
        """Whether each pair is without an `_obstacle`."""
        nodes, channels = self.budgets.nodes, self.budgets.channels
        needs_router = np.array([not n.can_route and n.runs_thread for n in nodes])
        is_choosy = np.array([node.allow_list is not None for node in nodes])
        allowed = [
            number * len(nodes) + self.budgets.numbers[peer]
            for number, node in enumerate(nodes)
            for peer in node.allow_list or ()
        ]
        is_free: NDArray[np.bool_] = channels[ones] == channels[others]
        is_free &= ~self.budgets.are_strangers(ones, others)
        is_free &= ~(needs_router[ones] & needs_router[others])
        for node, peer in ((ones, others), (others, ones)):
            is_free &= ~is_choosy[node] | np.isin(node * len(nodes) + peer, allowed)
        return is_free

    def _survey(self) -> tuple[Levels, Levels]:
        """How each node hears each router, and how it is heard there."""
        numbers, router_count = self._numbers(self.names), len(self.routers)
        places = np.zeros(len(self.budgets.names), np.intp)
        places[numbers] = range(len(numbers))
        routers, children = numbers[:router_count], numbers[router_count:]
        heard, sent = (np.zeros((len(numbers), router_count), np.uint16) for _ in range(2))
        for by_source, sources, targets in (
            (heard.T, routers, numbers),
            (sent, children, routers),
        ):
            for rows in self.budgets.pieces(sources, targets):
                levels = to_levels(self.budgets.rssi_dbm(rows)) * (rows["frame_loss"] < USABLE_FRAME_LOSS)
                by_source[places[rows["source"]], places[rows["target"]]] = levels
        sent[:router_count] = heard[:router_count].T
        return heard, sent

    def _keep_to_networks(self) -> NDArray[np.bool_]:
        """Takes the links between different networks out of `levels`, and returns them."""
        networks = self.budgets.networks[self._numbers(self.names)]
        is_foreign: NDArray[np.bool_] = networks[:, None] != networks[: len(self.routers)]
        is_foreign &= self.levels != NO_LINK
        self.levels[is_foreign] = NO_LINK
        return is_foreign

    def _keep_to_allow_lists(self) -> None:
        for place, name in enumerate(self.names):
            if (allowed := self.scenario.nodes[name].allow_list) is not None:
                is_barred = np.ones(len(self.names), bool)
                is_barred[[self.places[peer] for peer in allowed if peer in self.places]] = False
                self.levels[place, is_barred[: len(self.routers)]] = NO_LINK
                if name in self.routers:
                    self.levels[is_barred, place] = NO_LINK

    def _find_meshes(self) -> Numbers:
        """Routers that reach one another, each with the children that hear them best; -1 for the rest."""
        mesh_ids = np.full(len(self.names), -1)
        of_routers = mesh_ids[: len(self.routers)]
        for first in range(len(of_routers)):
            reached = np.array([first])
            while len(reached := reached[of_routers[reached] < 0]):
                of_routers[reached] = first
                reached = np.flatnonzero(self.levels[reached].any(axis=0))
        if self.routers:
            parents = self.levels[len(of_routers) :]
            mesh_ids[len(of_routers) :] = np.where(
                parents.any(axis=1), of_routers[parents.argmax(axis=1)], -1
            )
        return mesh_ids
