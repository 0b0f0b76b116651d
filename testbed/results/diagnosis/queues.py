"""What held up a queue that lost messages."""

import pandas as pd

from testbed.results.diagnosis.air import describe_failures, tally_of
from testbed.results.diagnosis.base.records import Records, among, field, spread, within
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.waits import MESSAGE, MOST_FOLLOWED, Waits, with_span


def describe_blockage(records: Records, states: States, overflows: pd.DataFrame) -> str | None:
    """What the oldest message in the queue was waiting for at the times of those rows of `losses`."""
    flow, source = overflows.iloc[0][["flow", "source"]]
    overflows = overflows[(overflows["flow"] == flow) & (overflows["source"] == source)]
    later = (among("target", overflows["target"]), field("time_s") >= overflows["time_s"].min())
    arrived = records.rows("deliveries", *later, flow=flow, source=source)
    lost = records.rows("losses", *later, field("cause") != "source_queue", flow=flow, source=source)
    held = pd.concat([with_span(arrived), with_span(lost)]).dropna(subset=["sequence", "due_s"])
    held = held.sort_values("due_s")
    times_s = spread(overflows, MOST_FOLLOWED)["time_s"]
    heads = pd.concat(held[(held["due_s"] <= t) & (held["end_s"] >= t)].head(1) for t in times_s)
    waits = Waits(records, states, flow, heads.drop_duplicates(MESSAGE)).describe(1, times_s)
    return f"at the head of that queue, {waits[0]}" if waits else None


def describe_congestion(records: Records, states: States, drops: pd.DataFrame) -> str | None:
    """How a relay's frames fared while the messages that it then dropped were on their way."""
    followed = spread(drops.dropna(subset="due_s"), MOST_FOLLOWED)
    meanwhile = within(zip(followed["due_s"], followed["time_s"], strict=True))
    sent = records.rows("frames", meanwhile, sender=drops["node"].iloc[0], type="data")
    if sent["receiver"].isna().all():
        return None
    sent = sent[sent["receiver"] == sent["receiver"].value_counts().index[0]]
    failures = describe_failures(tally_of(sent, states))
    whose = (
        "they" if len(followed) == len(drops) > 1 else "it" if len(drops) == 1 else f"{len(followed)} of them"
    )
    return failures and f"while {whose} waited, {failures}"
