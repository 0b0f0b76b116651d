"""Stand-ins that share a channel of their own, of which the controller knows nothing."""

import time

import numpy as np
import pandas as pd
import pytest
from support.charge import check_charge
from support.runs import write_scenario

from testbed.batch import run_scenario
from testbed.scenario import load_scenario
from testbed.scenario.schema.boards import with_bench

PAIR = """
duration: 15s
warmup: 20s
drain: 20s
defaults: {backend: board}
nodes:
  gw: {role: border-router}
  leaf: {role: sleepy, poll: 250ms, boot_commands: [txpower 8]}
flows:
  up: {from: leaf, to: server, protocol: tcp, traffic: {every: 250ms, size: 200B}}
"""
LINE = """
duration: 24s
warmup: 30s
drain: 2s
defaults: {backend: board}
nodes: {a: {role: border-router}, b: {}, c: {role: end-device}, d: {role: end-device, retry_delay: 5ms}}
links:
  - {between: [a, b], path_loss: 70dB}
  - {between: [b, c], path_loss: 70dB}
  - {between: [a, d], path_loss: 70dB}
flows:
  far: {from: c, to: a, protocol: udp, traffic: {every: 250ms}}
  near: {from: d, to: a, protocol: udp, traffic: {every: 50ms}}
events:
  - {at: 0s, for: 8s, frame_loss: {from: d, to: a, rate: 50%}}
  - {at: 1s, console: {node: a, send: rloc16}}
  - {at: 10s, for: 3s, power_off: d}
"""


def run_on(desk, folder, text, on_second):
    scenario = with_bench(load_scenario(write_scenario(folder, text)), desk.bench)
    summary = run_scenario(scenario, folder / "out", on_second=[on_second])
    assert summary.is_complete, summary.error
    return summary


def test_two_boards_run_tcp_and_count_their_duty_cycles_as_the_emulator_does(tmp_path, stand_ins):
    desk, clock_s = stand_ins("gw", "leaf"), {}
    summary = run_on(
        desk, tmp_path, PAIR, lambda mesh: clock_s.update({mesh.control.now_ns / 1e9: time.time()})
    )

    flow = summary.flows["up"]
    assert flow.delivered == flow.sent >= 58
    assert 0 < flow.latency_ms.median < 2000  # which takes both clocks
    assert summary.nodes["leaf"].radio_duty_cycle < 0.5
    leaf = summary.nodes["leaf"]
    assert leaf.radio_current_ua / leaf.radio_duty_cycle > 8000  # no state draws that much at 0 dBm
    check_charge(summary.as_dict())
    assert leaf.charge_uc["polls"] is None
    for name, truth in pd.read_csv(desk.folder / "usage.csv").groupby("node"):
        ends_s = [clock_s[20] - 0.1, clock_s[35] - 0.1]  # when the boards reported
        span_s, radio_s, cpu_s = (
            np.ptp(np.interp(ends_s, truth["unix_time_s"], truth[column]))
            for column in ("time_s", "radio_on_s", "cpu_on_s")
        )
        assert summary.nodes[name].radio_duty_cycle == pytest.approx(radio_s / span_s, rel=0.05)
        assert summary.nodes[name].cpu_duty_cycle == pytest.approx(cpu_s / span_s, rel=0.05)


def test_links_keep_boards_apart_and_events_and_faults_take_effect(tmp_path, stand_ins):
    desk = stand_ins("a", "b", "c", "d")
    orders = {33: "unplug c", 36: "plug c", 46: "reset c"}

    def meddle(mesh):
        if order := orders.get(mesh.control.now_ns / 1e9):
            desk.order(order)

    summary = run_on(desk, tmp_path, LINE, meddle)
    logs = {name: (tmp_path / "out" / "logs" / f"{name}.log").read_text() for name in "abcd"}
    deliveries = pd.read_parquet(tmp_path / "out" / "tables" / "deliveries.parquet")

    def delivered(flow, start_s, end_s):
        return int(deliveries.query("flow == @flow")["time_s"].between(start_s, end_s).sum())

    assert "[parent: b]" in logs["c"]
    assert "rloc16\n" in logs["a"]
    assert delivered("near", 30, 38) > 140
    assert summary.nodes["d"].link_retries == pytest.approx(160, abs=80)  # one for each, at a loss of half
    assert delivered("near", 41, 43) == 0
    assert delivered("near", 50, 54) > 40
    assert (logs["d"].count("[boot]"), logs["d"].count("[power off]")) == (2, 1)

    assert delivered("far", 30, 33) > 0 == delivered("far", 34.5, 36)
    assert delivered("far", 37, 46) > 0
    assert delivered("far", 47, 56) > 0
    events = pd.read_parquet(tmp_path / "out" / "tables" / "events.parquet").query("node == 'c'")["event"]
    assert [event for event in events if event.startswith("bo")] == [
        "boot",
        "board_lost",
        "boot",
        "board_reset",
        "boot",
    ]
    assert f"the board c was unplugged from {desk.folder / 'c'}" in summary.warnings
