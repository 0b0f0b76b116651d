"""Where a script stops and what it looks at change nothing, and all that it does is in its scenario."""

import re

import pytest
from support.meshes import CHAIN, PAIR, assert_repeats, assert_same, capture
from support.runs import ROOT

import testbed

UPLOAD = {"from": "sensor", "to": "server", "protocol": "tcp", "traffic": "bulk"}
PINGS = {
    "from": "gw",
    "to": "relay",
    "protocol": "ping",
    "traffic": {"every": "300ms", "arrivals": "poisson"},
}


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_the_manuals_example_runs_as_written_and_its_scenario_repeats_it(backend, capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "scripting.md").read_text(), re.DOTALL)[1]
    names = {}
    exec(example.replace('backend="native"', f'backend="{backend}"'), names)

    assert 60 < names["took_s"] < 600
    assert any(line.startswith("| ID | RLOC16") for line in names["lines"])
    assert not {"Done", "router table"} & set(names["lines"])
    assert int(names["match"][1]) > 0
    time_s, reliability = map(float, capsys.readouterr().out.split())
    assert time_s == pytest.approx(names["result"].summary["simulated_s"])
    assert reliability > 0.9
    assert_repeats(names["result"])


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_a_thousand_steps_of_7_ms_give_the_run_of_one_of_7_s_and_of_the_batch(backend):
    events = [{"at": "2500ms", "reset": "gw"}, {"at": "1s", "for": "2s", "every": "3s", "power_off": "relay"}]
    scenario = CHAIN | {
        "duration": "7s",
        "drain": "2s",
        "flows": {"up": UPLOAD, "pings": PINGS},
        "events": events,
    }
    with testbed.start(scenario, backend=backend) as stepped:
        for step in range(1000):
            stepped.advance(0.007 if step % 2 else "7ms")
            if step % 10 == 0:
                assert stepped.figures["flows.up.delivered_bytes"] >= 0
                assert stepped.figures["flows.pings.sent"] >= 0
                assert stepped.nodes["sensor"].figures["radio_duty_cycle"] >= 0
        assert stepped.time_s == 7
    with testbed.start(scenario, backend=backend) as waited, pytest.raises(testbed.Timeout):
        waited.until(lambda: False, timeout="7s")
    with testbed.start(scenario, backend=backend) as whole:
        whole.advance("7s")

    assert whole.result.figures["flows.up.delivered_bytes"] > 0
    assert_same(stepped.result, whole.result)
    assert_same(waited.result, whole.result)
    assert_same(testbed.run(scenario, backend=backend), whole.result)


def test_every_kind_of_event_can_be_injected_at_any_time_and_is_repeated(tmp_path):
    (tmp_path / "noise.txt").write_text("-95\n-60\n-95\n")
    events = [
        {"for": "2s", "frame_loss": {"node": "b", "rate": "20%"}},
        {"for": "1s", "packet_loss": {"node": "a", "rate": "30%"}},
        {"for": "3s", "attenuate": {"between": ["a", "b"], "by": "15dB"}},
        {"wifi": {"position": [5, 5], "channel": 13, "load": "20%"}},
        {"bluetooth": {"position": [5, 5], "load": "5%"}},
        {"for": "10ms", "every": "700ms", "jam": {"position": [5, 5]}},
        {"for": "1s", "noise": {"trace": "noise.txt"}},
        {"for": "2s", "move": {"node": "b", "to": [25, 0]}},
        {"console": {"node": "a", "send": "state"}},
        {"for": "300ms", "power_off": "b"},
        {"reset": "a"},
    ]
    with testbed.start(PAIR | {"drain": "3s"}) as mesh:
        mesh.add_flow("up", {"from": "b", "to": "a", "protocol": "tcp"})
        for event in events:
            mesh.inject(event)
            mesh.advance(0.3217)
        together = {mesh.schedule({"for": "1s", "frame_loss": {"node": n, "rate": "10%"}}) for n in "ba"}
        mesh.advance("8s")
    (tmp_path / "noise.txt").unlink()

    assert len(together) == 1
    assert {key for event in events for key in event} - set(mesh.result.events.event) == {"for", "every"}
    assert list(mesh.result.summary["inputs"]) == ["inputs/noise.txt"]
    assert_repeats(mesh.result)


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_flows_of_every_protocol_can_be_added_and_end_when_the_mesh_closes(backend):
    traffic = {"every": "1s", "batch": 4}
    protocols = ["udp", "tcp", "coap", "coap-non"]
    with testbed.start(CHAIN, backend=backend) as mesh:
        for protocol in protocols:
            mesh.add_flow(
                protocol, {"from": "relay", "to": "server", "protocol": protocol, "traffic": traffic}
            )
        mesh.add_flow("late", {"from": "server", "to": "sensor", "protocol": "ping", "start": "1h"})
        mesh.advance("3333ms")
        mesh.add_flow("brief", {"from": "gw", "to": "relay", "protocol": "ping", "start": "1s", "stop": "4s"})
        mesh.advance("6667ms")
        mesh.add_flow("last", {"from": "gw", "to": "relay", "protocol": "ping"})

    flows = mesh.result.summary["flows"]
    assert [(flows[name]["sent"], flows[name]["delivered"]) for name in protocols] == [(10, 10)] * 4
    assert (flows["brief"]["delivered"], flows["late"]["sent"], flows["last"]["sent"]) == (3, None, None)
    assert mesh.result.frames.time_s.max() < mesh.warmup_s + 13  # the drain was short
    assert_repeats(mesh.result)


def test_a_sealed_flow_can_be_added_and_its_grant_revoked():
    scheme = {"rotation": "10s", "grants": [{"name": "eves", "to": "eve", "uri": "site/*"}]}
    flow = {"from": "sensor", "to": "server", "protocol": "coap", "jedi": {"uri": "site/air"}}
    with testbed.start(CHAIN | {"jedi": scheme}) as mesh:
        mesh.advance("1234ms")
        mesh.add_flow("air", flow | {"traffic": {"every": "1s", "size": "32B"}})
        mesh.until(lambda: mesh.figures["flows.air.readers.eve.decrypted"] == 5, timeout="10s")
        mesh.inject({"revoke": "eves"})
        mesh.advance("30s")

    figures = mesh.result.figures
    assert figures["flows.air.reliability"] == 1
    assert figures["flows.air.readers.eve.refused"] >= 20
    assert_repeats(mesh.result)


def test_a_probes_flow_ends_when_the_mesh_closes():
    with testbed.start(PAIR | {"defaults": {"backend": "native", "firmware": "probe"}}) as mesh:
        mesh.add_flow("bare", {"from": "a", "to": "b", "protocol": "frames", "traffic": {"every": "10ms"}})
        mesh.advance("1s")
    assert mesh.result.figures["flows.bare.reliability"] == 1
    assert mesh.result.frames.time_s.max() < mesh.warmup_s + 1.015
    assert_repeats(mesh.result)


@pytest.mark.parametrize(("measured_s", "sent", "resets"), [(0, None, 0), (3.5, 4, 1), (25, 10, 2)])
def test_a_given_duration_ends_its_flows_and_repeats_but_not_the_script(measured_s, sent, resets):
    flows = {"pings": {"from": "relay", "to": "sensor", "protocol": "ping", "start": "0s"}}
    scenario = CHAIN | {
        "duration": "10s",
        "flows": flows,
        "events": [{"at": "1s", "every": "5s", "reset": "gw"}],
    }
    with testbed.start(scenario) as mesh:
        mesh.advance(measured_s)

    summary = mesh.result.summary
    assert (summary["status"], summary["simulated_s"]) == ("completed", measured_s)
    assert (summary["flows"]["pings"]["sent"], (mesh.result.events.event == "reset").sum()) == (sent, resets)
    assert_repeats(mesh.result)


@pytest.mark.parametrize("warmup", ["auto", "40s"])
def test_forming_does_not_depend_on_the_experiment(warmup):
    plain = {"nodes": PAIR["nodes"], "warmup": warmup, "duration": "1ms"}
    flows = {"up": {"from": "a", "to": "b", "protocol": "http", "traffic": {"every": "1s", "reply": "9B"}}}
    results = [
        testbed.run(plain),
        testbed.run(plain | {"duration": "2s", "flows": flows, "events": [{"at": "0s", "reset": "a"}]}),
    ]
    formed = [result.frames[result.frames.time_s < result.summary["warmup_s"] - 1] for result in results]
    assert len(formed[0]) > 10
    assert formed[0].equals(formed[1])
    assert capture(results[0]) != capture(results[1])
