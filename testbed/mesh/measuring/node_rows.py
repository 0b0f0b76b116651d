"""Makes the `nodes` table of the samples, with no Python for a node whose state has stayed the same."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from testbed.energy.charge import current_ua
from testbed.mesh.network import Network
from testbed.results.tables import NodesTable
from testbed.simulation.usage import Tallies, Values

Counts = list[Counter[str] | None]  # by node; None for one that runs no Thread


class NodeRows:
    def __init__(self, network: Network, table: NodesTable) -> None:
        self._network = network
        self._table = table
        names = network.simulation.names
        self._numbers = {name: number for number, name in enumerate(names)}
        self._counts: Counts = [None] * len(names)
        self._roles = np.full(len(names), len(NodesTable.ROLES))
        self._queue_drops = np.full(len(names), np.nan)
        self._last: Values | None = None
        network.changed.update(network.thread_nodes)

    def counts(self) -> Counts:
        """As they are now, and will stay."""
        self._look()
        return self._counts.copy()

    def role(self, name: str) -> str | None:
        if not (stack := self._network.thread_nodes.get(name)):
            return None
        return "off" if self._network.outages.is_off(name) else stack.role.name.lower()

    def add(
        self, times_ns: NDArray[np.int64], tallies: Tallies, charge: Values, picked: NDArray[np.intp]
    ) -> None:
        """Those that are `picked` of the samples. The very first only begins the table."""
        self._look()
        own = (tallies.rx_ns, tallies.tx_ns, tallies.busy_ns, tallies.retries)
        counted_ns = (tallies.radio_counted_ns, tallies.cpu_counted_ns)
        drops = np.broadcast_to(self._queue_drops, tallies.rx_ns.shape)
        totals = np.array([*own, *counted_ns, drops, *charge], float)
        totals = totals.reshape(len(totals), len(times_ns), -1)[:, picked]
        earlier, self._last = self._last, totals[:, -1:].copy()
        if earlier is None:
            return
        gained = np.diff(totals, axis=1, prepend=earlier)
        rx_ns, tx_ns, busy_ns, retries, radio_ns, cpu_ns, queue_drops = gained[: -len(charge)]
        rows = np.empty(rx_ns.shape, NodesTable.ROW)
        rows["time_ns"], rows["node"] = times_ns[picked, None], np.arange(len(self._roles))
        with np.errstate(invalid="ignore"):  # a board may have reported nothing
            rows["rx"], rows["tx"], rows["cpu"] = rx_ns / radio_ns, tx_ns / radio_ns, busy_ns / cpu_ns
        rows["role"], rows["current_ua"] = self._roles, current_ua(gained[-len(charge) :])
        rows["link_retries"], rows["queue_drops"] = retries, queue_drops
        self._table.add_packed(rows.tobytes())

    def _look(self) -> None:
        network = self._network
        for name in (*network.changed, *network.clis):
            if stack := network.thread_nodes.get(name):
                number = self._numbers[name]
                self._counts[number] = stack.counts.copy()
                self._roles[number] = NodesTable.ROLES.index(self.role(name))
                self._queue_drops[number] = stack.counts["queue_drops"]
        network.changed.clear()
