"""The nodes that have yet to start Thread, and whose turn it is."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from testbed.planning.capacity import MOST_ROUTERS
from testbed.planning.reach import Reach

# Every router that hears a joining node answers it. Without retries, this many take a quarter of a second.
_ANSWERS_PER_STEP = 40
# With the retries of routers at the edge of their range, they fill the air of a large mesh. Other networks'
# frames on top of that made routers lose their links in scenarios/five-thousand-nodes.yaml.
_WEIGHT_AMONG_STRANGERS = 2


class _Turn(NamedTuple):
    """They sort in the order in which they go."""

    is_child: bool
    place: int
    name: str
    after: str | None
    mesh: int


class Turns:
    """There is a queue behind each node that others wait for, so a step costs nothing for those in line."""

    def __init__(self, reach: Reach, waiting: Mapping[str, str | None]) -> None:
        """`waiting` has the node that each waits for, if any."""
        self._reach = reach
        self._count = len(waiting)
        self._queues: dict[str | None, dict[str, _Turn]] = {}
        for turn in sorted(self._turn(place, *each) for place, each in enumerate(waiting.items())):
            self._queues.setdefault(turn.after, {})[turn.name] = turn

    def __bool__(self) -> bool:
        return bool(self._queues)

    def take(
        self,
        has_booted: Callable[[str], bool],
        may_follow: Callable[[str], bool],
        guest: tuple[str, str | None] | None = None,
    ) -> list[str]:
        """Those that start now. `guest` is one more that is ready, with the node that it has waited for.

        Routers go first. Nodes that wait for nobody are not held back, nor do they hold others back.
        """
        guests = [self._turn(self._count, *guest)] if guest else []
        starting = [turn for turn in self._queues.get(None, {}).values() if has_booted(turn.name)]
        starting += (turn for turn in guests if not turn.after)
        answers: Counter[int] = Counter()

        def has_room(turn: _Turn) -> bool:
            return answers[turn.mesh] < _ANSWERS_PER_STEP

        lines: list[Iterator[_Turn]] = [(turn for turn in guests if turn.after)]
        for after, queue in self._queues.items():
            if after and may_follow(after):
                lines.append(takewhile(has_room, queue.values()))
        for turn in heapq.merge(*lines):
            if has_room(turn) and has_booted(turn.name):
                answers.update(self._answers_to(turn))
                starting.append(turn)
        for turn in starting:
            if turn not in guests:
                del self._queues[turn.after][turn.name]
                if not self._queues[turn.after]:
                    del self._queues[turn.after]
        return [turn.name for turn in starting]

    def _turn(self, place: int, name: str, after: str | None) -> _Turn:
        is_child = after is not None and name not in self._reach.routers
        return _Turn(is_child, place, name, after, self._reach.mesh_of(name))

    def _answers_to(self, turn: _Turn) -> dict[int, int]:
        """By mesh. They also take the air of other networks' meshes, as far as those are in range."""
        own = min(len(self._reach.routers_near(turn.name)), MOST_ROUTERS)
        others = self._reach.strangers_near(turn.name)
        weight = _WEIGHT_AMONG_STRANGERS if others else 1
        return {mesh: weight * min(own, count) for mesh, count in (*others.items(), (turn.mesh, own))}
