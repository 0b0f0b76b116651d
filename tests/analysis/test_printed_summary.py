"""What `testbed run` prints fits the scenario."""

import re

import pytest
from support.runs import run

from testbed.cli.display import Column, print_figures, share

pytestmark = pytest.mark.xdist_group("printed summary")

# The last nodes fare worst: s21's link is bad, s20's worse than the others', and s19 goes off.
LARGE = """
duration: 20s
drain: 5s
defaults: {backend: native}
topology: {star: 22, radius: 10, prefix: s}
nodes: {s0: {max_children: 32}}
groups:
  sensors: {nodes: [NAMES], role: sleepy, poll: 10s, battery: 230mAh}
flows:
  readings: {from: sensors, to: s0, protocol: udp, traffic: {every: 2s, size: 20B}}
  asked: {from: s1, to: s0, protocol: udp, traffic: {every: 2s, size: 20B, reply: 20B}}
events:
  - {packet_loss: {node: s21, rate: 80%}}
  - {frame_loss: {node: s20, rate: 50%}}
  - {at: 19s, power_off: s19}
""".replace("NAMES", ", ".join(f"s{number}" for number in range(1, 22)))
SPLIT = """
duration: 5s
defaults: {backend: native}
nodes: {a: {position: [0, 0]}, b: {position: [20, 0]}}
flows: {pings: {from: b, to: a, protocol: ping, stop: 3s}}
events: [{at: 4s, power_off: {role: leader}}]
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return run(tmp_path_factory.mktemp("large"), LARGE)


def table(stdout, first_heading):
    """Its rows by their names, each with its cells by their headings."""
    lines = stdout.splitlines()
    start = next(at for at, line in enumerate(lines) if line.startswith(f"{first_heading}   "))
    headings, _, *rows = (re.split(" {3,}", line.strip()) for line in lines[start : lines.index("", start)])
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def test_latency_is_one_way_unless_there_is_a_reply(large):
    flows, rows = large.summary["flows"], table(large.stdout, "flow")
    for name, shown, empty in (("readings", "one way", "round trip"), ("asked", "round trip", "one way")):
        latency_ms = flows[name]["latency_ms"]
        assert rows[name][shown] == f"{latency_ms['median']:.1f} ms"
        assert rows[name]["p99"] == f"{latency_ms['p99']:.1f} ms"
        assert rows[name][empty] == "-"


def test_losses_come_with_their_top_cause(large):
    flow = large.summary["flows"]["readings"]
    row = table(large.stdout, "flow with losses")["readings"]
    assert row["lost"] == str(flow["sent"] - flow["delivered"])
    assert row["top cause"] == f"injected ({flow['lost']['injected']})"
    assert table(large.stdout, "node")["s21"]["worst by"] == "lost here"


def test_a_large_mesh_shows_its_worst(large):
    nodes = table(large.stdout, "node")
    assert "The 12 worst of the 22 nodes" in large.stdout
    assert {"s19", "s20", "s21"} <= nodes.keys()
    assert (nodes["s19"]["worst by"], nodes["s19"]["role"]) == ("role", "off")
    first, *others = nodes
    lost = [int(nodes[name]["lost here"]) for name in others]
    assert (first, lost) == ("s19", sorted(lost, reverse=True))
    assert "The 5 worst of the 21 members of readings, by the share delivered" in large.stdout
    assert next(iter(table(large.stdout, "member"))) == "s21"
    assert max(len(line) for line in large.stdout.splitlines() if "results are in" not in line) <= 100


def test_native_nodes_say_why_they_have_no_battery_life(large):
    assert "No battery life for s1, s2" in large.stdout
    assert not {"CPU on", "current", "battery life"} & table(large.stdout, "node")["s21"].keys()
    assert "The mesh " not in large.stdout


def test_a_small_run_has_only_what_applies_and_tells_of_a_lost_leader(tmp_path):
    stdout = run(tmp_path, SPLIT).stdout
    assert list(table(stdout, "node")["a"]) == ["node", "role", "radio on"]
    assert "one way" not in table(stdout, "flow")["pings"]
    assert "The mesh had no leader for 1.0 s. It was not whole at the end." in stdout
    assert "losses" not in stdout


def test_columns_that_do_not_fit_go_on_below(capsys):
    columns = [Column(f"heading number {number}", str) for number in range(4)]
    print_figures("node", {"n" * 64: 7}, columns)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 100
    assert sum(line.split().count("7") for line in lines) == 4


def test_a_rare_loss_does_not_read_as_none():
    assert [share(value) for value in (1, 3599 / 3600, 0.5, 1e-5)] == ["100.0%", "99.97%", "50.0%", "0.001%"]
