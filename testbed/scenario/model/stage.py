"""All that an event's effect can do to a running mesh. Times count from power-on."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from testbed.basics import SECOND
from testbed.wire import link

T = TypeVar("T")


class Occurrence(NamedTuple):
    start_ns: int
    end_ns: int  # `link.NEVER_NS` without a `for`
    seed: int  # the same for all occurrences of one event
    culprit: int = link.NO_NODE  # the number by which the air names the event


class ExpectedAnswer(NamedTuple):
    pattern: re.Pattern[str]
    within_ns: int
    event: int = 0  # its place in the scenario's list, which the stage fills in


class DatasetChange(NamedTuple):
    channel: int | None
    changes_key: bool
    key: bytes | None  # None: one is drawn
    delay_ns: int
    network: str | None = None

    @staticmethod
    def least_delay_ns(changes_key: bool) -> int:
        """What a leader grants another node: OpenThread's DelayTimerTlv::kDefaultDelay and kMinDelay."""
        return (300 if changes_key else 30) * SECOND


class Stage(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """The nodes, in the order of their numbers in the air."""

    @property
    def midnight_ns(self) -> int:
        """The last midnight of the scenario's `clock` before measuring starts."""

    def later(self, time_ns: int, act: Callable[[int], None]) -> None:
        """Calls `act` with that time, a moment before it, even in the drain. NEVER_NS never comes."""

    def send(self, message: link.Message, time_ns: int | None = None, node: str | None = None) -> None:
        """To the air, or to a node's host. Without a time, it holds at once."""

    def power_off(self, node: str, start_ns: int, end_ns: int) -> None:
        """Outages may overlap: the node boots when the last has ended."""

    def reset(self, node: str, time_ns: int) -> None: ...

    def factory_reset(self, node: str, time_ns: int) -> None:
        """A node that is off erases its settings when it next boots."""

    def change_dataset(self, change: DatasetChange, time_ns: int) -> None:
        """As soon as the mesh has a leader."""

    def type_line(
        self, node: str, text: str, time_ns: int, expected: ExpectedAnswer | None = None
    ) -> None: ...

    def drop(
        self, node: str, occurrence: Occurrence, rate: float, sender: str = "", burst_frames: float = 0
    ) -> None:
        """Has the node's firmware drop packets, or with `sender` that node's frames, through any reboot."""

    def memory(self, kind: type[T]) -> T:
        """This run's one `kind()`, for what several events of a kind share."""

    def running(self, kind: type[T]) -> T | None:
        """The running part of a scheme or a service, by its class. None if this run has none."""
