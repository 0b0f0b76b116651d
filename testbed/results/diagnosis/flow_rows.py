"""The figures and rows of a whole flow, or of one member of a group's."""

from functools import cached_property

import pandas as pd

from testbed.results.diagnosis.base.records import Records, field
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.lost import Losses
from testbed.results.diagnosis.waits import Waits, with_span


class FlowRows:
    def __init__(self, records: Records, states: States, name: str, member: str | None = None) -> None:
        self.records = records
        self.states = states
        self.name = name
        self.member = member
        self.whole = whole = records.summary.flows[name]
        self.figures = whole.members[member] if member and whole.members else whole
        self.conditions = [field("flow") == name]
        if member:
            self.conditions.append((field("source") == member) | (field("target") == member))

    @cached_property
    def losses(self) -> Losses:
        return Losses(self.records, self.states, self.records.rows("losses", *self.conditions))

    @property
    def missing(self) -> int:
        figures = self.figures
        return 0 if figures.sent is None or figures.delivered is None else figures.sent - figures.delivered

    @property
    def is_unfinished(self) -> bool:
        """Whether all that its `count` lacks was still to come at the end."""
        under_way = (self.figures.as_dict().get("lost") or {}).get("under_way") or 0
        return bool(self.figures.unfinished) and self.missing <= under_way

    def of_member(self, member: str) -> "FlowRows":
        return FlowRows(self.records, self.states, self.name, member)

    def deliveries(self, *conditions: object) -> pd.DataFrame:
        """Of numbered messages, `with_span`."""
        return with_span(
            self.records.rows("deliveries", *self.conditions, field("sequence").is_valid(), *conditions)
        )

    def waits(self, messages: pd.DataFrame) -> Waits:
        return Waits(self.records, self.states, self.name, messages)
