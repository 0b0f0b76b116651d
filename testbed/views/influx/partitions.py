"""Counts the partitions, leaders and detached nodes over time, which InfluxQL cannot do from `routes`."""

from bisect import bisect
from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from testbed.basics import SECOND

_LEADING = ("leader", "root")


class Count(NamedTuple):
    since_ns: int  # the start of measuring
    partitions: int
    leaders: int
    detached: int


class PartitionCounts:
    def __init__(self) -> None:
        self._places: dict[str, tuple[str, int | None]] = {}
        self._roles: Counter[str] = Counter()
        self._members: Counter[int | None] = Counter()
        self._counts: list[Count] = []
        self._firsts: list[int] = []  # for each piece, the first count that it may have made or changed

    def of_piece(self, index: int, routes: pa.Table, warmup_s: float) -> list[Count]:
        """The latest piece may be asked for again. Of the warm-up, only where it ends is kept."""
        if index == len(self._firsts):
            self._firsts.append(max(0, len(self._counts) - 1))
            for row in routes.filter(pc.field("target").is_null()).to_pylist():
                self._move(row["node"], row["role"], row["partition"])
                self._count(round((row["time_s"] - warmup_s) * SECOND))
        return self._counts[self._firsts[index] :]

    def at_end(self, measured_s: float) -> list[Count]:
        """So that a line reaches the end of its plot."""
        end_ns = round(measured_s * SECOND)
        before = bisect(self._counts, end_ns, key=lambda count: count.since_ns)
        return [self._counts[before - 1]._replace(since_ns=end_ns)] if before else []

    def _move(self, node: str, role: str, partition: int | None) -> None:
        if before := self._places.get(node):
            self._roles[before[0]] -= 1
            self._members -= Counter([before[1]])  # which drops a partition with no member
        self._places[node] = role, partition
        self._roles[role] += 1
        self._members[partition] += 1

    def _count(self, since_ns: int) -> None:
        leaders = sum(self._roles[role] for role in _LEADING)
        now = Count(0, len(self._members.keys() - {None}), leaders, self._roles["detached"])
        last = self._counts[-1] if self._counts else None
        if since_ns <= 0 and not (last and last.since_ns):
            self._counts = [now]
        elif not last or last[1:] != now[1:]:  # points of one time would replace each other
            self._counts.append(now._replace(since_ns=max(since_ns, last.since_ns + 1 if last else 0)))
