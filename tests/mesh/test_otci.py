"""OpenThread's own client, from the pinned tree, drives the nodes."""

import importlib
import re

import pytest
from support.meshes import PAIR, assert_repeats

import testbed
from testbed.toolchain import packages


@pytest.fixture
def otci(monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.syspath_prepend(packages.openthread_source() / "tools" / "otci")
    return importlib.import_module("otci")


def test_a_script_forms_a_network_of_its_own_and_it_is_repeated(otci):
    with testbed.start(PAIR | {"join": "manual"}) as mesh:
        first, second = (testbed.connect_otci(mesh, name) for name in "ab")
        assert isinstance(first, otci.OTCI)
        assert (first.get_state(), mesh.partitions) == ("disabled", [])
        first.factory_reset()
        first.dataset_init_buffer()
        first.dataset_set_buffer(network_name="our own", channel=15, panid=0x1234)
        first.dataset_commit_buffer("active")
        second.set_dataset_bytes("active", first.get_dataset_bytes("active"))
        second.set_router_selection_jitter(1)
        for node in (first, second):
            node.ifconfig_up()
            node.thread_start()
            node.wait(20)

        assert [node.get_state() for node in (first, second)] == ["leader", "router"]
        assert (second.get_channel(), second.get_network_name()) == (15, "our own")
        assert list(first.get_router_table()) == sorted(node.get_router_id() for node in (first, second))
        assert second.ping(first.get_ipaddr_mleid(), count=3)["received_packets"] == 3
        assert second.get_ipaddr_mleid() == mesh.nodes["b"].addresses[0]

        heard = []
        first.set_line_read_callback(heard.append)
        first.udp_open()
        first.udp_bind("::", 1234)
        second.udp_open()
        second.udp_send(first.get_ipaddr_mleid(), 1234, text="hello")
        first.wait(3, expect_line=re.compile(r".*hello"))
        assert "hello" in heard[-1]

        mesh.add_flow("pings", {"from": "a", "to": "b", "protocol": "ping"})
        first.wait(5)
    assert mesh.result.figures["flows.pings.delivered"] == 5
    assert mesh.result.summary["warnings"] == []
    assert_repeats(mesh.result)


def test_refusals_and_timeouts_are_otcis_own_errors(otci):
    with testbed.start(PAIR) as mesh:
        node = testbed.connect_otci(mesh, "a")
        node.set_execute_command_retry(0)
        with pytest.raises(otci.errors.CommandError, match="InvalidCommand"):
            node.execute_command("nonsense")
        with pytest.raises(otci.errors.ExpectLineTimeoutError):
            node.execute_command("ping fd00::99", timeout=1)
        assert node.get_state() == "leader"
