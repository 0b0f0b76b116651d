"""A link survey: each probe in turn broadcasts on each channel, and all others count what they hear."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import product

from msgspec import structs

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.errors import InputError
from testbed.mesh.mesh import Mesh
from testbed.scenario.limits import MAX_TRACE_ROWS
from testbed.scenario.model import ProbeFirmware, Scenario
from testbed.simulation.identity import probe_address
from testbed.wire import console

_WARMUP_NS = 3 * SECOND  # a board restarts in this time
_FRAME_EVERY_NS = 5 * MILLISECOND  # the longest frame takes 4.3 ms
_LEAD_NS = 300 * MILLISECOND  # for all to change channel
_TAIL_NS = 200 * MILLISECOND
_BROADCAST = b"\xff\xff"
_MOST_TURNS = 2**16  # a turn's number is its flow's


@dataclass(frozen=True)
class _Turn:
    channel: int
    sender: str


class Survey:
    """Run its `scenario` with its `on_start` and `on_second`. Then `lines` gives the K7 trace."""

    def __init__(
        self, site: Scenario, channels: Sequence[int], frames: int, size_bytes: int, rounds: int
    ) -> None:
        count = rounds * len(channels) * len(site.nodes)
        if len(site.nodes) < 2:
            raise InputError("a survey needs two nodes or more")
        if count > _MOST_TURNS or count * (len(site.nodes) - 1) > MAX_TRACE_ROWS:
            raise InputError(f"the limits are {_MOST_TURNS:,} turns and {MAX_TRACE_ROWS:,} rows; survey less")
        if site.air == "simulated":
            raise InputError("a survey takes either no boards, or only boards on real air")
        self._frames, self._size_bytes, self._channels = frames, size_bytes, channels
        self._turns = [_Turn(*turn) for turn in product(channels, site.nodes)] * rounds
        self._turn_ns = math.ceil((_LEAD_NS + frames * _FRAME_EVERY_NS + _TAIL_NS) / SECOND) * SECOND
        self._collected = 0
        self._sent: Counter[int] = Counter()
        self._heard: Counter[tuple[int, str]] = Counter()
        self._rssi_sums_dbm: Counter[tuple[int, str]] = Counter()
        self._boots: dict[tuple[int, str], int | None] = {}
        self._absent: set[tuple[int, str]] = set()
        self.scenario = replace(
            site,
            nodes={
                n: replace(
                    v, firmware=ProbeFirmware(), role="router", parent=None, ready=None, drift_ppm=None
                )
                for n, v in site.nodes.items()
            },
            flows={},
            expect={},
            events=tuple(event for event in site.events if event.action.suits_probes and not event.has_roles),
            warmup_ns=_WARMUP_NS,
            duration_ns=count * self._turn_ns + SECOND,
            drain_ns=0,
            clock=datetime.now().replace(microsecond=0) if site.air == "real" else site.clock,
        )

    def on_start(self, mesh: Mesh) -> None:
        mesh.experiment.network.on_other_record = self._count

    def on_second(self, mesh: Mesh) -> None:
        number, rest_ns = divmod(mesh.control.now_ns - _WARMUP_NS, self._turn_ns)
        if mesh.control.now_ns == _WARMUP_NS + self.scenario.duration_ns:
            self._collected = len(self._turns)
        if rest_ns or not 0 <= number <= len(self._turns):
            return
        self._collected = max(
            0, number - 1
        )  # the answers to this turn's commands bring the last one's records
        for node in mesh.experiment.network.probes:
            # A node that was away for a part of a turn says nothing about its links.
            if not node.has_booted or self._boots.pop((number - 1, node.name), None) != node.boots:
                self._absent.add((number - 1, node.name))
            self._boots[number, node.name] = node.boots if node.has_booted else None
            turn = self._turns[min(number, len(self._turns) - 1)]
            power_dbm = self.scenario.nodes[node.name].tx_power_dbm
            node.give(
                ("tune", number), console.ConfigureProbe(turn.channel, power_dbm, probe_address(node.number))
            )
            if node.name == turn.sender and node.has_booted and number < len(self._turns):
                node.give(
                    number,
                    self._broadcasts(number, node.console.node_time_us(mesh.control.now_ns + _LEAD_NS)),
                )
            node.console.transmit()

    def lines(self, location: str) -> Iterator[str]:
        """The RSSI is given for a sender at 0 dBm, because the header has one power for all nodes."""
        scenario = self.scenario
        yield json.dumps(
            {
                "location": location,
                "start_date": self._start_of(0),
                "stop_date": self._start_of(self._collected),
                "node_count": len(scenario.nodes),
                "channels": list(self._channels),
                "interframe_duration": _FRAME_EVERY_NS // MILLISECOND,
                "tx_length": self._size_bytes,
                "txpower": 0,
                "air": scenario.air or "simulated",
            }
        )
        yield "datetime,src,dst,channel,mean_rssi,pdr,tx_count"
        for (number, turn), target in product(enumerate(self._turns[: self._collected]), scenario.nodes):
            sent, heard = self._sent[number], self._heard[number, target]
            if (
                sent
                and target != turn.sender
                and not {(number, target), (number, turn.sender)} & self._absent
            ):
                moment = self._start_of(number)
                power_dbm = scenario.nodes[turn.sender].tx_power_dbm
                rssi = f"{self._rssi_sums_dbm[number, target] / heard - power_dbm:.2f}" if heard else ""
                ratio = min(heard / sent, 1)
                yield f"{moment},{turn.sender},{target},{turn.channel},{rssi},{ratio:.4f},{sent}"

    def _start_of(self, turn_number: int) -> str:
        """As K7's definition spells a time."""
        moment = self.scenario.clock + timedelta(seconds=turn_number * self._turn_ns / SECOND)
        return f"{moment:%Y-%m-%d %H:%M:%S}"

    def _broadcasts(self, number: int, start_us: int) -> console.StartFlow:
        return structs.replace(
            console.StartFlow.zeroed(),
            flow=number,
            transport=console.Transport["FRAMES"],
            is_source=True,
            peer=_BROADCAST,
            start_us=start_us,
            stop_us=start_us + self._frames * _FRAME_EVERY_NS // MICROSECOND,
            every_us=_FRAME_EVERY_NS // MICROSECOND,
            size_bytes=self._size_bytes,
            burst=1,
        )

    def _count(self, name: str, record: console.Message) -> None:
        if isinstance(record, console.MessageSent):
            self._sent[record.flow] += 1
        elif isinstance(record, console.BroadcastHeard):
            self._heard[record.flow, name] += 1
            self._rssi_sums_dbm[record.flow, name] += record.rssi_dbm
