"""`revoke`: a JEDI grant ends."""

from collections.abc import Sequence
from typing import Self

from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Event, Span
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.spelling import known_name
from testbed.schemes.jedi.grants import Grant, allot_leaves
from testbed.schemes.jedi.keys import Jedi

_MOST_CIPHERTEXTS = 16  # in one wrapped key, as in nodes/schemes/jedi/node/scheme.c


class Revoke(EventKind):
    kind = "revoke"
    meaning = "Ends this JEDI grant, and all that are made from it, for good."
    span = Span.FINAL
    is_bare = works_on_real_air = True

    grant: str = key("grant", values.TEXT, "The name of the grant.")

    def resolved(self, reading: Reading) -> Self:
        names = [grant.name for grant in _grants(reading.scenario)]
        known_name(reading.item, "grant", names, reading.context)
        return self

    @classmethod
    def check_together(cls, scenario: Scenario, events: Sequence[Event]) -> None:
        depth, leaves = allot_leaves(_grants(scenario))
        revoked: set[int] = set()
        for event in sorted(events, key=lambda event: event.at_ns):
            assert isinstance(event.action, cls)
            revoked.update(leaves[event.action.grant])
            if (count := _subtrees(range(1 << depth), revoked)) > _MOST_CIPHERTEXTS:
                cause = (
                    f"a key would need {count} ciphertexts, and a sensor has memory for {_MOST_CIPHERTEXTS}"
                )
                raise event.error(f"revoke: {cause}")

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        from testbed.schemes.jedi.authority import JediAuthority  # slow to load

        if authority := stage.running(JediAuthority):
            authority.revoke(self.grant, occurrence.start_ns)

    @property
    def detail(self) -> str:
        return self.grant


def _grants(scenario: Scenario) -> Sequence[Grant]:
    settings = scenario.schemes["jedi"]
    assert isinstance(settings, Jedi)
    return settings.grants


def _subtrees(span: range, revoked: set[int]) -> int:
    """How many cover the leaves of `span` that are not revoked."""
    if revoked.isdisjoint(span) or len(span) == 1:
        return int(revoked.isdisjoint(span))
    return _subtrees(span[: len(span) // 2], revoked) + _subtrees(span[len(span) // 2 :], revoked)
