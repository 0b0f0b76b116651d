"""One run in which the scenario fixes each answer: injected loss, a relay without power, and a slow poll."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch
from support.made_up import call
from support.runs import run

import testbed

pytestmark = pytest.mark.xdist_group("why")

SCENARIO = """
duration: 100s
drain: 10s
defaults: {backend: native}
nodes:
  gw: {}
  relay: {}
  far: {}
  lock: {role: sleepy, poll: 5s}
  a: {role: end-device}
  b: {role: end-device}
groups: {pair: {nodes: [a, b]}}
links:
  - {between: [gw, relay], path_loss: 70dB}
  - {between: [relay, far], path_loss: 70dB}
  - {between: [gw, lock], path_loss: 70dB}
  - {between: [gw, a], path_loss: 70dB}
  - {between: [gw, b], path_loss: 70dB}
flows:
  up: {from: far, to: gw, protocol: udp, traffic: {every: 2s}}
  held: {from: far, to: gw, protocol: coap, queue: 2, start: 59s, stop: 69s, traffic: {every: 500ms}}
  unlock: {from: gw, to: lock, protocol: udp, traffic: {every: 7s}}
  both: {from: pair, to: gw, protocol: udp, traffic: {every: 5s}}
events:
  - {at: 60s, for: 4s, power_off: relay}
  - {at: 20s, for: 6s, packet_loss: {node: far, rate: 100%}}
  - {at: 90s, power_off: b}
expect:
  flows.up.lost.injected: {max: 0}
  flows.up.lost.retries: {max: 0}
  flows.held.reliability: {min: 1}
  flows.unlock.latency_ms.median: {max: 100}
  flows.both.longest_gap_s: {max: 9}
  flows.both.members.a.goodput_kbps: {min: 5}
  nodes.lock.radio_current_ua: {max: 0.1}
  nodes.lock.current_ua: {max: 100}
  nodes.relay.role_changes: {max: 0}
  flows.held.timeouts: {max: 0}
  nodes.far.link_retries: {max: 0}
  flows.up.hops: {max: 1}
  flows.unlock.reliability: {min: 1}
"""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")
    return run(folder, SCENARIO, "--junit", folder / "junit.xml", expect=1)


@pytest.fixture(scope="module")
def result(done):
    return testbed.load(done.folder)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("flows.up.lost.injected", "3 of 3 lost at far (injected: packet_loss)"),
        ("flows.up.lost.retries", "lost at far, after 16 attempts to relay"),
        ("flows.up.lost.retries", "relay had no power"),
        ("flows.held.reliability", "lost at far (source_queue"),
        ("flows.held.reliability", "at the head of that queue"),
        ("flows.unlock.latency_ms.median", "waiting for a poll, on the hop from gw to lock"),
        ("flows.both.longest_gap_s", "b had no power from 90 s on"),
        (
            "flows.both.members.a.goodput_kbps",
            "All 20 messages arrived, so it carried what its traffic offered",
        ),
        ("nodes.lock.radio_current_ua", "went to polling its parent"),
        ("nodes.lock.current_ua", "lock ran on the native back end"),
        ("flows.held.timeouts", "no further than the hop from far to relay"),
        ("nodes.far.link_retries", "frames from far to relay failed"),
        ("nodes.relay.role_changes", "off at 60 s"),
    ],
)
def test_a_failed_expectation_gives_its_cause_everywhere(done, key, words):
    (cause,) = (each["cause"] for each in done.summary["expectations"] if each["key"] == key)
    assert words in cause
    assert cause in done.stderr
    failure = ElementTree.parse(done.folder.parent / "junit.xml").find(f".//testcase[@name='{key}']/failure")
    assert failure.get("message").endswith(cause)


def test_the_main_findings_do_not_repeat_a_failed_expectations_cause(result):
    examples = [line for line in result.why().lines if "see message" in line]
    assert len(examples) == len(set(examples)) >= 3


def test_the_others_have_none(done):
    ends = [(each["passed"], each["cause"]) for each in done.summary["expectations"][-2:]]
    assert ends == [(False, None), (True, None)]


def test_a_lost_messages_frames_are_those_in_the_capture(done, result):
    lost = result.losses.query("flow == 'up' and cause == 'retries'").iloc[0]
    answer = result.why(flow="up", message=int(lost["sequence"]))
    assert f"after 16 attempts to relay; relay had no power (frame {lost['frame']:.0f})." in answer
    first = int(answer["journeys"]["frame"].iloc[0])
    assert f"from frame {first}" in answer
    ends = done.tshark(f"frame.number in {{{first}, {lost['frame']:.0f}}}", "wpan.src16", "wpan.seq_no")
    assert ends[0] == ends[1]
    assert int(ends[0][0], 16) == int(result.summary["nodes"]["far"]["short_address"], 16)


def test_the_waits_of_the_slowest_add_up_to_their_latencies(result):
    for flow in result.summary["flows"]:
        answer = result.why(flow=flow)
        waited_ms = answer["waits"].groupby(["source", "sequence"])["waited_ms"].sum()
        latencies_ms = answer["slowest"].set_index(["source", "sequence"])["latency_ms"]
        assert waited_ms.to_dict() == pytest.approx(latencies_ms.to_dict(), abs=0.01)


def test_a_number_in_a_groups_flow_is_told_for_each_member(done):
    text = call("why", done.folder, "--flow", "both", "--message", 19)[1]
    assert "arrived for 1 of the 2 members" in text
    assert "it was lost at b (source_off" in text
    assert "a to gw, at " in call("why", done.folder, "--flow", "both", "--message", 19, "--source", "a")[1]


def test_a_node_is_told_the_same_by_the_command_and_in_python(done, result):
    answer = result.why(node="relay")
    assert "relay had no power from 60 s to 64 s." in answer.sentences
    assert "Messages lost on a hop to it, by cause: retries" in answer
    assert call("why", done.folder, "relay")[1].startswith(str(answer))
    assert answer["charge"]["charge_uc"].sum() == pytest.approx(result.charge_uc.loc["relay"].sum())
    assert result.charge_uc.loc["relay"].sum() == pytest.approx(
        100 * result.figures["nodes.relay.radio_current_ua"]
    )


def test_the_tree_has_each_nodes_way_at_that_time(result, tmp_path):
    def drawn(at):
        (axes,) = result.plot("tree", at=at, root="gw", path=tmp_path / "tree.svg").axes
        hops = {text.get_text(): text.xy[0] for text in axes.texts}
        return hops, sum(isinstance(patch, FancyArrowPatch) for patch in axes.patches)

    assert drawn("10s") == ({"gw": 0, "relay": 1, "far": 2, "lock": 1, "a": 1, "b": 1}, 5)
    assert drawn(62)[0] == {"gw": 0, "relay": -1, "far": -1, "lock": 1, "a": 1, "b": 1}


def test_the_other_plots_show_the_tables(result, tmp_path):
    (axes,) = result.plot("latency_cdf", flows=["unlock"], path=tmp_path / "latency.pdf").axes
    latencies_ms = result.deliveries.query("flow == 'unlock'")["latency_ms"]
    assert list(axes.lines[0].get_xdata()[1:]) == sorted(latencies_ms)
    assert b"/Type3" not in (tmp_path / "latency.pdf").read_bytes()
    shares, totals = result.plot("charge", nodes=["lock"], path=tmp_path / "charge.svg").axes
    assert sum(bar.get_width() for bar in shares.patches) == pytest.approx(100)
    assert np.ravel(totals.lines[0].get_xdata()) == pytest.approx([result.charge_uc.loc["lock"].sum() / 1000])


@pytest.mark.parametrize(
    ("kinds", "options", "words"),
    [
        (["tree"], {"at": "2min"}, "outside the run"),
        (["tree"], {"root": "gww"}, "did you mean 'gw'"),
        (["tree", "radio"], {}, "a figure of its own"),
        (["charge"], {"at": 3}, "but not at"),
    ],
)
def test_a_plot_refuses_what_it_cannot_show(result, tmp_path, kinds, options, words):
    with pytest.raises(testbed.InputError, match=words):
        result.plot(*kinds, **options, path=tmp_path / "x.svg")


def test_a_failed_test_prints_the_causes(tmp_path):
    scenario = "{'nodes': {'a': {'position': [0, 0]}}, 'expect': {'nodes.a.radio_duty_cycle': {'max': 0.5}}}"
    (tmp_path / "test_own.py").write_text(f"""
def test_mesh(start_mesh):
    with start_mesh({scenario}, backend="native") as mesh:
        mesh.advance("1s")
    assert mesh.result.passed
""")
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", "temp"]
    printed = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search("expectation failed: nodes.a.radio_duty_cycle is .* went to listening", printed), printed
