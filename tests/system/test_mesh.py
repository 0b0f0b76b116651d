"""Roles, warm-up and long runs."""

import pytest
from support.forked import command
from support.runs import run, write_scenario

pytestmark = pytest.mark.xdist_group("mesh")

HOUR = """
duration: 1h
nodes: {gw: {}, relay: {}, mains: {role: end-device}, dozer: {role: sleepy, poll: 1s},
        hermit: {role: sleepy, poll: 10min}}
links:
  - {between: [gw, relay], path_loss: 70dB}
  - {between: [relay, mains], path_loss: 70dB}
  - {between: [relay, dozer], path_loss: 70dB}
  - {between: [gw, hermit], path_loss: 70dB}
flows:
  across: {from: mains, to: gw, protocol: ping, traffic: {every: 10s, size: 300B}}
  down: {from: gw, to: dozer, protocol: ping, traffic: {every: 30s, size: 20B, jitter: 5s}}
  late: {from: dozer, to: gw, protocol: tcp, traffic: bulk, start: 59min, stop: 3570s}
"""

APART = """
duration: 5s
nodes: {a: {position: [0, 0]}, b: {position: [10, 0]}, far: {position: [1010, 0]}}
"""


@pytest.fixture(scope="module")
def hour(tmp_path_factory):
    return run(tmp_path_factory.mktemp("hour"), HOUR)


def test_the_mesh_is_healthy_after_seven_rtc_wraps(hour):
    flows = hour.summary["flows"]
    assert (flows["across"]["sent"], flows["across"]["hops"]) == (360, 2)
    assert flows["across"]["reliability"] >= 0.99
    assert flows["down"]["reliability"] >= 0.99
    assert flows["late"]["goodput_kbps"] > 1
    events = hour.table("events")
    assert events[events["event"].isin(["role", "boot"])]["time_s"].max() <= hour.summary["warmup_s"] - 130


def test_a_drifting_nodes_records_keep_simulated_time(hour):
    deliveries = hour.table("deliveries").query("flow == 'across'")
    period_s = 10 / (1 + hour.summary["nodes"]["mains"]["drift_ppm"] / 1e6)
    phases_s = deliveries["time_s"] - deliveries["latency_ms"] / 1000 - period_s * deliveries["sequence"]
    assert phases_s.max() - phases_s.min() < 0.01
    on_air_s = hour.table("frames").query("sender == 'mains' and type == 'data'")["time_s"]
    last_sent_s = phases_s.median() + 359 * period_s
    assert on_air_s.between(last_sent_s, last_sent_s + 0.01).any()


def test_a_reply_to_a_sleepy_node_waits_for_its_poll(hour):
    assert 300 < hour.summary["flows"]["down"]["latency_ms"]["median"] < 750
    assert hour.summary["flows"]["across"]["latency_ms"]["median"] < 150


def test_only_sleepy_nodes_turn_their_radio_off(hour):
    nodes = hour.summary["nodes"]
    assert min(nodes[name]["radio_duty_cycle"] for name in ("gw", "relay", "mains")) > 0.99
    assert max(node["cpu_duty_cycle"] for node in nodes.values()) < 0.01
    # A poll is a CCA, 22 bytes, a turnaround and an ACK: 1.6 ms, and the ramps.
    assert 1.6e-3 < hour.table("nodes").query("node == 'dozer'")["radio_duty_cycle"].median() < 2.2e-3


def test_a_long_poll_is_not_cut_short(hour):
    sent = hour.table("frames").query(f"sender == 'hermit' and time_s > {hour.summary['warmup_s']}")
    assert sent["time_s"].diff().dropna().tolist() == pytest.approx([600] * 5, abs=0.1)
    assert hour.summary["nodes"]["hermit"]["role"] == "child"


def test_a_flow_to_a_node_that_is_cut_off_ends_the_run(tmp_path):
    result = run(tmp_path, APART + "flows: {f: {from: far, to: a, protocol: ping}}", expect=3)
    assert "cut off from a, b: far; the best link, far to b, has 130.0 dB of path loss" in result.stderr
    assert "30.0 dB below the sensitivity" in result.stderr
    assert result.summary["status"] == "failed"
    assert result.summary["flows"]["f"]["goodput_kbps"] is None


def test_a_node_that_is_cut_off_and_has_no_flow_gets_a_warning(tmp_path):
    assert "cut off from a, b: far" in run(tmp_path, APART).summary["warnings"][0]


def test_a_mesh_that_cannot_settle_is_given_up(tmp_path):
    scenario = """
duration: 5s
nodes: {a: {position: [0, 0], boot_commands: [childmax 1]}, b: {role: end-device, position: [5, 0]},
        c: {role: end-device, position: [0, 5]}}
"""
    result = run(tmp_path, scenario, expect=3)
    assert "did not settle in 30 minutes" in result.stderr
    assert result.summary["warmup_s"] == 1800


def test_neighbours_force_a_route(tmp_path):
    scenario = """
duration: 5s
nodes: {a: {position: [0, 0], neighbours: [b]}, b: {position: [5, 0]}, c: {position: [0, 5], neighbours: [b]}}
flows: {f: {from: c, to: a, protocol: ping}}
"""
    assert "c > b > a" in command("check", write_scenario(tmp_path, scenario)).stdout
    assert run(tmp_path, scenario).summary["flows"]["f"]["hops"] == 2
