"""Counts the radio hops of multicasts. The hop limit of a router's copy shows how far it has come."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping

import pyarrow.compute as pc
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results.sniffer.hops import WIRE, Route
from testbed.results.sniffer.lowpan import Start
from testbed.results.sniffer.transmissions import Transmission
from testbed.results.tables import Table

_FIRST_HOP_LIMIT = 64


class MulticastHopCounter:
    """As `HopCounter`. A child passes nothing on, and counts one hop more than its parent."""

    def __init__(
        self,
        numbers: Mapping[str, int],
        routes: Mapping[int, Route],
        border_routers: Collection[int],
        events: Table,
    ) -> None:
        self._numbers = numbers
        self._routes = routes
        self._border_routers = border_routers
        self._hops: defaultdict[tuple[int, int], Counter[int]] = defaultdict(Counter)
        self._origins: dict[bytes, int] = {}  # by MPL's seed
        self._parents: dict[int, int | None] = {}
        self._changes = deque(_parent_changes(events, numbers))

    def add(self, sent: Transmission, start: Start, _data: bytes) -> None:
        """Also one that nobody heard, as when a router has only sleepy children around it."""
        if not (start.flood and len(start.hop_limits) > 1):  # OpenThread floods a group's packet in a tunnel
            return
        while self._changes and self._changes[0][0] <= sent.time_ns / SECOND:
            _, child, self._parents[child] = self._changes.popleft()
        sender, seed = self._numbers[sent.sender], start.flood[1:]
        if not (own_hops := _FIRST_HOP_LIMIT - start.hop_limits[0]):
            self._origins[seed] = sender
        if (origin := self._origins.get(seed)) is not None:
            reached = {child: own_hops + 1 for child, parent in self._parents.items() if parent == sender}
            for node, count in (reached | {sender: own_hops}).items():
                for source in (origin, WIRE) if origin in self._border_routers else (origin,):
                    self._hops[source, node][count] += 1

    def counts(self) -> dict[int, Counter[int]]:
        return {flow: self._hops[route.source, route.target] for flow, route in self._routes.items()}


def _parent_changes(events: Table, numbers: Mapping[str, int]) -> Iterator[tuple[float, int, int | None]]:
    """When each node got a parent, or ceased to be a child."""
    last_parents: dict[str, int] = {}  # a node that returns to the same one gets no row for it
    events.save()
    rows = pq.read_table(events.path, filters=pc.field("event").isin(["parent", "role"]))
    for row in rows.sort_by("time_s").to_pylist():
        if row["event"] == "parent":
            last_parents[row["node"]] = numbers[row["detail"]]
        is_child = row["event"] == "parent" or row["detail"] == "child"
        yield row["time_s"], numbers[row["node"]], last_parents.get(row["node"]) if is_child else None
