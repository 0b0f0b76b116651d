"""Waits end when the thing happens, and what a mesh says of itself is what its nodes would say."""

import math
from datetime import timedelta

import pytest
from support.meshes import CHAIN, PAIR
from support.runs import ROOT

import testbed

BACKENDS = pytest.mark.parametrize("backend", ["native", "renode"])


def assert_just_after(seen_s, happened_s):
    assert 0 <= round(seen_s - happened_s, 6) <= 0.010


def stamps_s(result, node, text):
    lines = (line.partition(" ") for line in result.log(node).splitlines())
    return [float(stamp) - result.summary["warmup_s"] for stamp, _, rest in lines if text in rest]


@BACKENDS
def test_waits_for_power_roles_lines_and_figures_end_within_10_ms(backend):
    seen_s = {}
    with testbed.start(CHAIN, backend=backend) as mesh:
        relay, sensor = mesh.nodes["relay"], mesh.nodes["sensor"]
        mesh.add_flow(
            "pings", {"from": "sensor", "to": "gw", "protocol": "ping", "traffic": {"every": "700ms"}}
        )
        mesh.add_flow(
            "notes", {"from": "relay", "to": "server", "protocol": "udp", "traffic": {"every": "9s"}}
        )
        for count in (1, 2, 3):
            mesh.until(lambda count=count: mesh.figures["flows.pings.delivered"] == count)
            seen_s["pings", count] = mesh.time_s
        notes = mesh.figures["flows.notes.delivered"]
        mesh.until(lambda: mesh.figures["flows.notes.delivered"] > notes)
        seen_s["notes", int(notes) + 1] = mesh.time_s

        relay.type(f"ping {sensor.addresses[0]}")
        relay.wait_for("bytes from")
        answered_s = mesh.time_s

        asked_s = mesh.time_s
        mesh.inject({"power_off": "sensor", "for": "3217ms"})
        assert (sensor.role, sensor.addresses, sensor.parent) == ("off", [], None)
        assert_just_after(mesh.time_s, asked_s)
        assert mesh.until(lambda: sensor.role != "off") == pytest.approx(3.217, abs=0.010)
        mesh.until(lambda: sensor.role == "child")
        joined_s = mesh.time_s

        mesh.until(lambda: mesh.time_s >= joined_s + 0.4321)
        assert_just_after(mesh.time_s, joined_s + 0.4321)
        assert mesh.until(lambda: True) == 0

    result = mesh.result
    for (flow, count), time_s in seen_s.items():
        assert_just_after(
            time_s, result.deliveries[result.deliveries.flow == flow].time_s.iloc[count - 1] - mesh.warmup_s
        )
    assert_just_after(answered_s, stamps_s(result, "relay", "bytes from")[0])
    assert_just_after(joined_s, stamps_s(result, "sensor", "[role: child]")[-1])


def test_a_quiet_wait_stops_the_air_no_more_often_than_running_does():
    with testbed.start(CHAIN) as mesh:
        stops = []
        mesh.experiment.loop.on_stop.append(lambda: stops.append(None))
        mesh.advance("1min")
        running = len(stops)
        with pytest.raises(testbed.Timeout):
            mesh.until(lambda: mesh.leader is None or len(mesh.partitions) > 1, timeout="1min")
        with pytest.raises(testbed.Timeout):
            mesh.nodes["relay"].wait_for("never", timeout=timedelta(minutes=1))
        assert (running, len(stops), mesh.time_s) == (1, 3, 180)


@BACKENDS
def test_roles_addresses_and_parents_are_what_the_consoles_say(backend):
    with testbed.start(CHAIN, backend=backend) as mesh:
        gw, relay, sensor = mesh.nodes.values()
        assert (mesh.time_s, mesh.leader, mesh.partitions) == (0, gw, [{"gw", "relay", "sensor"}])
        assert (sensor.parent, relay.parent) == (relay, None)
        relay.command("ipaddr add fd12::7")
        assert "fd12:0:0:0:0:0:0:7" in relay.addresses
        for node in mesh.nodes.values():
            assert node.command("state") == [node.role]
            assert node.command("rloc16") == [f"{node.rloc16:04x}"]
            assert node.command("ipaddr mleid") == node.addresses[:1]
            assert sorted(node.command("ipaddr")) == sorted(node.addresses)
    assert mesh.result.summary["warnings"] == []


def test_a_split_mesh_has_the_leader_of_its_larger_part():
    with testbed.start(CHAIN) as mesh:
        mesh.inject({"attenuate": {"between": ["gw", "relay"], "by": "60dB"}})
        mesh.until(lambda: mesh.partitions == [{"relay", "sensor"}, {"gw"}])
        assert (mesh.leader.name, mesh.nodes["gw"].role) == ("relay", "leader")
        mesh.inject({"power_off": ["gw", "relay"]})
        assert (mesh.leader, mesh.partitions) == (None, [{"sensor"}])


def test_figures_are_those_of_their_moment_and_have_the_results_keys():
    with testbed.start(PAIR) as mesh:
        mesh.add_flow("pings", {"from": "a", "to": "b", "protocol": "ping", "start": "0s"})
        mesh.advance("2500ms")
        earlier = mesh.figures
        mesh.advance("3s")
        assert (earlier["flows.pings.sent"], mesh.figures["flows.pings.sent"]) == (3, 6)
        assert (earlier["simulated_s"], earlier["nodes.a.radio_duty_cycle"]) == (
            2.5,
            pytest.approx(1, abs=0.01),
        )
        assert math.isnan(earlier["flows.pings.hops"])
        assert earlier.get("flows.none.sent") is None
    assert set(earlier) == set(mesh.result.figures.index)
    assert mesh.figures["flows.pings.hops"] == 1


def test_a_command_waits_for_a_node_that_is_busy_or_starting():
    with testbed.start(PAIR) as mesh:
        a = mesh.nodes["a"]
        a.type("ping fd00::99")  # the CLI takes nothing else until this has given up
        assert a.command("channel") == ["26"]
        assert mesh.time_s > 3
        assert a.command("reset") == []
        assert a.command("channel") == ["26"]
        mesh.inject({"reset": "a"})
        assert a.command("channel") == ["26"]
        assert len(a.command("help")) > 50
    assert mesh.result.summary["warnings"] == []


def test_each_line_is_matched_once_and_none_is_missed():
    with testbed.start(ROOT / "scenarios" / "own-application.yaml", backend="native") as mesh:
        mesh.advance("25s")
        numbers = [int(mesh.nodes["gw"].wait_for(r"got reading (\d+)")[1]) for _ in range(4)]
        assert numbers == list(range(numbers[0], numbers[0] + 4))
        assert f"got reading {numbers[-1]} " in mesh.nodes["gw"].log.splitlines()[-1]
        assert mesh.nodes["gw"].read() == []
