"""Why a flow's messages were lost or late. Only an Explanation's texts have a full stop."""

import pandas as pd

from testbed.results.diagnosis.air import worst_links
from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.base.records import as_rows, field, spread
from testbed.results.diagnosis.base.words import between, counted, length, percent, some_of
from testbed.results.diagnosis.flow_rows import FlowRows
from testbed.results.diagnosis.lost import by_cause
from testbed.results.diagnosis.throughput import (
    describe_gap,
    describe_retries,
    describe_unfinished,
    hop_totals,
)
from testbed.results.diagnosis.waits import MOST_FOLLOWED
from testbed.summary.digits import exactly, written

_FEWEST_PLACES, _MOST_PLACES = 3, 5  # between those, one for each cause


def explain_flow(flow: FlowRows) -> Explanation:
    answer = Explanation(evidence={"losses": flow.losses.rows}).state(headline(flow))
    if flow.missing and not flow.is_unfinished:
        answer.state(*(_losses(flow) if len(flow.losses.rows) else _without_losses(flow)))
    if flow.figures.unfinished:
        answer.state(describe_unfinished(flow))
    answer.add(_stream(flow) if flow.figures.sent is None else _lateness(flow))
    if (flow.missing and flow.losses.rows.empty) or not flow.records.has("journeys"):
        answer.add(worst_links(flow.records, flow.states, flow.member, 2))
    return answer


def headline(flow: FlowRows) -> str:
    figures = flow.figures
    name = f"Flow {flow.name}" + (f", for {flow.member}," if flow.member else "")
    if figures.sent is None and figures.goodput_kbps is not None:
        rate = f"{written(figures.goodput_kbps, 3)} kb/s"
        return f"{name} is a stream, with no messages to lose, and carried {rate}"
    if figures.sent is None:
        return f"{name} was not on in the measured time, or its arrivals could not be seen"
    messages = counted(figures.sent, "message")
    if figures.delivered is None:
        return f"{name} sent {messages}, but the run cannot see which arrived"
    if flow.is_unfinished:
        return (
            f"{name} delivered {counted(figures.delivered, 'message')}, and had {figures.unfinished:,} to go"
        )
    if flow.whole.messages is not None and not flow.member:
        messages += " to members"
    if not flow.missing:
        return f"{name} lost none of its {messages}" if figures.sent else f"{name} had no message due"
    verb = "lost" if flow.records.summary.is_complete else "had lost or not yet delivered"
    causes = flow.losses.causes_of(flow.missing)
    return f"{name} {verb} {flow.missing:,} of {messages} ({percent(flow.missing, figures.sent)}){causes}"


def describe_slower_than(flow: FlowRows, bound_ms: float) -> str | None:
    slow = flow.deliveries(field("latency_ms") > bound_ms)
    followed = spread(slow, MOST_FOLLOWED)
    lead = f"{counted(len(slow), 'message')} took over {exactly(bound_ms)} ms"
    if len(followed) < len(slow):
        lead += f", and for {len(followed)} of them, spread over the run"
    waits = flow.waits(followed).describe(1)
    return f"{lead}: {waits[0]}" if waits else None


def slowest(flow: FlowRows) -> pd.DataFrame:
    """Of the deliveries above the 95th percentile."""
    latency = flow.figures.latency_ms
    p95_ms = (latency.p95 if latency else None) or 0
    slow = flow.deliveries(field("latency_ms") >= p95_ms * (1 - 1e-9))
    return slow.nlargest(MOST_FOLLOWED, "latency_ms").reset_index(drop=True)


def _losses(flow: FlowRows) -> list[str]:
    losses = flow.losses
    places = list(losses.places(min(max(losses.rows["cause"].nunique(), _FEWEST_PLACES), _MOST_PLACES)))
    parts = [losses.describe(place) for place in places]
    if len(rest := losses.rows.drop(pd.concat(places).index)):
        nodes = [str(node) for node in rest["node"].value_counts().index] or ["no known node"]
        causes = by_cause(rest["cause"].value_counts().to_dict())
        parts.append(f"The other {len(rest):,} ended at {some_of(nodes)}: {causes}")
    return parts


def _without_losses(flow: FlowRows) -> list[str]:
    """What can be said without that table."""
    ends = flow.records.scenario.flows[flow.name].ends
    names = dict.fromkeys(end for label in ends if flow.member in (None, label) for end in ends[label])
    parts = [flow.states.describe_outages(name) for name in names]
    if drops := flow.figures.queue_drops:
        parts.insert(0, f"{counted(drops, 'message')} found the source's queue full")
    return [part for part in parts if part][:_MOST_PLACES]


def _stream(flow: FlowRows) -> Explanation:
    figures, hops = flow.figures, hop_totals(flow)
    answer = Explanation(evidence={"hops": hops}).state(describe_gap(flow), describe_retries(flow, hops))
    if figures.retransmissions:
        share, timeouts = percent(figures.segment_loss or 0), counted(figures.timeouts or 0, "timeout")
        answer.state(f"The transport sent {share} of its packets again, with {timeouts}")
    return answer


def _lateness(flow: FlowRows) -> Explanation:
    latency = flow.figures.latency_ms
    if not latency or latency.median is None:
        return Explanation()
    median, slow = f"The median latency was {length(latency.median)}", slowest(flow)
    if slow.empty:
        return Explanation().state(median)
    waits = flow.waits(slow)
    answer = Explanation(evidence={"slowest": slow, "waits": waits.table})
    longest = flow.records.message_name(as_rows(slow.head(1))[0], with_flow=False)
    times = between(length(slow["latency_ms"].min()), length(slow["latency_ms"].max()))
    if len(slow) > 1:
        tail = f"The {len(slow)} slowest took {times} (the longest: {longest})"
    else:
        tail = f"The slowest, {longest}, took {times}"
    if waits.is_plain:
        return answer.state(median, f"{tail}, hardly waiting for anything but the channel")
    leads = ("For those," if len(slow) > 1 else "For that one,", "Another")
    return answer.state(median, tail, *map(" ".join, zip(leads, waits.describe(2), strict=False)))
