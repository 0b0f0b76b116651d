"""The events of a run as the page lists them. Repeats are folded, so that none has to be left out."""

from collections.abc import Iterable
from itertools import groupby

from testbed.basics import SECOND
from testbed.results.pieces import EventRow
from testbed.scenario.events.catalog import event_kinds
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Span
from testbed.views.page.messages import Lane, Mark

_MOST_OF_A_KIND = 200  # further ones that differ share one mark
_SPANS_IN_A_LANE = 500  # occurrences that lie closer than that allows are drawn as one


class Marks:
    """Times count from the start of measuring."""

    def __init__(self, scenario: Scenario) -> None:
        kinds = event_kinds(scenario.plugins)
        self._marked = {"failure", "skipped", *kinds}
        self._lasting = {key for key, kind in kinds.items() if kind.span is Span.LASTS}
        self._duration_s = scenario.duration_ns / SECOND
        self._marks: dict[str, dict[object, Mark]] = {}
        self._lanes: dict[str, Lane] = {}

    @property
    def listed(self) -> list[Mark]:
        marks = (mark for of_kind in self._marks.values() for mark in of_kind.values())
        return sorted(marks, key=lambda mark: mark["at_s"])

    @property
    def lanes(self) -> list[Lane]:
        return list(self._lanes.values())

    def add(self, rows: Iterable[EventRow], origin_s: float) -> None:
        """An event that names many nodes has a row for each, and is one occurrence."""
        marked = (row for row in rows if row["event"] in self._marked and row["time_s"] >= origin_s)
        for (time_s, kind, name, until_s, detail), same in groupby(
            marked, lambda row: (row["time_s"], row["event"], row["name"], row["until_s"], row["detail"])
        ):
            mark: Mark = {
                "at_s": time_s - origin_s,
                "last_s": time_s - origin_s,
                "for_s": None if until_s is None else round(until_s - time_s, 6),
                "count": 1,
                "event": kind,
                "name": name,
                "detail": detail,
                "nodes": [row["node"] for row in same if row["node"]],
            }
            self._list(mark)
            self._draw(mark)

    def _list(self, mark: Mark) -> None:
        marks = self._marks.setdefault(mark["event"], {})
        key: object = (mark["name"], mark["detail"], mark["for_s"], *mark["nodes"])
        if key not in marks and len(marks) >= _MOST_OF_A_KIND:
            key, mark = None, {**mark, "name": None, "for_s": None, "detail": "all further ones"}
        if (first := marks.setdefault(key, mark)) is not mark:
            first["count"] += 1
            first["last_s"] = mark["at_s"]
            first["nodes"] = list(dict.fromkeys([*first["nodes"], *mark["nodes"]]))

    def _draw(self, mark: Mark) -> None:
        kind, at_s = mark["event"], mark["at_s"]
        lane = self._lanes.setdefault(kind, {"name": kind, "count": 0, "spans_s": []})
        lane["count"] += 1
        is_endless = mark["for_s"] is None and kind in self._lasting
        until_s = None if is_endless else at_s + (mark["for_s"] or 0)
        spans_s, close_s = lane["spans_s"], max(self._duration_s, at_s) / _SPANS_IN_A_LANE
        if not spans_s or at_s - spans_s[-1][0] >= close_s:
            spans_s.append((at_s, until_s))
        else:
            began_s, end_s = spans_s[-1]
            spans_s[-1] = (began_s, None if end_s is None or until_s is None else max(end_s, until_s))
