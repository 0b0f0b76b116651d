"""When the mesh was split or had no leader, and what its routes say of that."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from testbed.results.diagnosis.records import Records, Row, as_rows
from testbed.results.diagnosis.states import States
from testbed.results.diagnosis.words import counted, some_of


@dataclass
class _Spell:
    first_s: float
    last_s: float
    leader: str | None  # the last before it
    size: int = 0
    apart: tuple[str, ...] = ()
    apart_s: float = 0


class MeshDiagnosis:
    """Its parts come without a full stop."""

    def __init__(self, records: Records, states: States) -> None:
        self._records = records
        self._states = states
        self._splits: list[_Spell] = []
        self._without_leader: list[_Spell] = []
        self._follow(states.places)

    def split(self) -> str | None:
        if not self._splits:
            return None
        worst = max(self._splits, key=lambda spell: (spell.size, spell.last_s - spell.first_s))
        text = f"The mesh was split {self._span(worst, self._splits)}"
        at = self._records.at(worst.apart_s)
        text += f"; at {at} it had {worst.size} partitions, with {some_of(worst.apart)} outside the largest"
        return text + self._reason(worst, worst.apart)

    def leaderless(self) -> str | None:
        if not self._without_leader:
            return None
        worst = max(self._without_leader, key=lambda spell: spell.last_s - spell.first_s)
        return f"No node was leader {self._span(worst, self._without_leader)}{self._reason(worst, ())}"

    def both(self) -> list[str]:
        """The longer first."""
        parts = [(self.split(), self._splits), (self.leaderless(), self._without_leader)]
        parts.sort(key=lambda part: -sum(spell.last_s - spell.first_s for spell in part[1]))
        return [text for text, _ in parts if text]

    def _span(self, spell: _Spell, spells: list[_Spell]) -> str:
        records = self._records
        is_open = spell.last_s >= records.summary.end_s
        span = (
            f"from {records.at(spell.first_s)} to the end"
            if is_open
            else records.during(spell.first_s, spell.last_s)
        )
        return span + (f", and {counted(len(spells) - 1, 'other time')}" if len(spells) > 1 else "")

    def _reason(self, spell: _Spell, apart: tuple[str, ...]) -> str:
        if not spell.leader:
            return ""
        if (off_s := self._states.off_since_s(spell.leader, spell.first_s + 0.001)) is not None:
            return f"; its leader, {spell.leader}, lost power at {self._records.at(off_s)}"
        if not apart:
            return f"; {spell.leader} was the last"
        dead_end = self._states.dead_end(apart, spell.leader, spell.first_s)
        return f"; on the way to the leader, {dead_end}" if dead_end else ""

    def _follow(self, places: pd.DataFrame) -> None:
        start_s, end_s = self._records.start_s, self._records.summary.end_s
        rows = as_rows(places[places["time_s"] < end_s])
        partitions: dict[str, object] = {}
        sizes: Counter[object] = Counter()
        leaders: dict[str, None] = {}
        sole_leader = None
        has_leaders = bool((places["role"] == "leader").any())  # a mesh of RPL has none
        following: list[Row] = [*rows[1:], {"time_s": end_s}]
        for row, later in zip(rows, following, strict=False):
            node = row["node"]
            sizes[partitions.pop(node, None)] -= 1
            leaders.pop(node, None)
            if row["partition"] is not None:
                partitions[node] = row["partition"]
                sizes[row["partition"]] += 1
            if row["role"] == "leader":
                leaders[node] = None
            sizes = +sizes
            first_s, last_s = max(start_s, row["time_s"]), later["time_s"]
            if len(leaders) == 1 and len(sizes) == 1:
                sole_leader = next(iter(leaders))
            if first_s >= last_s:
                continue
            if has_leaders and not leaders:
                _extend(self._without_leader, first_s, last_s, sole_leader)
            if len(sizes) > 1:
                spell = _extend(self._splits, first_s, last_s, sole_leader)
                largest, most = sizes.most_common(1)[0]
                if (len(sizes), len(partitions) - most) > (spell.size, len(spell.apart)):
                    spell.size, spell.apart_s = len(sizes), first_s
                    spell.apart = tuple(name for name, own in partitions.items() if own != largest)


def _extend(spells: list[_Spell], first_s: float, last_s: float, leader: str | None) -> _Spell:
    if not spells or spells[-1].last_s < first_s:
        spells.append(_Spell(first_s, last_s, leader))
    spells[-1].last_s = last_s
    return spells[-1]
