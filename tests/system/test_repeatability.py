"""A scenario and a seed fix every byte of the capture."""

import subprocess
import sys

import pytest
from support.runs import run, write_scenario

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.scenario import load_scenario
from testbed.simulation.simulation import Stepping

pytestmark = pytest.mark.xdist_group("repeatability")

SCENARIO = """
duration: 4s
warmup: 20s
drain: 2s
nodes:
  a: {position: [0, 0]}
  b: {position: [40, 0], role: end-device}
  c: {position: [-40, 0], role: sleepy, poll: 300ms}
flows:
  upload: {from: b, to: a, protocol: tcp, traffic: bulk}
  pings: {from: c, to: b, protocol: ping, traffic: {every: 500ms, size: 200B, jitter: 100ms}}
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    result = run(tmp_path_factory.mktemp("first"), SCENARIO)
    assert all(flow["delivered_bytes"] > 0 for flow in result.summary["flows"].values())
    return result


def test_a_loaded_host_gives_the_same_capture(first, tmp_path):
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(3)]
    try:
        again = run(tmp_path, SCENARIO)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert again.capture == first.capture
    assert again.summary["flows"] == first.summary["flows"]
    assert again.summary["nodes"] == first.summary["nodes"]


def test_another_seed_gives_another_capture(first, tmp_path):
    other = run(tmp_path, SCENARIO, "--seed", 2)
    assert other.table("frames")["time_s"].tolist() != first.table("frames")["time_s"].tolist()


def test_the_stored_scenario_repeats_the_run(first, tmp_path):
    assert run(tmp_path, first.folder / "scenario.yaml").capture == first.capture


def test_sampling_more_often_changes_nothing(first, tmp_path):
    assert run(tmp_path, SCENARIO, "--set", "sample_every=70ms").capture == first.capture


@pytest.mark.parametrize("stepping", [Stepping(longest_advance_ns=1), Stepping(renode_hosts=3)], ids=str)
def test_results_do_not_depend_on_how_far_nodes_run_ahead(first, tmp_path, stepping):
    summary = run_scenario(
        load_scenario(write_scenario(tmp_path, SCENARIO)), tmp_path / "out", Options(stepping=stepping)
    )
    assert (tmp_path / "out" / "capture.pcap").read_bytes() == first.capture
    assert summary.as_dict()["nodes"] == first.summary["nodes"]


def test_fields_that_the_cli_leaves_unset_do_not_change_a_native_run(tmp_path):
    scenario = """
duration: 5s
warmup: 30s
defaults: {backend: native}
nodes:
  br: {role: border-router, position: [0, 0]}
  x:
    position: [5, 0]
    boot_commands: [udp open, "udp bind :: 1234", rloc16, routerselectionjitter 1, "ipaddr add fd00:1::1"]
flows: {up: {from: x, to: server, protocol: udp}}
"""
    assert len({run(tmp_path / str(number), scenario).capture for number in range(8)}) == 1
