"""What a scenario needs to know of a scheme and of a service. Those of a run are subclasses of these."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from testbed.basics import SECOND
from testbed.plugins import SCHEMES, SERVICES, Extension
from testbed.scenario.keys import Key, Keys, plugin_keys, section
from testbed.scenario.keys.shapes import refusal
from testbed.scenario.model.event import Action
from testbed.scenario.syntax.tree import Item
from testbed.summary.section import Section


class Sealing(Keys, ABC):
    """The base of what a flow has under a scheme's name."""

    @property
    @abstractmethod
    def overhead_bytes(self) -> int:
        """What sealing adds to each reading."""


@dataclass(frozen=True)
class Rotations:
    """When a sensor makes a new session."""

    period_ns: int
    phase_ns: int = 0  # how much of the first has passed when measuring starts
    first_number: int = 0
    what: str = "a rotation"  # in messages

    def __post_init__(self) -> None:
        if self.period_ns < SECOND:
            raise ValueError("a sensor rotates at most once a second")


SettingsT = TypeVar("SettingsT", bound=Keys)
SealingT = TypeVar("SealingT", bound=Sealing)


class Definition(Extension, ABC, Generic[SettingsT]):
    meaning: str  # of its section, for the reference
    settings: type[SettingsT]  # that section's keys
    event_kinds: Sequence[type[Action]] = ()  # only for scenarios that name it
    figures: type[Section] = Section  # a scheme's are counts, of each flow; a service's are under `store`


class SchemeDefinition(Definition[SettingsT], Generic[SettingsT, SealingT]):
    sealing: type[SealingT]
    firmware: Path | None = None  # a folder; None for the project's own schemes, which every image has

    @abstractmethod
    def principals(self, settings: SettingsT, sealing: SealingT) -> Iterable[str]:
        """Who tries to read the flow."""

    def check(self, settings: SettingsT, sealing: SealingT) -> None:
        """Raises ValueError, with the cause, if a flow's keys do not fit the section."""

    def rotations(self, settings: SettingsT, sealing: SealingT, clock: datetime) -> Rotations | None:
        """None: one session lasts for a whole boot. `clock` is the scenario's."""
        return None


def scheme_named(name: str) -> SchemeDefinition[Any, Any]:
    return SCHEMES[name].load(SchemeDefinition)  # type: ignore[type-abstract]


def service_named(name: str) -> Definition[Any]:
    return SERVICES[name].load(Definition)


def scheme_key(name: str) -> Key:
    with SCHEMES[name].blamed():
        scheme = scheme_named(name)
        return Key(name, section(scheme.settings), scheme.meaning)


def sealing_key(name: str) -> Key:
    with SCHEMES[name].blamed():
        meaning = f"Seals the readings with the scheme `{name}`. A flow has at most one scheme."
        return Key(name, section(scheme_named(name).sealing), meaning)


def _service_key(name: str) -> Key:
    with SERVICES[name].blamed():
        service = service_named(name)
        return Key(name, section(service.settings), service.meaning)


class Store(Keys):
    kind = "store"
    example = "{plain: {}}"

    services: Mapping[str, Keys] = plugin_keys(SERVICES, _service_key)

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        store = super().read(item, context, **others)
        if len(store.services) != 1:
            raise refusal(item, context, f"needs exactly one service, as in {cls.example}")
        return store

    @property
    def service(self) -> str:
        return next(iter(self.services))
