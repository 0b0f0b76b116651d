"""The air runs on through quiet seconds, and all comes out as if it had stopped on each."""

import itertools
import json
from collections import Counter

import pytest
from support.runs import Run, write_scenario

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.mesh.network.records import Records
from testbed.results.columns import LAYOUTS
from testbed.scenario import load_scenario
from testbed.simulation.simulation import Simulation, Stepping

EVENTFUL = """
duration: 4min
drain: 5s
sample_every: 700ms
defaults: {backend: native}
nodes:
  gw: {position: [0, 0], role: border-router}
  relay: {position: [30, 0]}
  sensor: {position: [60, 0], role: sleepy, poll: 2s}
flows:
  readings: {from: sensor, to: server, protocol: tcp, traffic: {every: 1s, size: 80B, batch: 8}}
  pings: {from: relay, to: gw, protocol: ping, traffic: {every: 900ms}}
  flood: {from: relay, to: sensor, protocol: udp, traffic: {every: 20ms, size: 400B}, start: 200s, stop: 205s}
events:
  - {packet_loss: {node: relay, rate: 10%}}
  - {at: 50.4s, reset: relay}
  - {at: 120s, for: 20.5s, power_off: sensor}
  - {at: 170s, console: {node: gw, send: state}}
"""
EMULATED = """
duration: 20s
warmup: 15s
drain: 1s
sample_every: 1500ms
nodes:
  hub: {position: [0, 0], backend: native}
  sensor:
    position: [9, 0]
    role: sleepy
    poll: 1s
    tx_power: -8dBm
    battery: 200mAh
    devices: [{sht4x: {bus: i2c0}}]
flows:
  pings: {from: sensor, to: hub, protocol: ping, traffic: {every: 2s}}
"""
STEADY = """
duration: 10min
defaults: {backend: native}
nodes:
  gw: {position: [0, 0], role: border-router}
  sensor: {position: [9, 0], role: sleepy, poll: 10s, battery: 200mAh}
flows:
  readings: {from: sensor, to: server, protocol: tcp, traffic: {every: 1s, size: 80B, batch: 16}}
events:
  - {packet_loss: {node: gw, rate: 1%}}
"""


def outcome(folder, text, stepping):
    def save_often(mesh):
        calls = itertools.count()
        mesh.experiment.loop.on_stop.append(lambda: next(calls) % 47 or mesh.experiment.folder.save_rows())

    scenario = load_scenario(write_scenario(folder, text))
    run_scenario(scenario, folder / "out", Options(stepping=stepping), on_start=save_often)
    return Run(folder / "out", 0, "", "")


def without_wall_times(summary):
    return json.dumps({k: v for k, v in summary.items() if not k.endswith(("wall_s", "startup_s"))}, indent=1)


def assert_alike(tmp_path, text):
    free, held = (
        outcome(tmp_path / str(each) / "run", text, Stepping(runs_on=each)) for each in (True, False)
    )
    assert free.summary["status"] == "completed"
    assert free.capture == held.capture
    assert without_wall_times(free.summary) == without_wall_times(held.summary)
    for node in free.summary["nodes"]:
        assert free.log(node) == held.log(node)
    for layout in LAYOUTS:
        assert free.table(layout.name).equals(held.table(layout.name)), layout.name
    assert free.table("radio").time_s.is_monotonic_increasing
    assert free.table("frames").frame.nunique() == free.table("frames").frame.max()
    return free


def test_an_eventful_run_is_the_same_as_one_that_stops_on_every_second(tmp_path):
    run = assert_alike(tmp_path, EVENTFUL)
    nodes = run.table("nodes")
    assert {"off", "child"} <= set(nodes.role[nodes.node == "sensor"])
    assert nodes.queue_drops[nodes.node == "relay"].sum() == run.summary["nodes"]["relay"]["queue_drops"] > 0
    losses = run.table("losses")
    after_reset_s = run.summary["warmup_s"] + 60
    assert (losses.time_s[losses.detail.str.contains("packet_loss", na=False)] > after_reset_s).any()


def test_currents_and_battery_life_are_the_same_from_the_airs_own_samples(tmp_path):
    sensor = assert_alike(tmp_path, EMULATED).summary["nodes"]["sensor"]
    assert sensor["battery_life_days"] > 0
    assert sensor["device_current_ua"] > 0


def test_steady_traffic_neither_stops_the_air_nor_has_python_read_frames(tmp_path, monkeypatch):
    calls = Counter()

    def count(owner, name):
        def counted(*arguments, **options):
            calls[name] += 1
            return original(*arguments, **options)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    def measure(mesh):
        mesh.advance("1min")
        for owner, name in ((Simulation, "run_on"), (Simulation, "usage"), (Records, "read_console")):
            count(owner, name)
        mesh.advance("9min")
        monkeypatch.undo()

    summary = run_scenario(load_scenario(write_scenario(tmp_path, STEADY)), tmp_path / "out", drive=measure)
    assert summary.flows["readings"].delivered == 600
    assert len(Run(tmp_path / "out", 0, "", "").table("nodes")) == 2 * 600
    assert calls["run_on"] >= 1
    assert max(calls.values()) <= 5


@pytest.mark.parametrize("way", ["interrupt", "error"])
def test_a_run_that_would_go_on_for_weeks_can_be_ended_on_its_way(tmp_path, way):
    def end():
        if way == "error":
            raise OSError(28, "No space left on device")
        meshes[0].control.interrupt.set()

    def measure(mesh):
        meshes.append(mesh)
        mesh.advance("10s")
        mesh.experiment.loop.on_pass.append(end)
        mesh.advance("300h")

    meshes = []
    scenario = load_scenario(write_scenario(tmp_path, STEADY.replace("10min", "301h")))
    summary = run_scenario(scenario, tmp_path / "out", drive=measure)
    assert summary.status == {"interrupt": "interrupted", "error": "failed"}[way]
    assert 10 < summary.simulated_s < 300 * 3600
    assert summary.flows["readings"].sent == pytest.approx(summary.simulated_s, abs=2)
