"""The lines of the nodes' logs that a script has not looked at yet."""

from collections import defaultdict, deque
from typing import NamedTuple


class Line(NamedTuple):
    time_ns: int
    text: str
    is_note: bool  # the testbed wrote it, such as `[role: router]`


class UnreadLines(defaultdict[str, deque[Line]]):
    def __init__(self) -> None:
        super().__init__(deque)
        self.is_keeping = False  # a batch run reads none, and would only fill its memory

    def add(self, name: str, line: Line) -> None:
        if self.is_keeping:
            self[name].append(line)
