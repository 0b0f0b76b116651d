"""Counts the radio hops of multicasts. The hop limit of a router's copy shows how far it has come."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import pyarrow.compute as pc
import pyarrow.parquet as pq

from testbed.basics import SECOND
from testbed.results.capture import Decrypter
from testbed.results.folder import ResultFolder
from testbed.results.hops import WIRE, Route, packet_starts

_FIRST_HOP_LIMIT = 64


def count_multicast_hops(
    folder: ResultFolder,
    names: Sequence[str],
    eui64_at: Callable[[str, int], int],
    decrypter: Decrypter,
    routes: Mapping[int, Route],
    since_s: float,
    border_routers: Collection[int],
) -> dict[int, Counter[int]]:
    """As `count_hops` does. A child passes nothing on, and counts one hop more than its parent."""
    hops: defaultdict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    numbers = {name: number for number, name in enumerate(names)}
    origins: dict[bytes, int] = {}  # by MPL's seed
    parents: dict[int, int | None] = {}
    changes = deque(_parent_changes(folder, numbers))
    # Also those that nobody heard, as when a router has only sleepy children around it.
    for sent, start, _data in packet_starts(folder, eui64_at, decrypter, since_s):
        if not (start.flood and len(start.hop_limits) > 1):  # OpenThread floods a group's packet in a tunnel
            continue
        while changes and changes[0][0] <= sent.time_ns / SECOND:
            _, child, parents[child] = changes.popleft()
        sender, seed, own_hops = numbers[sent.sender], start.flood[1:], _FIRST_HOP_LIMIT - start.hop_limits[0]
        if not own_hops:
            origins[seed] = sender
        if (origin := origins.get(seed)) is not None:
            reached = {child: own_hops + 1 for child, parent in parents.items() if parent == sender}
            for node, count in (reached | {sender: own_hops}).items():
                for source in (origin, WIRE) if origin in border_routers else (origin,):
                    hops[source, node][count] += 1
    return {flow: hops[route.source, route.target] for flow, route in routes.items()}


def _parent_changes(
    folder: ResultFolder, numbers: Mapping[str, int]
) -> Iterator[tuple[float, int, int | None]]:
    """When each node got a parent, or ceased to be a child."""
    last_parents: dict[str, int] = {}  # a node that returns to the same one gets no row for it
    rows = pq.read_table(folder.tables.events.path, filters=pc.field("event").isin(["parent", "role"]))
    for row in rows.sort_by("time_s").to_pylist():
        if row["event"] == "parent":
            last_parents[row["node"]] = numbers[row["detail"]]
        is_child = row["event"] == "parent" or row["detail"] == "child"
        yield row["time_s"], numbers[row["node"]], last_parents.get(row["node"]) if is_child else None
