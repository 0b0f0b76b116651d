"""JEDI's keys in a scenario: a flow's sealing, and the section with the grants."""

from datetime import datetime
from typing import Any, Self

from testbed.basics import SECOND
from testbed.scenario.keys import Keys, key, section, values
from testbed.scenario.keys.shapes import listed
from testbed.scenario.model.extensions import Rotations, Sealing
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import TIME
from testbed.schemes.jedi.grants import Grant, check_grants, check_uri


class JediSealing(Sealing):
    kind = "jedi"
    title = "Sealing"
    example = "{uri: site/room3/temp, sign: true}"

    uri: str = key("uri", values.TEXT, "The URI under which the readings are published.")
    sign: bool = key("sign", values.SWITCH, "Whether the readings are signed.", default=False)
    aes_only: bool = key(
        "aes_only",
        values.SWITCH,
        "Whether to use one key that the readers already have, as a baseline.",
        default=False,
    )

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        sealing = super().read(item, context, **others)
        check_uri(sealing.uri, item.at("uri"), f"{context}.uri", allow_wildcards=False)
        return sealing

    @property
    def overhead_bytes(self) -> int:
        return 44 if self.sign and not self.aes_only else 18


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

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        jedi = super().read(item, context, **others)
        check_grants(jedi.grants, item.at("grants"))
        return jedi

    def rotations(self, clock: datetime) -> Rotations:
        """Hourly ones follow the clock; others count from the start of measuring."""
        from testbed.schemes.jedi.crypto import hour_of  # slow to load

        into_hour_ns = (60 * clock.minute + clock.second) * SECOND
        phase_ns = into_hour_ns if self.rotation_ns == 3600 * SECOND else 0
        return Rotations(self.rotation_ns, phase_ns, hour_of(clock), "a JEDI rotation")
