"""Each cause of a loss, provoked alone at a known node. One run has a phase and a flow for each."""

import pytest

import testbed
from testbed.summary.losses import CAUSES

pytestmark = pytest.mark.xdist_group("causes")

NODES = {
    "gw": {"role": "border-router", "position": [0, 0]},
    "relay": {"position": [60, 0], "buffers": 30},
    "far": {"position": [120, 0]},
    "dogged": {"role": "end-device", "position": [0, 30], "parent": "gw", "link_retries": 255},
    "sleeper": {"role": "sleepy", "position": [60, 30], "parent": "relay", "poll": "200s"},
    "gw2": {"role": "border-router", "position": [1000, 0]},
}


def once(at_s, source, target, size="20B", **keys):
    traffic = {"every": "10s", "size": size} | keys.pop("traffic", {})
    times = {"start": f"{at_s}s", "stop": f"{at_s + 0.5}s"}
    return {"from": source, "to": target, "protocol": "udp", "traffic": traffic} | times | keys


# The flow, what befalls it, and the cause, node, next node and number of its losses.
PHASES = {
    "overflow": (
        once(1, "far", "server", traffic={"burst": 5}, queue=2),
        [],
        ("source_queue", "far", None, 3),
    ),
    "dropped_packet": (
        once(3, "far", "server"),
        [{"at": "2.5s", "for": "1s", "packet_loss": {"node": "gw", "rate": "100%"}}],
        ("injected", "gw", None, 1),
    ),
    "dropped_frames": (
        once(5, "far", "server"),
        [{"at": "4.5s", "for": "2s", "frame_loss": {"from": "relay", "to": "gw", "rate": "100%"}}],
        ("injected", "relay", "gw", 1),
    ),
    "unacknowledged": (
        once(8, "far", "server"),
        [{"at": "7.5s", "for": "2s", "frame_loss": {"from": "gw", "to": "relay", "rate": "100%"}}],
        (None, None, None, 0),
    ),
    "faded": (
        once(11, "server", "far"),
        [{"at": "10.5s", "for": "2s", "attenuate": {"from": "relay", "to": "far", "by": "40dB"}}],
        ("retries", "relay", "far", 1),
    ),
    "jammed": (
        once(14, "far", "server"),
        [{"name": "din", "at": "13.5s", "for": "2s", "jam": {"position": [121, 0], "power": "-10dBm"}}],
        ("channel_busy", "far", "relay", 1),
    ),
    "held_up": (
        once(17, "dogged", "gw", "1200B"),
        [{"at": "17.025s", "for": "4s", "attenuate": {"from": "dogged", "to": "gw", "by": "60dB"}}],
        ("reassembly", "gw", None, 1),
    ),
    "filtered": (
        once(24, "far", "server"),
        [
            {"at": "23.5s", "console": {"node": "gw", "send": "macfilter addr allowlist"}},
            {"at": "25s", "console": {"node": "gw", "send": "macfilter addr disable"}},
        ],
        ("refused", "gw", None, 1),
    ),
    "stopped": (
        once(27, "far", "server"),
        [{"at": "26s", "console": {"node": "far", "send": "thread stop"}}],
        ("no_route", "far", None, 1),
    ),
    "asleep": (
        once(29, "dogged", "gw"),
        [{"at": "28s", "for": "3s", "power_off": "dogged"}],
        ("source_off", "dogged", None, 1),
    ),
    "evicted": (once(30, "gw", "sleeper", "1200B"), [], ("relay_queue", "relay", None, 1)),
    "held": (once(31, "gw", "sleeper", "1200B"), [], ("node_off", "relay", None, 1)),
    "held_too": (
        once(32, "gw", "sleeper", "1200B"),
        [{"at": "34s", "power_off": "relay"}],
        ("node_off", "relay", None, 1),
    ),
    "unrouted": (
        once(20, "server", "gw2"),
        [{"at": "1s", "console": {"node": "gw2", "send": "thread stop"}}],
        ("wire", "server", None, 1),
    ),
    "late": (once(35.999, "gw", "dogged", "1200B", stop="36s"), [], ("under_way", "gw", "dogged", 1)),
}


def scenario(backend):
    return {
        "duration": "36s",
        "drain": "0s",
        "defaults": {"backend": backend},
        "nodes": NODES,
        "flows": {name: flow for name, (flow, *_) in PHASES.items()},
        "events": [event for _, events, _ in PHASES.values() for event in events],
    }


@pytest.fixture(scope="module", params=["native", "renode"])
def result(request, tmp_path_factory):
    return testbed.run(scenario(request.param), tmp_path_factory.mktemp(request.param) / "out")


def rows_of(table, flow):
    return table[table["flow"] == flow]


def test_each_cause_that_the_built_in_firmware_can_have_has_a_phase():
    assert {cause for *_, (cause, *_) in PHASES.values()} - {None} == CAUSES.keys() - {"unknown"}


@pytest.mark.parametrize("flow", PHASES)
def test_a_loss_has_its_cause_and_its_place(result, flow):
    cause, node, next_node, count = PHASES[flow][2]
    figures = result.summary["flows"][flow]
    assert figures["lost"] == {each: count if each == cause else 0 for each in CAUSES}
    assert figures["sent"] - figures["delivered"] == count
    rows = rows_of(result.losses, flow)[["cause", "node", "next_node"]].fillna("")
    assert rows.to_numpy().tolist() == [[cause, node, next_node or ""]] * count


def test_a_failed_frame_is_the_one_in_the_capture(result):
    loss = rows_of(result.losses, "faded").iloc[0]
    hops = rows_of(result.journeys, "faded")
    assert hops[["node", "next_node", "has_arrived"]].to_numpy().tolist() == [
        ["gw", "relay", True],
        ["relay", "far", False],
    ]
    frames = result.frames[result.frames["frame"].between(hops["frame"].iloc[1], loss["frame"])]
    tries = frames[(frames["sender"] == "relay") & (frames["receiver"] == "far") & (frames["type"] == "data")]
    assert len(tries) == loss["attempts"] == hops["attempts"].iloc[1] == 16
    assert set(tries["fate"]) == {loss["fate"]} == {"too_weak"}


def test_a_frame_whose_acks_were_all_lost_has_arrived(result):
    last = rows_of(result.journeys, "unacknowledged").iloc[-1]
    assert (last["node"], last["attempts"], last["has_arrived"]) == ("relay", 16, True)


def test_a_busy_channel_names_who_kept_it_busy(result):
    loss = rows_of(result.losses, "jammed").iloc[0]
    assert (loss["attempts"], loss["culprit"]) == (0, "din")
    assert rows_of(result.journeys, "jammed")["attempts"].tolist() == [0]


def test_a_message_that_was_never_made_has_its_number_and_its_time(result):
    loss = rows_of(result.losses, "asleep").iloc[0]
    assert loss["sequence"] == 0
    assert loss["due_s"] - result.summary["warmup_s"] == pytest.approx(29, abs=0.01)


def test_the_losses_of_a_collection_with_wifi_a_dead_relay_and_an_overflow_all_have_causes(tmp_path):
    collect = {"from": "all", "to": "server", "protocol": "udp"}
    collection = {
        "duration": "90s",
        "warmup": "60s",
        "drain": "10s",
        "join": "together",
        "propagation": {"exponent": 3.2, "shadowing": "4dB", "fading": "nakagami", "m": 3},
        "topology": [{"grid": [6, 5], "spacing": 22, "prefix": "n", "group": "all"}],
        "nodes": {"sink": {"role": "border-router", "position": [-15, 0]}},
        "defaults": {"backend": "native"},
        "flows": {
            "collect": collect | {"traffic": {"every": "5s", "size": "120B", "jitter": "1s"}},
            "bursts": collect | {"from": "n29", "queue": 4, "traffic": {"every": "20s", "burst": 8}},
        },
        "events": [
            {"at": "10s", "for": "40s", "wifi": {"position": [40, 30], "channel": 13, "load": "40%"}},
            {"at": "60s", "power_off": {"role": "router", "among": ["n0", "n1", "n6", "n7", "n12", "n13"]}},
        ],
    }
    result = testbed.run(collection, tmp_path / "out")
    for name, flow in result.summary["flows"].items():
        rows = rows_of(result.losses, name)
        for source, figures in [(None, flow), *flow.get("members", {}).items()]:
            causes = (rows[rows["source"] == source] if source else rows)["cause"]
            assert len(causes) == figures["sent"] - figures["delivered"]
            assert causes.value_counts().to_dict() == {cause: n for cause, n in figures["lost"].items() if n}
    assert {"source_off", "source_queue", "retries"} <= set(result.losses["cause"])
    assert "unknown" not in set(result.losses["cause"])
    assert result.losses["culprit"].mode().tolist() == ["wifi"]
