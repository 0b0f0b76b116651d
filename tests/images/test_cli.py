"""Images that are run through OpenThread's CLI. Our own firmware has one, and stands in for a vendor's."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support.charge import check_charge
from support.runs import run

import testbed
from testbed.errors import CommandError, InputError
from testbed.mesh.nodes.cli.settings import dataset
from testbed.scenario import scenario_from_mapping
from testbed.toolchain import builds

pytestmark = pytest.mark.xdist_group("images with a CLI")

LINE = """
duration: 20s
drain: 8s
nodes:
  gw: {{role: border-router, backend: native}}
  near: {{firmware: {{image: {plain}, chip: nrf52840}}, tx_power: 4dBm}}
  far: {{firmware: {{image: {zephyr}, chip: nrf52840}}}}
  child: {{firmware: {{image: {plain}, chip: nrf52840}}, role: sleepy, poll: 3s}}
  idle: {{firmware: {{image: {plain}, chip: nrf52840}}, role: sleepy, poll: 2s}}
defaults: {{channel: 15}}
links:
  - {{between: [gw, near], path_loss: 70dB}}
  - {{between: [near, far], path_loss: 70dB}}
  - {{between: [far, child], path_loss: 70dB}}
  - {{between: [gw, idle], path_loss: 70dB}}
flow_defaults: {{traffic: {{every: 2s, size: 600B}}}}
flows:
  ping-in: {{from: gw, to: far, protocol: ping}}
  ping-out: {{from: near, to: server, protocol: ping}}
  ping-overlaps: {{from: child, to: far, protocol: ping, traffic: {{every: 1s, size: 200B}}}}
  udp-in: {{from: server, to: far, protocol: udp}}
  udp-batch-in: {{from: gw, to: near, protocol: udp, traffic: {{every: 1s, size: 4B, batch: 3}}}}
  udp-reply: {{from: near, to: gw, protocol: udp, traffic: {{size: 20B, reply: 300B}}}}
  udp-between: {{from: far, to: near, protocol: udp, traffic: {{size: 30B, burst: 2}}}}
  udp-long-between: {{from: child, to: near, protocol: udp, traffic: {{every: 5s, size: 1000B}}}}
  udp-batch-out: {{from: child, to: server, protocol: udp, traffic: {{size: 100B, batch: 4}}}}
"""


@pytest.fixture(scope="module")
def plain():
    return builds.firmware()


@pytest.fixture(scope="module")
def line(tmp_path_factory, plain):
    folder = tmp_path_factory.mktemp("cli")
    zephyr = builds.firmware(application=Path(__file__).with_name("zephyr_like"))
    subprocess.run(["arm-none-eabi-objcopy", "-O", "ihex", zephyr, folder / "zephyr.hex"], check=True)
    return run(folder, LINE.format(plain=plain, zephyr="zephyr.hex"))


def image(path, **keys):
    return {"firmware": {"image": str(path), "chip": "nrf52840"}, **keys}


def test_they_join_built_in_nodes_and_are_waited_for(line):
    nodes = line.summary["nodes"]
    assert [node["role"] for node in nodes.values()] == ["leader", "router", "router", "child", "child"]
    assert nodes["gw"]["joined_s"] < nodes["near"]["joined_s"] < nodes["child"]["joined_s"]
    assert line.summary["warmup_s"] >= nodes["child"]["joined_s"] + 130
    parents = line.table("events").query("event == 'parent'").groupby("node")["detail"].last()
    assert (parents["child"], parents["idle"]) == ("far", "gw")
    assert not line.summary["warnings"]


def test_their_settings_show_on_the_air(line):
    frames = line.table("frames")
    assert set(frames["channel"]) == {15}
    assert set(frames.query("sender == 'near' and receiver == 'gw'")["rssi_dbm"]) == {-66}
    idle = line.summary["nodes"]["idle"]
    polls = line.tshark(f"wpan.cmd == 4 && wpan.src16 == {idle['short_address']}", "frame.time_epoch")
    assert float(polls[-1][0]) - float(polls[-2][0]) == pytest.approx(2, abs=0.05)
    assert line.tshark(f"mle && wpan.src64 == {idle['eui64']}", "frame.number")


def test_an_image_s_charge_has_the_parts_that_the_air_and_the_chip_show(line):
    check_charge(line.summary)
    idle = line.summary["nodes"]["idle"]
    known = {part for part, charge_uc in idle["charge_uc"].items() if charge_uc is not None}
    assert known == {"sleep", "listening", "polls", "retries", "other_frames", "core", "devices"}
    polling_uc = idle["charge_uc"]["polls"] + idle["charge_uc"]["retries"]
    assert 10 < polling_uc / idle["polls"] < 13  # the radio's 11.3 µC, without the core


def test_a_sleepy_node_is_left_in_peace_and_no_question_is_logged(line):
    rows = line.table("nodes").query("node == 'idle'")
    assert rows["radio_duty_cycle"].mean() < 0.005
    assert rows["cpu_duty_cycle"].max() < 0.002
    assert not re.search("state|rloc16|Partition", line.log("idle") + line.log("far"))


def test_zephyrs_shell_is_told_by_a_hex_files_content(line):
    assert "ot thread start" in line.log("far")
    assert "> thread start" in line.log("near")


@pytest.mark.parametrize(
    ("flow", "sent", "hops", "least_ms", "most_ms"),
    [
        ("ping-in", 10, 2, 100, 600),
        ("ping-out", 10, 1, 70, 400),
        ("ping-overlaps", 20, 1, 50, 2500),
        ("udp-in", 10, 2, 60, 400),
        ("udp-batch-in", 20, 1, 900, 1500),
        ("udp-reply", 10, 1, 20, 300),
        ("udp-between", 20, 1, 3, 100),
        ("udp-long-between", 4, 2, 100, 600),
        ("udp-batch-out", 10, 3, 1900, 4500),
    ],
)
def test_a_cli_is_either_end_of_a_flow(line, flow, sent, hops, least_ms, most_ms):
    figures = line.summary["flows"][flow]
    assert (figures["sent"], figures["hops"]) == (sent, hops)
    assert 0.6 * sent <= figures["delivered"] <= sent  # hidden terminals lose some fragments
    assert least_ms < figures["latency_ms"]["median"] < most_ms


def test_each_message_has_its_hops_or_its_loss(line):
    keys, journeys, losses = ["flow", "sequence"], line.table("journeys"), line.table("losses")
    arrived = journeys.merge(line.table("deliveries")[keys])
    assert arrived["has_arrived"].all()
    for name, figures in line.summary["flows"].items():
        ways = arrived[(arrived["flow"] == name) & ~arrived["is_reply"]].groupby("sequence").size()
        assert list(ways) == [figures["hops"]] * figures["delivered"]
        lost = figures["sent"] - figures["delivered"]
        assert sum(figures["lost"].values()) == (losses["flow"] == name).sum() == lost
    failed = losses.query("cause == 'retries'").merge(line.table("frames"), on="frame")
    assert (failed["node"] == failed["sender"]).all()


def test_the_hops_of_pings_agree_with_tshark(line):
    """The two ends reassemble them, and the relay forwards their fragments."""
    frames = line.table("frames").set_index("frame")
    whole = line.tshark("icmpv6.type == 128 && icmpv6.echo.identifier >= 0x8000", "6lowpan.fragment")
    firsts = {int(numbers.split(",")[0]) for (numbers,) in whole}
    hops = line.table("journeys").query("flow == 'ping-in' and has_arrived and not is_reply")
    assert len(hops) >= 12
    assert set(hops["frame"]) <= firsts
    assert list(frames.loc[hops["frame"], "sender"]) == list(hops["node"])
    assert list(frames.loc[hops["frame"], "receiver"]) == list(hops["next_node"])


def test_replies_count_that_came_after_the_next_ping(line):
    child = line.summary["nodes"]["child"]["short_address"]
    replies = line.tshark(f"icmpv6.type == 129 && wpan.dst16 == {child}", "icmpv6.echo.identifier")
    delivered = line.summary["flows"]["ping-overlaps"]["delivered"]
    assert line.log("child").count("icmp_seq") < delivered == len({*map(tuple, replies)})


def test_tshark_decrypts_and_understands_all(line):
    assert len(line.tshark("udp.port == 40998", "frame.number")) > 50
    assert not line.tshark("wpan.decrypt_error || mle.decrypt_failed || _ws.malformed", "frame.number")


def test_a_script_drives_one_through_outages_and_its_scenario_repeats(tmp_path, plain):
    nodes = {"a": {"backend": "native", "position": [0, 0]}, "b": image(plain, position=[5, 0])}
    with testbed.start({"warmup": "15s", "drain": "2s", "nodes": nodes}, out=tmp_path / "out") as mesh:
        a, b = mesh.nodes.values()
        assert (b.role, b.parent, mesh.leader, mesh.partitions) == ("child", a, a, [{"a", "b"}])
        assert b.command("ipaddr mleid") == b.addresses[:1]
        assert a.command("dataset active -x") == [dataset(mesh.experiment.scenario, "b").hex()]
        with pytest.raises(CommandError, match="InvalidCommand"):
            b.command("nonsense")
        mesh.add_flow("out", {"from": "b", "to": "a", "protocol": "udp", "traffic": {"size": "300B"}})
        mesh.add_flow("echo", {"from": "b", "to": "a", "protocol": "ping"})
        mesh.advance("5s")
        mesh.inject({"packet_loss": {"node": "a", "rate": "100%"}, "for": "3s"})
        mesh.advance("5s")
        b.command("reset")
        assert b.role != "child"
        mesh.until(lambda: b.role == "child", timeout="10s")
        mesh.inject({"power_off": "b", "for": "4s"})
        assert b.role == "off"
        mesh.advance("12s")
        b.command("thread stop")
        assert (b.role, mesh.partitions) == ("disabled", [{"a"}])
        assert b.log.count("dataset set active") == 1
        b.command("factoryreset")
        assert b.log.count("dataset set active") == 2
    again = run(tmp_path / "again", tmp_path / "out" / "scenario.yaml")
    assert again.capture == (tmp_path / "out" / "capture.pcap").read_bytes()
    assert any("b refused `nonsense`" in warning for warning in again.summary["warnings"])
    for flow in again.summary["flows"].values():
        assert flow["sent"] == pytest.approx(mesh.time_s, abs=1)
        assert 10 <= flow["delivered"] <= flow["sent"] - 7


def test_one_alone_becomes_leader_and_a_line_lost_to_its_reset_is_warned_of(tmp_path, plain):
    scenario = {"duration": "2s", "nodes": {"a": image(plain)}, "events": typed("reset", "version")}
    result = run(tmp_path, json.dumps(scenario))
    assert "[role: leader]" in result.log("a")
    assert "a went down before `version` could be typed" in result.summary["warnings"]


def test_a_cli_that_does_not_do_as_it_is_told_fails_the_run(tmp_path, plain):
    scenario = f"duration: 1s\nnodes: {{a: {{firmware: {{image: {plain}, chip: nrf52840}}, cli: zephyr}}}}"
    error = run(tmp_path, scenario, expect=3).summary["error"]
    assert "did not answer `ot state` on its console within 30 s" in error


def test_with_a_fixed_warm_up_the_others_go_on_without_it(tmp_path, plain):
    nodes = {"a": image(plain, position=[0, 0], cli="zephyr"), "b": {"position": [5, 0], "backend": "native"}}
    summary = run(tmp_path, json.dumps({"duration": "1s", "warmup": "45s", "nodes": nodes})).summary
    assert summary["nodes"]["b"]["role"] == "leader"
    assert any(warning.startswith("a did not answer `ot state`") for warning in summary["warnings"])


def resolved(plain, node=(), **keys):
    nodes = {"a": image(plain, position=[0, 0], **dict(node)), "b": {"position": [5, 0]}}
    return scenario_from_mapping({"duration": "10s", "nodes": nodes, **keys})


def typed(*lines):
    return [{"at": "1s", "console": {"node": "a", "send": line}} for line in lines]


@pytest.mark.parametrize(
    ("node", "keys", "cli"),
    [
        ({}, {}, "openthread"),
        ({}, {"warmup": "1s"}, "openthread"),
        ({"ready": "leader"}, {}, "off"),
        ({"boot_commands": ["ifconfig up"]}, {"warmup": "1s"}, "off"),
        ({}, {"warmup": "1s", "events": typed("dataset commit active")}, "off"),
        ({}, {"warmup": "1s", "events": typed("thread stop", "thread start")}, "openthread"),
        ({}, {"warmup": "1s", "events": typed("diag start")}, "off"),
        ({"boot_commands": ["ifconfig up"]}, {}, "openthread"),
        ({"ready": "x"}, {"flows": {"f": {"from": "b", "to": "a", "protocol": "ping"}}}, "openthread"),
        ({"cli": False}, {"warmup": "1s"}, "off"),
        ({"cli": True, "ready": "x"}, {}, "openthread"),
    ],
)
def test_a_scenario_that_starts_thread_itself_is_left_to_do_so(plain, node, keys, cli):
    assert resolved(plain, node, **keys).nodes["a"].cli == cli


@pytest.mark.parametrize(
    ("flows", "cause"),
    [
        ([("a", "b", "coap", {})], "must be `ping`, `udp` or `log`"),
        ([("b", "a", "udp", {"reply": "8B"})], "answers no datagram by itself"),
        ([("a", "b", "udp", {"size": "200B", "reply": "8B"})], "has one socket"),
        ([("a", "b", "udp", {"size": "200B"}), ("b", "a", "udp", {})], "has one socket"),
        ([("a", "b", "ping", {"every": "30ms"})] * 2, "less than 20ms for each"),
    ],
)
def test_a_flow_that_a_cli_cannot_run_is_refused(plain, flows, cause):
    keys = ("from", "to", "protocol", "traffic")
    with pytest.raises(InputError, match=cause):
        resolved(plain, flows={f"f{n}": dict(zip(keys, flow, strict=True)) for n, flow in enumerate(flows)})


def test_an_image_that_cannot_route_is_an_end_device(tmp_path, plain):
    minimal = tmp_path / "mtd.elf"
    minimal.write_bytes(plain.read_bytes().replace(b"routerselectionjitter", b"-" * 21))
    assert resolved(minimal).nodes["a"].role == "end-device"
    with pytest.raises(InputError, match="minimal Thread device"):
        resolved(minimal, {"role": "router"})
