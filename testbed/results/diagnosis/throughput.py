"""What kept a flow from carrying more, or from carrying anything for a while. No text has a full stop."""

import pandas as pd

from testbed.basics import MILLISECOND, SECOND
from testbed.results.diagnosis.air import describe_failures, tally_link
from testbed.results.diagnosis.base.records import as_rows, field
from testbed.results.diagnosis.base.words import counted, length, percent, some_of
from testbed.results.diagnosis.flow_rows import FlowRows
from testbed.results.diagnosis.waits import MOST_FOLLOWED
from testbed.scenario.model import Periodic

_SAME_GAP_S = 0.001
_LONG_GAP_SHARE = 0.2  # of the measured time: such a gap is the first thing to say of a goodput
_KEPT_UP_SHARE = 0.95  # of the bytes: the last message may always arrive in the drain


def describe_goodput(flow: FlowRows) -> str | None:
    figures, summary = flow.figures, flow.records.summary
    if flow.is_unfinished:
        return describe_unfinished(flow)
    if flow.missing:
        return flow.losses.describe_top()
    if figures.sent is None or figures.completed_s is not None:
        has_long_gap = figures.sent is None and (figures.longest_gap_s or 0) > _LONG_GAP_SHARE * (
            summary.simulated_s or 0
        )
        return (has_long_gap and describe_gap(flow)) or describe_retries(flow)
    if not figures.sent or figures.delivered_bytes is None:
        return None
    arrived = flow.deliveries()
    lead = f"All {counted(figures.sent, 'message')} arrived"
    if figures.delivered_bytes >= _KEPT_UP_SHARE * arrived["size_bytes"].sum():
        return f"{lead}, so it carried what its traffic offered"
    late_bytes = arrived["size_bytes"].sum() - figures.delivered_bytes
    return f"{lead}, but {late_bytes:,} B of them only after the flow had stopped"


def describe_unfinished(flow: FlowRows) -> str:
    """Of traffic with a `count`."""
    figures, members = flow.figures, {} if flow.member else flow.whole.members or {}
    text = f"{percent(figures.progress or 0)} of its count had arrived by the end"
    if behind := [name for name, own in members.items() if own.unfinished]:
        text += f"; it was unfinished for {some_of(behind)}"
        if untouched := [name for name in behind if not members[name].progress]:
            text += f", and had hardly begun for {'any' if untouched == behind else some_of(untouched)}"
    retries = describe_retries(flow)
    return f"{text}; {retries[0].lower()}{retries[1:]}" if retries else text


def hop_totals(flow: FlowRows) -> pd.DataFrame:
    """Of the links that it was sent on, without replies."""
    sums = ("packets", "frames", "attempts", "waited_ms")
    hops = flow.records.totals(
        "journeys", ["node", "next_node"], *flow.conditions, ~field("is_reply"), sums=sums
    )
    return hops[hops["attempts"] > 0].drop(columns="frame")


def describe_retries(flow: FlowRows, hops: pd.DataFrame | None = None) -> str | None:
    hops = hop_totals(flow) if hops is None else hops
    if hops.empty:
        return None
    hop = as_rows(hops.assign(retries=hops["attempts"] - hops["frames"]).nlargest(1, "retries"))[0]
    if hop["retries"] <= 0:
        return f"It needed no link retry on the {counted(len(hops), 'link')} that it used"
    measured = (field("time_s") >= flow.records.start_s, field("type") == "data")
    failures = describe_failures(
        tally_link(flow.records, flow.states, hop["node"], hop["next_node"], *measured)
    )
    return (
        f"Most of its link retries were from {hop['node']} to {hop['next_node']}, "
        f"with {hop['attempts']:,.0f} attempts for {counted(hop['frames'], 'frame')}"
        + (f"; with all other traffic, {failures}" if failures else "")
    )


def describe_resends(flow: FlowRows) -> str | None:
    """Link retries alone are no cause of those: they usually succeed."""
    if flow.figures.sent is None:
        return _stuck_packets(flow, flow.records.start_s, flow.records.summary.end_s)
    slow = flow.deliveries().nlargest(MOST_FOLLOWED, "latency_ms")
    if ended := flow.waits(slow).describe_resends():
        return f"For its slowest messages, {ended}"
    return flow.losses.describe_top()


def describe_gap(flow: FlowRows) -> str | None:
    """The longest time without a delivery. None if the deliveries do not show the one in the summary."""
    whose = ""
    if (members := flow.whole.members) and not flow.member:
        flow = flow.of_member(max(members, key=lambda name: members[name].longest_gap_s or 0))
        whose = f" for {flow.member}"
    if not (span_s := _longest_gap_s(flow)):
        return None
    lead = f"The longest gap{whose} ran {flow.records.during(*span_s)}"
    if lost := flow.losses.where(flow.losses.rows["due_s"].between(*span_s)).describe_top():
        return f"{lead}; of the messages due in it, {lost}"
    inside = _inside_gap(flow, *span_s)
    return f"{lead}; {inside}" if inside else lead


def _longest_gap_s(flow: FlowRows) -> tuple[float, float] | None:
    records, gap_s = flow.records, flow.figures.longest_gap_s
    if not gap_s:
        return None
    times_s = records.rows("deliveries", *flow.conditions, columns=["time_s"])["time_s"]
    written, end_s = records.scenario.flows[flow.name], records.summary.end_s
    if written.stop_ns is not None:
        end_s = min(end_s, records.start_s + written.stop_ns / SECOND)
    edges_s = pd.Series([records.start_s + written.begin_ns / SECOND, *times_s[times_s < end_s], end_s])
    ends_s = edges_s[(edges_s.diff() - gap_s).abs() < _SAME_GAP_S]
    return (ends_s.iloc[0] - gap_s, ends_s.iloc[0]) if len(ends_s) else None


def _inside_gap(flow: FlowRows, first_s: float, last_s: float) -> str | None:
    """For one in which no message was lost."""
    records, written = flow.records, flow.records.scenario.flows[flow.name]
    source, target = written.ends[flow.member] if flow.member else next(iter(written.ends.values()))
    middle_s = (first_s + last_s) / 2
    for end in (source, target):
        if (off_s := flow.states.off_since_s(end, middle_s)) is not None:
            return f"{end} had lost power at {records.at(off_s)}"
    was_due = field("time_s") - field("latency_ms") / 1000 < middle_s
    ending = flow.deliveries(field("time_s") >= last_s - _SAME_GAP_S, was_due).head(1)
    if waits := flow.waits(ending).describe(1):
        return f"for the message that ended it, {waits[0]}"
    if stuck := _stuck_packets(flow, first_s, last_s):
        return f"in it, {stuck}"
    if obstacle := flow.states.obstacle(source, target, middle_s):
        return f"at {records.at(middle_s)} {obstacle}"
    traffic = written.traffic
    if isinstance(traffic, Periodic) and not written.patterns and len(flow.losses.rows) == flow.missing:
        every = length(traffic.every_ns / MILLISECOND) + " on average" * (traffic.arrivals == "poisson")
        batches = f", in batches of {traffic.batch}" if traffic.batch > 1 else ""
        return f"no message due in it was lost, and the source sends one every {every}{batches}"
    return None


def _stuck_packets(flow: FlowRows, first_s: float, last_s: float) -> str | None:
    records, ended_s = flow.records, field("time_s") + field("waited_ms") / 1000
    meanwhile = (ended_s >= first_s, field("time_s") < last_s, field("next_node").is_valid())
    failed = records.rows("journeys", *flow.conditions, *meanwhile, ~field("has_arrived"))
    if failed.empty:
        return None
    hops = max((rows for _, rows in failed.groupby(["node", "next_node"])), key=len)
    hop = as_rows(hops.tail(1))[0]
    node, next_node = hop["node"], hop["next_node"]
    text = f"{counted(hops['packets'].sum(), 'packet')} did not get from {node} to {next_node}"
    if (off_s := flow.states.off_since_s(next_node, hop["time_s"] + hop["waited_ms"] / 1000)) is not None:
        return f"{text}, which had lost power at {records.at(off_s)}"
    inside = (field("time_s") >= first_s, field("time_s") < last_s)
    failures = describe_failures(tally_link(records, flow.states, node, next_node, *inside))
    return f"{text}, and {failures}" if failures else text
