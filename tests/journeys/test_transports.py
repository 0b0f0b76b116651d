"""The journeys of every kind of flow, against the capture and the deliveries, and their losses."""

from collections import Counter
from contextlib import suppress

import pytest
from support.runs import Run

import testbed
from testbed.mesh.flows.journeys.journeys import Journeys

pytestmark = pytest.mark.xdist_group("journeys")

WAY = ["c", "b", "a", "gw"]
NODES = {
    "gw": {"role": "border-router", "position": [0, 0]},
    "a": {"position": [60, 0]},
    "b": {"position": [120, 0]},
    "c": {"position": [180, 0]},
    "polling": {"role": "sleepy", "poll": "2s", "position": [120, 20], "parent": "b"},
    "sampling": {"role": "sleepy", "csl": "500ms", "position": [120, -20], "parent": "b"},
}
UP, DOWN = {"from": "c", "to": "server"}, {"from": "server", "to": "c"}
FLOWS = {
    "udp": UP | {"protocol": "udp", "traffic": {"size": "200B"}},
    "batched": UP | {"protocol": "udp", "traffic": {"batch": 3}},
    "random": UP | {"protocol": "udp", "traffic": {"arrivals": "poisson"}},
    "ping": DOWN | {"protocol": "ping"},
    "non": DOWN | {"protocol": "coap-non", "traffic": {"reply": "30B"}},
    "blocks": UP | {"protocol": "coap", "block": "64B", "traffic": {"size": "150B", "reply": "100B"}},
    "cocoa": DOWN | {"protocol": "cocoa", "traffic": {"batch": 2}},
    "observed": UP | {"protocol": "coap", "observe": True},
    "dtls": UP | {"protocol": "coap", "secure": True},
    "shared": UP | {"protocol": "tcp", "traffic": {"batch": 3}},
    "spanning": DOWN | {"protocol": "tcp", "segment": "100B", "traffic": {"size": "250B"}},
    "https": UP | {"protocol": "http", "secure": True, "traffic": {"reply": "50B"}},
    "sealed": UP | {"protocol": "tcp", "jedi": {"uri": "a/b", "aes_only": True}},
    "counted": DOWN | {"protocol": "coap", "traffic": {"size": "2KiB", "count": 1}},
    "polled": {"from": "server", "to": "polling", "protocol": "udp"},
    "sampled": {"from": "server", "to": "sampling", "protocol": "udp"},
    "all": {"from": "server", "to": "lights", "protocol": "udp", "multicast": True},
    "asked": {"from": "gw", "to": "lights", "protocol": "coap-non", "multicast": True},
}
FLOWS["asked"] |= {"traffic": {"reply": "8B"}}


def scenario(duration, flows=FLOWS, **keys):
    return {
        "duration": duration,
        "defaults": {"backend": "native"},
        "nodes": NODES,
        "groups": {"lights": {"nodes": ["a", "c", "polling"]}},
        "flows": {
            name: flow | {"traffic": {"every": "10s"} | flow.get("traffic", {})}
            for name, flow in flows.items()
        },
    } | keys


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    return testbed.run(scenario("60s"), tmp_path_factory.mktemp("calm") / "out")


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    """From 20 s on, nothing gets past the border router."""
    events = [{"at": "20s", "packet_loss": {"node": "gw", "rate": "100%"}}]
    return testbed.run(scenario("60s", events=events, drain="2min"), tmp_path_factory.mktemp("cut") / "out")


def way_of(hops):
    hops = hops.sort_values("time_s")
    assert hops["node"].tolist()[1:] == hops["next_node"].tolist()[:-1]
    return [*hops["node"][:1], *hops["next_node"]]


@pytest.mark.parametrize("flow", FLOWS)
def test_each_delivered_message_has_its_whole_way(calm, flow):
    delivered = calm.deliveries[calm.deliveries["flow"] == flow]
    hops = calm.journeys[calm.journeys["flow"] == flow]
    is_answered = "reply" in FLOWS[flow].get("traffic", {}) or flow == "ping"
    assert len(delivered)
    for message in delivered.itertuples():
        own = hops[(hops["sequence"] == message.sequence) & (hops["target"] == message.target)]
        node = message.source if message.target == "server" else message.target
        from_node = WAY[WAY.index(node) :] if node in WAY else [node, *WAY[1:]]
        way = from_node if message.target == "server" else from_node[::-1]
        assert way_of(own[~own["is_reply"]]) == way
        assert way_of(own[own["is_reply"]]) == (way[::-1] if is_answered else [])
        assert own["has_arrived"].all()


def test_the_waits_make_up_the_latency(calm):
    for flow in ("udp", "batched"):
        delivered = calm.deliveries[calm.deliveries["flow"] == flow].set_index("sequence")
        hops = calm.journeys[calm.journeys["flow"] == flow]
        hops = hops.assign(end_s=hops["time_s"] + hops["waited_ms"] / 1000).groupby("sequence")
        in_mesh_ms = (hops["end_s"].max() - hops["time_s"].min()) * 1000
        # The wire takes 6 ms and the serial line some, and a last attempt may only repeat what has arrived.
        assert (delivered["latency_ms"] - in_mesh_ms).median() == pytest.approx(8, abs=3)


def test_a_sleepy_childs_hop_holds_the_wait_for_it(calm):
    for flow, period_ms in (("polled", 2000), ("sampled", 500)):
        hops = calm.journeys[calm.journeys["flow"] == flow]
        last = hops[hops["node"] == "b"]
        latencies_ms = calm.deliveries[calm.deliveries["flow"] == flow]["latency_ms"]
        assert last["is_indirect"].all()
        assert not hops[hops["node"] != "b"]["is_indirect"].any()
        assert last["waited_ms"].median() < period_ms + 100
        assert last["waited_ms"].median() == pytest.approx(latencies_ms.median(), abs=100)


def test_messages_share_segments_and_span_them(calm):
    first_hops = calm.journeys[calm.journeys["node"].isin(["c"]) & (calm.journeys["flow"] == "shared")]
    assert set(first_hops.groupby("frame").size()) == {3}
    assert calm.journeys[calm.journeys["flow"] == "spanning"]["packets"].min() == 3


def test_hops_and_attempts_agree_with_tshark(tmp_path):
    flows = {"udp": UP | {"protocol": "udp", "traffic": {"every": "500ms"}}}
    events = [{"at": "0s", "frame_loss": {"node": "b", "rate": "30%"}}]
    result = testbed.run(scenario("20s", flows, events=events), tmp_path / "out")
    names = {figures["short_address"]: name for name, figures in result.summary["nodes"].items()}
    fields = ("frame.number", "wpan.src16", "wpan.dst16", "data.data")
    seen, first_frames = Counter(), {}
    for frame, sender, receiver, data in Run(result.folder, 0, "", "").tshark("udp.port == 41000", *fields):
        hop = (int.from_bytes(bytes.fromhex(data[:8]), "little"), names[sender], names[receiver])
        seen[hop] += 1
        first_frames.setdefault(hop, int(frame))
    hops = result.journeys.set_index(["sequence", "node", "next_node"])
    assert len(hops) >= 3 * 39
    assert hops["attempts"].max() > 2
    assert hops["attempts"].to_dict() == seen
    assert hops["frame"].to_dict() == first_frames
    assert result.summary["flows"]["udp"]["hops"] == 3


def test_the_capture_alone_gives_the_same_hop_counts(calm, tmp_path, monkeypatch):
    """As it must where a node runs another firmware."""
    collect = Journeys.collect

    def without_counts(self, **options):
        collect(self, **options)
        self.hop_counts.clear()

    def hops(result):
        return {key: value for key, value in result.figures.items() if key.endswith(".hops")}

    monkeypatch.setattr(Journeys, "collect", without_counts)
    assert hops(testbed.run(calm.folder / "scenario.yaml", tmp_path / "out")) == hops(calm)
    assert set(hops(calm).values()) >= {1, 3}


def test_bulk_has_a_row_for_each_packet_and_hop_and_no_losses(tmp_path):
    bulk = scenario("3s", {}) | {"flows": {"bulk": UP | {"protocol": "tcp", "traffic": "bulk"}}}
    result = testbed.run(bulk, tmp_path / "out")
    assert result.journeys["sequence"].isna().all()
    assert (result.journeys["node"] == "c").sum() == result.tcp["segments"].max()
    assert set(result.summary["flows"]["bulk"]["lost"].values()) == {None}
    assert result.losses.empty


@pytest.mark.parametrize("flow", [name for name in FLOWS if name != "counted"])
def test_a_flow_that_is_cut_off_blames_the_cut_whatever_its_transport_tries(cut, flow):
    figures, losses = cut.summary["flows"][flow], cut.losses[cut.losses["flow"] == flow]
    assert len(losses) == figures["sent"] - figures["delivered"] == sum(figures["lost"].values())
    assert figures["lost"]["injected"] == len(losses) > 0
    assert set(losses["node"]) == {"gw"}
    for name, member in figures.get("members", {}).items():
        assert member["lost"]["injected"] == (losses["target"] == name).sum() > 0


def test_figures_in_a_script_tell_lost_from_under_way(tmp_path):
    def lost():
        figures = {key: value for key, value in mesh.figures.items() if key.startswith("flows.late.")}
        causes = {key.rsplit(".")[-1]: value for key, value in figures.items() if ".lost." in key and value}
        assert sum(causes.values()) == figures["flows.late.sent"] - figures["flows.late.delivered"]
        return causes

    nodes = NODES | {"polling": NODES["polling"] | {"poll": "1h"}}
    with testbed.start(scenario("1h", {}, nodes=nodes, drain="1s"), tmp_path / "out") as mesh:
        flow = {"from": "c", "to": "polling", "protocol": "udp", "traffic": {"every": "2s", "count": 3}}
        mesh.add_flow("late", flow)
        mesh.advance("10s")
        assert lost() == {"under_way": 3}
        mesh.inject({"reset": "b"})
        mesh.advance("100ms")
        assert lost() == {"node_off": 3}
    assert mesh.result.losses[["node", "cause"]].to_numpy().tolist() == [["b", "node_off"]] * 3


def test_a_member_that_misses_a_multicast_has_its_way_up_to_there(tmp_path):
    flows = {"all": FLOWS["all"] | {"to": "lights", "start": "1s", "stop": "2s"}}
    events = [{"at": "0s", "frame_loss": {"from": "a", "to": "b", "rate": "100%"}}]
    result = testbed.run(scenario("3s", flows, events=events, drain="5s"), tmp_path / "out")
    losses = result.losses.sort_values("target")[["target", "node", "next_node", "cause"]]
    assert losses.to_numpy().tolist() == [[member, "a", "b", "injected"] for member in ("c", "polling")]
    hops = result.journeys[result.journeys["target"] == "c"]
    assert way_of(hops) == ["gw", "a", "b"]
    assert hops["has_arrived"].tolist() == [True, False]


def test_looking_at_the_figures_in_odd_steps_changes_no_row(cut, tmp_path):
    with testbed.start(cut.folder / "scenario.yaml", tmp_path / "out") as mesh:
        for _ in range(80):
            mesh.advance("750ms")
            assert mesh.figures["flows.udp.lost.unknown"] == 0
    assert mesh.result.journeys.equals(cut.journeys)
    assert mesh.result.losses.equals(cut.losses)


def test_an_interrupted_run_has_a_row_for_each_message_that_is_missing(cut, tmp_path):
    with suppress(KeyboardInterrupt), testbed.start(cut.folder / "scenario.yaml", tmp_path / "out") as mesh:
        mesh.advance("45s")
        raise KeyboardInterrupt
    result = testbed.load(tmp_path / "out")
    assert result.summary["status"] == "interrupted"
    for name, flow in result.summary["flows"].items():
        causes = result.losses[result.losses["flow"] == name]["cause"]
        assert len(causes) == flow["sent"] - flow["delivered"]
        assert causes.value_counts().to_dict() == {cause: n for cause, n in flow["lost"].items() if n}
    assert set(result.losses["cause"]) == {"injected", "under_way"}
