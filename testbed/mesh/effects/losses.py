"""Tells nodes when to drop whole packets, and boards on real air when to drop frames."""

import heapq
import itertools
from collections.abc import Mapping
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.mesh.flows.stats import Window
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.scenario.events.model import Event, FrameLoss, PacketLoss
from testbed.scenario.events.resolving import LOSS_NOTICE_NS, carriers
from testbed.scenario.model import Scenario
from testbed.simulation.identity import derive, eui64
from testbed.wire import board, console

_NO_SHORT_ADDRESS = 0xFFFE


class _Loss(NamedTuple):
    start_ns: int
    end_ns: int
    node: str
    rate: float
    sender: str  # of the frames; empty for packets
    burst_frames: float  # 0: losses are independent


class Losses:
    def __init__(self, scenario: Scenario, window: Window, nodes: Mapping[str, ManagedNode]) -> None:
        self._scenario = scenario
        self._window = window
        self._nodes = nodes
        self._numbers = itertools.count()
        self._coming: list[tuple[_Loss, int]] = []
        self._current: list[tuple[int, _Loss]] = []
        for event in scenario.events:
            self.add(event)

    def add(self, event: Event) -> None:
        """Leaves other events aside. It must come before the node is due to be told."""
        if not isinstance(action := event.action, PacketLoss | FrameLoss):
            return
        burst_frames = action.burst_frames if isinstance(action, FrameLoss) else None
        for node, sender in carriers(action, self._scenario):
            for at_ns in event.starts_ns(self._scenario.duration_ns):
                start_ns = self._window.start_ns + at_ns
                end_ns = (
                    self._window.drain_end_ns + SECOND if event.for_ns is None else start_ns + event.for_ns
                )
                loss = _Loss(start_ns, end_ns, node, action.rate, sender or "", burst_frames or 0)
                heapq.heappush(self._coming, (loss, next(self._numbers)))

    def give_commands(self, now_ns: int) -> None:
        """One that has begun is given again after a reboot, or when its sender has a new address."""
        while self._coming and self._coming[0][0].start_ns <= now_ns + LOSS_NOTICE_NS:
            loss, number = heapq.heappop(self._coming)
            self._current.append((number, loss))
        self._current = [entry for entry in self._current if entry[1].end_ns > now_ns]
        for place, (number, loss) in enumerate(self._current):
            node = self._nodes[loss.node]
            short_address = self._nodes[loss.sender].short_address if loss.sender else None
            if node.has_booted and not node.has(key := ("loss", number, short_address)):
                twins = sum(other == loss for _, other in self._current[:place])
                node.give(key, self._command(number, loss, twins, short_address))

    def _command(self, number: int, loss: _Loss, twins: int, short_address: int | None) -> console.Message:
        what = str((loss.start_ns - self._window.start_ns, loss.rate, twins))
        seed = derive(self._scenario.seed, loss.sender or "packet loss", loss.node, what, size_bytes=4)
        start_us, stop_us = map(self._nodes[loss.node].console.node_time_us, (loss.start_ns, loss.end_ns))
        if not loss.sender:
            return console.DropPackets(start_us, stop_us, round(loss.rate * 1e6), seed)
        after_success = after_loss = loss.rate
        if loss.burst_frames:  # the chain of emulators/ns3/channel/link_effects.cc
            after_success = loss.rate / (1 - loss.rate) / loss.burst_frames
            after_loss = 1 - 1 / loss.burst_frames
        return board.DropFrames(
            number,
            eui64(self._scenario, loss.sender),
            _NO_SHORT_ADDRESS if short_address is None else short_address,
            start_us,
            stop_us,
            round(after_success * 1e6),
            round(after_loss * 1e6),
            seed,
        )
