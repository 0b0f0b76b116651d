"""The link budgets, a piece at a time: 5,000 nodes have 25 million."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from testbed.simulation.simulation import Numbers, Simulation
from testbed.wire.layout import Rows

USABLE_FRAME_LOSS = 0.5
_LEAST_SNR_DB = -5.0
_PAIRS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Budget:
    source: str
    target: str
    path_loss_db: float
    rssi_dbm: float
    margin_db: float  # over the target's sensitivity
    frame_loss: float  # of full frames, with nothing else on the air

    @property
    def is_marginal(self) -> bool:
        """It loses frames, or has less than the 10 dB that Thread's routers ask of a link."""
        return self.frame_loss > 0.01 or self.margin_db < 10


def in_pieces(numbers: Numbers, pairs_each: int) -> Iterator[Numbers]:
    count = max(1, _PAIRS_AT_ONCE // max(1, pairs_each))
    return (numbers[start : start + count] for start in range(0, len(numbers), count))


class Budgets:
    """It asks the air each time, so the simulation must stay open."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.scenario = simulation.scenario
        self.names = simulation.names
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.nodes = [self.scenario.nodes[name] for name in self.names]
        self.everyone = np.arange(len(self.names))
        self.channels = np.array([node.channel for node in self.nodes])
        networks = {network: number for number, network in enumerate(self.scenario.networks)}
        # -1 without Thread
        self.networks = np.array([networks[node.network] if node.runs_thread else -1 for node in self.nodes])
        self._powers_dbm = np.array([node.tx_power_dbm for node in self.nodes], np.float32)

    def __iter__(self) -> Iterator[Budget]:
        for rows in self.pieces(self.everyone, self.everyone):
            yield from self.unpack(rows)

    def between(self, sources: Numbers, targets: Numbers, least_snr_db: float = _LEAST_SNR_DB) -> Rows:
        rows = self._simulation.survey(least_snr_db, sources, targets).copy()
        if self.channels.min() != self.channels.max():
            rows["frame_loss"][self.channels[rows["source"]] != self.channels[rows["target"]]] = 1
        return rows

    def pieces(self, sources: Numbers, targets: Numbers) -> Iterator[Rows]:
        return (self.between(piece, targets) for piece in in_pieces(sources, len(targets)))

    def are_strangers(self, ones: Numbers | int, others: Numbers) -> NDArray[np.bool_]:
        """Whether they are in two different Thread networks."""
        first, second = self.networks[ones], self.networks[others]
        differ: NDArray[np.bool_] = (first != second) & (first >= 0) & (second >= 0)
        return differ

    def rssi_dbm(self, rows: Rows) -> NDArray[np.float32]:
        levels_dbm: NDArray[np.float32] = self._powers_dbm[rows["source"]] - rows["path_loss_db"]
        return levels_dbm

    def unpack(self, rows: Rows) -> Iterator[Budget]:
        for source, target, loss_db, _, frame_loss in map(np.void.item, rows):
            rssi_dbm = self.nodes[source].tx_power_dbm - loss_db
            margin_db = rssi_dbm - self.nodes[target].sensitivity_dbm
            yield Budget(self.names[source], self.names[target], loss_db, rssi_dbm, margin_db, frame_loss)

    def without_link(self, candidates: Numbers) -> Numbers:
        """Those of them that have no usable link, to or from anyone."""
        is_linked = np.zeros(len(self.names), bool)
        for is_outward in (True, False):
            for piece in in_pieces(candidates[~is_linked[candidates]], len(self.names)):
                ends = piece[~is_linked[piece]], self.everyone
                rows = self.between(*ends) if is_outward else self.between(*ends[::-1])
                usable = rows[rows["frame_loss"] < USABLE_FRAME_LOSS]
                is_linked[usable["source"]] = is_linked[usable["target"]] = True
        return candidates[~is_linked[candidates]]
