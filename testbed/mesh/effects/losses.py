"""Tells nodes when to drop whole packets, and boards on real air when to drop frames."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.mesh.effects.agenda import Agenda
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.simulation.identity import derive, eui64
from testbed.simulation.simulation import Simulation
from testbed.wire import board, console

_NO_SHORT_ADDRESS = 0xFFFE


class Loss(NamedTuple):
    start_ns: int
    end_ns: int
    node: str
    rate: float
    sender: str  # of the frames; empty for packets
    burst_frames: float  # 0: losses are independent


class Losses:
    def __init__(
        self, simulation: Simulation, nodes: Mapping[str, ManagedNode], agenda: Agenda, start_ns: int
    ) -> None:
        self._simulation = simulation
        self._scenario = simulation.scenario
        self._nodes = nodes
        self._agenda = agenda
        self._measuring_starts_ns = start_ns
        self._followed_ns = 0
        self._numbers = itertools.count()
        self._current: dict[str, list[tuple[int, Loss]]] = {}  # by node

    def add(self, loss: Loss) -> None:
        self._current.setdefault(loss.node, []).append((next(self._numbers), loss))
        self._give_commands(loss.node)

    def follow(self) -> None:
        """On whole seconds, a loss is given again if the node has rebooted, or its sender has a new address.

        Both are news, after which the air stops on the next one.
        """
        now_ns = self._simulation.now_ns
        if self._current and not now_ns % SECOND and now_ns > self._followed_ns:
            self._followed_ns = now_ns
            self._agenda.add(now_ns, self._give_again, notice_ns=0)

    def _give_again(self, _: int) -> None:
        for name in [*self._current]:
            self._give_commands(name)
            if not self._current[name]:
                del self._current[name]

    def _give_commands(self, name: str) -> None:
        node, now_ns = self._nodes[name], self._simulation.now_ns
        self._current[name] = current = [entry for entry in self._current[name] if entry[1].end_ns > now_ns]
        for place, (number, loss) in enumerate(current):
            short_address = self._nodes[loss.sender].short_address if loss.sender else None
            if node.has_booted and not node.has(key := ("loss", number, short_address)):
                twins = sum(other == loss for _, other in current[:place])
                node.give(key, self._command(number, loss, twins, short_address), at_once=True)

    def _command(self, number: int, loss: Loss, twins: int, short_address: int | None) -> console.Message:
        what = str((loss.start_ns - self._measuring_starts_ns, loss.rate, twins))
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
