"""A run says what did not happen."""

import pytest
from support.runs import run

from testbed.basics import SECOND
from testbed.mesh.nodes.typed_lines import TypedLines

pytestmark = pytest.mark.xdist_group("warnings")

SCENARIO = """
duration: 1min
defaults: {backend: native}
topology: {star: 6, radius: 10}
groups:
  sensors: {nodes: [n1, n2, n3, n4], role: end-device}
flows:
  readings: {from: sensors, to: n0, protocol: udp}
  orders: {from: n0, to: sensors, protocol: coap, traffic: {every: 10s}}
  never: {from: n5, to: n0, protocol: udp, traffic: {every: 300d}}
events:
  - {at: 0s, attenuate: {node: n3, by: 80dB}}
  - {at: 5s, console: {node: n0, send: routr table}}
  - {at: 6s, console: {node: n0, send: router table}}
  - {at: 10s, console: {node: n1, send: "ping fdde::1 8 3"}}
  - {at: 11s, console: {node: n1, send: state}}
  - {at: 20s, for: 10s, power_off: n5}
  - {at: 20s, console: {node: n5, send: rloc16}}
  - {at: 25s, console: {node: n5, send: state}}
  - {at: 35s, console: {node: n5, send: state}}
"""


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    return run(tmp_path_factory.mktemp("warnings"), SCENARIO).summary


def test_silent_members_and_lines_that_were_not_carried_out_are_named(summary):
    assert summary["warnings"] == [
        "n3 was cut off from the mesh at 4.344 s, with no parent for 55.7 s, and had found none by the end",
        "the console command 'routr table' was refused (Error 35: InvalidCommand), at n0",
        "the console command 'state' was ignored while 'ping fdde::1 8 3' had no answer, at n1",
        "the console command 'rloc16' went to a node that was off, at n5",
        "the console command 'state' went to a node that was off, at n5",
        "flow never delivered nothing",
        "flow orders delivered nothing to n3",
        "flow readings delivered nothing from n3",
    ]


def test_what_delivered_nothing_has_no_hops(summary):
    assert (summary["flows"]["never"]["sent"], summary["flows"]["never"]["hops"]) == (0, None)
    members = summary["flows"]["readings"]["members"]
    assert [member["hops"] for member in members.values()] == [1, 1, None, 1]


def test_a_line_that_comes_before_the_node_has_booted_is_named(tmp_path):
    scenario = """
duration: 5s
warmup: 1s
nodes: {a: {}}
events: [{at: 1s, reset: a}, {at: 1010ms, console: {node: a, send: state}}]
"""
    warning = "the console command 'state' was not read by a node that was starting, at a"
    assert warning in run(tmp_path, scenario).summary["warnings"]


def test_boot_commands_that_were_carried_out_give_no_warning(tmp_path):
    scenario = r"""
duration: 5s
warmup: 10s
nodes: {a: {backend: native, boot_commands: [help, state, "rloc16\nversion\n"]}}
"""
    assert run(tmp_path, scenario).summary["warnings"] == []


def test_a_late_echo_takes_its_warning_back():
    typed = TypedLines({"a"})
    typed.add("a", SECOND, ["state"], is_off=False)
    assert len(typed.warnings(5 * SECOND)) == 1
    typed.read("a", 6 * SECOND, "> state")
    assert typed.warnings(9 * SECOND) == []


def test_an_images_error_is_blamed_only_on_lines_that_it_can_answer():
    typed = TypedLines(set())
    typed.add("a", SECOND, ["bogus", "help"], is_off=False)
    typed.read("a", SECOND, "Command not found")
    typed.add("a", 5 * SECOND, ["status"], is_off=False)
    typed.read("a", 60 * SECOND, "Error: no sensor")
    refused = "the console command 'bogus' or 'help' was refused (Command not found), at a"
    assert typed.warnings(61 * SECOND) == [refused]
