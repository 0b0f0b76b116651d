"""What became of the frames on a link, and who was in their way."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.base.records import Records, among, as_rows, field, within
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import counted

_NO_POWER = "no_power"  # in place of the fate of a frame to a node that was off
_MEANINGS = {
    "too_weak": "the signal was too weak",
    "collided": "other frames got in the way",
    "interfered": "an interferer got in the way",
    "injected_loss": "a frame_loss event took them",
    "radio_off": "the receiver was not listening",
}
_AT_RECEIVER = {
    "too_weak": "the signal was too weak at {}",
    "radio_off": "{} was not listening",
    _NO_POWER: "{} had no power",
    "injected_loss": "loss was injected by a frame_loss event",
    "no_receiver": "no node had that address",
    "delivered": "{} got frames whose acknowledgements went unheard",
}
_CULPRITS_SHOWN = 3
_LINKS_TRIED = 3
_LOOK_BACK_S = 240  # twice the time that a router goes without its leader before it founds a partition
_LEAST_FAILURES = 4  # fewer in a row are usual on a busy link
_KEYS = ("sender", "receiver", "type", "fate", "culprit", "is_hidden")


def describe_fate(sender: str, receiver: str | None, row: Mapping[str, Any]) -> str:
    """From a row with a `fate`, a `culprit` and `is_hidden`. Empty if it has none of them."""
    fate, culprit = row.get("fate"), row.get("culprit")
    if fate == "injected_loss" and culprit not in (None, "frame_loss"):
        return f"loss was injected by the event {culprit!r}"
    if fate in _AT_RECEIVER:
        return _AT_RECEIVER[fate].format(receiver or "the receiver")
    if not culprit:
        return _MEANINGS.get(fate or "", "")
    if culprit == receiver:
        return f"{culprit} was itself sending"
    who = f"the interferer {culprit}" if row.get("is_interferer") else culprit
    return f"{who} was sending" + (f", and {sender} cannot hear it" if row.get("is_hidden") else "")


def tally_link(
    records: Records, states: States, sender: str, receiver: str, *conditions: object
) -> pd.DataFrame:
    """Its frames by what became of them, with their `rows` and first `frame`."""
    spans_s = states.outages.get(receiver, [])
    is_off = within(spans_s) & (field("fate") != "delivered") if spans_s else None
    link = (field("sender") == sender, field("receiver") == receiver, *conditions)
    if is_off is None:
        return records.totals("frames", _KEYS, *link)
    while_off = records.totals("frames", _KEYS, *link, is_off).assign(fate=_NO_POWER)
    return pd.concat([records.totals("frames", _KEYS, *link, ~is_off), while_off])


def tally_of(frames: pd.DataFrame, states: States) -> pd.DataFrame:
    """The same of rows that have been read."""
    is_off = states.are_off(frames["receiver"], frames["time_s"]) & (frames["fate"] != "delivered")
    groups = frames.assign(fate=frames["fate"].mask(is_off, _NO_POWER)).groupby(list(_KEYS), dropna=False)
    return groups.agg(rows=("frame", "size"), frame=("frame", "min")).reset_index()


def hindrances(counts: pd.DataFrame) -> pd.DataFrame:
    """Of a tally: what took them that failed, with their `rows` and first `frame`, commonest first."""
    failed = counts[counts["fate"] != "delivered"]
    what = [
        describe_fate(row["sender"], row["receiver"], row)
        for row in as_rows(failed.assign(is_interferer=failed["fate"] == "interfered"))
    ]
    grouped = failed.assign(what=what).groupby("what").agg({"rows": "sum", "frame": "min"})
    return grouped.sort_values("rows", ascending=False, kind="stable").reset_index()


def describe_failures(counts: pd.DataFrame, noun: str = "frame") -> str | None:
    """Of one link's tally, if any frame failed."""
    found = hindrances(counts)
    if found.empty:
        return None
    sender, receiver = counts.iloc[0][["sender", "receiver"]]
    share = f"{found['rows'].sum():,} of {counted(counts['rows'].sum(), noun)}"
    return f"{share} from {sender} to {receiver} failed; {_top_hindrance(found)}"


def describe_broken_way(
    records: Records, states: States, nodes: Collection[str], goal: str, time_s: float
) -> str | None:
    """If the last frames all failed on a link by which those nodes had reached `goal`."""
    ways = states.last_ways(nodes, goal, time_s)
    outward = [(node, last) for node, (last, _) in ways.items() if last not in nodes]
    recent = (within([(time_s - _LOOK_BACK_S, time_s)]), field("type") != "ack")
    for node, last in outward[:_LINKS_TRIED]:
        sent = records.rows("frames", *recent, sender=node, receiver=last)
        failed = sent[~(sent["fate"] == "delivered")[::-1].cummax()[::-1]]
        if len(failed) >= _LEAST_FAILURES:
            top = _top_hindrance(hindrances(tally_of(failed, states)))
            return f"before that, the last {len(failed):,} frames from {node} to {last} had failed; {top}"
    return None


def _top_hindrance(found: pd.DataFrame) -> str:
    top = found.iloc[0]
    part = "" if len(found) == 1 else f"in {top['rows']:,} of those "
    return f"{part}{top['what']} (frame {top['frame']:.0f})"


def worst_links(
    records: Records, states: States, node: str | None, most: int, also: Iterable[tuple[str, str]] = ()
) -> Explanation:
    """Of the links that carried an ACK, and `also`. The table also has each broadcast's far listeners."""
    own = [(field("sender") == node) | (field("receiver") == node)] if node else []
    measured = field("time_s") >= records.start_s
    counts = records.totals("frames", _KEYS, field("receiver").is_valid(), measured, *own)
    acks = counts[counts["type"] == "ack"]
    used = {frozenset(pair) for pair in (*zip(acks["sender"], acks["receiver"], strict=True), *also)}
    pairs = zip(counts["sender"], counts["receiver"], strict=True)
    counts = counts.loc[[frozenset(pair) in used for pair in pairs]]
    links = counts.assign(
        frames=counts["rows"], failed=counts["rows"].where(counts["fate"] != "delivered", 0)
    )
    links = links.groupby(["sender", "receiver"])[["frames", "failed"]].sum()
    links = links.sort_values("failed", ascending=False, kind="stable").reset_index()
    answer = Explanation(evidence={"links": links})
    for link in as_rows(links[links["failed"] > 0].head(most)):
        own_counts = counts[(counts["sender"] == link["sender"]) & (counts["receiver"] == link["receiver"])]
        if link["receiver"] in states.outages:
            own_counts = tally_link(records, states, link["sender"], link["receiver"], measured)
        lead = "Next" if answer.sentences else f"On {'its' if node else 'the'} worst link"
        answer.say(f"{lead}, {describe_failures(own_counts)}.")
    if len(links) and not links["failed"].any():
        answer.say(f"No frame failed on the links that {'it' if node else 'the nodes'} used.")
    return answer


def describe_own_retries(records: Records, states: States, node: str) -> str | None:
    """On the link that it used where most of its own frames failed."""
    links = worst_links(records, states, node, 0)["links"]
    own = (field("time_s") >= records.start_s, field("type") != "ack")
    receivers = links.loc[(links["sender"] == node) & (links["failed"] > 0), "receiver"].head(1)
    return next(
        (describe_failures(tally_link(records, states, node, name, *own)) for name in receivers), None
    )


def explain_link(records: Records, states: States, one: str, other: str) -> Explanation:
    ends = (among("sender", (one, other)), among("receiver", (one, other)))
    columns = ["time_s", "frame", *_KEYS, "culprit_frame", "rssi_dbm", "sinr_db"]
    frames = records.rows("frames", field("time_s") >= records.start_s, *ends, columns=columns)
    answer = Explanation(evidence={"frames": frames})
    for sender, receiver in ((one, other), (other, one)):
        answer.state(_one_way(records, states, sender, receiver, frames[frames["sender"] == sender]))
    return answer


def _one_way(records: Records, states: States, sender: str, receiver: str, frames: pd.DataFrame) -> str:
    lost = frames.loc[frames["fate"] != "delivered", "fate"].value_counts()
    verdict = ""
    if len(lost):
        share = f"{lost.sum() / len(frames):.1%}"
        verdict = f", {share} lost, mostly because {_MEANINGS[str(lost.index[0])]}"
    parts = [f"From {sender} to {receiver}: {len(frames)} frames{verdict}"]
    counts = tally_of(frames, states)
    blamed = counts[counts["culprit"].notna() | (counts["fate"] == _NO_POWER)]
    for row in as_rows(hindrances(blamed).head(_CULPRITS_SHOWN)):
        first = as_rows(frames[frames["frame"] == row["frame"]])[0]
        under = "" if first["culprit_frame"] is None else f", against frame {first['culprit_frame']:.0f}"
        parts.append(
            f"for {row['rows']:,} of the {lost.sum():,} lost, {row['what']} "
            f"(first frame {row['frame']:.0f}, at {records.at(first['time_s'], 3)}{under})"
        )
    return "; ".join(parts)
