"""`--gdb` with the real gdb-multiarch."""

import os
import re
import socket
import subprocess

import pytest
from support.forked import command
from support.runs import TESTBED, line, run, write_scenario

from testbed.mesh.debugging.own_user import accept_own_user

SCENARIO = line(1, duration="2s", warmup="12s") + "drain: 1s\n"
COMMANDS = (
    "break phy_transmit if length > 100",
    "continue",
    "print length",
    "print/x psdu[0]",
    "print 'local_mac.c'::settings.pan_id == 0 || 'local_mac.c'::state == SENDING",
    "next",
    "stepi",
    "finish",
    "delete",
    "watch 'local_mac.c'::queued",
    "continue",
    "delete",
    "continue",
)


def test_a_breakpoint_leaves_the_run_as_it_was(tmp_path):
    plain = run(tmp_path / "plain", SCENARIO)
    arguments = ["run", write_scenario(tmp_path, SCENARIO), "--out", tmp_path / "out", "--gdb", "n1"]
    with subprocess.Popen(
        [*TESTBED, *arguments, "--gdb-port", "0"], stderr=subprocess.PIPE, text=True
    ) as ours:
        try:
            hint = next(text for text in ours.stderr if "gdb-multiarch" in text)
            image, target = re.search(
                r"gdb-multiarch (\S+) -ex '(target remote 127.0.0.1:\d+)'", hint
            ).groups()
            gdb = [
                "gdb-multiarch",
                "--batch",
                "--nx",
                image,
                *(f"--ex={each}" for each in (target, *COMMANDS)),
            ]
            said = subprocess.run(gdb, capture_output=True, text=True, timeout=300, check=True).stdout
            ours.communicate(timeout=300)
        finally:
            ours.kill()

    length, control = re.search(r"\$1 = (\d+).*\n\$2 = 0x(\w+)\n\$3 = 1\n", said).groups()
    first_long = plain.tshark("wpan-tap.data_length > 100", "wpan-tap.data_length", "wpan.fcf")
    assert (int(length), int(control, 16)) in {(int(size), int(fcf, 16) & 0xFF) for size, fcf in first_long}
    old, new = re.search(r"Old value = (\d+)\nNew value = (\d+)", said).groups()
    assert int(new) == int(old) + 1
    assert "exited normally" in said
    assert (ours.returncode, (tmp_path / "out" / "capture.pcap").read_bytes()) == (0, plain.capture)


def test_a_native_node_is_refused(tmp_path):
    done = command("run", write_scenario(tmp_path, SCENARIO), "--backend", "native", "--gdb", "n1")
    assert done.returncode == 2
    assert "--gdb needs a node that runs in Renode" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
@pytest.mark.parametrize(("user", "is_let_in"), [(0, True), (4321, False)])
def test_other_users_are_kept_out(user, is_let_in):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}; cat <&3"
        with subprocess.Popen(["bash", "-c", script], user=user, cwd="/"):
            connection = accept_own_user(listener)
            if connection:
                connection.close()
    assert bool(connection) == is_let_in
