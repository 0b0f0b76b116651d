"""`packet_loss`: nodes drop whole packets, above the link's retries."""

from collections.abc import Iterator
from typing import Self

from testbed.scenario.events.kind import EventKind
from testbed.scenario.events.losses import BOARD_NOTICE_NS, memory_claim
from testbed.scenario.events.reading import NODES, Nodes, Reading
from testbed.scenario.keys import key, values
from testbed.scenario.model import OpenThreadFirmware, Scenario
from testbed.scenario.model.event import Claim
from testbed.scenario.model.event_views import Control
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.wire.console import MAX_PACKET_LOSSES


class PacketLoss(EventKind):
    kind = "packet_loss"
    example = "{node: gw, rate: 15%}"
    meaning = f"Drops whole IPv6 packets, both ways. At most {MAX_PACKET_LOSSES} for one node in any 3 s."
    control = Control(
        "Packet loss",
        "node",
        {"rate": "30%"},
        "Drops what the node itself sends, receives, or passes to or from the server. "
        "What it only relays is not affected; use Frame loss for that.",
    )
    works_on_real_air = True
    notice_on_boards_ns = BOARD_NOTICE_NS

    nodes: Nodes = key("node", NODES, "Those that drop them. They must run the built-in firmware.")
    rate: float = key("rate", values.SHARE, "The share of the packets that is lost.")

    def resolved(self, reading: Reading) -> Self:
        for name in self.nodes:
            if not isinstance(reading.scenario.nodes[name].firmware, OpenThreadFirmware):
                raise reading.at("node").error(f"node {name!r} does not run our OpenThread; use `frame_loss`")
        return self

    def claims(self, scenario: Scenario, for_ns: int | None) -> Iterator[Claim]:
        return (memory_claim(name, MAX_PACKET_LOSSES, "packet losses", for_ns) for name in self.nodes)

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        for name in self.nodes:
            stage.drop(name, occurrence, self.rate)

    @property
    def subjects(self) -> Nodes:
        return self.nodes

    @property
    def detail(self) -> str:
        return f"{self.rate * 100:g}%"
