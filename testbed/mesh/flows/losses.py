"""What is known of why one member's messages did not arrive."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import count, repeat
from typing import Self

from testbed.results.loss import Loss

Writer = Callable[[int | None, int | None, Loss], None]  # takes the sequence, and when it was due


class MemberLosses:
    """A loss is written once it is sure. Then only its cause is kept, and later only a count."""

    def __init__(self, source: str) -> None:
        self.write: Writer | None = None
        self.dropped = Counter[str]()  # by cause
        self.written: dict[int, str] = {}  # the causes, by sequence
        self.explained: dict[int, Loss] = {}
        self.for_now: dict[int, Loss] = {}  # of messages that are still followed
        self._source = source
        self._skipped: list[tuple[Iterable[int], int | None]] = []
        self._last_sent_ns: int | None = None
        self._next_sequence = 0

    def for_preview(self) -> Self:
        twin = copy(self)
        twin.write, twin.dropped, twin._skipped = None, copy(self.dropped), [*self._skipped]
        return twin

    def explain(self, sequence: int, loss: Loss) -> None:
        """It counts only if that message turns out to be lost."""
        self.explained[sequence] = loss

    def drop(self, sequence: int, time_ns: int, due_ns: int | None = None) -> None:
        """It has found the source's queue full."""
        loss = Loss(time_ns, self._source, "source_queue", "the source's queue was full")
        self.write_off(sequence, time_ns if due_ns is None else due_ns, loss)

    def write_off(self, sequence: int, due_ns: int, loss: Loss) -> None:
        """For a message that counts as sent, and is not among those under way."""
        self.dropped[self.written.get(sequence, loss.cause)] += 1
        if self.write and not self.written.pop(sequence, None):  # the air may have told of it first
            self.explained.pop(sequence, None)
            self.write(sequence, due_ns, loss)

    def on_sent(self, sequence: int, due_ns: int, *, has_arrived: bool) -> None:
        if sequence > self._next_sequence:
            self._skipped.append((range(self._next_sequence, sequence), self._last_sent_ns))
        self._next_sequence, self._last_sent_ns = max(self._next_sequence, sequence + 1), due_ns
        if not has_arrived and sequence in self.explained:
            self.settle(sequence, due_ns)

    def settle(self, sequence: int, due_ns: int) -> None:
        """For a message that is under way, and that has been explained."""
        if self.write and self.explained[sequence].cause != "unknown" and sequence not in self.written:
            loss = self.explained.pop(sequence)
            self.written[sequence] = loss.cause
            self.write(sequence, due_ns, loss)

    def forget(self, under_way: dict[int, int], before_ns: int) -> None:
        """Of the written losses that were due before then, it keeps only the count.

        The last stays under way, since a drain goes on while anything has not arrived.
        """
        for sequence in [*self.written][:-1]:
            if under_way.get(sequence, before_ns) < before_ns:
                del under_way[sequence]
                self.dropped[self.written.pop(sequence)] += 1
        for sequence, loss in [*self.explained.items()]:  # its source had reported these first
            if loss.cause == "source_queue" and loss.time_ns < before_ns and sequence not in under_way:
                del self.explained[sequence]

    def never_reported(self) -> Iterator[tuple[int, int | None]]:
        """The sequences that the source has skipped, and then those that it has not come to.

        With each goes the time of the last message before it that was reported.
        """
        for sequences, last_ns in (*self._skipped, (count(self._next_sequence), self._last_sent_ns)):
            yield from zip(sequences, repeat(last_ns))

    def written_causes(self, under_way: dict[int, int]) -> Counter[str]:
        return self.dropped + Counter(self.written[each] for each in self.written.keys() & under_way.keys())
