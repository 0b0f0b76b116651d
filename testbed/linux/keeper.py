"""The process that lives in the namespace. It sets the network up, and runs the user's command.

When its socket to the controller closes, for whatever reason, it ends all that it started, and the kernel
removes the namespace. It is run as a script, so it imports nothing of the testbed.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress

from pyroute2 import IPRoute, NetlinkError

# linux/if_tun.h
_TUNSETIFF = 0x400454CA
_IFF_TUN = 0x0001
_IFF_NO_PI = 0x1000

_DEVICE = "mesh0"
_QUEUE_PACKETS = 32  # 0.4 s of the border router's line
_GRACE_S = 2


def main(descriptor: int, address: str, mesh: str, mtu: int, hosts_file: str, command: str | None) -> None:
    controller = socket.socket(fileno=descriptor)
    try:
        device = _make_device(address, mesh, mtu)
    except (OSError, NetlinkError) as error:
        sys.exit(f"cannot make a TUN device: {error}")
    if status := subprocess.call(["mount", "--no-mtab", "--bind", hosts_file, "/etc/hosts"]):
        sys.exit(status)
    socket.send_fds(controller, [b"ready"], [device])
    os.close(device)
    _, streams, _, _ = socket.recv_fds(controller, 16, 3)
    if command is not None and streams:
        _run(command, streams, controller)


def _make_device(address: str, mesh: str, mtu: int) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", _DEVICE.encode(), _IFF_TUN | _IFF_NO_PI))
    index = socket.if_nametoindex(_DEVICE)
    with IPRoute() as network:
        network.link("set", index=socket.if_nametoindex("lo"), state="up")
        network.link("set", index=index, mtu=mtu, txqlen=_QUEUE_PACKETS, state="up")
        network.addr("add", index=index, address=address, prefixlen=128)
        network.route("add", dst=mesh, oif=index)
    return device


def _run(command: str, streams: list[int], controller: socket.socket) -> None:
    stdin, stdout, stderr = streams
    process = subprocess.Popen(
        command,
        shell=True,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env=os.environ | {"no_proxy": "*"},  # no proxy can be reached from here
        start_new_session=True,
    )

    def report_end() -> None:
        # It is not reaped, so its number stays that of its group until the group is ended.
        end = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert end
        with suppress(OSError):
            controller.send(b"%d" % (end.si_status + (0 if end.si_code == os.CLD_EXITED else 128)))

    waiter = threading.Thread(target=report_end)
    waiter.start()
    with suppress(OSError):
        controller.recv(1)
    os.killpg(process.pid, signal.SIGTERM)
    waiter.join(_GRACE_S)
    os.killpg(process.pid, signal.SIGKILL)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
