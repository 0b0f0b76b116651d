"""A source on a command line. The controller makes its messages, as nodes/workloads/core/source.c would."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from ipaddress import IPv6Address
from itertools import count
from random import Random
from typing import Any, NamedTuple

from testbed.basics import MILLISECOND
from testbed.mesh.flows.cli.entered import Entered
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.stats import Window
from testbed.mesh.nodes.cli.node import CliNode
from testbed.mesh.nodes.cli.terminal import Answer, Talk
from testbed.results.loss import Loss
from testbed.results.sniffer.packets import Packet
from testbed.simulation.identity import derive
from testbed.wire.link import NEVER_NS

_NO_ADDRESS = "the target had no address yet"
_ENTERED_EARLY_NS = 30 * MILLISECOND  # the time of a line's last byte is reckoned, at the slowest rate
_CAUSES_OF_ERRORS = {
    "NoBufs": "source_queue",
    **dict.fromkeys(("NoRoute", "Detached", "InvalidState", "InvalidSourceAddress", "Drop"), "no_route"),
}


class Waiting(NamedTuple):
    sequence: int
    held_ns: int  # for the rest of its batch


class CliSource(FlowMember):
    source: CliNode

    def __init__(self, entered: Entered, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.refused: set[int] = set()  # the messages whose lines the CLI answered with an error
        self._entered = entered
        self._due_ns = NEVER_NS
        self._times_ns: Iterator[int] = iter(())
        self._batch: list[tuple[int, int]] = []  # each with the time at which it was made
        self._released: deque[Waiting] = deque()
        self._untyped: set[int] = set()  # of those under way
        self._has_stopped = self._is_talking = False
        self._boot = 0  # that those belong to
        self._address = ""  # of the target

    @property
    def next_ns(self) -> int:
        return NEVER_NS if self._has_stopped or not self.window else min(self._due_ns, self.stop_ns)

    @property
    def has_drained(self) -> bool:
        is_up = self.source.has_booted and self._boot == self.source.boots
        return (
            self._has_stopped
            and not (is_up and self._is_talking)
            and not (self.sees_arrivals and len(self._under_way) > len(self._untyped))
        )

    def unmade(self, until_ns: int) -> int:
        """The controller counts those too."""
        return 0

    def schedule(self, window: Window) -> None:
        super().schedule(window)
        self._times_ns = self._times()
        self._due_ns = next(self._times_ns)

    def hand_over(self, now_ns: int) -> None:
        if self.next_ns > now_ns:
            return
        peer = self._peer if self.source.has_booted else None
        if not peer or self._boot != self.source.boots:
            self.give_up_untyped(now_ns)
            self._batch, self._released, self._is_talking = [], deque(), False
            self._boot = self.source.boots
        while self._due_ns <= now_ns and self._due_ns < self.stop_ns:
            for _ in range(self._within_count(self.sent + self._traffic.burst) - self.sent):
                self._make(now_ns, is_lost=not peer)
            self._due_ns = next(self._times_ns)
        self._has_stopped = now_ns >= self.stop_ns or self.sent == self.flow.count
        self.finished_ns = now_ns if self._has_stopped else None
        if self._has_stopped or len(self._batch) >= self._traffic.batch:
            self._released += (Waiting(sequence, now_ns - made_ns) for sequence, made_ns in self._batch)
            self._batch = []
        if peer and self._released:
            self._address = str(IPv6Address(peer))
            if not self._is_talking:
                self._is_talking = True
                self.source.terminal.begin(self._take_turn())
            self.source.terminal.wake()

    def give_up_untyped(self, now_ns: int) -> None:
        """Those that still wait for their line will not get it."""
        if (down_ns := self.source.boot_ends_ns.get(self._boot)) is not None:
            loss = Loss(down_ns, self.source_name, "source_off", None)
        elif not self._peer:
            loss = Loss(now_ns, self.source_name, "no_route", _NO_ADDRESS)
        else:
            loss = Loss(now_ns, self.source_name, "under_way", "it waited for its line to be typed")
        for sequence in sorted(self._untyped):
            self.losses.write_off(sequence, self._under_way.pop(sequence), loss)
        self._untyped.clear()

    @abstractmethod
    def carried_by(self, packet: Packet, is_reply: bool) -> list[int]:
        """The numbers of its messages that a packet in the capture has, or answers."""

    @abstractmethod
    def _send(self) -> Talk:
        """Takes at least one of the released messages."""

    def _tell_source(self, now_ns: int) -> None:
        """It is told of each message by itself."""

    def _on_entered(self, messages: list[Waiting], time_ns: int, mark: tuple[int, ...]) -> None:
        """Their latency leaves out the time that they have waited for the console, and spent on it."""
        self._under_way.update((message.sequence, time_ns - message.held_ns) for message in messages)
        sequences = [message.sequence for message in messages]
        self._entered.add(time_ns, mark, IPv6Address(self._address).packed, self.number, sequences)
        self._untyped.difference_update(sequences)

    def _on_answer(self, messages: list[Waiting], answer: Answer) -> None:
        if cause := _CAUSES_OF_ERRORS.get((answer.error or "").rpartition(" ")[2]):
            for message in (each for each in messages if each.sequence in self._under_way):
                loss = Loss(answer.time_ns, self.source_name, cause, f"its CLI answered `{answer.error}`")
                self.refused.add(message.sequence)
                self.losses.explain(message.sequence, loss)

    def _marked(self, packet: Packet, is_reply: bool, mark: tuple[int, ...]) -> list[int]:
        peer = packet.start.source if is_reply else packet.start.destination
        return self._entered.find(packet.time_ns + _ENTERED_EARLY_NS, mark, peer, self.number)

    def _make(self, now_ns: int, *, is_lost: bool) -> None:
        if len(self._batch) + len(self._released) >= self.flow.queue_messages:
            self.queue_drops += 1
            loss = Loss(
                now_ns, self.source_name, "source_queue", "its CLI did not take the lines fast enough"
            )
            self.losses.write_off(self.sent, now_ns, loss)
            self.source.complaints[f"could not take the lines of flow {self.name} as fast as they came"] += 1
        elif not is_lost:
            self._batch.append((self.sent, now_ns))
            self._untyped.add(self.sent)
            self._under_way[self.sent] = now_ns
        elif self.source.has_booted:
            self.losses.write_off(self.sent, now_ns, Loss(now_ns, self.source_name, "no_route", _NO_ADDRESS))
        else:
            self.losses.write_off(self.sent, now_ns, Loss(now_ns, self.source_name, "source_off", None))
        self.sent += 1

    def _take_turn(self) -> Talk:
        yield from self._send()
        self._is_talking = bool(self._released)
        if self._is_talking:
            self.source.terminal.begin(self._take_turn())

    def _times(self) -> Iterator[int]:
        traffic = self._traffic
        is_poisson = traffic.arrivals == "poisson"
        draws = Random(
            derive(self._scenario.seed, "flow", self.name, self._stream if is_poisson else self.label)
        )
        time_ns = self.start_ns
        while is_poisson:
            yield (time_ns := time_ns + round(draws.expovariate(1 / traffic.every_ns)))
        for time_ns in count(self._first_ns, traffic.every_ns):
            # Each period that begins has its message, so jitter does not change their number.
            yield time_ns + int(draws.random() * max(0, min(traffic.jitter_ns, self.stop_ns - time_ns)))
