"""A role in place of a node's name, as in `power_off: {role: leader}`."""

from dataclasses import replace
from typing import Literal

from testbed.scenario.keys import Keys, Value, key, section, shapes, values
from testbed.scenario.limits import MAX_NODES
from testbed.scenario.model import ImageFirmware, Node, OpenThreadFirmware, Scenario

RoleName = Literal["leader", "router", "child", "parent", "border-router", "end-device", "sleepy"]

IN_THREAD = ("leader", "router", "child", "parent")  # the others are what a node's own `role` key says

_NAMES = replace(shapes.one_or_more(values.NODE), shown="a node or a group, or a list of these")


class Role(Keys):
    example = "{role: leader}"

    name: RoleName = key(
        "role",
        values.choice("role", RoleName),
        "What the node is [when the event comes](scenario.md#nodes-by-role).",
    )
    of: tuple[str, ...] | None = key("of", _NAMES, "Whose `parent` or `child` it is.", default=None)
    among: tuple[str, ...] | None = key("among", _NAMES, "Only these can be chosen.", default=None)
    count: int | None = key(
        "count",
        shapes.or_word(values.integer(1, MAX_NODES), "count", {"all": None}),
        "How many are chosen, if several have the role.",
        default=1,
    )

    def __str__(self) -> str:
        limits = (("of", self.of), ("among", self.among))
        return " ".join([self.name, *(f"{word} {', '.join(names)}" for word, names in limits if names)])

    def may_fall_to(self, scenario: Scenario, names: tuple[str, ...]) -> tuple[str, ...]:
        """Those of `names` that can be found to have it."""
        if self.name not in IN_THREAD:
            return tuple(name for name in names if scenario.nodes[name].role == self.name)
        able = [name for name in names if self.name == "child" or scenario.nodes[name].stack_device == "ftd"]
        known = tuple(name for name in able if tells_role(scenario.nodes[name]))
        return known or tuple(name for name in able if may_tell_role(scenario.nodes[name]))


def tells_role(node: Node) -> bool:
    return isinstance(node.firmware, OpenThreadFirmware) or node.has_cli


def may_tell_role(node: Node) -> bool:
    """An image's `cli` depends on the events, which are read again once it is settled."""
    return tells_role(node) or (isinstance(node.firmware, ImageFirmware) and node.cli != "off")


_ROLE = section(Role)
NODE_OR_ROLE: Value[str | Role] = Value(
    lambda item, context: (_ROLE if isinstance(item.value, dict) else values.NODE).read(item, context),
    lambda named: (_ROLE if isinstance(named, Role) else values.NODE).write(named),
    {"anyOf": [values.NODE.schema, _ROLE.schema]},
    f"a node or a {_ROLE.shown}",
)
