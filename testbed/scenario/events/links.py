"""The base of the kinds of event that act on links."""

from collections.abc import Iterator
from dataclasses import field, replace
from typing import Self

from testbed.basics import list_names
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, shapes
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire import link

_ENDS = shapes.listed(NODES, "two nodes or groups, such as [a, b]", 2, 2)


class LinkEvent(EventKind, kw_only=True):
    """It acts from each source to each target. A node may be both; it has no link to itself."""

    changes_channel = True
    suits_probes = True

    between: tuple[Nodes, ...] | None = key(
        "between", _ENDS, "Two sets of nodes, for both ways.", default=None
    )
    senders: Nodes | None = key("from", NODES, "With `to`, for one way.", default=None)
    receivers: Nodes | None = key("to", NODES, "With `from`.", default=None)
    node: Nodes | None = key("node", NODES, "All their links, both ways.", default=None)
    sources: tuple[str, ...] = field(default=(), repr=False)
    targets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def both_ways(self) -> bool:
        return self.senders is None

    def resolved(self, reading: Reading) -> Self:
        match self.between, self.senders, self.receivers, self.node:
            case (tuple(), None, None, None):
                ends = reading.at("between")
                sources, targets = (ends.nodes(end).members for end in ends.item.elements)
            case (None, Nodes(members=sources), Nodes(members=targets), None):
                pass
            case (None, None, None, Nodes(members=sources)):
                targets = tuple(name for name in reading.all_nodes() if (name,) != sources)
            case _:
                raise reading.error("needs one of `between: [a, b]`, both `from` and `to`, or `node`")
        if len({*sources, *targets}) == 1:
            raise reading.error(f"a link needs two different nodes, but there is only {sources[0]!r}")
        return replace(self, sources=sources, targets=targets)

    def ways(self) -> Iterator[tuple[str, str]]:
        """Each sender with each of its receivers."""
        ways = {(source, target) for source in self.sources for target in self.targets if source != target}
        return iter(sorted(ways | {(target, source) for source, target in ways if self.both_ways}))

    def describe_links(self) -> str:
        word = "and" if self.both_ways else "to"
        return f"{list_names(list(self.sources))} {word} {list_names(list(self.targets))}"

    def add_effect(
        self, stage: Stage, occurrence: Occurrence, by_db: float = 0, rate: float = 0, burst_frames: float = 0
    ) -> None:
        sources, targets = set(self.sources), set(self.targets)
        sides = bytes((name in sources) + 2 * (name in targets) for name in stage.names)
        start_ns, end_ns, seed, culprit = occurrence
        stage.send(
            link.AddLinkEffect(end_ns, seed, by_db, rate, burst_frames, self.both_ways, culprit, sides),
            start_ns,
        )
