"""What the radios and cores have spent, as the air and the hosts count it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from testbed.wire import charge, emulated, link
from testbed.wire.layout import Rows

Values = np.ndarray[Any, np.dtype[np.float64]]


@dataclass(frozen=True)
class Usage:
    """Totals since time zero, by node number."""

    time_ns: int
    rx_ns: Values
    tx_ns_by_dbm: dict[int, Values]
    busy_ns: Values  # NaN where there is no emulated core
    ns_by_loads: dict[int, Values]  # by their combination
    frames: np.ndarray[Any, np.dtype[np.uint64]]
    retries: np.ndarray[Any, np.dtype[np.uint64]]
    polls: np.ndarray[Any, np.dtype[np.uint64]]
    pcs: dict[int, int]
    ram_bytes: dict[int, int]
    # How much time the radio's and the core's totals cover. That of a board is what it has reported.
    radio_counted_ns: Values
    cpu_counted_ns: Values
    device_charges_uc: dict[tuple[int, int], float]  # by node, and place in its list
    wire_counts: dict[int, link.WireCounts]  # of the border routers
    purpose_times: bytes  # `PurposeTime`s, since they were cleared; read only for figures

    @property
    def tx_ns(self) -> Values:
        return sum(self.tx_ns_by_dbm.values(), np.zeros_like(self.rx_ns))

    def ns_with(self, *loads: emulated.Load) -> Values:
        wanted = emulated.combination_of(*loads)
        matches = (ns for combination, ns in self.ns_by_loads.items() if combination & wanted == wanted)
        return sum(matches, np.zeros_like(self.rx_ns))


def read_usage(time_ns: int, node_count: int, answers: Iterable[link.Message]) -> Usage:
    """From the answers to `Sample`."""
    busy_ns = np.full(node_count, np.nan)
    tx_ns_by_dbm: dict[int, Values] = {}
    ns_by_loads: dict[int, Values] = {}
    pcs: dict[int, int] = {}
    ram_bytes: dict[int, int] = {}
    charges_uc: dict[tuple[int, int], float] = {}
    wire_counts: dict[int, link.WireCounts] = {}
    for message in answers:
        if isinstance(message, emulated.CpuTimes):
            cores = emulated.CpuTime.array(message.rows)
            busy_ns[cores["node"]] = cores["busy_ns"]
            pcs.update(zip(cores["node"].tolist(), cores["pc"].tolist(), strict=True))
            ram_bytes.update(zip(cores["node"].tolist(), cores["ram_bytes"].tolist(), strict=True))
        elif isinstance(message, link.RadioTimes):
            radios = link.RadioTime.array(message.rows)
        elif isinstance(message, link.SendingTimes):
            _spread(link.SendingTime.array(message.rows), tx_ns_by_dbm, node_count)
        elif isinstance(message, emulated.LoadTimes):
            _spread(emulated.LoadTime.array(message.rows), ns_by_loads, node_count)
        elif isinstance(message, emulated.DeviceCharge):
            charges_uc[message.node, message.device] = message.charge_uc
        elif isinstance(message, charge.PurposeTimes):
            purpose_times = message.rows
        elif isinstance(message, link.WireCounts):
            wire_counts[message.node] = message
    counts = (radios["frames"].copy(), radios["retries"].copy(), radios["polls"].copy())
    counted_ns = np.full((2, node_count), float(time_ns))
    rx_ns = radios["rx_ns"].astype(float)
    return Usage(
        time_ns,
        rx_ns,
        tx_ns_by_dbm,
        busy_ns,
        ns_by_loads,
        *counts,
        pcs,
        ram_bytes,
        counted_ns[0],
        counted_ns[1],
        charges_uc,
        wire_counts,
        purpose_times,
    )


def _spread(rows: Rows, ns_by_key: dict[int, Values], node_count: int) -> None:
    """Each row has a node, a key and a time."""
    for node, key, spent_ns in rows.tolist():
        if key not in ns_by_key:
            ns_by_key[key] = np.zeros(node_count)
        ns_by_key[key][node] = spent_ns
