"""Which partitions there are, and which of them came out of one mesh."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from testbed.mesh.routes.place import OFF, Place


@dataclass(eq=False)
class Partition:
    members: set[str] = field(default_factory=set)
    leaders: set[str] = field(default_factory=set)
    has_had_leader: bool = False  # that we know of; it may be a node that tells nothing
    is_orphaned: bool = False  # its leader has stopped, and no member has found another yet

    @property
    def is_led(self) -> bool:
        return bool(self.leaders) or not self.has_had_leader


@dataclass(eq=False)
class Lineage:
    """A partition, and all that its members have founded since. Only those are parts of a split."""

    network: Hashable
    partitions: dict[int, Partition] = field(default_factory=dict)  # those with members, the oldest first
    detached: set[str] = field(default_factory=set)
    strays: set[str] = field(default_factory=set)  # of those, the ones that lost their hold while they ran

    @property
    def led(self) -> list[Partition]:
        return [partition for partition in self.partitions.values() if partition.is_led]

    @property
    def lacks_leader(self) -> bool:
        is_orphaned = any(partition.is_orphaned for partition in self.partitions.values())
        return is_orphaned or (bool(self.partitions or self.detached) and not self.led)

    @property
    def is_broken(self) -> bool:
        return len(self.partitions) > 1 or bool(self.strays) or self.lacks_leader


class Partitions:
    def __init__(self) -> None:
        self.lineages: list[Lineage] = []  # those with a node that runs
        self.newcomers: set[str] = set()  # they look for their first partition
        self._places: dict[str, Place] = {}
        self._last: dict[str, tuple[Lineage, Partition, Hashable]] = {}  # each node's, with its network then
        self._known: dict[int, tuple[Lineage, Partition]] = {}

    @property
    def most_in_a_network(self) -> int:
        counts: Counter[Hashable] = Counter()
        for lineage in self.lineages:
            counts[lineage.network] += len(lineage.partitions)
        return max(counts.values(), default=0)

    def move(self, name: str, place: Place, usual_network: Hashable) -> None:
        before, self._places[name] = self._places.get(name, OFF), place
        self.newcomers.discard(name)
        last = self._last.get(name)
        if last:
            self._leave(name, before, place, *last[:2])
        if place.partition is not None:
            self._join(name, place, place.partition, usual_network)
        elif place.is_running and not last:
            self.newcomers.add(name)
        for lineage in {each[0] for each in (last, self._last.get(name)) if each}:
            is_alive = bool(lineage.partitions or lineage.detached)
            if is_alive != (lineage in self.lineages):
                (self.lineages.append if is_alive else self.lineages.remove)(lineage)

    def _leave(self, name: str, before: Place, place: Place, lineage: Lineage, partition: Partition) -> None:
        partition.leaders.discard(name)
        partition.is_orphaned |= before.leads and not place.is_running
        if before.partition is not None and before.partition != place.partition:
            partition.members.remove(name)
            if not partition.members:
                del lineage.partitions[before.partition]
        if place.partition is None and place.is_running:
            lineage.detached.add(name)
            if before.partition is not None:
                lineage.strays.add(name)
        else:
            lineage.detached.discard(name)
            lineage.strays.discard(name)

    def _join(self, name: str, place: Place, number: int, usual_network: Hashable) -> None:
        last = self._last.get(name)
        if number not in self._known:
            stays = last and place.network in (last[2], last[0].network)
            self._known[number] = last[0] if last and stays else Lineage(usual_network), Partition()
        lineage, partition = self._known[number]
        lineage.partitions[number] = partition
        if place.network is not None:
            lineage.network = place.network
        partition.members.add(name)
        if place.leads:
            partition.leaders.add(name)
            partition.has_had_leader, partition.is_orphaned = True, False
        if last and last[1] is not partition and partition.is_led:
            last[1].is_orphaned = False
        self._last[name] = lineage, partition, place.network
