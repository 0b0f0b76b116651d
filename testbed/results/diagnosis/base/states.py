"""Each node's power and its place in the mesh, at any time."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from testbed.results.diagnosis.base.records import Records, among, as_rows, field
from testbed.results.diagnosis.base.words import some_of
from testbed.scenario.model.flow import SERVER

DETACHED = " was detached from the mesh"

_ATTACHED = ("child", "router", "leader", "root")


class States:
    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def outages(self) -> dict[str, list[tuple[float, float]]]:
        """Those that overlap are one. One that never ends, ends at infinity."""
        spans: dict[str, list[tuple[float, float]]] = {}
        for row in as_rows(self._records.rows("events", event="power_off")):
            own, until_s = spans.setdefault(row["node"], []), row["until_s"] or math.inf
            if own and row["time_s"] <= own[-1][1]:
                own[-1] = (own[-1][0], max(own[-1][1], until_s))
            else:
                own.append((row["time_s"], until_s))
        return spans

    @cached_property
    def places(self) -> pd.DataFrame:
        """The rows of `routes` for the nodes themselves."""
        columns = ["time_s", "node", "role", "partition", "parent"]
        return self._records.rows("routes", field("target").is_null(), columns=columns)

    def off_since_s(self, node: str | None, time_s: float) -> float | None:
        return next((off for off, on in self.outages.get(node or "", ()) if off <= time_s < on), None)

    def describe_outages(self, node: str) -> str | None:
        if not (spans_s := self.outages.get(node)):
            return None
        at = self._records.at
        spans = [f"from {at(off)} " + ("on" if on == math.inf else f"to {at(on)}") for off, on in spans_s]
        return f"{node} had no power {some_of(spans, 3)}" + " times" * (len(spans) > 4)

    def are_off(self, nodes: "pd.Series[str]", times_s: "pd.Series[float]") -> "pd.Series[bool]":
        found = np.zeros(len(nodes), bool)
        for node, rows in nodes.groupby(nodes).indices.items():
            if spans_s := self.outages.get(str(node)):
                found[rows] = np.searchsorted(np.ravel(spans_s), times_s.to_numpy()[rows], "right") % 2 == 1
        return pd.Series(found, nodes.index).astype(bool)

    def obstacles(self, rows: pd.DataFrame, goals: "pd.Series[str]") -> "pd.Series[str]":
        """What stood between each row's `node` and its goal at its `time_s`, or "". The rows are in order."""
        times_s, nodes = rows["time_s"], rows["node"].fillna("").astype(str)
        goals = goals.astype(str)
        here, there = self._place_of(nodes, times_s), self._place_of(goals, times_s)
        is_apart = (
            here["partition"].notna() & there["partition"].notna() & (here["partition"] != there["partition"])
        )
        networks = {name: node.network or "" for name, node in self._records.scenario.nodes.items()}
        is_apart &= nodes.map(networks) == goals.map(networks)
        is_from_server = nodes == SERVER
        borders_are_off = is_from_server | (goals == SERVER)
        partition = here["partition"].mask(is_from_server, there["partition"])
        lacks_border = borders_are_off & partition.notna()
        for name in self._records.border_routers if borders_are_off.any() else ():
            border = pd.Series(name, rows.index)
            lacks_border &= self._place_of(border, times_s)["partition"] != partition
            borders_are_off &= self.are_off(border, times_s)
        found = pd.Series("", rows.index)
        for is_so, text in (  # the last that holds is told
            (is_apart, "the mesh was split, with " + goals + " in another partition"),
            (lacks_border, "no border router was in the partition of " + nodes.mask(is_from_server, goals)),
            (there["role"] == "detached", goals + DETACHED),
            (here["role"] == "detached", nodes + DETACHED),
            (borders_are_off, "no border router had power"),
            (self.are_off(goals, times_s), goals + " had no power"),
        ):
            found = found.mask(is_so, text)
        return found

    def obstacle(self, node: str, goal: str, time_s: float) -> str:
        return self.obstacles(pd.DataFrame({"time_s": [time_s], "node": [node]}), pd.Series([goal])).iloc[0]

    def dead_end(self, nodes: Collection[str], goal: str, time_s: float) -> str | None:
        """If the last way that one of them had towards `goal` led to a node that is off at that time."""
        if not any(self.off_since_s(node, time_s) is not None for node in self.outages):
            return None
        for node, (last, is_parent) in self.last_ways(nodes, goal, time_s).items():
            if (off_s := self.off_since_s(last, time_s)) is not None:
                way = f"parent of {node}" if is_parent else f"next hop of {node} towards {goal}"
                return f"the last {way} was {last}, which lost power at {self._records.at(off_s)}"
        return None

    def last_ways(self, nodes: Collection[str], goal: str, time_s: float) -> dict[str, tuple[str, bool]]:
        """The neighbour through which each last reached `goal`, and whether that was its parent."""
        parents = self._last_parents(time_s)
        routes = self._routes_towards(nodes, goal, time_s)
        hops = routes.dropna(subset="next_hop").groupby("node")["next_hop"].last().to_dict()
        ways = {node: parents.get(node) or hops.get(node) for node in nodes}
        return {node: (last, node in parents) for node, last in ways.items() if last}

    def lost_route(self, node: str, goal: str, time_s: float) -> str | None:
        """If it had had a route towards `goal`, and had none at that time."""
        routes = self._routes_towards([node], goal, time_s)
        had = routes.dropna(subset="next_hop")
        if had.empty or routes.drop_duplicates("target", keep="last")["next_hop"].notna().any():
            return None
        gone = self._records.at(routes["time_s"].iloc[-1])
        return f"{node} lost its route towards {goal}, through {had['next_hop'].iloc[-1]}, at {gone}"

    def _last_parents(self, time_s: float) -> dict[Any, str]:
        """Of the nodes that were children when they were last attached."""
        before = self.places[self.places["time_s"] <= time_s]
        attached = before[before["role"].isin(_ATTACHED)].drop_duplicates("node", keep="last")
        return attached.dropna(subset="parent").set_index("node")["parent"].to_dict()

    def _routes_towards(self, nodes: Collection[str], goal: str, time_s: float) -> pd.DataFrame:
        parents = self._last_parents(time_s)
        goals = self._records.border_routers if goal == SERVER else [goal]
        targets = among("target", (parents.get(name, name) for name in goals))
        return self._records.rows("routes", among("node", nodes), targets, field("time_s") <= time_s)

    def _place_of(self, nodes: "pd.Series[str]", times_s: "pd.Series[float]") -> pd.DataFrame:
        asked = pd.DataFrame({"time_s": times_s.astype(float), "node": nodes.astype(object)})
        known = self.places.astype({"node": object})
        return pd.merge_asof(asked, known, on="time_s", by="node").set_axis(nodes.index)
