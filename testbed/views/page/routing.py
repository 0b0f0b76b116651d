"""The `routes` table as the map needs it: who had which parent, partition and next hops at a moment."""

import math
from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from testbed.scenario.model import Scenario
from testbed.views.page.bins import Array, numbers

_ROW = np.dtype(
    [
        ("time_s", float),
        *((name, np.int32) for name in ("node", "target", "parent", "next_hop", "cost")),
        ("partition", np.int64),
        ("role", np.int8),
    ]
)
_ROLES = ("off", "detached", "child", "router", "root")  # those that only this table may tell
_OFF = _ROLES.index("off")


class Ways(NamedTuple):
    """Nodes go by their numbers."""

    parents: list[int | None]
    partitions: list[int | None]
    roles: dict[int, str]
    routes: list[tuple[int, int, int, int | None]]  # a node, a target, the next hop and the cost


class Routing:
    """Times count from power-on. Within it, -1 stands for null."""

    def __init__(self, scenario: Scenario) -> None:
        self._known = pa.array(list(scenario.nodes))
        self._numbers: dict[str | None, int] = {name: number for number, name in enumerate(scenario.nodes)}
        # Nodes that could never form one mesh are no split mesh.
        self._networks = [node.home for node in scenario.nodes.values()]
        self._parts: list[Array] = [np.zeros(0, _ROW)]
        self._own = self._parts[0]  # the rows that are not for a target, in order
        self.known_from_s = -math.inf
        self._earlier_splits_s: list[float] = []

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def let_go_before(self, time_s: float) -> None:
        """Of the rows up to then, only those stay that still hold."""
        self._earlier_splits_s = [each for each in self.split_changes_s if each <= time_s]
        holding, later = self._holding(time_s), self._rows[self._rows["time_s"] > time_s]
        self._parts = [np.concatenate([holding[np.argsort(holding["time_s"], kind="stable")], later])]
        self._own, self.known_from_s = self._rows[self._rows["target"] < 0], time_s

    def add(self, table: pa.Table) -> None:
        rows = np.zeros(len(table), _ROW)
        rows["time_s"] = table["time_s"].to_numpy()
        for name in ("node", "target", "parent", "next_hop"):
            rows[name] = numbers(table[name], self._known)
        for name in ("cost", "partition"):
            rows[name] = table[name].fill_null(-1).to_numpy()
        rows["role"] = numbers(table["role"], pa.array(_ROLES))
        self._parts.append(
            rows[(rows["node"] >= 0) & ((rows["target"] >= 0) | np.asarray(table["target"].is_null()))]
        )
        own = np.concatenate([self._own, self._parts[-1][self._parts[-1]["target"] < 0]])
        self._own = own[np.argsort(own["time_s"], kind="stable")]
        self.__dict__.pop("split_changes_s", None)

    @property
    def changes_s(self) -> Array:
        times_s: Array = self._rows["time_s"]
        return times_s

    @cached_property
    def split_changes_s(self) -> list[float]:
        """When the mesh came to have several partitions, when one again, and so on."""
        changes_s = list(self._earlier_splits_s)
        held: dict[int, int] = {}
        sizes: dict[object, Counter[int]] = defaultdict(Counter)  # of each network's partitions
        for time_s, node, partition in self._own[["time_s", "node", "partition"]].tolist():
            if (before := held.get(node, -1)) != partition:
                held[node], own = partition, sizes[self._networks[node]]
                # `+=` drops the partitions that are empty.
                own += Counter({before: -1, partition: int(partition >= 0)})
                is_split = any(len(each) > 1 for each in sizes.values())
                if time_s > self.known_from_s and is_split != len(changes_s) % 2:
                    changes_s.append(time_s)
        return changes_s

    def is_off(self, name: str | None, time_s: float) -> bool:
        rows = self._own[(self._own["node"] == self._numbers.get(name, -1)) & (self._own["time_s"] <= time_s)]
        return bool((rows["role"][-1:] == _OFF).any())

    def at(self, time_s: float) -> Ways:
        count, rows = len(self._known), self._holding(time_s)
        own, routes = rows[rows["target"] < 0], rows[(rows["target"] >= 0) & (rows["next_hop"] >= 0)]
        parents, partitions = np.full((2, count), -1)
        parents[own["node"]], partitions[own["node"]] = own["parent"], own["partition"]
        ways = routes[["node", "target", "next_hop", "cost"]].tolist()
        return Ways(
            _with_nulls(parents),
            _with_nulls(partitions),
            {node: _ROLES[role] for node, role in own[["node", "role"]].tolist() if role >= 0},
            [(node, target, next_hop, None if cost < 0 else cost) for node, target, next_hop, cost in ways],
        )

    def _holding(self, time_s: float) -> Array:
        """The last row up to then of each node, and of each of its targets."""
        newest_first = self._rows[: np.searchsorted(self._rows["time_s"], time_s, "right")][::-1]
        keys = newest_first["node"] * (len(self._known) + 1) + newest_first["target"]
        rows: Array = newest_first[np.unique(keys, return_index=True)[1]]
        return rows

    @property
    def _rows(self) -> Array:
        """In order of time, which nodes that report in batches do not keep."""
        if len(self._parts) > 1:
            rows = np.concatenate(self._parts)
            self._parts = [rows[np.argsort(rows["time_s"], kind="stable")]]
        return self._parts[0]


def _with_nulls(values: Array) -> list[int | None]:
    return [None if value < 0 else value for value in values.tolist()]
