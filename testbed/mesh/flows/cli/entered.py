"""What the controller has had a command line send, so that its packets can be told in the capture."""

from array import array
from bisect import bisect
from collections.abc import Iterable

_SEARCHED = 4096  # messages


class Entered:
    """A packet has a mark, which comes round again: a ping's identifier, or a datagram's port and tag."""

    def __init__(self) -> None:
        self._times_ns, self._marks, self._members, self._sequences = (array("q") for _ in range(4))

    def add(
        self, time_ns: int, mark: tuple[int, ...], peer: bytes, member: int, sequences: Iterable[int]
    ) -> None:
        for sequence in sequences:
            self._times_ns.append(time_ns)
            self._marks.append(_digest(mark, peer))
            self._members.append(member)
            self._sequences.append(sequence)

    def find(self, time_ns: int, mark: tuple[int, ...], peer: bytes, member: int) -> list[int]:
        """The messages of the last line with that mark before then, if it was that member's."""
        end = bisect(self._times_ns, time_ns)
        earlier = self._marks[max(0, end - _SEARCHED) : end][::-1]
        if (digest := _digest(mark, peer)) not in earlier:
            return []
        last = end - 1 - earlier.index(digest)
        first = bisect(self._times_ns, self._times_ns[last] - 1)
        return self._sequences[first : last + 1].tolist() if self._members[last] == member else []


def _digest(mark: tuple[int, ...], peer: bytes) -> int:
    return hash((*mark, int.from_bytes(peer[-8:])))
