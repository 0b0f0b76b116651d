"""The mesh at one moment, from the `routes` table."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd


class Route(NamedTuple):
    next_hop: str
    cost: int | None


@dataclass(frozen=True)
class NodeState:
    role: str
    partition: int | None
    parent: str | None
    since_s: float  # when one of those three last changed
    routes: dict[str, Route] = field(default_factory=dict)  # by target


def mesh_at(routes: pd.DataFrame, time_s: float = math.inf) -> dict[str, NodeState]:
    """Each node that has a row by then, from power-on; with the changes at that very time."""
    rows = routes[routes["time_s"] <= time_s].sort_values("time_s", kind="stable")
    rows = rows.drop_duplicates(["node", "target"], keep="last")
    plain: Any = rows.astype(object).where(rows.notna(), None)
    nodes = {
        row.node: NodeState(row.role, _whole(row.partition), row.parent, row.time_s)
        for row in plain[rows["target"].isna()].itertuples()
    }
    for row in plain[rows["next_hop"].notna()].itertuples():
        nodes[row.node].routes[row.target] = Route(row.next_hop, _whole(row.cost))
    return dict(sorted(nodes.items()))


def partitions_of(nodes: dict[str, NodeState]) -> list[list[str]]:
    """The names in each, the largest first. A node that is not attached is in none."""
    parts: dict[int, list[str]] = {}
    for name, node in nodes.items():
        if node.partition is not None:
            parts.setdefault(node.partition, []).append(name)
    return sorted(parts.values(), key=len, reverse=True)


def _whole(number: float | None) -> int | None:
    """pandas makes floats of a column of integers that has nulls."""
    return None if number is None else int(number)
