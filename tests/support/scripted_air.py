"""Runs the real air with a host that only sends the frames of a script, as any firmware might."""

import socket
import struct
from functools import cache
from pathlib import Path

from testbed.scenario import scenario_from_mapping
from testbed.simulation import air
from testbed.simulation.connection import Connection
from testbed.simulation.processes import Process
from testbed.toolchain import builds
from testbed.toolchain.cache import cached, digest_files, run_tool
from testbed.wire import link
from testbed.wire.protocol import LINK

BROADCAST = 0xFFFF
MS = 1_000_000
_IDLE = (link.Idle(), 0, link.NEVER_NS)


@cache
def _host_library():
    source, common = (
        Path(__file__).with_name("scripted_host.c"),
        builds.source_root() / "emulators" / "common",
    )

    def build(folder):
        run_tool(["gcc", "-shared", "-fPIC", f"-I{common}", source, "-o", folder / "host.so"])

    return cached("scripted-host", [source.read_text(), digest_files(common)], build) / "host.so"


def _packed(messages):
    return b"".join(
        link.Header(len(message.pack()), LINK.kinds[type(message)], node, time_ns).pack() + message.pack()
        for message, node, time_ns in messages
    )


class Script:
    """Times are in ms. Every radio listens on its own channel whenever a frame starts."""

    def __init__(self, folder, links, channels=None):
        names = {name for pair in links for name in pair}
        self._folder = folder
        self._scenario = scenario_from_mapping(
            {
                "duration": "1s",
                "nodes": {name: {"channel": (channels or {}).get(name, 26)} for name in names},
                "links": [{"between": list(pair), "path_loss": "60dB"} for pair in links],
            },
            folder=folder,
        )
        self._names = air.node_order(self._scenario)
        self._requests, self._orders = [], []

    def send(self, at_ms, sender, source, target, pan=1, acked_by=""):
        wants_ack = target != BROADCAST
        self._transmit(
            at_ms, sender, struct.pack("<HBHHH2x", 0x8841 | wants_ack << 5, 7, pan, target, source)
        )
        if acked_by:
            self._transmit(at_ms + 1, acked_by, struct.pack("<HB2x", 2, 7))

    def tell(self, name, address):
        self._orders.append((link.UsesAddress(address), self._names.index(name), 0))

    def lose(self, sender, receiver, from_ms, to_ms, rate=1.0, burst=0.0):
        sides = bytes((name == sender) + 2 * (name == receiver) for name in self._names)
        self._orders.append(
            (link.AddLinkEffect(to_ms * MS, 1, 0, rate, burst, False, link.NO_NODE, sides), 0, from_ms * MS)
        )

    def rows(self, sender, duration_s=1):
        """The receiver and fate of each of that node's data frames."""
        ours, airs = socket.socketpair()
        (self._folder / "script").write_bytes(_packed([*self._requests, _IDLE]))
        host = builds.Program(
            (str(_host_library()), str(self._folder / "script"), str(len(_packed([_IDLE]))))
        )
        process = Process.started(builds.air(), [host], airs, self._folder)
        controller = Connection(ours)
        try:
            controller.receive()
            air.describe_channel(controller, self._scenario, {}, None)
            for order in [*self._orders, (link.PowerOn(), 0, 0)]:
                controller.send(*order)
            packed = b""
            for second in range(1, duration_s + 1):
                controller.send(link.RunUntil(), time_ns=second * 1000 * MS)
                while not isinstance(message := controller.receive().message, link.Reached):
                    packed += message.rows if isinstance(message, link.Arrivals) else b""
            controller.send(link.LastArrivals())
            packed += controller.receive().message.rows
        finally:
            controller.close()
            process.stop()
        names = dict(enumerate(self._names))
        return [
            (names.get(row["receiver"]), link.Fate(row["fate"]).name.lower())
            for row in sorted(link.Arrival.array(packed), key=lambda row: row["frame"])
            if names[row["sender"]] == sender and row["frame_type"] == 1
        ]

    def _transmit(self, at_ms, senders, psdu):
        for number, name in enumerate(self._names):
            tune = link.Tune(link.RadioMode.LISTEN, self._scenario.nodes[name].channel)
            self._requests.append((tune, number, at_ms * MS - 1))
            if name in senders:
                self._requests.append((link.Transmit(0, psdu), number, at_ms * MS))
