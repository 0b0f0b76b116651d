"""Turns a K7 trace into the air's link states."""

from collections.abc import Mapping

import numpy as np

from testbed.scenario.model import Scenario
from testbed.scenario.traces.k7 import read_k7, read_k7_trace
from testbed.wire.layout import Rows
from testbed.wire.link import LinkState

# The trace's own delivery ratio stands for the noise, so ours must take nothing more.
_LEAST_MARGIN_DB = 3.0


def trace_states(scenario: Scenario, numbers: Mapping[str, int]) -> Rows:
    """Times are from the trace's start."""
    assert scenario.trace
    trace = read_k7(scenario.trace, scenario.nodes)
    least_dbm = trace["target"].map(
        {name: n.sensitivity_dbm + _LEAST_MARGIN_DB for name, n in scenario.nodes.items()}
    )
    rssi_dbm = np.fmax(trace["rssi_dbm"].to_numpy(float), least_dbm.to_numpy(float))
    is_silent = trace["rssi_dbm"].isna() & (trace["pdr"] == 0)
    states = np.zeros(len(trace), LinkState.array(b"").dtype)
    states["time_ns"] = trace["time_ns"]
    states["source"], states["target"] = trace["source"].map(numbers), trace["target"].map(numbers)
    states["channel"] = trace["channel"]
    states["path_loss_db"] = np.where(
        is_silent, np.inf, read_k7_trace(scenario.trace).tx_power_dbm - rssi_dbm
    )
    states["delivery_ratio"] = trace["pdr"]
    return states


def first_states(states: Rows) -> Rows:
    """The first sweep, which holds from power-on."""
    first: Rows = states[states["time_ns"] == 0]
    return first
