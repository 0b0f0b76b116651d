"""The base of every kind of event. It adds to `Action` what needs the scenario, which holds the actions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar, Self

from testbed.scenario.events.reading import NODES, Reading
from testbed.scenario.keys import Value, section
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Action, Claim, Event
from testbed.scenario.syntax.tree import Item


class EventKind(Action):
    """A subclass gives `kind`, which is its key in an event, `meaning`, its own keys, and `begin`.

    A key whose value is `NODES` is checked and filled with its members by itself, and takes roles too.
    """

    meaning: ClassVar[str]  # for the manual
    is_bare: ClassVar[bool] = False  # its one key is not written, as in `reset: a`
    works_on_real_air: ClassVar[bool] = False
    instead_of_for: ClassVar[str] = "remove `for`"  # the advice, if it takes no time

    def resolved(self, reading: Reading) -> Self:
        """Checks it against the scenario, and fills in what follows from that."""
        return self

    def claims(self, scenario: Scenario, for_ns: int | None) -> Iterable[Claim]:
        """What each occurrence takes that there is only so much of."""
        return ()

    @classmethod
    def check_together(cls, scenario: Scenario, events: Sequence[Event]) -> None:
        """Gets all events of this kind, again whenever one is added. Raises an event's `error`."""

    @classmethod
    def value(cls) -> Value[Self]:
        if not cls.is_bare:
            return replace(section(cls), read=cls._read_section)
        (only,) = cls.defined_keys().values()
        return only.value.then(
            lambda value: cls(**{only.attribute: value}), lambda action: getattr(action, only.attribute)
        )

    @classmethod
    def _read_section(cls, item: Item, context: str) -> Self:
        keys = cls.defined_keys()
        nodes_key = next((name for name in ("node", "nodes") if name in keys), None)
        if nodes_key and "role" in item.entries and "role" not in keys:
            advice = f"write `{nodes_key}: {{role: {item.at('role').value}}}`"
            raise item.at("role").error(f"{context}: a role stands in the place of a node; {advice}")
        return cls.read(item, context)

    def with_members(self, reading: Reading) -> Self:
        named = {
            own.attribute: (reading if self.is_bare else reading.at(name)).nodes()
            for name, own in self.defined_keys().items()
            if own.value is NODES and getattr(self, own.attribute) != own.default
        }
        return replace(self, **named)
