"""A stand-in among emulated nodes."""

import itertools
import select
import socket
import threading
from contextlib import suppress

import pytest
import serial
from support.charge import check_charge
from support.runs import ROOT, run

import testbed

EXAMPLE = ROOT / "scenarios" / "board.yaml"


class NoisyServer:
    """A lab's serial server on loopback, whose line damages one byte in 5,000."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._count = itertools.count(1)
        threading.Thread(target=self._relay, args=(port,), daemon=True).start()

    def _damaged(self, data):
        return bytes(byte if next(self._count) % 5000 else byte ^ 0x55 for byte in data)

    def _relay(self, port):
        with self._listener, self._listener.accept()[0] as client, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            with serial.Serial(str(port), 1_000_000, timeout=0) as line:
                while True:
                    if line in select.select([client, line], [], [])[0]:
                        client.sendall(self._damaged(line.read(4096)))
                    elif data := client.recv(4096):
                        line.write(self._damaged(data))
                    else:
                        return


def test_a_board_joins_through_emulated_routers_and_its_readings_arrive(tmp_path, stand_ins):
    port = stand_ins("c").folder / "c"
    swap = ("--set", "nodes.c.backend=board", "--set", f"nodes.c.port={port}")
    result = run(tmp_path, EXAMPLE, *swap, "--set", "duration=12s", "--set", "warmup=22s")
    readings, board = result.summary["flows"]["readings"], result.summary["nodes"]["c"]

    assert readings["delivered"] == readings["sent"] >= 11
    assert readings["hops"] == 2
    hops = result.table("journeys").query("has_arrived")
    assert hops.groupby("node")["sequence"].nunique().to_dict() == dict.fromkeys("bc", readings["sent"])
    assert "[parent: b]" in result.log("c")
    assert (result.table("frames").query("sender == 'c'")["fate"] == "injected_loss").any()
    assert board["link_retries"] > 0
    assert 0 < board["cpu_duty_cycle"] < 0.2
    assert 0 < board["radio_duty_cycle"] < 0.5
    check_charge(result.summary)
    assert board["charge_uc"]["retries"] > 0
    assert result.summary["warmup_wall_s"] >= result.summary["warmup_s"] - 0.1


def test_a_script_drives_a_board_as_it_does_any_node(tmp_path, stand_ins):
    swap = {
        "nodes.c.backend": "board",
        "nodes.c.port": stand_ins("c").folder / "c",
        "warmup": "1s",
        "drain": "1s",
    }
    with testbed.start(EXAMPLE, tmp_path / "out", overrides=swap) as mesh:
        board = mesh.nodes["c"]
        mesh.until(lambda: board.parent, timeout="1min")
        assert (board.role, board.parent.name) == ("child", "b")
        assert board.command("ipaddr mleid") == board.addresses[:1]
        mesh.add_flow("pings", {"from": "c", "to": "b", "protocol": "ping", "traffic": {"every": "300ms"}})
        mesh.until(lambda: mesh.figures["flows.pings.delivered"] >= 3, timeout="20s")
        mesh.inject({"power_off": "c", "for": "1s"})
        assert board.role == "off"
        with pytest.raises(testbed.CommandError, match="it is off"):
            board.command("state")
        mesh.until(lambda: board.role == "child", timeout="1min")
    assert mesh.result.status == "completed"


def test_a_board_on_a_noisy_line_to_a_lab_server_is_a_parent_and_the_border_router(tmp_path, stand_ins):
    url = NoisyServer(stand_ins("gw").folder / "gw").url
    scenario = f"""
duration: 10s
warmup: 20s
drain: 5s
nodes:
  gw: {{role: border-router, position: [0, 0], backend: board, port: "{url}"}}
  leaf: {{role: sleepy, position: [20, 0], backend: native, poll: 200ms}}
flows:
  up: {{from: leaf, to: server, protocol: tcp, traffic: {{every: 100ms, size: 82B}}}}
"""
    result = run(tmp_path, scenario)
    assert result.summary["flows"]["up"]["delivered"] > 20
    assert any("from gw were damaged" in warning for warning in result.summary["warnings"])
    assert not any("wrong bytes" in warning for warning in result.summary["warnings"])
