"""One message's story, hop by hop."""

import pandas as pd

from testbed.errors import InputError
from testbed.results.diagnosis.air import hindrances, tally_of
from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.base.records import Records, Row, as_rows
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import counted, length, listed
from testbed.results.diagnosis.flow_rows import FlowRows
from testbed.results.diagnosis.lost import Losses, describe_loss
from testbed.results.diagnosis.waits import Waits, reason_words, revisited, with_span

_MEMBERS_SHOWN = 6
_NEAREST_SHOWN = 3
_NOTABLE_MS = 20  # a frame takes up to 5 ms, and its backoffs as much


def explain_message(rows: FlowRows, sequence: int) -> Explanation:
    records, states, flow, own = rows.records, rows.states, rows.name, rows.conditions
    is_possible = 0 <= sequence < 2**63
    arrived, lost = (
        records.rows(table, *own, sequence=sequence if is_possible else -1)
        for table in ("deliveries", "losses")
    )
    arrived, lost = with_span(arrived), with_span(Losses(records, states, lost).with_states(lost))
    endings = [*as_rows(lost), *as_rows(arrived.sort_values("latency_ms", ascending=False))]
    answer = Explanation(evidence={"deliveries": arrived, "losses": lost})
    if not endings:
        return answer.say(_without_ending(rows, sequence))
    if len(endings) == 1:
        return answer.add(_story(records, states, endings[0]))
    answer.say(
        f"Message {sequence} of {flow} arrived for {len(arrived):,} of the {len(endings):,} members that had "
        "one of that number.",
        "Name a member with --member for its hops.",
    )
    for row in endings[:_MEMBERS_SHOWN]:
        answer.say(f"From {row['source']} to {row['target']}: {_ending(records, row)}")
    if len(endings) > _MEMBERS_SHOWN:
        more_lost = max(0, len(lost) - _MEMBERS_SHOWN)
        answer.say(f"Of the other {len(endings) - _MEMBERS_SHOWN:,}, {more_lost or 'none'} lost theirs.")
    return answer


def _without_ending(rows: FlowRows, sequence: int) -> str:
    records, flow, member, whole, own = rows.records, rows.name, rows.member, rows.whole, rows.conditions
    members = whole.members or {}
    figures = [members[member]] if member in members else list(members.values()) or [whole]
    if whole.sent is None:
        raise InputError(f"flow {flow} has no numbered messages: it is a stream, or was never on")
    lacks_rows = not records.has("losses") or not records.summary.is_complete or whole.delivered is None
    if lacks_rows and 0 <= sequence < max(each.sent or 0 for each in figures):
        return f"Message {sequence} of {flow} is not among the deliveries, and no table tells where it ended."
    tables = [records.rows(table, *own, columns=["sequence"]) for table in ("deliveries", "losses")]
    known = (
        pd.concat(tables)["sequence"].dropna().astype(int).drop_duplicates().sort_values(ignore_index=True)
    )
    cause = f"unknown message {sequence} of flow {flow}" + (f" for {member}" if member else "")
    if known.empty:
        raise InputError(f"{cause}; there are none")
    wanted = min(max(sequence, known.min()), known.max())
    nearest = sorted(known[(known - wanted).abs().nsmallest(_NEAREST_SHOWN).index])
    raise InputError(
        f"{cause}; the nearest are {listed(map(str, nearest))}, of {known.min()} to {known.max()}"
    )


def _ending(records: Records, row: Row) -> str:
    if "cause" in row:
        return describe_loss(row, records.start_s)
    after = "" if row["latency_ms"] is None else f", after {length(row['latency_ms'])}"
    return f"It was delivered at {records.at(row['time_s'], 3)}{after}."


def _story(records: Records, states: States, ending: Row) -> Explanation:
    due_s = ending["due_s"]
    due = "" if due_s is None else f", was due at {records.at(due_s, 3)}"
    ends = f"from {ending['source']} to {ending['target']}"
    answer = Explanation(
        [f"Message {ending['sequence']:.0f} of {ending['flow']}{', ' if due else ' went '}{ends}{due}."]
    )
    if due_s is not None:
        waits = Waits(records, states, ending["flow"], pd.DataFrame([ending]))
        answer.evidence |= {"journeys": waits.hops, "waits": waits.table}
        for wait in as_rows(waits.table[waits.table["reason"].isin(["server", "unsent"])]):
            if wait["waited_ms"] >= _NOTABLE_MS:
                answer.say(f"{length(wait['waited_ms'])} went on {reason_words(wait['reason'])}.")
        answer.say(*(_hop(records, states, waits, hop) for hop in as_rows(waits.hops)))
        if looped := revisited(as_rows(waits.hops)):
            answer.say(f"The routes had a loop: it came back to {listed(looped)}.")
    return answer.say(_ending(records, ending))


def _hop(records: Records, states: States, waits: Waits, hop: Row) -> str:
    node, next_node = hop["node"], hop["next_node"]
    way = ("Its reply, " if hop["is_reply"] else "") + f"{node} to {next_node or 'no next node'}"
    tried = counted(hop["attempts"] or 0, "attempt")
    if (hop["frames"] or 0) > 1 and hop["attempts"]:
        tried += f" for {hop['frames']:.0f} frames"
    if (hop["packets"] or 0) > 1:
        tried += f" of {hop['packets']:.0f} packets"
    if hop["waited_ms"] is not None:
        tried += f" in {length(hop['waited_ms'])}"
    parts = [f"{way}, at {records.at(hop['time_s'], 3)}: {tried}"]
    if hop["frame"] is not None:
        parts[0] += f", from frame {hop['frame']:.0f}"
    table = waits.table
    own = table[
        (table["node"] == node) & (table["next_node"] == next_node) & (table["is_reply"] == hop["is_reply"])
    ]
    for wait in as_rows(own[(own["waited_ms"] >= _NOTABLE_MS) & (own["reason"] != "sending")]):
        parts.append(f"{length(wait['waited_ms'])} went on {reason_words(wait['reason'])}")
    if hop["frame"] is not None and (hop["attempts"] or 0) > (hop["frames"] or 1):
        spans_s = [(hop["time_s"], hop["time_s"] + hop["waited_ms"] / 1000)]
        data, acks = (
            sent[sent["frame"] >= hop["frame"]] for sent in waits.exchange(node, next_node, spans_s)
        )
        whose = "" if len(data) == hop["attempts"] else " on that link meanwhile"
        for noun, sent, most in (("frame", data, 2), ("ACK", acks, 1)):
            for row in as_rows(hindrances(tally_of(sent, states)).head(most)):
                parts.append(
                    f"{counted(row['rows'], noun)} failed{whose} as {row['what']} (frame {row['frame']:.0f})"
                )
    after = table[(table["node"] == next_node) & table["next_node"].isna() & (table["reason"] == "onward")]
    if (after_ms := after.loc[after["is_reply"] == hop["is_reply"], "waited_ms"].sum()) >= _NOTABLE_MS:
        parts.append(f"then it waited {length(after_ms)} at {next_node}")
    if hop["has_arrived"] is False:
        parts.append("it did not get across")
    return "; ".join(parts) + "."
