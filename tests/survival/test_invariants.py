"""What must hold of any scenario, on random small ones. TESTBED_RANDOM_SCENARIOS sets how many."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from support.charge import check_charge

import testbed

COUNT = int(os.environ.get("TESTBED_RANDOM_SCENARIOS", "10"))
DURATION_S = 20
BYTE_S, RAMP_S, TURNAROUND_S = 32e-6, 61e-6, 192e-6

pytestmark = pytest.mark.xdist_group("sanitized")


def random_flow(draw, ends):
    protocol = draw.choice(["tcp", "http", "coap", "cocoa", "coap-non", "udp", "ping"])
    source, target = draw.sample(ends, 2)
    traffic = {"every": f"{draw.choice([50, 300, 2000])}ms", "size": f"{draw.choice([4, 82, 400, 1000])}B"}
    if protocol != "ping":
        traffic |= draw.choice([{}, {"batch": 3}, {"burst": 2}, {"reply": "200B"}])
    is_bulk = protocol in ("tcp", "coap") and draw.random() < 0.3
    return {"from": source, "to": target, "protocol": protocol, "traffic": "bulk" if is_bulk else traffic}


def random_event(draw, names):
    node, place = draw.choice(names), [draw.uniform(0, 60), draw.uniform(0, 60)]
    at = {"at": f"{draw.randrange(DURATION_S * 1000)}ms"}
    lasting = [
        {"frame_loss": {"node": node, "rate": "30%", "burst": draw.choice([None, 4])}},
        {"packet_loss": {"node": node, "rate": "20%"}},
        {"attenuate": {"node": node, "by": "15dB"}},
        {"power_off": node},
        {"jam": {"position": place}},
        {"wifi": {"position": place, "channel": 13, "load": "30%"}},
        {"bluetooth": {"position": place}},
    ]
    instant = [{"reset": node}, {"console": {"node": node, "send": "scan energy 10"}}]
    action = draw.choice(lasting + instant)
    return at | action | ({"for": f"{draw.randrange(1, 8000)}ms"} if action in lasting else {})


def random_scenario(seed):
    draw = random.Random(seed)
    names = [f"n{number}" for number in range(draw.randint(2, 6))]
    nodes = {
        name: {
            "position": [draw.uniform(0, 60), draw.uniform(0, 60)],
            "role": draw.choice(["router", "end-device", "sleepy"]),
            "poll": draw.choice(["100ms", "1s"]),
            "retry_delay": draw.choice(["0ms", "40ms"]),
        }
        for name in names
    }
    nodes["n0"]["role"] = "border-router"
    nodes["n1"]["backend"] = "renode" if seed % 5 == 0 else "native"
    return {
        "duration": f"{DURATION_S}s",
        "warmup": "20s",
        "drain": "5s",
        "seed": seed,
        "defaults": {"backend": "native"},
        "nodes": nodes,
        "propagation": {"fading": draw.choice(["none", "rayleigh"]), "shadowing": "3dB"},
        "flows": {f"f{n}": random_flow(draw, [*names[1:], "server"]) for n in range(draw.randint(1, 3))},
        "events": [random_event(draw, names) for _ in range(draw.randint(0, 5))],
    }


def time_on_s(switches, times_s):
    """How long the radio had been on at each of those times."""
    edges_s = np.append(switches["time_s"], 1e6)
    return np.interp(times_s, edges_s, np.append(0, np.cumsum(np.diff(edges_s) * switches["is_on"])))


def check_radio(result, name):
    frames = result.frames.assign(end_s=lambda f: f["time_s"] + (6 + f["size_bytes"]) * BYTE_S)
    sent = frames[frames["sender"] == name].drop_duplicates("frame").sort_values("time_s")
    heard = frames[(frames["receiver"] == name) & (frames["fate"] == "delivered")]
    switches = result.radio[result.radio["node"] == name].sort_values("time_s")

    listened_s = time_on_s(switches, heard["end_s"]) - time_on_s(switches, heard["time_s"])
    assert listened_s == pytest.approx((heard["end_s"] - heard["time_s"]).to_numpy(), abs=1e-7)
    # No frame of its own starts meanwhile, and the one before has ended unless an event cut it short.
    before = np.searchsorted(sent["time_s"], heard["time_s"])
    assert (before == np.searchsorted(sent["time_s"], heard["end_s"])).all()
    overlaps = np.append(0, sent["end_s"])[before] > heard["time_s"]
    assert (
        overlaps.sum()
        <= (result.events["node"] == name)[result.events["event"].isin(["reset", "power_off"])].sum()
    )

    start_s = result.summary["warmup_s"]
    rows = result.nodes[result.nodes["node"] == name]
    assert (rows["rx_duty_cycle"] + rows["tx_duty_cycle"]).to_numpy() == pytest.approx(
        rows["radio_duty_cycle"].to_numpy()
    )
    assert rows["radio_duty_cycle"].between(0, 1 + 1e-9).all()
    on_s = result.summary["nodes"][name]["radio_duty_cycle"] * DURATION_S
    assert on_s == pytest.approx(rows["radio_duty_cycle"].sum())
    # The radio table bridges each turnaround.
    bridged_s = np.ptp(time_on_s(switches, [start_s, start_s + DURATION_S])) - on_s
    assert -1e-6 <= bridged_s <= TURNAROUND_S * 2 * len(sent) + 1e-3
    measured = sent[sent["time_s"].between(start_s, start_s + DURATION_S)]
    sending_s = (measured["end_s"] - measured["time_s"]).sum()
    assert sending_s - 0.02 <= rows["tx_duty_cycle"].sum() <= sending_s + RAMP_S * len(measured) + 0.01


def check_losses(result):
    for name, flow in result.summary["flows"].items():
        rows = result.losses[result.losses["flow"] == name]
        assert len(rows) == (flow["sent"] or 0) - (flow["delivered"] or 0)
        assert rows["cause"].value_counts().to_dict() == {cause: n for cause, n in flow["lost"].items() if n}
    assert "unknown" not in set(result.losses["cause"])
    keys = ["flow", "source", "target", "sequence"]
    lost, delivered = (table[keys].dropna() for table in (result.losses, result.deliveries))
    assert not pd.concat([lost, delivered]).duplicated().any()


@pytest.mark.parametrize("seed", range(1, COUNT + 1))
def test_a_random_scenario_keeps_the_invariants_and_repeats_under_the_sanitizers(tmp_path, monkeypatch, seed):
    result = testbed.run(random_scenario(seed), tmp_path / "plain")
    for name in result.summary["nodes"]:
        check_radio(result, name)
    check_charge(result.summary)
    for flow in result.summary["flows"].values():
        assert (flow["delivered"] or 0) <= (flow["sent"] or 0)
    check_losses(result)
    assert not result.deliveries.dropna(subset="sequence").duplicated(["flow", "sequence"]).any()
    assert not any("wrong bytes" in warning or "damaged" in warning for warning in result.summary["warnings"])

    monkeypatch.setenv("TESTBED_SANITIZE", "1")
    again = testbed.run(result.folder / "scenario.yaml", tmp_path / "sanitized")
    assert (again.folder / "capture.pcap").read_bytes() == (result.folder / "capture.pcap").read_bytes()
    assert again.charge_uc.equals(result.charge_uc)
    assert again.summary["flows"] == result.summary["flows"]
    assert again.journeys.equals(result.journeys)
    assert again.losses.equals(result.losses)
