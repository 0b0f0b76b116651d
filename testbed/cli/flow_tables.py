"""The flows' part of a run's printed summary."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from testbed.cli.display import Column, figure, milliseconds, print_figures, share
from testbed.scenario.model import Flow, Periodic, Scenario
from testbed.summary.flows import FlowFigures, Latency, MemberFigures
from testbed.summary.run import Summary

_FLOWS_SHOWN = 20
_MEMBERS_SHOWN = 5
_GROUPS_SHOWN = 3  # the flows whose members are listed


class _Row(NamedTuple):
    """A flow, or one of its members."""

    flow: Flow
    figures: MemberFigures

    @property
    def latency(self) -> Latency:
        return self.figures.latency_ms or Latency()

    @property
    def is_answered(self) -> bool:
        flow = self.flow
        has_reply = isinstance(flow.traffic, Periodic) and flow.traffic.reply_bytes > 0
        return has_reply or flow.transport.echoes or bool(flow.patterns and flow.patterns.answered)

    @property
    def one_way_ms(self) -> float | None:
        return None if self.is_answered else self.latency.median

    @property
    def round_trip_ms(self) -> float | None:
        """Bulk traffic has no messages to time, but it has TCP's estimate."""
        if not isinstance(self.flow.traffic, Periodic):
            return self.figures.rtt_ms
        return self.latency.median if self.is_answered else None

    @property
    def lost(self) -> int | None:
        own = self.figures
        if own.sent is None or own.delivered is None:
            return None
        return max(0, own.sent - own.delivered)

    @property
    def top_cause(self) -> str:
        causes = dict(self.figures.lost or ())
        cause = max(causes, key=lambda cause: causes[cause] or 0, default=None)
        return f"{cause} ({causes[cause]})" if cause and causes[cause] else "-"


# Each is the higher, the worse.
_FAULTS: Mapping[str, Callable[[_Row], float | None]] = {
    "the share delivered": lambda row: _negated(row.figures.reliability),
    "the share that arrived": lambda row: _negated(row.figures.progress),
    "the longest latency": lambda row: row.latency.max,
    "goodput": lambda row: _negated(row.figures.goodput_kbps),
}
_LOST = Column[_Row]("lost", lambda row: figure(row.lost, "{}"), hides_zeros=True)
_TOP_CAUSE = Column[_Row]("top cause", lambda row: row.top_cause, is_text=True)
_HOPS = Column[_Row]("hops", lambda row: figure(row.figures.hops, "{}"))
_DELIVERED = Column[_Row]("delivered", lambda row: share(row.figures.reliability))
_MEDIANS = (
    Column[_Row]("one way", lambda row: milliseconds(row.one_way_ms)),
    Column[_Row]("round trip", lambda row: milliseconds(row.round_trip_ms)),
)
_P99 = Column[_Row]("p99", lambda row: milliseconds(row.latency.p99))
_MAX = Column[_Row]("max", lambda row: milliseconds(row.latency.max))
_GOODPUT = Column[_Row]("goodput", lambda row: figure(row.figures.goodput_kbps, "{:.2f} kb/s"))
_ARRIVED = Column[_Row]("arrived", lambda row: share(row.figures.progress))


def print_flows(summary: Summary, scenario: Scenario) -> None:
    rows = {name: _Row(scenario.flows[name], figures) for name, figures in summary.flows.items()}
    title = ""
    if len(rows) > _FLOWS_SHOWN:
        rows, title = _worst(rows, _FLOWS_SHOWN, "flows")
    print_figures("flow", rows, (_HOPS, _DELIVERED, *_MEDIANS, _P99, _MAX, _GOODPUT), title)
    print_figures(
        "flow with losses",
        {name: row for name, row in rows.items() if row.lost or row.figures.queue_drops},
        (
            Column("sent", lambda row: figure(row.figures.sent, "{}")),
            _LOST,
            _TOP_CAUSE,
            Column("queue drops", lambda row: figure(row.figures.queue_drops, "{}"), hides_zeros=True),
        ),
    )
    _print_kinds({name: summary.flows[name] for name in rows})
    groups = {name: row for name, row in rows.items() if len(summary.flows[name].members or ()) > 1}
    for name, group in _worst(groups, _GROUPS_SHOWN, "groups")[0].items():
        members = {label: _Row(group.flow, own) for label, own in (summary.flows[name].members or {}).items()}
        members, title = _worst(members, _MEMBERS_SHOWN, f"members of {name}")
        last = [_GOODPUT] if group.figures.sent is None else [_ARRIVED]
        print_figures(
            "member", members, (_HOPS, _DELIVERED, _LOST, _TOP_CAUSE, *_MEDIANS, _MAX, *last), title
        )


def _worst(rows: Mapping[str, _Row], count: int, what: str) -> tuple[dict[str, _Row], str]:
    """With a title that says by what."""
    faults = {words: read for words, read in _FAULTS.items() if len(set(map(read, rows.values()))) > 1}
    used = list(faults)[:2]

    def rank(name: str) -> list[float]:
        values = (faults[words](rows[name]) for words in used)
        return [math.inf if value is None else -value for value in values]

    worst = {name: rows[name] for name in sorted(rows, key=rank)[:count]}
    if not used:
        return worst, f"{len(worst)} of the {len(rows)} {what}, which all fared alike:"
    which = f"{count} worst of the {len(rows)} {what}," if len(rows) > count else f"{what}, the worst first"
    return worst, f"The {which} by {', then by '.join(used)}:"


def _negated(value: float | None) -> float | None:
    return None if value is None else -value


def _print_kinds(flows: Mapping[str, FlowFigures]) -> None:
    """What only some kinds of flow have."""
    print_figures(
        "multicast",
        {name: (flow.reached_all, last) for name, flow in flows.items() if (last := flow.last_member_ms)},
        (
            Column("reached all", lambda row: share(row[0])),
            Column("to the last member", lambda row: milliseconds(row[1].median)),
            Column("p99", lambda row: milliseconds(row[1].p99)),
            Column("max", lambda row: milliseconds(row[1].max)),
        ),
    )
    print_figures(
        "flow with a count",
        {name: flow for name, flow in flows.items() if flow.unfinished is not None},
        (
            Column("arrived", lambda flow: share(flow.progress)),
            Column("unfinished", lambda flow: str(flow.unfinished)),
            Column("completed at", lambda flow: figure(flow.completed_s, "{:.1f} s")),
        ),
    )
    print_figures(
        "secure flow",
        {name: flow for name, flow in flows.items() if flow.handshakes is not None},
        (
            Column("handshakes", lambda flow: str(flow.handshakes)),
            Column("time of one", lambda flow: figure(flow.handshake_ms, "{:.0f} ms")),
            Column("size", lambda flow: figure(flow.handshake_bytes, "{:.0f} B")),
            Column("charge", lambda flow: figure(flow.handshake_charge_uc, "{:.0f} µC")),
        ),
    )
