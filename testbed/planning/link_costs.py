"""What OpenThread makes of a link's signal, and the search for the cheapest ways over such links."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from testbed.planning.budgets import in_pieces
from testbed.scenario.model import Propagation
from testbed.simulation.simulation import Numbers

Levels = NDArray[np.uint16]  # of signals, in small steps above -200 dBm, so that all pairs fit into memory
Costs = NDArray[np.float64]

NO_LINK = 0
COST_LIMIT = 16  # kMaxRouteCost in OpenThread's mle_types.hpp: a route that costs as much is none

_LEAST_DBM, _STEPS_PER_DB = -200, 256
_NOISE_FLOOR_DBM = -100  # OpenThread counts link margin from the driver's sensitivity
_UPGRADE_MARGIN_DB = 10  # OPENTHREAD_CONFIG_MLE_LINK_REQUEST_MARGIN_MIN


def to_levels(rssi_dbm: NDArray[np.float32]) -> Levels:
    return np.clip(np.rint((rssi_dbm - _LEAST_DBM) * _STEPS_PER_DB), 1, 2**16 - 1).astype(np.uint16)


class LinkCosts:
    """Tables to look a level up in. A cost's fraction is a tie-break, in favour of the stronger links."""

    def __init__(self, propagation: Propagation) -> None:
        rssi_dbm = np.arange(2**16) / _STEPS_PER_DB + _LEAST_DBM
        mean_db = peak_db = 0.0
        if propagation.fading != "none":
            m = propagation.nakagami_m if propagation.fading == "nakagami" else 1.0
            # OpenThread averages in dB. A gamma gain has a mean logarithm of digamma(m) - ln m, or nearly:
            mean_db = -10 / math.log(10) * (1 / (2 * m) + 1 / (12 * m**2))
            peak_db = 10 * math.log10(1 + 3 / math.sqrt(m))  # three standard deviations

        # link_quality.hpp gives the thresholds and the costs. A radio reports whole dB.
        margin_db = np.rint(rssi_dbm + mean_db) - _NOISE_FLOOR_DBM
        costs = np.select([margin_db > 20, margin_db > 10, margin_db > 2], [1, 2, 4], COST_LIMIT)
        self.routing: Costs = costs + (rssi_dbm.max() - rssi_dbm) * 1e-9

        # A node should join over a weak link only if it has no other way.
        margin_db = rssi_dbm - _NOISE_FLOOR_DBM
        costs = np.select([margin_db > 20, margin_db > 10], [1, 2], COST_LIMIT)
        self.joining: Costs = costs + np.maximum(-rssi_dbm, 0) / 1e4
        self.routing[NO_LINK] = self.joining[NO_LINK] = math.inf

        # Mle::HasNeighborWithGoodLinkQuality: else a node becomes a router only when it gets a child.
        self.allows_upgrade = np.rint(rssi_dbm + peak_db) - _NOISE_FLOOR_DBM >= _UPGRADE_MARGIN_DB


class Ways(NamedTuple):
    costs: Costs
    previous: Numbers  # -1 at a start

    def back_from(self, end: int) -> list[int]:
        stops = [end]
        while (before := int(self.previous[stops[-1]])) >= 0:
            stops.append(before)
        return stops


def cheapest_ways(
    levels: Levels,
    table: Costs,
    starts: Numbers,
    start_costs: Costs | float = 0.0,
    relays: NDArray[np.bool_] | None = None,
    goals: Numbers | None = None,
) -> Ways:
    """Dijkstra's search over a square matrix. It ends early once it has reached all of `goals`."""
    costs, previous = np.full(len(levels), math.inf), np.full(len(levels), -1)
    costs[starts] = start_costs
    is_open = np.ones(len(levels), bool)
    while (least := costs.min(initial=math.inf, where=is_open)) < math.inf:
        # No link costs less than 1, so none of these can better another.
        settled = np.flatnonzero(is_open & (costs < least + 1))
        is_open[settled] = False
        if not is_open[goals if goals is not None else slice(None)].any():
            break
        settled = settled if relays is None else settled[relays[settled]]
        for piece in in_pieces(settled[np.argsort(costs[settled], kind="stable")], len(levels)):
            onward = levels[piece]
            near = np.flatnonzero(onward.any(axis=0) & is_open)
            through = costs[piece, None] + table[onward[:, near]]
            best = through.min(axis=0)
            is_better = best < costs[near]
            costs[near[is_better]] = best[is_better]
            previous[near[is_better]] = piece[through[:, is_better].argmin(axis=0)]
    return Ways(costs, previous)
