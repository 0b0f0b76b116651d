"""Several Thread networks in one place, on one channel."""

import pytest
from support.meshes import assert_repeats
from support.runs import run

import testbed
from testbed.toolchain import builds

# Each network is a line of routers with a sleepy node at its end. The lines lie a metre apart.
SITE = """
duration: 100s
defaults: {backend: native}
commissioner: a0
topology:
  - {line: 3, spacing: 55, prefix: a, group: as}
  - {line: 3, spacing: 55, origin: [0, 1], prefix: b, group: bs}
  - {line: 3, spacing: 55, origin: [0, 2], prefix: n}
groups:
  as: {network: alpha}
  bs: {network: beta}
  lights: {nodes: [a1, as1, b1, bs1]}
nodes:
  a0: {role: border-router}
  b0: {role: border-router}
  as1: {network: alpha, role: sleepy, position: [130, 0], parent: a2, joiner: J01NME}
  bs1: {network: beta, role: sleepy, position: [130, 1], parent: b2, service: _lock._udp}
  ns1: {role: sleepy, position: [130, 2], parent: n2}
flow_defaults: {protocol: ping, traffic: {every: 2s}, stop: 20s}
flows:
  alpha: {from: as1, to: a0}
  beta: {from: bs1, to: b0}
  plain: {from: ns1, to: n0}
  across: {from: a2, to: b2}
  out: {from: bs1, to: server, protocol: udp}
  all: {from: server, to: lights, protocol: udp, multicast: true}
  over: {from: a2, to: lights, protocol: udp, multicast: true}
  later: {from: bs1, to: b0, start: 80s, stop: 100s}
events:
  - {at: 21s, dataset: {network: beta, channel: 15, key: new, delay: 10s}}
  - {at: 22s, dataset: {network: alpha, key: new, delay: 10s}}
  - {at: 50s, factory_reset: bs1}
  - {at: 50s, reset: a2}
  - {at: 95s, console: {node: bs1, send: dataset active}}
  - {at: 95s, console: {node: as1, send: dataset active}}
  - {at: 95s, console: {node: a2, send: dataset active}}
  - {at: 95s, console: {node: ns1, send: dataset active}}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return run(tmp_path_factory.mktemp("site"), SITE)


def test_each_network_is_one_partition_with_its_own_leader(site):
    last = site.table("routes").query("target.isna()").groupby("node").last()
    assert sorted(name[0] for name in last.query("role == 'leader'").index) == ["a", "b", "n"]
    assert (last.groupby(last.index.str[0])["partition"].nunique() == 1).all()
    assert site.summary["mesh"]["most_partitions"] == 1
    assert [line for line in site.summary["warnings"] if "only the leader itself" not in line] == []


def test_parents_routes_and_frames_stay_in_their_network(site):
    parents = site.table("events").query("event == 'parent'")
    assert (parents["node"].str[0] == parents["detail"].str[0]).all()
    routes = site.table("routes").dropna(subset="next_hop")
    assert all((routes["node"].str[0] == routes[other].str[0]).all() for other in ("target", "next_hop"))
    frames = site.table("frames").dropna(subset="receiver").query("type == 'data'")
    unicast = {int(number) for (number,) in site.tshark("wpan.ack_request == 1", "frame.number")}
    meant = frames[frames["frame"].isin(unicast)]
    assert len(meant) > 300
    assert (meant["sender"].str[0] == meant["receiver"].str[0]).all()


def test_flows_run_in_each_and_cross_the_wire_between_them(site):
    flows, journeys = site.summary["flows"], site.table("journeys")
    assert {name for name, flow in flows.items() if flow["reliability"] < 0.8} == set()
    assert flows["across"]["hops"] == flows["alpha"]["hops"] + flows["beta"]["hops"] - 2
    assert set(journeys.query("flow == 'beta'")["node"].str[0]) == {"b"}
    assert set(journeys.query("flow == 'across'")["node"].str[0]) == {"a", "b"}
    assert site.summary["nodes"]["bs1"]["registered_s"] > 0


def test_each_has_its_own_dataset_through_changes_commissioning_and_resets(site):
    networks, later_keys = site.summary["networks"], site.summary["later_network_keys"]
    assert all(networks["alpha"][key] != networks["beta"][key] for key in networks["alpha"])
    assert len(set(later_keys)) == 2
    for node, name, channel, key in (("bs1", "beta", 15, 0), ("as1", "alpha", 26, 1), ("a2", "alpha", 26, 1)):
        own = networks[name]
        for line in (
            f"Network Name: {name}",
            f"Channel: {channel}",
            f"PAN ID: {own['pan_id']}",
            f"Ext PAN ID: {own['extended_pan_id']}",
            f"Mesh Local Prefix: {own['mesh_local_prefix'].removesuffix('::/64')}",
            f"Network Key: {later_keys[key]}",
        ):
            assert line in site.log(node)
    assert f"Network Key: {site.summary['network_key']}" in site.log("ns1")


def test_the_summarys_keys_open_the_capture_and_the_report_has_none(site):
    pan_ids = {pan_id for (pan_id,) in site.tshark("icmpv6.type == 128", "wpan.dst_pan")}
    assert pan_ids == {"0xface", *(own["pan_id"] for own in site.summary["networks"].values())}
    report = (site.folder / "report.html").read_text()
    assert not any(own["network_key"] in report for own in site.summary["networks"].values())


def test_a_script_sees_each_leader_and_one_networks_split_is_its_own(tmp_path):
    scenario = {
        "topology": [{"line": 3, "spacing": 10, "prefix": name, "group": f"{name}s"} for name in "ab"],
        "groups": {"as": {"network": "a"}, "bs": {"network": "b"}},
    }
    with testbed.start(scenario, backend="native", out=tmp_path / "out") as mesh:
        before = mesh.leaders
        assert {network: leader.name[0] for network, leader in before.items()} == {"a": "a", "b": "b"}
        assert sorted(map(sorted, mesh.partitions)) == [["a0", "a1", "a2"], ["b0", "b1", "b2"]]
        with pytest.raises(testbed.InputError, match="must cross the wire"):
            mesh.add_flow("f", {"from": "a0", "to": "b0", "protocol": "ping"})
        mesh.inject({"power_off": {"role": "leader", "among": "bs"}})
        mesh.advance("1s")
        assert mesh.leaders == {"a": before["a"], "b": None}
        mesh.until(lambda: mesh.leaders["b"] and len(mesh.partitions) == 2)
        mesh.advance("5s")
    assert 60 < mesh.result.summary["mesh"]["leaderless_s"] < 180
    assert not any("a0" in warning for warning in mesh.result.summary["warnings"])
    assert "The network 'b' lacked a leader" in str(mesh.result.why())
    assert_repeats(mesh.result)


def test_the_printed_summary_does_not_say_of_all_networks_what_holds_for_one(tmp_path):
    scenario = """
duration: 2s
defaults: {backend: native}
nodes:
  a: {position: [0, 0], network: a}
  b: {position: [9, 0]}
  c: {position: [5, 5]}
events: [{at: 1s, power_off: {role: leader, among: [b, c]}}]
"""
    assert "A network had no leader for 1.0 s" in run(tmp_path, scenario).stdout


def test_an_emulated_node_and_an_image_with_a_cli_join_their_own_network(tmp_path):
    scenario = f"""
duration: 5s
warmup: 25s
defaults: {{backend: native}}
nodes:
  a: {{position: [0, 0], network: a}}
  b: {{position: [30, 0], network: b}}
  child: {{position: [1, 0]}}
  image: {{position: [2, 0], firmware: {{image: {builds.firmware()}, chip: nrf52840}}}}
groups:
  emulated: {{nodes: [child, image], network: b, role: end-device, backend: renode}}
flows:
  f: {{from: emulated, to: b, protocol: ping}}
"""
    summary = run(tmp_path, scenario).summary
    assert (summary["flows"]["f"]["reliability"], summary["flows"]["f"]["hops"]) == (1, 1)
    assert summary["network_key"] == summary["networks"]["a"]["network_key"]


def test_a_mesh_with_too_few_places_for_children_fails_before_time_moves(tmp_path):
    scenario = """
duration: 1s
topology: {star: 6, radius: 9}
defaults: {backend: native, role: sleepy, max_children: 4}
nodes: {n0: {role: router}}
"""
    result = run(tmp_path, scenario, expect=3)
    assert "would never settle" in result.stderr
    assert "it has 6 nodes, but 1 routers" in result.stderr
    assert result.table("frames").empty
