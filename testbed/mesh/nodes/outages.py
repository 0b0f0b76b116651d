"""When each node was without power."""

from collections import defaultdict

from testbed.wire.link import NEVER_NS


class Outages:
    def __init__(self) -> None:
        self._spans_ns: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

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
