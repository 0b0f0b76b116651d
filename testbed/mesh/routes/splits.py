"""Warns of nodes that were cut off in the measured time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from testbed.basics import SECOND
from testbed.mesh.routes.cuts import Cuts
from testbed.mesh.routes.partitions import Lineage, Partitions
from testbed.mesh.routes.wording import Split, SplitList, seconds, were_cut_off

# When a leader is lost, several routers take its place at once, and merge when they hear each other. They
# advertise at least this often (kAdvIntervalMaxUpperBound in OpenThread's mle.hpp).
_ELECTION_NS = 32 * SECOND
# As long as a router that is cut off takes to found a partition (kNetworkIdTimeout, also there).
_STRANDED_NS = 120 * SECOND


@dataclass
class _OpenSplit:
    start_ns: int
    follows_election: bool
    cut_ns: int | None
    # The parts as they stood for longest, the largest first:
    parts: list[list[str]] = field(default_factory=list)
    parts_ns: int = -1


class Splits:
    """It is told of the partitions before each change and after it."""

    def __init__(self, partitions: Partitions, cuts: Cuts, start_ns: int) -> None:
        self._partitions = partitions
        self._cuts = cuts
        self._changed_ns = start_ns
        # The warm-up has its own warning for parts that were there from the start.
        self._usual = {lineage: max(1, len(lineage.led)) for lineage in partitions.lineages}
        self._electing: set[Lineage] = set()
        self._open: dict[Lineage, _OpenSplit] = {}
        self._ended = SplitList()
        self._attached = {
            name for each in partitions.lineages for part in each.partitions.values() for name in part.members
        }
        self._detached_ns: dict[str, int] = {}
        self._stranded: dict[str, tuple[int, int]] = {}  # each node's longest time: its length and its start

    def before_change(self, time_ns: int) -> None:
        for lineage, split in self._open.items():
            if time_ns - self._changed_ns > split.parts_ns:
                split.parts_ns, split.parts = time_ns - self._changed_ns, _parts(lineage)
        self._changed_ns = time_ns

    def after_change(self, name: str, time_ns: int, *, is_attached: bool, is_running: bool) -> None:
        for lineage in dict.fromkeys([*self._open, *self._partitions.lineages]):
            self._follow(lineage, time_ns)
        if is_attached:
            self._attached.add(name)
        if is_running and not is_attached and name in self._attached:
            self._detached_ns.setdefault(name, time_ns)
        elif (since_ns := self._detached_ns.pop(name, None)) is not None:
            self._stranded[name] = max(self._stranded.get(name, (0, 0)), (time_ns - since_ns, since_ns))

    def warnings(self, now_ns: int, when: Callable[[int], str]) -> Iterator[str]:
        yield from self._ended.warnings(when)
        for lineage, split in self._open.items():
            yield Split(_parts(lineage), split.start_ns, now_ns, split.cut_ns).describe(when, lasts=True)
        still = {name: (now_ns - since_ns, since_ns) for name, since_ns in self._detached_ns.items()}
        for spans, least_ns, ending in (
            (self._stranded, _STRANDED_NS, ""),
            (still, _ELECTION_NS, ", and had found none by the end"),
        ):
            if long := {name: span for name, span in spans.items() if span[0] >= least_ns}:
                length = ("up to " if len(long) > 1 else "") + seconds(max(long.values())[0])
                moment = when(min(start_ns for _, start_ns in long.values()))
                yield f"{were_cut_off(sorted(long))} the mesh {moment}, with no parent for {length}{ending}"

    def _follow(self, lineage: Lineage, time_ns: int) -> None:
        count = len(lineage.led)
        if lineage.lacks_leader:
            self._electing.add(lineage)
        elif not lineage.is_broken:
            self._electing.discard(lineage)
        usual = self._usual[lineage] = min(self._usual.get(lineage, 1), max(1, count))
        if count > usual:
            self._open.setdefault(
                lineage, _OpenSplit(time_ns, lineage in self._electing, self._cuts.since_ns(lineage))
            )
        elif split := self._open.pop(lineage, None):
            is_election = split.follows_election and time_ns - split.start_ns <= _ELECTION_NS
            if not is_election:
                self._ended.add(Split(split.parts, split.start_ns, time_ns, split.cut_ns))


def _parts(lineage: Lineage) -> list[list[str]]:
    return sorted((sorted(partition.members) for partition in lineage.led), key=len, reverse=True)
