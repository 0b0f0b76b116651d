"""A flow's figures, pooled over its members. What was not measured is None."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np

from testbed.basics import SECOND
from testbed.mesh.flows.journeys.reckoning import lost_figures
from testbed.mesh.flows.latencies import joined_ms, percentiles_among, percentiles_ms
from testbed.mesh.flows.sealed import sealing_figures
from testbed.mesh.flows.stats import MemberStats
from testbed.scenario.model import Periodic
from testbed.summary.flows import FlowFigures, Latency, MemberFigures

LostByMember = Mapping[int, Counter[str] | None]

_PERCENTILES = {"median": 50, "p25": 25, "p75": 75, "p95": 95, "p99": 99, "max": 100}
_PERCENTS = list(_PERCENTILES.values())


def flow_figures(
    members: Sequence[MemberStats], until_ns: int, hops: Mapping[int, Counter[int]], lost: LostByMember
) -> FlowFigures:
    """Of the members of one flow. `until_ns` is how far measuring got."""
    figures = FlowFigures(**dict(_pooled_figures(members, until_ns, hops, lost)))
    if members[0].flow.has_members:
        figures.members = {
            member.label: _pooled_figures([member], until_ns, hops, lost) for member in members
        }
    if members[0].flow.is_multicast:
        _add_multicast_figures(figures, members)
    return figures


def _add_multicast_figures(figures: FlowFigures, members: Sequence[MemberStats]) -> None:
    sequences = np.concatenate([member.sequences for member in members])
    _, places, receivers = np.unique(sequences, return_inverse=True, return_counts=True)
    last_ms = np.zeros(len(receivers))
    np.maximum.at(last_ms, places, joined_ms([member.latencies for member in members]))
    last_ms = last_ms[receivers == len(members)]
    figures.messages = None if figures.sent is None else figures.sent // len(members)
    figures.reached_all = len(last_ms) / figures.messages if figures.messages else None
    figures.last_member_ms = _latency(percentiles_among(last_ms, _PERCENTS))


def _pooled_figures(
    members: Sequence[MemberStats], until_ns: int, hops: Mapping[int, Counter[int]], lost: LostByMember
) -> MemberFigures:
    flow = members[0].flow
    was_on = min(members[0].stop_ns, until_ns) > members[0].start_ns
    on_ns = max(1, max(m.off_ns(until_ns) for m in members) - members[0].start_ns)
    counts_messages = was_on and isinstance(flow.traffic, Periodic)
    sees_arrivals = all(m.sees_arrivals for m in members)
    counts_bytes = was_on and flow.has_sizes and sees_arrivals
    is_counted = was_on and flow.count is not None
    is_stream = flow.transport.is_stream
    delivered_bytes = sum(m.delivered_bytes for m in members)
    sent = sum(m.sent + m.unmade(until_ns) for m in members) if counts_messages else 0
    delivered = sum(m.delivered for m in members)
    segments, retransmissions = sum(m.segments for m in members), sum(m.retransmissions for m in members)
    latency_ms = _latency(percentiles_ms([m.latencies for m in members], _PERCENTS))
    ends_ns = (min(m.off_ns(until_ns), m.stop_ns) for m in members)  # gaps are not followed into the drain
    gap_ns = max(
        max(m.longest_gap_ns, ns - m.last_delivery_ns) for m, ns in zip(members, ends_ns, strict=True)
    )
    srtt_ms = _median([m.srtts_ms for m in members])
    figures = MemberFigures(
        goodput_kbps=delivered_bytes * 8 / 1000 / (on_ns / SECOND) if counts_bytes else None,
        delivered_bytes=delivered_bytes if counts_bytes else None,
        sent=sent if counts_messages else None,
        delivered=delivered if counts_messages and sees_arrivals else None,
        reliability=delivered / sent if sent and sees_arrivals else None,
        lost=lost_figures([lost[m.number] for m in members]),
        latency_ms=latency_ms,
        hops=_hops(members, hops),
        retransmissions=retransmissions if segments else None,
        segment_loss=retransmissions / segments if segments else None,
        rtt_ms=latency_ms.median
        if flow.transport.echoes or (flow.patterns and flow.patterns.answered)
        else srtt_ms,
        timeouts=sum(m.timeouts for m in members) if segments else None,
        fast_retransmissions=sum(m.fast_retransmissions for m in members) if segments and is_stream else None,
        reconnections=sum(m.breaks for m in members) if was_on and is_stream else None,
        registrations=sum(m.registrations for m in members) if flow.is_observed and sees_arrivals else None,
        queue_drops=sum(m.queue_drops for m in members) if counts_messages and not flow.patterns else None,
        fairness=fairness(members, until_ns),
        longest_gap_s=gap_ns / SECOND if was_on and sees_arrivals else None,
        completed_s=_completed_s(members),
        unfinished=sum(m.unfinished(until_ns) or 0 for m in members) if is_counted else None,
        progress=sum(m.progress for m in members) / len(members) if is_counted and sees_arrivals else None,
    )
    if sealed := [member.sealed for member in members if member.sealed]:
        return figures.extended(
            *sealing_figures(sealed, members[0].window.start_ns if members[0].window else 0)
        )
    return figures


def _completed_s(members: Sequence[MemberStats]) -> float | None:
    times_ns = [ns for member in members if (ns := member.completed_ns) is not None]
    window = members[0].window
    return (max(times_ns) - window.start_ns) / SECOND if window and len(times_ns) == len(members) else None


def _latency(found_ms: Sequence[float]) -> Latency:
    return Latency(**dict(zip_longest(_PERCENTILES, found_ms)))


def _hops(members: Sequence[MemberStats], hops: Mapping[int, Counter[int]]) -> int | None:
    """Of what arrived. If some members' packets could not be followed, the others' would mislead."""
    arrived = [m for m in members if m.has_arrivals or not m.sees_arrivals]
    if arrived and not arrived[0].flow.transport.is_routed:
        return 1
    counts = [hops.get(member.number, Counter()) for member in arrived]
    return _median(counts) if all(counts) else None


def fairness(members: Sequence[MemberStats], until_ns: int) -> float | None:
    """Jain's index of their goodputs: 1 if all are equal, and 1 / N if one takes all."""
    spans_ns = [m.off_ns(until_ns) - m.start_ns for m in members]
    rates = np.array(
        [m.delivered_bytes / ns for m, ns in zip(members, spans_ns, strict=True) if ns > 0 and m.counts_bytes]
    )
    return (
        float(rates.sum() ** 2 / (len(rates) * (rates**2).sum())) if len(rates) > 1 and rates.any() else None
    )


def _median(pooled: Sequence[Counter[int]]) -> int | None:
    """The lower median, so that it is a value that occurred."""
    counts = Counter[int]()
    for each in pooled:
        counts.update(each)
    seen, total = 0, counts.total()
    for value in sorted(counts):
        seen += counts[value]
        if 2 * seen >= total:
            return value
    return None
