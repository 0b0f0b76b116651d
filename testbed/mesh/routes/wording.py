"""The sentences of the warnings about a mesh's parts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from testbed.basics import SECOND, list_names

_SPLITS_DESCRIBED = 3
_MOST_NAMED_OF_THE_REST = 5


class Split(NamedTuple):
    parts: list[list[str]]  # the largest first
    start_ns: int
    end_ns: int
    cut_ns: int | None = None  # when the routes broke, if that was before its start

    def describe(self, when: Callable[[int], str], *, lasts: bool = False) -> str:
        main, *others = self.parts
        names = sorted(name for part in others for name in part)
        rest = list_names(main) if len(main) <= _MOST_NAMED_OF_THE_REST else f"the other {len(main)} nodes"
        length = seconds(self.end_ns - self.start_ns) + (", until the end" if lasts else "")
        cause = "" if self.cut_ns is None else f". The routes between them had broken {when(self.cut_ns)}"
        return f"the mesh split {when(self.start_ns)}: {were_cut_off(names)} {rest} for {length}{cause}"


class SplitList:
    """Those that have ended. The first few are described, and the rest are counted."""

    def __init__(self) -> None:
        self._first: list[Split] = []
        self._further_count = self._further_ns = 0

    def add(self, split: Split) -> None:
        if len(self._first) < _SPLITS_DESCRIBED:
            self._first.append(split)
        else:
            self._further_count += 1
            self._further_ns += split.end_ns - split.start_ns

    def warnings(self, when: Callable[[int], str]) -> Iterator[str]:
        for split in self._first:
            yield split.describe(when)
        if self._further_count:
            times = "once more" if self._further_count == 1 else f"{self._further_count} more times"
            yield f"the mesh split {times}, for {seconds(self._further_ns)} in all"


def were_cut_off(names: list[str]) -> str:
    return f"{list_names(names)} {'were' if len(names) > 1 else 'was'} cut off from"


def seconds(duration_ns: int) -> str:
    return f"{duration_ns / SECOND:.1f} s"
