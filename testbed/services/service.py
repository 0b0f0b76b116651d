"""A service, and its store in one run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, NamedTuple

from testbed.scenario.model import Scenario
from testbed.scenario.model.extensions import Definition, SettingsT
from testbed.summary.section import Section


class Message(NamedTuple):
    """A reading or a wrapped key that has reached the server."""

    flow: str
    source: str
    arrival_ns: int  # from power-on
    data: bytes  # of a reading that is not sealed, only its number: the rest is a pattern, and was checked


class Store(ABC, Generic[SettingsT]):
    """It stands between the server and the readers. An event reaches it as `stage.running(ItsClass)`."""

    def __init__(self, scenario: Scenario, settings: SettingsT) -> None:
        self.scenario = scenario
        self.settings = settings

    @abstractmethod
    def put(self, message: Message) -> None: ...

    @abstractmethod
    def fetch(self, now_ns: int) -> Iterable[Message]:
        """What the readers get now, and have not had. They ask after each `put`."""

    @abstractmethod
    def figures(self) -> Section:
        """The service's `figures` so far. The summary has them under `store`."""


class Service(Definition[SettingsT]):
    """An entry point in the group `testbed.services` names a subclass."""

    @abstractmethod
    def store(self) -> type[Store[SettingsT]]:
        """Import it here if that is slow, so that loading a scenario need not."""
