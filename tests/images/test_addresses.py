"""An image that chooses its own addresses is known by those that it sends with."""

import pytest
from support.runs import run

from testbed.mesh.flows.senders import read_address
from testbed.results.sniffer.lowpan import read_piece
from testbed.scenario.model import ImageFirmware, Node, Scenario
from testbed.simulation.identity import eui64
from testbed.toolchain import builds

pytestmark = pytest.mark.xdist_group("images with a CLI")

SCENARIO = r"""
duration: 4s
warmup: 14s
drain: 1s
nodes:
  sink: {{position: [0, 0], backend: native, role: border-router, boot_commands: [udp open, "udp bind :: 7"]}}
  a: {{position: [5, 0], id: 1, backend: native, boot_commands: [extaddr aabbccdd00000002, udp open]}}
  b:
    position: [0, 5]
    id: 2
    firmware: {{image: {image}, chip: nrf52840}}
    cli: on
    boot_commands: [extaddr 1122334455660001, udp open]
groups: {{senders: {{nodes: [a, b]}}}}
flow_defaults: {{from: senders, to: sink, protocol: log}}
flows:
  link-local: {{sent: '7 local(\d)', received: 'from (?P<address>\S+) \d+ local(\d)'}}
  unknown: {{sent: '7 wide(\d)', received: 'from (?P<address>\S+) \d+ wide(\d)'}}
  echo: {{from: b, to: sink, protocol: ping}}
  doomed: {{from: b, to: sink, protocol: ping, start: 3600ms}}
events:
  - {{at: 3500ms, packet_loss: {{node: sink, rate: 100%}}}}
  - {{at: 1s, console: {{node: a, send: "udp send ff02::1 7 local1"}}}}
  - {{at: 2s, console: {{node: b, send: "udp send ff02::1 7 local1"}}}}
  - {{at: 2.5s, console: {{node: b, send: "udp send ff02::1 7 local2"}}}}
  - {{at: 3s, console: {{node: a, send: "udp send ff03::1 7 wide1"}}}}
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run(tmp_path_factory.mktemp("addresses"), SCENARIO.format(image=builds.firmware()))


@pytest.fixture
def summary(result):
    return result.summary


def test_the_summary_has_the_addresses_on_the_air(summary):
    assert [summary["nodes"][name]["eui64"] for name in "ab"] == [
        "aa:bb:cc:dd:00:00:00:02",
        "11:22:33:44:55:66:00:01",
    ]


def test_a_sender_is_known_by_its_own_address_though_that_ends_like_anothers_id(summary):
    members = summary["flows"]["link-local"]["members"]
    assert [(members[name]["sent"], members[name]["delivered"]) for name in "ab"] == [(1, 1), (2, 2)]


def test_hops_are_counted_in_frames_that_are_secured_with_it(summary):
    assert summary["flows"]["echo"]["hops"] == 1


def test_a_logged_multicast_is_followed_to_its_target(result):
    hops = result.table("journeys").query("flow == 'link-local'")
    assert hops[["node", "next_node", "sequence", "has_arrived"]].values.tolist() == [
        ["a", "sink", 1, True],
        ["b", "sink", 1, True],
        ["b", "sink", 2, True],
    ]
    assert result.table("losses").query("flow == 'unknown'")["node"].tolist() == ["sink"]


def test_a_built_in_node_tells_why_it_dropped_an_images_packet(result):
    loss = result.table("losses").query("flow == 'doomed'")
    assert loss[["node", "cause", "detail"]].values.tolist() == [["sink", "injected", "packet_loss"]]


def test_an_address_that_tells_no_sender_gives_a_warning(summary):
    """A mesh-local EID is random."""
    assert any("flow unknown left out 1 lines that name no node" in line for line in summary["warnings"])


@pytest.mark.parametrize(
    "text",
    [
        "fe80::1322:3344:5566:1%7",
        "[2001:db8::1322:3344:5566:1]:8808",
        "fd00:0:0:0:1322:3344:5566:1",
        "13:22:33:44:55:66:00:01",
        "1322.3344.5566.0001",
        "0x1322334455660001",
    ],
)
def test_usual_spellings_give_one_address(text):
    assert read_address(text) == 0x1322334455660001


@pytest.mark.parametrize(
    ("udp", "is_followed"),
    [
        ("f0 1234 2268", True),
        ("f2 b9 2268", True),
        ("f1 2268 b9", True),
        ("f3 01", True),
        ("f2 bf 2268", True),
        ("f0 4d4c 4d4c", False),
        ("f3 ff", False),
    ],
)
def test_a_datagram_is_followed_however_its_ports_are_shortened(udp, is_followed):
    assert read_piece(bytes.fromhex(f"7e33 {udp} abcd"), b"", b"").start.is_threads_own != is_followed


def test_nodes_with_an_id_differ_in_either_end_of_an_nrf52840s_device_id(tmp_path):
    image = ImageFirmware(tmp_path / "app.elf", "nrf52840")
    nodes = {str(id): Node(id=id, firmware=image) for id in (1, 2, 258)}
    scenario = Scenario(duration_ns=1, sample_every_ns=1, nodes=nodes)
    addresses = [eui64(scenario, name).to_bytes(8) for name in nodes]
    assert len({address[:5] for address in addresses}) == 3  # what Zephyr takes
    assert addresses[2][3:].hex() == "0000000102"  # what Contiki-NG takes
