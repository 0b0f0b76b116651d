"""The page's plots over time. Times count from the start of measuring."""

import numpy as np
import pyarrow as pa

from testbed.basics import SECOND
from testbed.scenario.model import Periodic, Scenario
from testbed.views.page.bins import Array, Bins, listed, numbers
from testbed.views.page.frames import addressed
from testbed.views.page.messages import Plot
from testbed.wire.link import Fate

_MOST_FLOWS = 24
_FEWEST_BINS = 30
_MOST_CELLS = 16_000  # of a duty cycle's plot: nodes times bins
_SHARES = ("radio_duty_cycle", "tx_duty_cycle", "cpu_duty_cycle")
_CAUSES = [fate.name.lower() for fate in Fate if fate not in (Fate.DELIVERED, Fate.NO_RECEIVER)]


def _steady_width_s(scenario: Scenario) -> float:
    """Bins that do not hold whole periods would show a steady flow as a saw."""
    periods_ns = [f.traffic.every_ns for f in scenario.flows.values() if isinstance(f.traffic, Periodic)]
    return max([SECOND, *(ns for ns in periods_ns if ns * _FEWEST_BINS <= scenario.duration_ns)]) / SECOND


class Series:
    def __init__(self, scenario: Scenario) -> None:
        self._duration_s = scenario.duration_ns / SECOND
        self._flows = pa.array(list(scenario.flows)[:_MOST_FLOWS], pa.string())
        self._nodes = pa.array(scenario.nodes.keys())
        by_flow = ("latency_ms", "cwnd_bytes", "srtt_ms")
        self._bins = {name: Bins(len(self._flows)) for name in by_flow}
        self._bins["goodput_kbps"] = Bins(len(self._flows), _steady_width_s(scenario))
        self._bins["lost_frames"] = Bins(len(_CAUSES), count=200)
        count = min(200, max(16, _MOST_CELLS // len(self._nodes)))
        for name in _SHARES:
            self._bins[name] = Bins(len(self._nodes), scenario.sample_every_ns / SECOND, count)

    def add(self, table: str, rows: pa.Table, origin_s: float) -> None:
        if table == "frames":
            rows = addressed(rows)
        times_s = rows["time_s"].to_numpy() - origin_s
        if table == "nodes":
            times_s -= 1e-6  # a sample is stamped with its end
        times_s[times_s >= self._duration_s] = -1  # the drain
        match table:
            case "deliveries":
                flows = numbers(rows["flow"], self._flows)
                self._bins["goodput_kbps"].add(flows, times_s, rows["size_bytes"].to_numpy() * 8 / 1000)
                self._add_columns(rows, flows, times_s, "latency_ms")
            case "tcp":
                self._add_columns(rows, numbers(rows["flow"], self._flows), times_s, "cwnd_bytes", "srtt_ms")
            case "nodes":
                self._add_columns(rows, numbers(rows["node"], self._nodes), times_s, *_SHARES)
            case "frames":
                causes = numbers(rows["fate"], pa.array(_CAUSES))
                self._bins["lost_frames"].add(causes, times_s, np.ones(len(rows)))

    def plots(self, until_s: float) -> dict[str, Plot]:
        plots: dict[str, Plot] = {}
        for name, bins in self._bins.items():
            is_rate = name in ("goodput_kbps", "lost_frames")
            values = bins.rates(until_s) if is_rate else bins.means(until_s)
            is_shown = len(values) > 0 if is_rate else not np.isnan(values).all()
            keys = self._nodes if name in _SHARES else self._flows
            plots[name] = {
                "keys": _CAUSES if name == "lost_frames" else keys.to_pylist(),
                "edges_s": bins.edges_s(until_s).tolist(),
                "values": listed(values) if is_shown else None,
            }
        return plots

    def _add_columns(self, rows: pa.Table, keys: Array, times_s: Array, *columns: str) -> None:
        for column in columns:
            self._bins[column].add(keys, times_s, rows[column].to_numpy().astype(float))
