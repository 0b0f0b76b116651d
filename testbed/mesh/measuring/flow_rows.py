"""Makes the `flows` table of the bytes that each member has counted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from testbed.basics import SECOND
from testbed.mesh.flows.stats import MemberStats
from testbed.results.tables import ROWS_HELD, Table
from testbed.results.tables.arrays import labels


def add_flow_rows(table: Table, stats: Sequence[MemberStats], edges_ns: NDArray[np.int64]) -> None:
    """`edges_ns` are the start of each sample, and the end of the last."""
    if not (count := len(edges_ns) - 1):
        return
    members, at_once = [member for member in stats if member.counts_bytes], max(1, ROWS_HELD // count)
    for first in range(0, len(members), at_once):
        some = members[first : first + at_once]
        sizes = np.zeros((len(some), count), np.int64)
        for row, member in zip(sizes, some, strict=True):
            samples = np.fromiter(member.bytes_by_sample, np.int64)
            is_within = (samples >= 0) & (samples < count)
            row[samples[is_within]] = np.fromiter(member.bytes_by_sample.values(), np.int64)[is_within]
        places = np.repeat(np.arange(len(some)), count)
        names = zip(*((m.name, m.source_name, m.target_name) for m in some), strict=True)
        table.add_columns(
            [
                np.tile(edges_ns[1:] / SECOND, len(some)),
                *(labels(places, texts) for texts in names),
                (sizes * 8 / 1000 / (np.diff(edges_ns) / SECOND)).ravel(),
                sizes.ravel(),
            ]
        )
