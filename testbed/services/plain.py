"""The plain server: an honest broker, which keeps each message until the readers fetch it."""

from typing import Annotated

from testbed.scenario.keys import Keys
from testbed.scenario.model import Scenario
from testbed.services.service import Message, Service, Store
from testbed.summary.section import Measure, Section


class Plain(Keys):
    kind = "plain"
    title = "Plain server"
    example = "{}"


class PlainFigures(Section):
    stored: Annotated[int, Measure("Readings and wrapped keys that the store took, with repeated readings")]


class PlainStore(Store[Plain]):
    def __init__(self, scenario: Scenario, settings: Plain) -> None:
        super().__init__(scenario, settings)
        self._waiting: list[Message] = []
        self._stored = 0

    def put(self, message: Message) -> None:
        self._waiting.append(message)
        self._stored += 1

    def fetch(self, now_ns: int) -> list[Message]:
        fetched, self._waiting = self._waiting, []
        return fetched

    def figures(self) -> PlainFigures:
        return PlainFigures(stored=self._stored)


class PlainServer(Service[Plain]):
    meaning = "An honest broker, which hands all that arrives to the readers at once. It has no keys."
    settings = Plain
    figures = PlainFigures

    def store(self) -> type[PlainStore]:
        return PlainStore
