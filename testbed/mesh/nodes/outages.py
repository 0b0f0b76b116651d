"""When each node was without power, and when it lost what it held."""

from bisect import bisect_left, insort
from collections import defaultdict

from testbed.wire.link import NEVER_NS


class Outages:
    def __init__(self) -> None:
        self._spans_ns: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._stops_ns: defaultdict[str, list[int]] = defaultdict(list)

    def note_stop(self, name: str, time_ns: int) -> None:
        """It has lost its power, or was reset."""
        insort(self._stops_ns[name], time_ns)

    def next_stop_ns(self, name: str, since_ns: int) -> int:
        stops_ns = self._stops_ns[name]
        return stops_ns[at] if (at := bisect_left(stops_ns, since_ns)) < len(stops_ns) else NEVER_NS

    def was_off(self, name: str, time_ns: int) -> bool:
        return self.off_ns(name, time_ns, time_ns + 1) > 0

    def begin(self, name: str, time_ns: int) -> None:
        self._spans_ns[name].append((time_ns, NEVER_NS))

    def end(self, name: str, time_ns: int) -> None:
        if self.is_off(name):
            self._spans_ns[name][-1] = (self._spans_ns[name][-1][0], time_ns)

    def is_off(self, name: str) -> bool:
        return bool(spans_ns := self._spans_ns[name]) and spans_ns[-1][1] == NEVER_NS

    def off_ns(self, name: str, start_ns: int, end_ns: int) -> int:
        return sum(
            max(0, min(on_ns, end_ns) - max(off_ns, start_ns)) for off_ns, on_ns in self._spans_ns[name]
        )
