"""Puts rows of `losses` into words."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from testbed.results.diagnosis.air import describe_broken_way, describe_fate
from testbed.results.diagnosis.base.records import Records, Row, as_rows
from testbed.results.diagnosis.base.states import DETACHED, States
from testbed.results.diagnosis.base.words import between, counted, moment
from testbed.results.diagnosis.queues import describe_blockage, describe_congestion
from testbed.summary.losses import CAUSES

_NEED_NO_MESH = ("source_off", "injected", "wire", "node_off")
_LEAST_SHARE = 0.15  # of a place's losses: a rarer fact is left out
_PLACE = ["cause", "detail", "node", "next_node", "is_reply"]


def describe_loss(row: Mapping[str, Any], start_s: float = 0) -> str:
    """One row of `losses`, with None for null. Measuring began at `start_s`."""
    subject = "its reply was" if row["is_reply"] else "it was"
    attempts = counted(row["attempts"], "attempt") if row["attempts"] else ""
    where = _where(row, attempts)
    facts = [fact for fact in (_in_the_air(row), row.get("obstacle")) if fact]
    frame = "" if row["frame"] is None else f" (frame {row['frame']:.0f})"
    if row["cause"] == "under_way":
        return f"{subject.capitalize()} {where}."
    return f"At {moment(row['time_s'] - start_s, 3)} {subject} {'; '.join([where, *facts])}{frame}."


def by_cause(counts: Mapping[Any, Any]) -> str:
    ranked = sorted(((count, cause) for cause, count in counts.items() if count), key=lambda each: -each[0])
    return ", ".join(f"{cause} {count:,}" for count, cause in ranked)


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

    @property
    def causes(self) -> str:
        return by_cause(self.rows["cause"].value_counts().to_dict())

    def causes_of(self, missing: int) -> str:
        """To follow a count of messages that did not arrive."""
        if self.rows.empty:
            return ""
        if len(self.rows) == missing:
            return f", by cause: {self.causes}"
        return f"; the tables have the cause of {len(self.rows):,}: {self.causes}"

    def where(self, is_kept: "pd.Series[bool]") -> "Losses":
        return Losses(self._records, self._states, self.rows[is_kept])

    def describe_top(self) -> str | None:
        """The worst place of the commonest cause."""
        if self.rows.empty:
            return None
        place = next(self.places(len(CAUSES)))
        cause = place["cause"].iloc[0]
        count = (self.rows["cause"] == cause).sum()
        if count == len(place):
            return self.describe(place)
        lead = f"{count:,} of {len(self.rows):,}" if count < len(self.rows) else f"All {count:,}"
        return f"{lead} losses had the cause {cause}; {self.describe(place, with_total=False)}"

    def with_states(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds `is_next_off`, `is_interferer` and `obstacle`."""
        goals = rows["target"].mask(rows["is_reply"].eq(True), rows["source"])
        is_next_off = self._states.are_off(rows["next_node"], rows["time_s"])
        is_beside_the_point = rows["cause"].isin(_NEED_NO_MESH) | (is_next_off & (rows["next_node"] == goals))
        obstacle = self._states.obstacles(rows, goals)
        # A child detaches because its frames fail, and not the other way round.
        is_effect = (rows["cause"] == "retries") & (obstacle == rows["node"] + DETACHED)
        obstacle = obstacle.mask(is_beside_the_point | is_effect, "")
        is_interferer = ~rows["culprit"].isin(self._records.summary.nodes)
        return rows.assign(is_next_off=is_next_off, is_interferer=is_interferer, obstacle=obstacle)

    def describe(self, place: pd.DataFrame, *, with_total: bool = True) -> str:
        """Without a full stop. Without the total, it follows a count of its cause."""
        place = self.with_states(place)
        air, obstacles = self._air_facts(place), place["obstacle"]
        typical = place[air == air.value_counts().index[0]]
        row = as_rows(typical[typical["obstacle"] == typical["obstacle"].value_counts().index[0]].head(1))[0]
        tried, attempts = place["attempts"][place["attempts"] > 0], ""
        if len(tried):
            noun = "attempts" if tried.max() > 1 else "attempt"
            attempts = f"{between(f'{tried.min():.0f}', f'{tried.max():.0f}')} {noun}"
        lead = f"{len(place):,}" + (f" of {len(self.rows):,}" if with_total else " of them")
        if row["is_reply"]:
            lead += " had their reply" if len(place) > 1 else " had its reply"
        lead += f" {_where(row, attempts, with_cause=with_total)}"
        background = self._background(place, row) or ""
        facts = [fact for fact in (*_commonest(air, 2), *_commonest(obstacles, 1)) if fact not in background]
        return "; ".join([lead, *filter(None, [*facts, background, self._when_and_which(place, row)])])

    def _background(self, place: pd.DataFrame, row: Row) -> str | None:
        """What other tables hold on such a cause at that node. `row` is a typical one."""
        node, time_s, goal = row["node"], row["time_s"], row["source" if row["is_reply"] else "target"]
        match node and row["cause"]:
            case "no_route":
                return self._states.dead_end([node], goal, time_s) or self._why_unrouted(row, goal)
            case "source_queue":
                return describe_blockage(self._records, self._states, place)
            case "relay_queue":
                return describe_congestion(self._records, self._states, place)
            case "source_off" | "node_off" if (
                row["sequence"] is None or self._states.off_since_s(node, time_s) is not None
            ):
                return self._states.describe_outages(node)
        return None

    def _why_unrouted(self, row: Row, goal: str) -> str | None:
        node, time_s = row["node"], row["time_s"]
        lost_route = None if row["obstacle"] else self._states.lost_route(node, goal, time_s)
        details = self.rows.loc[(self.rows["cause"] == "no_route") & (self.rows["node"] == node), "detail"]
        is_nodes_main_place = row["detail"] is None or row["detail"] == details.value_counts().index[0]
        if not (is_nodes_main_place and (row["obstacle"] or lost_route)):
            return lost_route
        broken_way = describe_broken_way(self._records, self._states, [node], goal, time_s)
        return "; ".join(filter(None, (lost_route, broken_way)))

    def _air_facts(self, place: pd.DataFrame) -> "pd.Series[str]":
        kinds = place.groupby(["fate", "culprit", "is_hidden", "is_next_off"], dropna=False).ngroup()
        samples = kinds.drop_duplicates()
        facts = map(_in_the_air, as_rows(place.loc[samples.index]))
        return kinds.map(dict(zip(samples, facts, strict=True)))

    def _when_and_which(self, place: pd.DataFrame, row: Row) -> str | None:
        if row["sequence"] is None:  # it was due at some random time of an outage
            return None
        example = f"see {self._records.message_name(row)}"
        if row["frame"] is not None:
            example += f" (frame {row['frame']:.0f})"
        if row["cause"] == "under_way":
            return example
        return f"{self._records.during(place['time_s'].min(), place['time_s'].max())}: {example}"


def _where(row: Mapping[str, Any], attempts: str, *, with_cause: bool = True) -> str:
    cause, node, next_node = row["cause"], row["node"], row["next_node"]
    at, to = f" at {node}" if node else "", f" to {next_node}" if next_node and next_node != node else ""
    if (cause == "retries" or row["fate"] == "injected_loss") and attempts and to:
        return f"lost{at}, after {attempts}{to}"
    reason = row["detail"] or CAUSES.get(cause, cause).replace("`", "")
    seen, onward = at and f", last seen{at}", to and f" on the way{to}"
    if cause == "under_way":
        return f"not delivered by the end{seen}{onward}"
    if cause == "unknown":
        return f"lost for no cause that the run saw{seen}"
    return f"lost{at}{onward} ({cause}: {reason})" if with_cause else f"lost{at}{onward} ({reason})"


def _in_the_air(row: Mapping[str, Any]) -> str:
    if row.get("is_next_off"):
        return f"{row['next_node']} had no power"
    return describe_fate(row["node"], row["next_node"], row)


def _commonest(facts: "pd.Series[str]", most: int) -> list[str]:
    counts = facts[facts != ""].value_counts().head(most)
    return [
        str(fact) if n == len(facts) else f"for {n:,} of them {fact}"
        for fact, n in counts.items()
        if n >= _LEAST_SHARE * len(facts)
    ]
