"""Multicast flows, on a line of routers with children."""

from itertools import pairwise

import pytest
from support.workloads import finished

from testbed.scenario import scenario_from_mapping

pytestmark = pytest.mark.xdist_group("multicast")

HOPS = {"r1": 1, "r2": 2, "plug": 3, "lock": 3, "blind": 1}  # from gw


def to_all(source, protocol, start, **traffic):
    traffic = {"every": "4s", "count": 5} | traffic
    return {
        "from": source,
        "to": "all",
        "protocol": protocol,
        "multicast": True,
        "start": start,
        "traffic": traffic,
    }


def on_a_line(folder, flows, **keys):
    nodes = {"gw": {"role": "border-router"}, "r1": {}, "r2": {}, "plug": {"role": "end-device"}}
    nodes |= {name: {"role": "sleepy", "poll": "500ms"} for name in ("lock", "blind", "other")}
    pairs = [*pairwise(["blind", "gw", "r1", "r2", "plug"]), ("r2", "lock"), ("r1", "other")]
    scenario = {
        "duration": "30s",
        "drain": "3s",
        "defaults": {"backend": "native"},
        "nodes": nodes,
        "groups": {"all": {"nodes": ["gw", *HOPS]}, "locks": {"nodes": ["lock"]}},
        "links": [{"between": list(pair), "path_loss": "70dB"} for pair in pairs],
        "flows": flows,
    }
    return finished(scenario_from_mapping(scenario | keys), folder)


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    flows = {
        "off": to_all("gw", "coap-non", "0s"),
        "wired": to_all("server", "udp", "1s", reply="8B"),
        "ping": to_all("server", "ping", "2s"),
        "from_child": to_all("lock", "udp", "3s"),
        "largest": to_all("server", "udp", "22s", size="1184B", count=1),
        "added": {"from": "gw", "to": "locks", "protocol": "udp", "multicast": True}
        | {"added": "26s", "traffic": {"count": 1}},
    }
    return on_a_line(tmp_path_factory.mktemp("quiet"), flows)


def test_each_member_has_each_message_once_and_no_other_node_has_any(quiet):
    everyone = {"gw", *HOPS}
    members = {"off": everyone - {"gw"}, "from_child": everyone - {"lock"}, "added": {"lock"}}
    rows = quiet.table("deliveries")
    for name, flow in quiet.summary["flows"].items():
        targets, count = members.get(name, everyone), 1 if name in ("largest", "added") else 5
        assert (flow["messages"], flow["sent"], flow["reached_all"]) == (count, count * len(targets), 1), name
        assert {m: f["delivered"] for m, f in flow["members"].items()} == dict.fromkeys(targets, count), name
        assert rows[rows["flow"] == name]["target"].value_counts().to_dict() == dict.fromkeys(targets, count)
    assert quiet.summary["warnings"] == []


def test_the_source_sends_one_packet_for_all_and_wireshark_decodes_it(quiet):
    copies = quiet.tshark("coap && ipv6.opt.mpl.sequence", "ipv6.opt.mpl.sequence", "ipv6.dst")
    assert len({sequence for sequence, _ in copies}) == 5
    assert {addresses for _, addresses in copies} == {"ff03::fc,ff15::1"}
    assert quiet.tshark("_ws.malformed || _ws.expert.severity == error", "frame.number") == []


def test_the_last_member_and_the_completion_are_those_of_the_table(quiet):
    flow, rows = quiet.summary["flows"]["off"], quiet.table("deliveries").query("flow == 'off'")
    last_ms = rows.groupby("sequence")["latency_ms"].max()
    assert flow["last_member_ms"]["median"] == pytest.approx(last_ms.median())
    assert flow["completed_s"] == pytest.approx(rows["time_s"].max() - quiet.summary["warmup_s"])
    assert flow["members"]["r1"]["completed_s"] == pytest.approx(16, abs=0.05)


def test_a_native_member_is_charged_for_the_tunnel(quiet):
    """The emulated chip delivers 0.5 ms after the frame's end. The frame's own cost is half of that."""
    arrivals_s = quiet.table("deliveries").query("flow == 'off' and target == 'r1'")["time_s"]
    frames = quiet.table("frames").query("sender == 'gw' and receiver == 'r1'")
    ends_s = frames["time_s"] + (6 + frames["size_bytes"]) * 32e-6
    pauses_ms = [1000 * (time_s - ends_s[ends_s < time_s].max()) for time_s in arrivals_s]
    assert pauses_ms == pytest.approx([0.5] * 5, rel=0.1)


def test_hops(quiet):
    flows = quiet.summary["flows"]
    assert {name: member["hops"] for name, member in flows["off"]["members"].items()} == HOPS
    assert {name: member["hops"] for name, member in flows["wired"]["members"].items()} == HOPS | {"gw": 0}
    assert flows["from_child"]["members"]["blind"]["hops"] == 4


def test_members_and_the_source_come_back_after_a_reset(tmp_path):
    events = [
        {"at": "2.5s", "reset": "lock"},
        {"at": "4.5s", "power_off": "plug", "for": "3s"},
        {"at": "10.5s", "power_off": "blind", "for": "2s"},
        {"at": "20.5s", "for": "2s", "packet_loss": {"node": "blind", "rate": "100%"}},
    ]
    result = on_a_line(tmp_path, {"f": to_all("blind", "udp", "0s", every="1s", count=25)}, events=events)
    flow, rows = result.summary["flows"]["f"], result.table("deliveries")
    assert (flow["messages"], flow["unfinished"], flow["completed_s"]) == (25, 0, None)
    assert rows["sequence"].max() == 24
    for member in flow["members"]:
        arrived = set(rows[rows["target"] == member]["sequence"])
        assert {0, 1, 2, 19, 20, 23, 24} <= arrived, member
        assert not {11, 12, 21, 22} & arrived, member
    assert flow["members"]["plug"]["delivered"] <= flow["members"]["r2"]["delivered"] - 3


def test_members_answer_coap_each_at_a_time_of_its_own_before_the_next_message(tmp_path):
    result = on_a_line(tmp_path, {"f": to_all("server", "coap-non", "0s", every="3s", reply="8B", count=8)})
    rows = result.table("deliveries").query("target in ('gw', 'r1', 'r2')")
    assert len(rows) == 3 * 8
    assert 2000 < rows["latency_ms"].max() < 3300
    assert rows.groupby("sequence")["latency_ms"].std().median() > 300


def test_it_crosses_the_wire_to_another_mesh(tmp_path):
    nodes = {"gw": {"role": "border-router"}, "gw2": {"role": "border-router"}}
    nodes |= {"lock": {"role": "sleepy"}, "plug": {"role": "end-device"}}
    links = [{"between": pair, "path_loss": "70dB"} for pair in (["gw", "lock"], ["gw2", "plug"])]
    flows = {
        source: to_all(source, "udp", f"{place}s", reply="8B", count=2) for place, source in enumerate(nodes)
    }
    flows["wired"] = to_all("server", "udp", "10s", count=2)
    flows["unicast"] = {"from": "gw", "to": "plug", "protocol": "ping", "start": "20s"}
    result = on_a_line(tmp_path, flows, nodes=nodes, links=links, groups={"all": {"nodes": list(nodes)}})
    figures = result.summary["flows"]
    assert {name: figures[name]["delivered"] for name in nodes} == dict.fromkeys(nodes, 6)
    assert figures["wired"]["members"]["lock"]["hops"] == figures["unicast"]["hops"] == 1


def test_thirty_nodes_over_three_hops(tmp_path):
    scenario = {
        "duration": "40s",
        "drain": "1s",
        "defaults": {"backend": "native"},
        "topology": {"grid": [6, 5], "spacing": 20, "group": "lights"},
        "nodes": {"gw": {"position": [-15, 0]}},
        "flows": {"off": {"from": "gw", "to": "lights", "protocol": "coap-non", "multicast": True}},
    }
    flow = finished(scenario_from_mapping(scenario), tmp_path).summary["flows"]["off"]
    assert flow["sent"] == 30 * 40
    assert flow["reliability"] >= 0.99
    assert max(member["hops"] for member in flow["members"].values()) >= 3
