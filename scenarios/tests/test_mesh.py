"""Tests to copy. Run `pytest`, with `--mesh-backend renode` for emulated chips, or `--mesh-seeds 1-20`."""

from itertools import combinations
from pathlib import Path

NATIVE = {"backend": "native"}


def linked(*pairs):
    return [{"between": list(pair), "path_loss": "70dB"} for pair in pairs]


def answers_ping(source, target):
    answer = source.command(f"ping {target.addresses[0]}")
    return any(line.startswith("1 packets transmitted, 1 packets received") for line in answer)


def test_the_mesh_elects_a_new_leader(start_mesh):
    mesh = start_mesh({"defaults": NATIVE, "topology": {"grid": [2, 2], "spacing": 20}})
    old = mesh.leader

    mesh.inject({"power_off": old.name})
    took_s = mesh.until(lambda: mesh.leader and len(mesh.partitions) == 1, timeout="10min")

    assert mesh.leader is not old
    assert took_s < 180  # the routers wait for their old leader for 120 s
    survivor = next(node for node in mesh.nodes.values() if node not in (old, mesh.leader))
    mesh.until(lambda: answers_ping(survivor, mesh.leader), timeout="1min")


def test_a_mesh_that_was_cut_in_two_merges_again(start_mesh):
    links = linked("ab", "bc", "cd")
    mesh = start_mesh({"defaults": NATIVE, "nodes": {name: {} for name in "abcd"}, "links": links})

    mesh.inject({"attenuate": {"between": ["b", "c"], "by": "60dB"}, "for": "5min"})
    mesh.advance("5min")
    assert sorted(mesh.partitions, key=min) == [{"a", "b"}, {"c", "d"}]

    mesh.until(lambda: len(mesh.partitions) == 1, timeout="5min")
    mesh.until(lambda: answers_ping(mesh.nodes["a"], mesh.nodes["d"]), timeout="3min")


def test_a_child_finds_another_parent(start_mesh):
    nodes = {"gw": {"role": "border-router"}, "r1": {}, "r2": {}, "sensor": {"role": "sleepy"}}
    links = linked(*combinations(["gw", "r1", "r2"], 2), ("sensor", "r1"), ("sensor", "r2"))
    mesh = start_mesh({"defaults": NATIVE, "nodes": nodes, "links": links})
    sensor = mesh.nodes["sensor"]
    old = sensor.parent

    mesh.inject({"power_off": old.name})
    took_s = mesh.until(lambda: sensor.parent not in (old, None))
    assert took_s < 30

    mesh.add_flow(
        "readings", {"from": "sensor", "to": "server", "protocol": "coap", "traffic": {"every": "2s"}}
    )
    mesh.until(lambda: mesh.figures["flows.readings.delivered"] >= 10, timeout="5min")
    assert sensor.figures["parent_changes"] == 1
    assert sensor.figures["radio_duty_cycle"] < 0.2


def test_our_application_takes_a_new_period(start_mesh):
    firmware = {"application": str(Path(__file__).parents[1] / "thermometer")}
    nodes = {"gw": {"position": [0, 0]}, "sensor": {"position": [20, 0], "role": "sleepy"}}
    mesh = start_mesh({"defaults": NATIVE | {"firmware": firmware}, "nodes": nodes})
    gw, sensor = mesh.nodes["gw"], mesh.nodes["sensor"]

    sensor.command("period 2")
    gw.read()  # what it has printed so far is of no interest
    first = gw.wait_for(r"got reading (\d+)", timeout="15s")
    first_s = mesh.time_s
    gw.wait_for(f"got reading {int(first[1]) + 1} ", timeout="5s")

    assert abs(mesh.time_s - first_s - 2) < 0.1
