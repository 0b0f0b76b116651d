"""What a kind of event has at hand while it is read: the scenario, the text, and the nodes behind names."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from testbed.errors import InputError
from testbed.scenario.events.roles import IN_THREAD, NODE_OR_ROLE, Role, may_tell_role
from testbed.scenario.keys import shapes
from testbed.scenario.limits import MAX_EVENT_NODES
from testbed.scenario.model import Scenario
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.tree import Item

_WHO_TELLS = "only the built-in firmware and an image with `cli: on` tell their roles"


@dataclass(frozen=True)
class Nodes:
    """Nodes, groups and roles as they were written. Iterating gives each node once.

    Until an occurrence has chosen, a role stands for every node that it may fall to, so all are checked.
    """

    written: tuple[str | Role, ...] = ()
    members: tuple[str, ...] = field(default=(), repr=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)


NODES = replace(
    shapes.one_or_more(NODE_OR_ROLE).then(Nodes, lambda nodes: nodes.written),
    shown=f"a node, a group or a [{Role.title}], or a list of these",
)


class Opening(NamedTuple):
    """A place in an action where a role stands."""

    role: Role
    candidates: tuple[str, ...]
    relatives: frozenset[str]  # the nodes of its `of`


@dataclass
class Census:
    """What all events of one scenario share."""

    scenario: Scenario
    nodes_named: int
    # Of the action that is being read. Roles go by the `id` of their items, since two may read the same.
    named: set[str] = field(default_factory=set)
    openings: dict[int, Opening] = field(default_factory=dict)
    chosen: Mapping[int, tuple[str, ...]] = field(default_factory=dict)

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
        written, members = list[str | Role](), dict[str, None]()
        for part in item.elements or [item]:
            if isinstance(part.value, dict):
                opening = self.census.openings[id(part)] = Reading(self.census, part, self.context)._opening()
                written.append(opening.role)
                members |= dict.fromkeys(self.census.chosen.get(id(part), opening.candidates))
                continue
            written.append(name := known_name(part, "node or group", known, self.context))
            if groups.get(name) == ():
                raise part.error(f"{self.context}: the group {name!r} has no nodes")
            self.census.named.add(name)
            members |= dict.fromkeys(self._counted(groups.get(name, (name,))))
        return Nodes(tuple(written), tuple(members))

    def all_nodes(self) -> tuple[str, ...]:
        return self._counted(tuple(self.scenario.nodes))

    def _opening(self) -> Opening:
        role, scenario, named = Role.read(self.item, self.context), self.scenario, set(self.census.named)
        if role.of and role.name not in ("parent", "child"):
            raise self.at("of").error(f"goes with `parent` or `child`; for a {role.name}, write `among`")
        relatives = self.at("of").nodes().members if role.of else ()
        if untold := next((name for name in relatives if not may_tell_role(scenario.nodes[name])), None):
            raise self.at("of").error(f"the role of {untold!r} cannot be known; {_WHO_TELLS}")
        among = self.at("among").nodes().members if role.among else self.all_nodes()
        self.census.named = named  # the action is not on those
        if not (candidates := role.may_fall_to(scenario, among)):
            is_blind = role.name in IN_THREAD and not all(may_tell_role(scenario.nodes[n]) for n in among)
            hint = f", as far as can be known; {_WHO_TELLS}" if is_blind else ""
            raise self.error(f"no node can have the role {role}{hint}")
        if role.count and role.count > len(candidates):
            raise self.at("count").error(f"is more than the {len(candidates)} that can have the role {role}")
        return Opening(role, candidates, frozenset(relatives))

    def _counted(self, nodes: tuple[str, ...]) -> tuple[str, ...]:
        self.census.nodes_named += len(nodes)
        if self.census.nodes_named > MAX_EVENT_NODES:
            raise self.item.error(
                f"events: together they name more than the limit of {MAX_EVENT_NODES:,} nodes"
            )
        return nodes
