"""A member's messages, once the run is over: when each was sent, and when it arrived."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.flows.stats import MemberStats
from testbed.results.loss import Loss
from testbed.results.tables import Table

LOST = -1  # in place of the time of arrival


class Message(NamedTuple):
    sequence: int
    sent_ns: int
    arrived_ns: int


class Messages:
    """In the order in which they were sent."""

    def __init__(self, rows: NDArray[np.int64]) -> None:
        self._rows = rows[np.argsort(rows[:, 1], kind="stable")]
        self.sequences, self.sent_ns, self.arrived_ns = map(np.ascontiguousarray, self._rows.T)
        self._by_sequence = np.argsort(self.sequences, kind="stable")

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, place: int) -> Message:
        return Message(*self._rows[place].tolist())

    def place_of(self, sequence: int) -> int | None:
        at = np.searchsorted(self.sequences, sequence, sorter=self._by_sequence)
        is_there = at < len(self) and self.sequences[self._by_sequence[at]] == sequence
        return int(self._by_sequence[at]) if is_there else None

    def lost_places(self) -> list[int]:
        places: list[int] = np.flatnonzero(self.arrived_ns == LOST).tolist()
        return places


def read_messages(deliveries: Table, members: Sequence[MemberStats]) -> Iterator[Messages]:
    keys = pa.array(["\n".join((each.name, each.source_name, each.target_name)) for each in members])
    found = [np.empty((0, 4), np.int64)]
    for part in deliveries.saved_parts():
        for batch in pq.ParquetFile(part, pre_buffer=False).iter_batches():
            owners = pc.index_in(
                pc.binary_join_element_wise(*batch.select(["flow", "source", "target"]), "\n"), keys
            )
            own = batch.append_column("owner", owners).filter(
                pc.and_(owners.is_valid(), batch["sequence"].is_valid())
            )
            arrived_ns = np.rint(own["time_s"].to_numpy() * SECOND).astype(np.int64)
            latency_ns = np.rint(own["latency_ms"].fill_null(0).to_numpy() * MILLISECOND).astype(np.int64)
            columns = (
                own["owner"].to_numpy(),
                own["sequence"].to_numpy(),
                arrived_ns - latency_ns,
                arrived_ns,
            )
            found.append(np.column_stack(columns))
    rows = np.concatenate(found)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    edges = np.searchsorted(rows[:, 0], range(len(members) + 1))
    for member, first, end in zip(members, edges, edges[1:], strict=False):
        lost = np.array([(*entry, LOST) for entry in _undelivered(member)], np.int64).reshape(-1, 3)
        yield Messages(np.concatenate([rows[first:end, 1:], lost]))


def explain(member: MemberStats, message: Message, loss: Loss) -> None:
    if member.under_way.get(message.sequence) == message.sent_ns:
        member.losses.explain(message.sequence, loss)
    else:
        member.losses.write_off(message.sequence, message.sent_ns, loss)


def _undelivered(member: MemberStats) -> list[tuple[int, int]]:
    """Those whose loss is still to be explained, with when they were sent."""
    if isinstance(member, LogMember):
        return [*member.under_way.items(), *member.superseded]
    refused = member.refused if isinstance(member, CliSource) else ()
    return [entry for entry in member.under_way.items() if entry[0] not in refused]
