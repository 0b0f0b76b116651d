"""Who can read one sensor's stored readings, and what each has read."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar


@dataclass
class ReaderStats:
    """One principal's."""

    decrypted: int = 0
    refused: int = 0
    last_decrypted_ns: int = 0

    @property
    def authentic(self) -> int | None:
        """How many are proven to be the sensor's own. None without signatures."""
        return None

    def count(self, arrival_ns: int, *, is_opened: bool) -> None:
        if is_opened:
            self.decrypted += 1
            self.last_decrypted_ns = max(self.last_decrypted_ns, arrival_ns)
        else:
            self.refused += 1


StatsT = TypeVar("StatsT", bound=ReaderStats, covariant=True)


class Readers(ABC, Generic[StatsT]):
    """Each principal tries every reading with its own keys."""

    def __init__(self, principals: Mapping[str, StatsT]) -> None:
        self.principals = principals
        self.damaged = 0  # messages that not even the authority can open
        self.counts: Counter[str] = Counter()  # by the fields of the scheme's `figures`

    @property
    def awaits_key(self) -> bool:
        """Whether readings have come that a wrapped key has yet to open. The run waits for it."""
        return False

    @abstractmethod
    def take(self, message: bytes, arrival_ns: int) -> Iterable[bytes]:
        """Takes a sealed reading or a wrapped key. Gives the readings that the authority can now open.

        Those count as delivered. A reading comes twice if the sensor has missed an acknowledgement.
        """
