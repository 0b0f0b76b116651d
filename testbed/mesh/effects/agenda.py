"""What is still to be handed to the air and the nodes, in an order that does not depend on when it came."""

import heapq
import itertools
from collections.abc import Callable
from enum import IntEnum

from testbed.basics import MILLISECOND
from testbed.wire.link import NEVER_NS

NOTICE_NS = 8 * MILLISECOND


class Rank(IntEnum):
    """The order within one moment."""

    BEGINNING = 0
    SEQUEL = 1  # such as an end: a node stays off between two outages that touch
    LAST_BEGINNING = 2  # when it is known which nodes have power


class Agenda:
    def __init__(self) -> None:
        self._due: list[tuple[int, Rank, str, int, int, int, Callable[[int], None]]] = []
        self._order = itertools.count()

    @property
    def next_ns(self) -> int:
        return self._due[0][0] if self._due else NEVER_NS

    def add(
        self,
        time_ns: int,
        act: Callable[[int], None],
        rank: Rank = Rank.SEQUEL,
        place: tuple[str, int] = ("", 0),
        notice_ns: int = NOTICE_NS,
    ) -> None:
        """`act` is called with `time_ns`, `notice_ns` before it."""
        heapq.heappush(self._due, (time_ns - notice_ns, rank, *place, next(self._order), time_ns, act))

    def carry_out(self, now_ns: int) -> None:
        while self.next_ns <= now_ns:
            *_, time_ns, act = heapq.heappop(self._due)
            act(time_ns)

    def drop_beginnings(self) -> None:
        self._due = sorted(entry for entry in self._due if entry[1] is Rank.SEQUEL)
