"""The page's plots over time. Times count from the start of measuring."""

import numpy as np
import pyarrow as pa

from testbed.basics import SECOND
from testbed.scenario.model import Periodic, Scenario
from testbed.summary.losses import CAUSES
from testbed.views.page.bins import Array, Bins, listed, numbers
from testbed.views.page.messages import Plot, Tail
from testbed.wire.link import Fate

_MOST_FLOWS = 24
_FEWEST_BINS = 15
_MOST_CELLS = 16_000  # of a duty cycle's plot: nodes times bins
_SHARES = ("radio_duty_cycle", "tx_duty_cycle", "cpu_duty_cycle")
_TAIL_EDGES_MS = 10 ** np.linspace(-1, 9, 501)  # each 4.7 % above the last
_FATES = [fate.name.lower() for fate in Fate if fate not in (Fate.DELIVERED, Fate.NO_RECEIVER)]


def _steady_width_s(scenario: Scenario) -> float:
    """Bins that do not hold whole periods would show a steady flow as a saw."""
    periods_ns = [f.traffic.every_ns for f in scenario.flows.values() if isinstance(f.traffic, Periodic)]
    return max([SECOND, *(ns for ns in periods_ns if ns * _FEWEST_BINS <= scenario.duration_ns)]) / SECOND


class Series:
    TABLES = ("frames", "nodes", "deliveries", "tcp", "losses")

    def __init__(self, scenario: Scenario) -> None:
        self._duration_s = scenario.duration_ns / SECOND
        self._flows = pa.array(list(scenario.flows)[:_MOST_FLOWS], pa.string())
        self._nodes = pa.array(scenario.nodes.keys())
        self._has_no_bytes = [flow.protocol == "log" for flow in scenario.flows.values()][:_MOST_FLOWS]
        by_flow = ("latency_ms", "cwnd_bytes", "srtt_ms")
        self._bins = {name: Bins(len(self._flows)) for name in by_flow}
        self._bins["goodput_kbps"] = Bins(len(self._flows), _steady_width_s(scenario))
        self._bins["lost_frames"] = Bins(len(_FATES), count=200)
        self._bins["lost_messages"] = Bins(len(CAUSES), _steady_width_s(scenario), count=200)
        self._latencies = np.zeros((len(self._flows), len(_TAIL_EDGES_MS) + 1), int)
        self._longest_ms = np.zeros(len(self._flows))
        count = min(200, max(16, _MOST_CELLS // len(self._nodes)))
        for name in _SHARES:
            self._bins[name] = Bins(len(self._nodes), scenario.sample_every_ns / SECOND, count)

    def add(self, table: str, rows: pa.Table, origin_s: float) -> None:
        """Of `frames`, it takes those with one receiver."""
        times_s = rows["time_s"].to_numpy() - origin_s
        if table == "nodes":
            times_s -= 1e-6  # a sample is stamped with its end
        if table == "losses":
            times_s = times_s.clip(0, self._duration_s - 1e-6)  # so that the plot holds all that were lost
        times_s[times_s >= self._duration_s] = -1  # the drain
        match table:
            case "deliveries":
                flows = numbers(rows["flow"], self._flows)
                self._bins["goodput_kbps"].add(flows, times_s, rows["size_bytes"].to_numpy() * 8 / 1000)
                self._add_columns(rows, flows, times_s, "latency_ms")
                self._add_latencies(flows, rows["latency_ms"].to_numpy().astype(float))
            case "losses":
                causes = numbers(rows["cause"], pa.array(list(CAUSES)))
                self._bins["lost_messages"].add(causes, times_s, np.ones(len(rows)))
            case "tcp":
                self._add_columns(rows, numbers(rows["flow"], self._flows), times_s, "cwnd_bytes", "srtt_ms")
            case "nodes":
                self._add_columns(rows, numbers(rows["node"], self._nodes), times_s, *_SHARES)
            case "frames":
                causes = numbers(rows["fate"], pa.array(_FATES))
                self._bins["lost_frames"].add(causes, times_s, np.ones(len(rows)))

    def plots(self, until_s: float) -> dict[str, Plot]:
        plots: dict[str, Plot] = {}
        for name, bins in self._bins.items():
            is_rate = name in ("goodput_kbps", "lost_frames", "lost_messages")
            values = bins.rates(until_s) if is_rate else bins.means(until_s)
            is_shown = len(values) > 0 if is_rate else not np.isnan(values).all()
            if name == "goodput_kbps" and any(self._has_no_bytes):
                values[self._has_no_bytes], is_shown = np.nan, not all(self._has_no_bytes)
            keys = (self._nodes if name in _SHARES else self._flows).to_pylist()
            if causes := {"lost_frames": _FATES, "lost_messages": list(CAUSES)}.get(name):
                met = np.flatnonzero(values.any(axis=1))
                keys, values = [causes[index] for index in met], values[met]
                is_shown = len(keys) > 0
            plots[name] = {
                "keys": keys,
                "edges_s": bins.edges_s(until_s).tolist(),
                "values": listed(values) if is_shown else None,
            }
        return plots

    def tail(self) -> list[Tail]:
        """A point for each bin that holds a latency, at its upper edge, and the last at the longest."""
        tails: list[Tail] = []
        for flow, counts, longest_ms in zip(
            self._flows.to_pylist(), self._latencies, self._longest_ms, strict=True
        ):
            held = counts.nonzero()[0]
            edges_ms = np.append(_TAIL_EDGES_MS, np.inf)[held].clip(max=longest_ms)
            at_least = counts[::-1].cumsum()[::-1][held] / max(1, counts.sum())
            tails.append({"flow": flow, "latency_ms": listed(edges_ms), "shares": listed(at_least)})
        return tails

    def _add_latencies(self, flows: Array, latencies_ms: Array) -> None:
        is_known = (flows >= 0) & (latencies_ms > 0)
        flows, latencies_ms = flows[is_known], latencies_ms[is_known]
        np.add.at(self._latencies, (flows, np.searchsorted(_TAIL_EDGES_MS, latencies_ms)), 1)
        np.maximum.at(self._longest_ms, flows, latencies_ms)

    def _add_columns(self, rows: pa.Table, keys: Array, times_s: Array, *columns: str) -> None:
        for column in columns:
            self._bins[column].add(keys, times_s, rows[column].to_numpy().astype(float))
