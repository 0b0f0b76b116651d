"""Power, resets and the console, on both back ends."""

import re
import subprocess
import sys

import pytest
from support.probes import arrivals
from support.runs import ROOT, Run, run, write_scenario

pytestmark = pytest.mark.xdist_group("node events")

SCENARIO = """
duration: 130s
warmup: 30s
nodes:
  gw: {position: [0, 0]}
  dozer: {position: [10, 0], role: sleepy, poll: 200ms}
  mains: {position: [0, 10], role: end-device}
flows:
  pings: {from: dozer, to: gw, protocol: ping, start: 500ms}
  upload: {from: gw, to: mains, protocol: tcp, start: 100s, stop: 125s}
  from-mains: {from: mains, to: gw, protocol: tcp, start: 60s, stop: 70s}
events:
  - {at: 5s, console: {node: dozer, send: ipaddr mleid}}
  - {at: 10s, for: 10s, power_off: dozer}
  - {at: 15s, for: 10s, power_off: dozer}
  - {at: 40s, console: {node: dozer, send: ipaddr mleid}}
  - {at: 45s, console: {node: gw, send: child table}}
  - {at: 50s, console: {node: dozer, send: reset}}
  - {at: 62s, reset: mains}
  - {at: 102s, reset: mains}
"""


@pytest.fixture(scope="module", params=["native", "renode"])
def result(request, tmp_path_factory):
    return run(tmp_path_factory.mktemp(request.param), SCENARIO, "--backend", request.param)


def test_a_node_is_silent_through_overlapping_outages(result):
    assert not arrivals(result, "dozer")["at_s"].between(10, 25).any()
    assert "40.000000 [power off]\n55.000000 [power on]" in result.log("dozer")
    shares = result.table("nodes").query("node == 'dozer' and 41 <= time_s <= 55")
    assert (shares["radio_duty_cycle"] == 0).all()


def test_flash_outlasts_the_power(result):
    addresses = [line.split()[1] for line in result.log("dozer").splitlines() if "fdde:" in line]
    assert len(addresses) == 2
    assert addresses[0] == addresses[1]


def test_pings_resume_after_each_boot(result):
    sequences = set(result.table("deliveries").query("flow == 'pings'")["sequence"])
    assert sequences >= {*range(9), *range(30, 49), *range(55, 60)}
    assert not sequences & set(range(10, 25))
    assert len(result.table("events").query("event == 'boot' and node == 'dozer'")) == 3


@pytest.mark.parametrize(("flow", "after_s"), [("from-mains", 95), ("upload", 145)])
def test_tcp_resumes_whichever_end_was_reset(result, flow, after_s):
    assert len(result.table("deliveries").query(f"flow == '{flow}' and time_s > {after_s}")) > 10
    assert not any("wrong bytes" in warning or "damaged" in warning for warning in result.summary["warnings"])


def test_the_cli_answers_at_the_events_time(result):
    lines = [line.split(maxsplit=1) for line in result.log("gw").splitlines() if "| 0x" in line]
    assert len(lines) == 2
    assert all(75 < float(time_s) < 75.05 for time_s, _ in lines)


def test_events_are_recorded_at_their_times(result):
    events = result.table("events").query("event in ('power_off', 'reset', 'console')")
    assert (events["time_s"] - 30).tolist() == [5, 10, 15, 40, 45, 50, 62, 102]


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_thread_goes_round_a_relay_that_fails(tmp_path, backend):
    shorter = ("--set", "duration=200s", "--set", "events=[{at: 10s, power_off: near}]")
    result = run(tmp_path, ROOT / "scenarios" / "relay-fails.yaml", "--backend", backend, *shorter)
    full = arrivals(result, "source").query("size_bytes > 100 and fate == 'delivered'")
    assert full[full["at_s"].between(1, 10)]["receiver"].mode()[0] == "near"
    assert full[full["at_s"] > 180]["receiver"].mode()[0] == "far-1"
    assert result.table("flows")["goodput_kbps"].tail(15).mean() > 10


def test_a_router_keeps_its_children_through_a_reboot(tmp_path):
    events = "events=[{at: 10s, for: 2s, power_off: gw}, {at: 90s, console: {node: gw, send: childmax}}]"
    result = run(tmp_path, SCENARIO, "--backend", "native", "--set", events)
    assert len(result.table("events").query("event == 'boot' and node == 'gw'")) == 2
    assert len(result.table("deliveries").query("flow == 'pings' and sequence >= 100")) == 30
    assert "64" in result.log("gw").split()


def test_the_office_forms_three_to_five_hops(tmp_path):
    result = run(tmp_path, ROOT / "scenarios" / "office.yaml", "--backend", "native")
    hops = [member["hops"] for member in result.summary["flows"]["pings"]["members"].values()]
    assert (min(hops), max(hops)) == (3, 5)


LOSSES = """
duration: 12s
drain: 0s
nodes: {gw: {position: [0, 0]}, a: {position: [10, 0]}}
flows:
  ticks: {from: a, to: gw, protocol: udp, start: 5ms, traffic: {every: 20ms}}
events:
  - {at: 1200ms, for: 100ms, packet_loss: {node: a, rate: 0%}}
  - {at: 1201ms, for: 100ms, every: 500ms, until: 2s, packet_loss: {node: a, rate: 100%}}
  - {at: 3s, for: 7s, packet_loss: {node: gw, rate: 100%}}
  - {at: 3500ms, reset: gw}
"""


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_a_packet_loss_holds_from_its_first_moment_and_again_after_a_reboot(tmp_path, backend):
    arrived = set(run(tmp_path, LOSSES, "--backend", backend).table("deliveries")["sequence"])
    assert set(range(150)) - arrived == {*range(60, 65), *range(85, 90)}
    assert not arrived & set(range(250, 495))
    assert arrived >= set(range(505, 595))


NEW_KIND = """
from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.reading import NODES, Nodes
from testbed.scenario.keys import key, values


class Greet(EventKind):
    kind = "greet"
    meaning = "Asks for the state, and later for the channel."

    nodes: Nodes = key("node", NODES, "Those that are asked.")
    pause_ns: int = key("pause", values.TIME, "Between the questions.", default=10**9)

    def begin(self, stage, occurrence):
        for name in self.nodes:
            stage.type_line(name, "state", occurrence.start_ns)
            stage.later(occurrence.start_ns + self.pause_ns, lambda ns: stage.type_line(name, "channel", ns))
"""
WITH_MORE_KINDS = """
import runpy, sys
from testbed.scenario.events import kinds
kinds.__path__.append(sys.argv.pop(1))
runpy.run_module("testbed", run_name="__main__")
"""


def test_a_new_kind_of_event_is_one_file(tmp_path):
    (tmp_path / "greet.py").write_text(NEW_KIND)
    testbed = [sys.executable, "-c", WITH_MORE_KINDS, tmp_path]
    events = "events: [{at: 1s, greet: {node: a, pause: 250ms}}]"
    scenario = write_scenario(tmp_path, "duration: 2s\nwarmup: 2s\nnodes: {a: {position: [0, 0]}}\n" + events)
    subprocess.run([*testbed, "run", scenario, "--backend", "native", "--out", tmp_path / "out"], check=True)
    result = Run(tmp_path / "out", 0, "", "")
    assert re.search(r"^3\.00\d+ .*state$.*^3\.25\d+ .*channel$", result.log("a"), re.MULTILINE | re.DOTALL)
    assert result.table("events").query("event == 'greet'")["time_s"].tolist() == [3]
    assert "pause: 250ms" in (result.folder / "scenario.yaml").read_text()
    manual = subprocess.check_output([*testbed, "schema", "--markdown"], text=True)
    assert "Between the questions." in manual
