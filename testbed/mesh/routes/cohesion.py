"""Times how long the mesh is without a leader, and how long it takes to heal."""

from testbed.basics import SECOND
from testbed.mesh.routes.partitions import Lineage, Partition, Partitions
from testbed.summary.mesh import MeshFigures


class Cohesion:
    """It is told of the partitions after each change."""

    def __init__(self, partitions: Partitions, start_ns: int) -> None:
        self._partitions = partitions
        self._has_seen_any = False
        self._most_partitions = self._leaderless_ns = self._longest_break_ns = 0
        self._leaderless_since_ns: int | None = None
        self._broken_since_ns: dict[Lineage, int] = {}
        self._led_by_strangers: set[Partition] = set()
        self.after_change(start_ns)

    def after_change(self, time_ns: int) -> None:
        lineages, newcomers = self._partitions.lineages, self._partitions.newcomers
        self._has_seen_any |= bool(lineages or newcomers)
        self._most_partitions = max(self._most_partitions, self._partitions.most_in_a_network)
        self._leaderless_ns = self._leaderless_until(time_ns)
        lacks_leader = any(lineage.lacks_leader for lineage in lineages) if lineages else bool(newcomers)
        self._leaderless_since_ns = time_ns if lacks_leader else None
        for lineage in dict.fromkeys([*self._broken_since_ns, *lineages]):
            self._led_by_strangers.update(p for p in lineage.partitions.values() if not p.has_had_leader)
            if lineage.is_broken:
                self._broken_since_ns.setdefault(lineage, time_ns)
            elif lineage in self._broken_since_ns and not lineage.detached:
                self._longest_break_ns = max(
                    self._longest_break_ns, time_ns - self._broken_since_ns.pop(lineage)
                )

    def figures(self, now_ns: int) -> MeshFigures:
        if not self._has_seen_any:
            return MeshFigures(most_partitions=None, leaderless_s=None, heal_s=None)
        knows_leaders = all(partition.has_had_leader for partition in self._led_by_strangers)
        return MeshFigures(
            most_partitions=self._most_partitions,
            leaderless_s=self._leaderless_until(now_ns) / SECOND if knows_leaders else None,
            heal_s=self._longest_break_ns / SECOND if knows_leaders and not self._broken_since_ns else None,
        )

    def _leaderless_until(self, time_ns: int) -> int:
        since_ns = self._leaderless_since_ns
        return self._leaderless_ns + (0 if since_ns is None else time_ns - since_ns)
