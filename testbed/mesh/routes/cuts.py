"""Warns of a partition that fell apart, but for too short a time for its parts to found their own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from testbed.basics import SECOND
from testbed.mesh.routes.partitions import Lineage, Partition, Partitions
from testbed.mesh.routes.place import Place
from testbed.mesh.routes.wording import Split, SplitList

# Assumed: a router that has rebooted, or has dropped a link by bad luck, has its links back sooner.
_SHORTEST_NS = 10 * SECOND


@dataclass
class _Cut:
    start_ns: int
    routers: frozenset[str]
    parts: list[list[str]]  # as they stood for longest, the largest first
    parts_ns: int = -1


class Cuts:
    """Two routers that run are linked while each is a next hop of the other."""

    def __init__(self, partitions: Partitions, places: Mapping[str, Place]) -> None:
        self._partitions = partitions
        self._places = places
        self._next_hops: dict[str, frozenset[str]] = {}  # of the nodes that tell their routes
        self._linked: set[str] = set()  # at some time since they became routers
        self._changed_ns = 0
        self._is_measuring = False
        self._parts: dict[Partition, list[list[str]]] = {}  # of those that are apart now
        self._open: dict[Partition, _Cut] = {}
        self._ended = SplitList()

    def begin_measuring(self, time_ns: int) -> None:
        self._is_measuring = True
        self._follow(time_ns)

    def take(self, name: str, time_ns: int, next_hops: frozenset[str] | None, *, has_moved: bool) -> None:
        """After a change of its place or its routes."""
        if not has_moved and next_hops == self._next_hops.get(name):
            return
        if next_hops is not None:
            self._next_hops[name] = next_hops
        if not self._places[name].routes_for_others:
            self._linked.discard(name)
        for other in self._neighbours(name):
            self._linked.update((name, other))
        if self._is_measuring:
            self._follow(max(time_ns, self._changed_ns))

    def since_ns(self, lineage: Lineage) -> int | None:
        """When it fell apart, until a change that gives it a second partition has been taken."""
        return next(
            (self._open[each].start_ns for each in lineage.partitions.values() if each in self._open), None
        )

    def warnings(self, now_ns: int, when: Callable[[int], str]) -> Iterator[str]:
        lasting = [
            Split(self._parts[partition], cut.start_ns, now_ns).describe(when, lasts=True)
            for partition, cut in self._open.items()
            if now_ns - cut.start_ns >= _SHORTEST_NS
        ]
        for warning in (*self._ended.warnings(when), *lasting):
            yield f"{warning}. That was too short for a second partition to form"

    def _follow(self, time_ns: int) -> None:
        # Once a lineage is broken, `Splits` and the figures tell of it.
        whole = [
            partition
            for lineage in self._partitions.lineages
            if len(lineage.partitions) == 1 and not lineage.lacks_leader
            for partition in lineage.partitions.values()
        ]
        before = self._parts
        self._parts = {each: parts for each in whole if len(parts := self._parts_of(each)) > 1}
        for partition, cut in list(self._open.items()):
            if time_ns - self._changed_ns > cut.parts_ns:
                cut.parts_ns, cut.parts = time_ns - self._changed_ns, before[partition]
            if partition not in whole:
                del self._open[partition]
            elif partition not in self._parts and not self._is_regrouping(partition, cut):
                del self._open[partition]
                if time_ns - cut.start_ns >= _SHORTEST_NS:
                    self._ended.add(Split(cut.parts, cut.start_ns, time_ns))
            else:
                self._parts.setdefault(partition, before[partition])
        for partition, parts in self._parts.items():
            self._open.setdefault(
                partition, _Cut(time_ns, frozenset(partition.members & self._linked), parts)
            )
        self._changed_ns = time_ns

    def _is_regrouping(self, partition: Partition, cut: _Cut) -> bool:
        """A part that gives up on its leader is detached for a moment, and only then founds a partition."""
        return any(self._places[name].is_running for name in cut.routers - partition.members)

    def _neighbours(self, name: str) -> list[str]:
        place = self._places[name]
        return [
            other
            for other in (self._next_hops.get(name, ()) if place.routes_for_others else ())
            if name in self._next_hops.get(other, ())
            and self._places[other].routes_for_others
            and self._places[other].partition == place.partition
        ]

    def _parts_of(self, partition: Partition) -> list[list[str]]:
        """Each with its children. Empty if a router's routes are unknown, since it may join them all."""
        routers = {name for name in partition.members if self._places[name].routes_for_others}
        if any(
            name not in self._next_hops or not self._next_hops[name] <= self._next_hops.keys()
            for name in routers
        ):
            return []
        parts, left = [], routers & self._linked
        while left:
            part = [left.pop()]
            for name in part:
                found = left.intersection(self._neighbours(name))
                left -= found
                part += found
            parts.append(part)
        if len(parts) > 1:
            for part in parts:
                part += [name for name in partition.members if self._places[name].parent in part]
        return sorted(sorted(map(sorted, parts)), key=len, reverse=True)
