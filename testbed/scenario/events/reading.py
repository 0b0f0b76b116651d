"""What a kind of event has at hand while it is read: the scenario, the text, and the nodes behind names."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from testbed.errors import InputError
from testbed.scenario.keys import shapes, values
from testbed.scenario.limits import MAX_EVENT_NODES
from testbed.scenario.model import Scenario
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.tree import Item


@dataclass(frozen=True)
class Nodes:
    """Nodes and groups as they were written. Iterating gives each node once."""

    written: tuple[str, ...] = ()
    members: tuple[str, ...] = field(default=(), repr=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)


NODES = replace(
    shapes.one_or_more(values.NODE).then(Nodes, lambda nodes: nodes.written),
    shown="a node or a group, or a list of these",
)


@dataclass
class Census:
    """What all events of one scenario share."""

    scenario: Scenario
    nodes_named: int

    @cached_property
    def unplaced(self) -> str | None:
        """A node without a position."""
        return next((name for name, node in self.scenario.nodes.items() if node.position_m is None), None)


@dataclass(frozen=True)
class Reading:
    """One action, or a part of it. Messages call it `context`."""

    census: Census
    item: Item
    context: str

    @property
    def scenario(self) -> Scenario:
        return self.census.scenario

    def at(self, name: str) -> "Reading":
        return Reading(self.census, self.item.at(name), f"{self.context}.{name}")

    def error(self, cause: str) -> InputError:
        return self.item.error(f"{self.context}: {cause}")

    def nodes(self, item: Item | None = None) -> Nodes:
        """Those that it names, or that `item` within it does."""
        item, groups = item or self.item, self.scenario.groups
        known: ChainMap[str, object] = ChainMap(groups, self.scenario.nodes)  # type: ignore[arg-type]
        written, members = [], dict[str, None]()
        for part in item.elements or [item]:
            written.append(name := known_name(part, "node or group", known, self.context))
            if groups.get(name) == ():
                raise part.error(f"{self.context}: the group {name!r} has no nodes")
            members |= dict.fromkeys(self._counted(groups.get(name, (name,))))
        return Nodes(tuple(written), tuple(members))

    def all_nodes(self) -> tuple[str, ...]:
        return self._counted(tuple(self.scenario.nodes))

    def _counted(self, nodes: tuple[str, ...]) -> tuple[str, ...]:
        self.census.nodes_named += len(nodes)
        if self.census.nodes_named > MAX_EVENT_NODES:
            raise self.item.error(
                f"events: together they name more than the limit of {MAX_EVENT_NODES:,} nodes"
            )
        return nodes
