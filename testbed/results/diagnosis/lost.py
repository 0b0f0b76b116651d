"""Puts rows of `losses` into words."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from testbed.results.diagnosis.air import describe_fate
from testbed.results.diagnosis.records import Records, Row, as_rows
from testbed.results.diagnosis.states import States
from testbed.results.diagnosis.words import between, counted, listed, moment
from testbed.summary.losses import CAUSES

# Each follows "lost at NODE".
_HOW = {
    "source_off": ", which was off or had restarted",
    "source_queue": ", whose queue for the flow was full",
    "no_route": ", which knew no way on",
    "relay_queue": ", which dropped {it} from its send queue",
    "channel_busy": ", which found the channel busy",
    "reassembly": ", which could not put the fragments together",
    "injected": ", to the scenario's packet_loss or frame_loss",
    "node_off": ", which lost power or restarted while it held {it}",
    "refused": ", which would not take {it}",
    "wire": ", on the wired network",
}
_NEED_NO_MESH = ("source_off", "injected", "wire", "node_off")
_PLACE = ["cause", "node", "next_node", "is_reply"]


def describe_loss(row: Mapping[str, Any], start_s: float = 0) -> str:
    """One row of `losses`, with None for null. Measuring began at `start_s`."""
    subject = "Its reply was" if row["is_reply"] else "It was"
    attempts = counted(row["attempts"], "attempt") if row["attempts"] else ""
    where = _where(row, attempts, "it") + (f" ({row['detail']})" if row["detail"] else "")
    facts = [fact for fact in (_in_the_air(row), row.get("obstacle")) if fact]
    frame = "" if row["frame"] is None else f", frame {row['frame']:.0f}"
    return f"{subject} {'; '.join([where, *facts])} (at {moment(row['time_s'] - start_s, 3)}{frame})."


def describe_place(count: int, total: int, row: Mapping[str, Any]) -> str:
    """For so many losses that share the row's cause, node and next node."""
    return f"{count:,} of {total:,} {_where(row, '', 'it' if count == 1 else 'them')}."


def by_cause(counts: Mapping[Any, Any]) -> str:
    ranked = sorted(((count, cause) for cause, count in counts.items() if count), key=lambda each: -each[0])
    return listed(f"{count:,} {cause}" for count, cause in ranked)


class Losses:
    def __init__(self, records: Records, states: States, rows: pd.DataFrame) -> None:
        self._records = records
        self._states = states
        self.rows = rows

    def places(self, most: int) -> Iterator[pd.DataFrame]:
        """The worst place of each cause, commonest cause first, and then the other places by size."""
        groups = self.rows.groupby(_PLACE, dropna=False).ngroup()
        sizes = groups.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        causes, totals = self.rows["cause"].groupby(groups).first(), self.rows["cause"].value_counts()
        firsts = causes[sizes.index].drop_duplicates()
        chosen = list(dict.fromkeys([*firsts.index, *sizes.index]))
        chosen = sorted(
            chosen[:most], key=lambda group: (-totals[causes[group]], causes[group], -sizes[group])
        )
        return (self.rows[groups == group] for group in chosen)

    def top_place(self) -> pd.DataFrame:
        """The worst place of the commonest cause."""
        return next(self.places(len(CAUSES)))

    def with_states(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds `is_next_off` and `obstacle`."""
        goals = rows["target"].mask(rows["is_reply"].eq(True), rows["source"])
        is_next_off = self._states.are_off(rows["next_node"], rows["time_s"])
        is_beside_the_point = rows["cause"].isin(_NEED_NO_MESH) | (is_next_off & (rows["next_node"] == goals))
        obstacle = self._states.obstacles(rows, goals).mask(is_beside_the_point, "")
        return rows.assign(is_next_off=is_next_off, obstacle=obstacle)

    def describe(self, place: pd.DataFrame) -> str:
        """Without a full stop."""
        place = self.with_states(place)
        first, count = as_rows(place.head(1))[0], len(place)
        tried = place["attempts"][place["attempts"] > 0]
        attempts = ""
        if len(tried):
            attempts = (
                between(f"{tried.min():.0f}", f"{tried.max():.0f}") + " attempt" + "s" * int(tried.max() > 1)
            )
        where = _where(first, attempts, "it" if count == 1 else "them")
        if place["detail"].nunique(dropna=False) == 1 and first["detail"]:
            where += f" ({first['detail']})"
        when = self._records.during(place["time_s"].min(), place["time_s"].max())
        replies = (" as a reply" if count == 1 else " as replies") * bool(first["is_reply"])
        lead = f"{count:,} of {len(self.rows):,}{replies} {where}, {when}"
        air = self._air_facts(place)
        facts = [*_commonest(air, 2), *_commonest(place["obstacle"], 1)]
        if first["cause"] == "no_route" and first["node"]:
            goal = first["source" if first["is_reply"] else "target"]
            facts += filter(None, [self._states.dead_end([first["node"]], goal, first["time_s"])])
        example = as_rows(place[air == air.value_counts().index[0]].head(1))[0]
        return f"{'; '.join([lead, *facts])} ({self._example(example, count)})"

    def _air_facts(self, place: pd.DataFrame) -> "pd.Series[str]":
        kinds = place.groupby(["fate", "culprit", "is_hidden", "is_next_off"], dropna=False).ngroup()
        samples = kinds.drop_duplicates()
        facts = map(_in_the_air, as_rows(place.loc[samples.index]))
        return kinds.map(dict(zip(samples, facts, strict=True)))

    def _example(self, row: Row, count: int) -> str:
        parts = [] if row["sequence"] is None else [self._records.message_name(row)]
        if row["frame"] is not None:
            parts.append(f"frame {row['frame']:.0f}")
        return "such as " * (count > 1) + ", ".join(parts or ["a message without a number"])


def _where(row: Mapping[str, Any], attempts: str, it: str) -> str:
    cause, node, next_node = row["cause"], row["node"], row["next_node"]
    at, to = f" at {node}" if node else "", f" to {next_node}" if next_node else ""
    if cause == "under_way":
        return f"still on the way at the end{f', last seen{at}' if node else ''}"
    if cause == "unknown":
        return f"lost for no cause that the run saw{f', last seen{at}' if node else ''}"
    if cause == "retries":
        return f"lost{at}, after {attempts or 'all attempts'}{to}"
    if node and cause in _HOW:
        onward = f", on the way{to}" if next_node and next_node != node else ""
        return f"lost{at}{_HOW[cause].format(it=it)}{onward}"
    return f"lost{at}, because {CAUSES.get(cause, f'of {cause}')}"


def _in_the_air(row: Mapping[str, Any]) -> str:
    if row.get("is_next_off"):
        return f"{row['next_node']} had no power"
    return (
        ""
        if row["fate"] == "injected_loss" and row["cause"] == "injected"
        else describe_fate(row["node"], row["next_node"], row)
    )


def _commonest(facts: "pd.Series[str]", most: int) -> list[str]:
    counts = facts[facts != ""].value_counts().head(most)
    return [str(fact) if n == len(facts) else f"for {n:,} of them {fact}" for fact, n in counts.items()]
