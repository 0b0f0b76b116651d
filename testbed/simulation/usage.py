"""What the radios and cores have spent, as the air and the hosts count it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from testbed.basics import SECOND
from testbed.wire import charge, emulated, link, reports
from testbed.wire.layout import Rows

Values = np.ndarray[Any, np.dtype[np.float64]]

ANSWERS = {
    emulated.CpuTimes,
    emulated.DeviceCharge,
    emulated.LoadTimes,
    link.RadioTimes,
    link.SendingTimes,
    link.WireCounts,
    charge.PurposeTimes,
    reports.Totals,
}


class Timetable(NamedTuple):
    """Of samples that the air takes by itself."""

    next_ns: int = link.NEVER_NS
    every_ns: int = SECOND


@dataclass(frozen=True)
class Tallies:
    """Totals since time zero. The last axis of each array goes by node number."""

    rx_ns: Values
    tx_ns_by_dbm: dict[int, Values]
    busy_ns: Values  # NaN where there is no emulated core
    ns_by_loads: dict[int, Values]  # by their combination
    retries: np.ndarray[Any, np.dtype[np.uint64]]
    # How much time the radio's and the core's totals cover. That of a board is what it has reported.
    radio_counted_ns: Values
    cpu_counted_ns: Values
    device_charges_uc: Mapping[tuple[int, int], float | Values]  # by node, and place in its list

    @property
    def tx_ns(self) -> Values:
        return sum(self.tx_ns_by_dbm.values(), np.zeros_like(self.rx_ns))

    def ns_with(self, *loads: emulated.Load) -> Values:
        wanted = emulated.combination_of(*loads)
        matches = (ns for combination, ns in self.ns_by_loads.items() if combination & wanted == wanted)
        return sum(matches, np.zeros_like(self.rx_ns))


@dataclass(frozen=True)
class Usage(Tallies):
    """At one moment, with all that the figures need."""

    device_charges_uc: dict[tuple[int, int], float]
    time_ns: int
    frames: np.ndarray[Any, np.dtype[np.uint64]]
    polls: np.ndarray[Any, np.dtype[np.uint64]]
    pcs: dict[int, int]
    ram_bytes: dict[int, int]
    wire_counts: dict[int, link.WireCounts]  # of the border routers
    purpose_times: bytes  # `PurposeTime`s, since they were cleared; read only for figures


@dataclass(frozen=True)
class Samples(Tallies):
    """At several moments, by which the first axis of each array goes."""

    times_ns: np.ndarray[Any, np.dtype[np.int64]]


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
    return Usage(
        rx_ns=radios["rx_ns"].astype(float),
        tx_ns_by_dbm=tx_ns_by_dbm,
        busy_ns=busy_ns,
        ns_by_loads=ns_by_loads,
        retries=radios["retries"].copy(),
        radio_counted_ns=np.full(node_count, float(time_ns)),
        cpu_counted_ns=np.full(node_count, float(time_ns)),
        device_charges_uc=charges_uc,
        time_ns=time_ns,
        frames=radios["frames"].copy(),
        polls=radios["polls"].copy(),
        pcs=pcs,
        ram_bytes=ram_bytes,
        wire_counts=wire_counts,
        purpose_times=purpose_times,
    )


def read_samples(sampled: reports.Sampled, node_count: int, answers: Iterable[link.Message]) -> Samples:
    times_ns = np.frombuffer(sampled.times_ns, "<i8")
    shape = (len(times_ns), node_count)
    columns: dict[reports.Meter, dict[int, Values]] = {meter: {} for meter in reports.Meter}
    for totals in answers:
        assert isinstance(totals, reports.Totals)
        columns[totals.meter][totals.key] = np.frombuffer(totals.amounts, "<f8").reshape(shape)
    counted_ns = np.broadcast_to(times_ns.astype(float)[:, None], shape)
    return Samples(
        rx_ns=columns[reports.Meter.RECEIVING].get(0, np.zeros(shape)),
        tx_ns_by_dbm={(byte + 128) % 256 - 128: ns for byte, ns in columns[reports.Meter.SENDING].items()},
        busy_ns=columns[reports.Meter.BUSY].get(0, np.full(shape, np.nan)),
        ns_by_loads=columns[reports.Meter.LOADS],
        retries=columns[reports.Meter.RETRIES][0].astype(np.uint64),
        radio_counted_ns=counted_ns,
        cpu_counted_ns=counted_ns,
        device_charges_uc={
            (number, place): charges_uc[:, number]
            for place, charges_uc in columns[reports.Meter.DEVICE].items()
            for number in np.flatnonzero(charges_uc.any(axis=0)).tolist()
        },
        times_ns=times_ns,
    )


def _spread(rows: Rows, ns_by_key: dict[int, Values], node_count: int) -> None:
    """Each row has a node, a key and a time."""
    for node, key, spent_ns in rows.tolist():
        if key not in ns_by_key:
            ns_by_key[key] = np.zeros(node_count)
        ns_by_key[key][node] = spent_ns
