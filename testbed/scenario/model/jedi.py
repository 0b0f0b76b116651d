"""JEDI's keys: a flow's sealing, and the grants."""

from typing import Any, Self

from testbed.basics import SECOND
from testbed.scenario.keys import Keys, key, section, values
from testbed.scenario.keys.shapes import listed
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import TIME


class Sealing(Keys):
    kind = "jedi"
    example = "{uri: site/room3/temp, sign: true}"

    uri: str = key("uri", values.TEXT, "The URI under which the readings are published.")
    sign: bool = key("sign", values.SWITCH, "Whether the readings are signed.", default=False)
    aes_only: bool = key(
        "aes_only",
        values.SWITCH,
        "Whether to use one key that the readers already have, as a baseline.",
        default=False,
    )

    @property
    def overhead_bytes(self) -> int:
        return 44 if self.sign and not self.aes_only else 18


class Grant(Keys):
    kind = "grant"
    example = "{to: alice, uri: site/*}"

    name: str = key(
        "name", values.NAME, "What `revoke` calls the grant; by default its `to`.", is_derived=True
    )
    to: str = key("to", values.NAME, "The principal who gets the grant.")
    uri: str = key(
        "uri", values.TEXT, "What it covers. `+` stands for one component, and a last `*` for the rest."
    )
    granter: str | None = key(
        "from", values.NAME, "The principal who delegates. Without it, the authority grants.", default=None
    )
    until_ns: int | None = key(
        "until",
        values.TIME,
        "When the grant ends. It is counted like an event's time, and rounded down to a rotation.",
        default=None,
    )

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        return super().read(item, context, **{"name": item.at("name").value or item.at("to").value} | others)


class Jedi(Keys):
    kind = "jedi"
    title = "JEDI"
    example = "{rotation: 1h, grants: []}"

    rotation_ns: int = key(
        "rotation",
        values.quantity(TIME, 10 * SECOND, 86_400 * SECOND, SECOND),
        "How long a key lasts.",
        default=3600 * SECOND,
    )
    grants: tuple[Grant, ...] = key(
        "grants", listed(section(Grant), "at most 256 grants", most=256), "Who may read what.", default=()
    )
