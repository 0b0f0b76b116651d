"""The controller's end of the console of one of our own firmware's nodes."""

import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.errors import RunError
from testbed.simulation.clocks import Crystal, crystals
from testbed.simulation.simulation import Simulation
from testbed.wire import board, console, framing, link

_BYTE_NS = 10 * MICROSECOND  # at 1 Mbaud
_WAKE_NS = MILLISECOND
_ANSWER_WITHIN_NS = SECOND // 2
_MOST_TRIES = 10
_CLOCK_MEMORY_NS = 20 * SECOND  # crystals that differ by 50 ppm drift apart by 1 ms in this time


class Console:
    """Gives commands until they are answered, and puts records on the simulated clock."""

    def __init__(self, simulation: Simulation, number: int) -> None:
        self.boot_ns: int | None = None  # when the node's own clock read zero
        self.crystal = (
            Crystal()
            if number == link.SERVER_NODE
            else crystals(simulation.scenario, simulation.names[number]).sleep
        )
        self.damaged_frames = 0
        self.on_command: Callable[[], None] = lambda: None  # when it begins to wait for an answer
        self.is_on_board = (
            number != link.SERVER_NODE and simulation.names[number] in simulation.scenario.boards
        )
        self._boot_bounds: deque[tuple[int, int]] = deque()  # when each was seen, and the bound
        self._simulation = simulation
        self._number = number
        self._decoder = framing.Decoder()
        self._stamps = itertools.count(1)
        self._unanswered: dict[int, console.Message] = {}
        self._retry_ns = 0
        self._tries = 0
        self._last_sent_stamp = 0
        self._batch_address = 0
        self._unsent: Counter[framing.Record] = Counter()  # seen in its batch, and not yet on its console

    @property
    def is_waiting(self) -> bool:
        return bool(self._unanswered)

    @property
    def is_deaf(self) -> bool:
        return self._tries > _MOST_TRIES

    def node_time_us(self, time_ns: int) -> int:
        """What the node's clock shows at that true time."""
        assert self.boot_ns is not None
        return max(0, self.crystal.own_ns(time_ns - self.boot_ns) // MICROSECOND)

    def give(self, command: console.Message) -> None:
        self._unanswered[next(self._stamps)] = command
        self.on_command()

    def give_at_once(self, command: console.Message, not_before_ns: int = 0) -> None:
        """For a short command that need not wait for earlier ones. A board's line takes one at a time."""
        stamp = next(self._stamps)
        self._unanswered[stamp] = command
        self.on_command()
        if self.is_on_board:
            self.transmit()
        else:
            soonest_ns = self._simulation.now_ns + link.LOOKAHEAD_NS + _WAKE_NS
            self.type(framing.encode(command, stamp), max(soonest_ns, not_before_ns))

    def transmit(self) -> None:
        """Sends what is unanswered, as far as the node's buffer takes it."""
        now_ns = self._simulation.now_ns
        if not self._unanswered or now_ns < self._retry_ns:
            return
        burst = b""
        for stamp, command in self._unanswered.items():
            frame = framing.encode(command, stamp)
            # The other half is for a border router's packets.
            if (
                len(burst) + len(frame) >= console.RECEIVE_BUFFER_BYTES // 2
                and self._number != link.SERVER_NODE
            ):
                break
            burst += frame
            self._last_sent_stamp = stamp
            if self.is_on_board:
                break  # a real line loses frames, and the order of commands matters
        self.type(burst, now_ns + link.LOOKAHEAD_NS + _WAKE_NS)
        self._retry_ns = now_ns + _ANSWER_WITHIN_NS
        self._tries += 1

    def type(self, data: bytes, at_ns: int) -> None:
        wake_ns = max(at_ns - _WAKE_NS, self._simulation.soonest_ns)
        self._simulation.send(self._number, link.ConsoleInput(bytes([console.WAKE_BYTE])), wake_ns)
        self._simulation.send(self._number, link.ConsoleInput(data), at_ns)

    def type_lines(self, lines: Iterable[str], at_ns: int) -> None:
        """A line may reset the node, so it sends its records first. A frame at the end tells a sleepy node
        that no more is coming, so that it need not keep its UART on.
        """
        flush = framing.encode(console.Flush())
        self.type(flush + "".join(f"{line}\n" for line in lines).encode() + flush, at_ns)

    def unsent_records(self) -> list[tuple[int, console.Message]]:
        """What waits in its batch, read from its memory. A board's cannot be read."""
        if self.boot_ns is None or not self._batch_address or self.is_on_board:
            return []
        batch = self._simulation.peek(self._number, self._batch_address, 2 + console.BATCH_BYTES)
        self._unsent |= Counter(framing.decode_records(batch[2 : 2 + int.from_bytes(batch[:2], "little")]))
        return [(self.boot_ns + self._since_boot_ns(r), r.message) for r in self._unsent.elements()]

    def lose_power(self) -> None:
        self.restart(None)
        self._decoder = framing.Decoder()  # a frame that was cut off is no damage

    def read(self, data: bytes, end_ns: int) -> Iterator[tuple[int, bytes | console.Message]]:
        """Text and records, with their simulated times."""
        for part in self._decoder.feed(data):
            if isinstance(part, bytes):
                yield end_ns, part
            elif isinstance(part, framing.DamagedFrame):
                self.damaged_frames += 1
            else:
                if self._unsent:
                    self._unsent -= Counter(part.records)
                for record in part.records:
                    since_boot_ns = self._since_boot_ns(record)
                    latest_boot_ns = end_ns - len(part.raw) * _BYTE_NS - since_boot_ns
                    if isinstance(record.message, console.Booted):
                        self.restart(latest_boot_ns)
                        self._batch_address = record.message.batch_address
                    elif isinstance(record.message, board.Spent) and self.boot_ns is not None:
                        self._align_clock(end_ns, latest_boot_ns)
                    elif isinstance(record.message, console.Answer):
                        self._take_answer(record.message)
                    known_ns = end_ns if self.boot_ns is None else self.boot_ns + since_boot_ns
                    yield known_ns, record.message

    def take(self, time_us: int, record: console.FlowRecord, end_ns: int) -> int:
        """A record that the air has taken out of its frame. Returns its simulated time."""
        if self._unsent:
            self._unsent -= Counter([framing.Record(time_us, record)])
        return end_ns if self.boot_ns is None else self.boot_ns + self.crystal.true_ns(time_us * MICROSECOND)

    def restart(self, boot_ns: int | None) -> None:
        self.boot_ns = boot_ns
        self._boot_bounds.clear()
        self._unanswered.clear()
        self._unsent.clear()
        self._tries = self._retry_ns = 0

    def _since_boot_ns(self, record: framing.Record) -> int:
        return self.crystal.true_ns(record.time_us * MICROSECOND)

    def _align_clock(self, now_ns: int, latest_boot_ns: int) -> None:
        """A record can only come late, so the least late of the recent ones tells the board's clock best."""
        self._boot_bounds.append((now_ns, latest_boot_ns))
        while self._boot_bounds[0][0] < now_ns - _CLOCK_MEMORY_NS:
            self._boot_bounds.popleft()
        self.boot_ns = min(bound_ns for _, bound_ns in self._boot_bounds)

    def _take_answer(self, answer: console.Answer) -> None:
        command = self._unanswered.pop(answer.stamp, None)
        self._tries = 0
        if command and self.is_on_board:
            self._retry_ns = 0
            self.transmit()
        elif not self._unanswered or next(iter(self._unanswered)) > self._last_sent_stamp:
            self._retry_ns = 0
        if command and answer.error:
            raise RunError(f"it refused {type(command).__name__} with OpenThread's error {answer.error}")
