"""`revoke`: a JEDI grant ends."""

from collections.abc import Sequence
from typing import Self

from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.model import Event, Span
from testbed.scenario.events.reading import Reading
from testbed.scenario.events.stage import Occurrence, Stage
from testbed.scenario.jedi import check_revocations
from testbed.scenario.keys import key, values
from testbed.scenario.model import Scenario
from testbed.scenario.syntax.spelling import known_name


class Revoke(EventKind):
    kind = "revoke"
    meaning = "Ends this JEDI grant, and all that are made from it, for good."
    span = Span.FINAL
    is_bare = works_on_real_air = True

    grant: str = key("grant", values.TEXT, "The name of the grant.")

    def resolved(self, reading: Reading) -> Self:
        names = [grant.name for grant in reading.scenario.jedi.grants]
        known_name(reading.item, "grant", names, reading.context)
        return self

    @classmethod
    def check_together(cls, scenario: Scenario, events: Sequence[Event]) -> None:
        check_revocations(scenario.jedi, [(e, e.action.grant) for e in events if isinstance(e.action, cls)])

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        """The key service finds it in the scenario."""

    @property
    def detail(self) -> str:
        return self.grant
