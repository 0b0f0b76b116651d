"""What happened to one node."""

from collections.abc import Iterator

import pandas as pd

from testbed.results.diagnosis.air import worst_links
from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.base.records import Records, Row, as_rows, field
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import counted, listed
from testbed.results.diagnosis.charge import charge_table, describe_charge
from testbed.results.diagnosis.lost import Losses
from testbed.summary.digits import written

_PLACES_SHOWN = 3
_LINKS_SHOWN = 2
_STEPS_SHOWN = 8
# The other sentences tell of these.
_TOLD_ELSEWHERE = ("power_off", "role", "parent", "boot", "failure")
_ROLES = {
    "off": "off",
    "disabled": "not in Thread",
    "detached": "detached",
    "leader": "the leader",
    "root": "the root",
}


def explain_node(records: Records, states: States, name: str) -> Explanation:
    events = records.rows("events", node=name)
    places = states.places[states.places["node"] == name].reset_index(drop=True)
    charge = charge_table(records.summary).T[name].dropna().rename("charge_uc").reset_index()
    answer = Explanation(evidence={"events": events, "routes": places, "charge": charge})
    parts = [
        describe_roles(records, states, name),
        states.describe_outages(name),
        *_happenings(records, events),
    ]
    answer.state(*parts)

    concerns = (
        (field("node") == name)
        | (field("next_node") == name)
        | (field("source") == name)
        | (field("target") == name)
    )
    answer.evidence["losses"] = lost = records.rows("losses", concerns)
    if records.has("losses") and records.summary.flows:
        answer.state(*_losses(records, states, name, lost))
    unicasts = [flow for flow, figures in records.summary.flows.items() if figures.messages is None]
    failed_hops = lost[lost["flow"].isin(unicasts)].dropna(subset=["node", "next_node"])
    answer.add(
        worst_links(
            records,
            states,
            name,
            _LINKS_SHOWN,
            zip(failed_hops["node"], failed_hops["next_node"], strict=True),
        )
    )

    figures = records.summary.nodes[name]
    if figures.buffer_drops:
        answer.say(
            f"It dropped {counted(figures.buffer_drops, 'message')} because all its buffers were in use."
        )
    if parts_drawn := describe_charge(records.summary, name):
        answer.say(f"{parts_drawn}.")
    elif (current_ua := figures.current_ua or figures.radio_current_ua) is not None:
        answer.say(f"{'It' if figures.current_ua else 'Its radio'} drew {written(current_ua, 3)} µA.")
    if figures.battery_life_days is not None:
        answer.say(f"Its battery would last {written(figures.battery_life_days, 3)} days.")
    return answer


def describe_roles(records: Records, states: States, name: str) -> str:
    """Its roles, parents and partitions, without a full stop."""
    steps = _steps(records, states, name)
    earlier = [words for time_s, words in steps if time_s <= records.start_s]
    later = [f"{words} at {records.at(time_s)}" for time_s, words in steps if time_s > records.start_s]
    if not steps:
        return f"{name} showed no role or parent"
    if not later:
        return f"{name} was {earlier[-1]} throughout"
    if len(later) > _STEPS_SHOWN:
        half = _STEPS_SHOWN // 2
        later[half:-half] = [f"({counted(len(later) - 2 * half, 'more change')})"]
    lead = f"{name} was at first {earlier[-1]}, then" if earlier else f"{name} was"
    return f"{lead} {listed(later)}"


def _steps(records: Records, states: States, name: str) -> list[tuple[float, str]]:
    """From `routes`, or else from the events of an earlier version."""
    rows = as_rows(states.places[states.places["node"] == name]) or list(_places_from_events(records, name))
    steps: list[tuple[float, str]] = []
    partition = None
    for row in rows:
        words = _ROLES.get(row["role"]) or f"a {row['role'] or 'child'}"
        if row["parent"]:
            words += f" of {row['parent']}" if words == "a child" else f" under {row['parent']}"
        if row["partition"] is not None:
            if partition not in (None, row["partition"]) and row["time_s"] > records.start_s:
                words += " of a new partition" if row["role"] == "leader" else " in another partition"
            partition = row["partition"]
        if steps and steps[-1][0] == row["time_s"]:
            steps.pop()
        if not steps or steps[-1][1] != words:
            steps.append((row["time_s"], words))
    return steps


def _places_from_events(records: Records, name: str) -> Iterator[Row]:
    for row in as_rows(records.rows("events", field("event").isin(["role", "parent"]), node=name)):
        is_role = row["event"] == "role"
        role, parent = (row["detail"], None) if is_role else ("child", row["detail"])
        yield {"time_s": row["time_s"], "role": role, "parent": parent, "partition": None}


def _happenings(records: Records, events: pd.DataFrame) -> Iterator[str]:
    for row in as_rows(events[events["event"] == "failure"].head(1)):
        yield f"It failed at {records.at(row['time_s'], 3)}: {row['detail']}"
    measured = events[events["time_s"] >= records.start_s]
    if len(boots := measured.loc[(measured["event"] == "boot") & records.has_measured, "time_s"]):
        times = "" if len(boots) == 1 else f"{len(boots):,} times, "
        yield f"It booted {times}{records.during(boots.min(), boots.max())}"
    others = []
    for kind, rows in measured[~measured["event"].isin(_TOLD_ELSEWHERE)].groupby("event", sort=False):
        when = records.during(rows["time_s"].min(), rows["until_s"].fillna(rows["time_s"]).max())
        others.append(f"{kind} {when}" if len(rows) == 1 else f"{kind} {len(rows):,} times {when}")
    if others:
        yield f"Its events: {listed(others)}"


def _losses(records: Records, states: States, name: str, lost: pd.DataFrame) -> Iterator[str]:
    is_here, is_towards = lost["node"] == name, (lost["next_node"] == name) & (lost["node"] != name)
    if not is_here.any():
        yield "No message was lost at it"
    for rows, where, most in (
        (lost[is_here], "lost at it", _PLACES_SHOWN),
        (lost[is_towards], "lost on a hop to it", 1),
        (lost[~is_here & ~is_towards], "from or for it lost elsewhere", 1),
    ):
        if len(rows):
            losses = Losses(records, states, rows)
            yield f"Messages {where}, by cause: {losses.causes}"
            yield from map(losses.describe, losses.places(most))
