"""When the mesh was split, had no leader or had lost a node, and what its routes say of that."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from testbed.results.diagnosis.air import describe_broken_way
from testbed.results.diagnosis.base.records import Records, Row, as_rows, field, within
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import counted, some_of
from testbed.scenario.schema.thread.networks import describe_network

_LEADS = ("leader", "root")
_STOPPED = ("off", "disabled")


@dataclass
class _Spell:
    first_s: float
    last_s: float
    leader: str | None  # the last before it
    nodes: tuple[str, ...] = ()  # those that were cut off
    partitions: int = 0  # the most
    worst_s: float = 0  # when it had those
    subject: str = "The mesh"

    @property
    def span_s(self) -> float:
        return self.last_s - self.first_s


class _Network:
    """Follows the rows of `routes` for the nodes of one network."""

    def __init__(self, places: pd.DataFrame, start_s: float, end_s: float) -> None:
        self.splits: list[_Spell] = []
        self.without_leader: list[_Spell] = []
        self.detachments: list[_Spell] = []
        self._sizes: Counter[float] = Counter()
        self._partitions: dict[str, float] = {}
        self._last_partitions: dict[str, float] = {}
        self._leaders: dict[str, float] = {}
        self._orphaned: dict[float, str] = {}  # partitions whose leader has stopped
        self._detached_s: dict[str, float] = {}
        self._sole_leader: str | None = None
        self._start_s = start_s
        rows = as_rows(places[places["time_s"] < end_s])
        for row, until_s in zip(rows, [*(row["time_s"] for row in rows[1:]), end_s], strict=False):
            self._take(row)
            if (first_s := max(start_s, row["time_s"])) < until_s:
                self._note(first_s, until_s)
        for node in list(self._detached_s):
            self._end_detachment(node, end_s)

    def _take(self, row: Row) -> None:
        node, partition = row["node"], row["partition"]
        if (before := self._partitions.pop(node, None)) is not None:
            self._sizes -= Counter([before])
        if (led := self._leaders.pop(node, None)) is not None and row["role"] in _STOPPED:
            self._orphaned[led] = node
        if row["role"] in _LEADS:
            self._leaders[node] = partition
        if row["role"] != "detached":
            self._end_detachment(node, row["time_s"])
        elif before is not None:
            self._detached_s[node] = row["time_s"]
        if partition is not None:
            if partition in self._leaders.values():
                self._orphaned.pop(self._last_partitions.get(node, float(partition)), None)
            self._partitions[node] = self._last_partitions[node] = partition
            self._sizes[partition] += 1
        if len(self._leaders) == len(self._sizes) == 1:
            self._sole_leader = next(iter(self._leaders))

    def _note(self, first_s: float, last_s: float) -> None:
        stopped = [leader for partition, leader in self._orphaned.items() if self._sizes[partition]]
        if stopped or not self._leaders:
            _extend(self.without_leader, first_s, last_s, stopped[0] if stopped else self._sole_leader)
        if len(self._sizes) > 1:
            spell = _extend(self.splits, first_s, last_s, self._sole_leader)
            largest, most = self._sizes.most_common(1)[0]
            if (len(self._sizes), len(self._partitions) - most) > (spell.partitions, len(spell.nodes)):
                spell.partitions, spell.worst_s = len(self._sizes), first_s
                spell.nodes = tuple(name for name, own in self._partitions.items() if own != largest)

    def _end_detachment(self, node: str, time_s: float) -> None:
        if (since_s := self._detached_s.pop(node, None)) is not None and time_s > self._start_s:
            self.detachments.append(_Spell(max(since_s, self._start_s), time_s, self._sole_leader, (node,)))


def _extend(spells: list[_Spell], first_s: float, last_s: float, leader: str | None) -> _Spell:
    if not spells or spells[-1].last_s < first_s:
        spells.append(_Spell(first_s, last_s, leader))
    spells[-1].last_s = last_s
    return spells[-1]


class MeshDiagnosis:
    """It speaks only of what the summary's `mesh` has counted. Its parts come without a full stop."""

    def __init__(self, records: Records, states: States) -> None:
        self._records = records
        self._states = states
        mesh, networks = records.summary.mesh, []
        if mesh and mesh.most_partitions is not None and (mesh.most_partitions > 1 or mesh.heal_s != 0):
            kinds = {name: str(node.home) for name, node in records.scenario.nodes.items()}
            by_network = states.places.groupby(states.places["node"].map(kinds))
            for _, places in by_network:
                networks.append(own := _Network(places, records.start_s, records.summary.end_s))
                node = records.scenario.nodes[places["node"].iloc[0]]
                if node.runs_thread and len(records.scenario.networks) > 1:
                    for spell in (*own.splits, *own.without_leader):
                        spell.subject = "The" + describe_network(node.network).removeprefix("the")
        is_split, lacked_leader = mesh and (mesh.most_partitions or 0) > 1, mesh and mesh.leaderless_s
        self._splits = [spell for each in networks for spell in each.splits if is_split]
        self._without_leader = [spell for each in networks for spell in each.without_leader if lacked_leader]
        self._detachments = [spell for each in networks for spell in each.detachments]

    def split(self) -> str | None:
        if not self._splits:
            return None
        worst = max(self._splits, key=lambda spell: (spell.partitions, spell.span_s))
        return (
            f"{worst.subject} was split {self._span(worst)}{_others(self._splits)}; "
            f"at {self._records.at(worst.worst_s)} it had {worst.partitions} partitions, "
            f"with {some_of(worst.nodes)} outside the largest{self._reason(worst)}"
        )

    def leaderless(self) -> str | None:
        if not self._without_leader:
            return None
        worst = max(self._without_leader, key=lambda spell: spell.span_s)
        when = self._span(worst) + _others(self._without_leader)
        return f"{worst.subject} lacked a leader {when}{self._reason(worst)}"

    def detachment(self) -> str | None:
        if not self._detachments:
            return None
        worst = max(self._detachments, key=lambda spell: spell.span_s)
        others = {spell.nodes for spell in self._detachments} - {worst.nodes}
        briefer = f", and {counted(len(others), 'other node')} for no longer" if others else ""
        return f"{worst.nodes[0]} was detached {self._span(worst)}{briefer}{self._reason(worst)}"

    def breaks(self) -> list[str]:
        """The one that lasted longest comes first. A detachment that only led to a split is left out."""
        kinds = [
            (self.split(), self._splits),
            (self.leaderless(), self._without_leader),
            (None if self._split_follows_detachment else self.detachment(), self._detachments),
        ]
        spans_s = {text: max(spell.span_s for spell in spells) for text, spells in kinds if text}
        return sorted(spans_s, key=lambda text: -spans_s[text])

    @property
    def _split_follows_detachment(self) -> bool:
        if not (self._splits and self._detachments):
            return False
        split = max(self._splits, key=lambda spell: (spell.partitions, spell.span_s))
        detachment = max(self._detachments, key=lambda spell: spell.span_s)
        return detachment.last_s == split.first_s and detachment.span_s < split.span_s

    def _span(self, spell: _Spell) -> str:
        if spell.last_s >= self._records.summary.end_s:
            return f"from {self._records.at(spell.first_s)} to the end"
        return self._records.during(spell.first_s, spell.last_s)

    def _reason(self, spell: _Spell) -> str:
        if not spell.leader:
            return ""
        if (off_s := self._states.off_since_s(spell.leader, spell.first_s + 0.001)) is not None:
            return f"; the leader, {spell.leader}, lost power at {self._records.at(off_s)}"
        if not spell.nodes:
            resets = (
                within([(spell.first_s, spell.first_s)]),
                field("event").isin(["reset", "factory_reset"]),
            )
            was_reset = len(self._records.rows("events", *resets, node=spell.leader))
            return (
                f"; the leader, {spell.leader}, was reset then"
                if was_reset
                else f"; {spell.leader} was the last"
            )
        cut_off = (spell.nodes, spell.leader, spell.first_s)
        reason = self._states.dead_end(*cut_off) or describe_broken_way(self._records, self._states, *cut_off)
        return f"; {reason}" if reason else ""


def _others(spells: list[_Spell]) -> str:
    return f", and {counted(len(spells) - 1, 'other time')}" if len(spells) > 1 else ""
