"""The tree of time: year, month, five days, day, six hours, hour. Hours count from 1970, in UTC."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from testbed.schemes.jedi.crypto.errors import JediError

HOUR_DEPTH = 6

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_HOUR = timedelta(hours=1)
_END_HOUR = (datetime(9999, 1, 1, tzinfo=UTC) - _EPOCH) // _HOUR
_SIXTH_GROUP_DAY = 26


def hour_of(time: datetime) -> int:
    """The hour that holds `time`. One without a zone is in UTC."""
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _HOUR


def time_of(hour: int) -> datetime:
    return _EPOCH + hour * _HOUR


def format_hour(hour: int) -> str:
    return f"{time_of(hour):%Y-%m-%dT%H:%M}Z"


def check_hour(hour: int) -> None:
    if not 0 <= hour < _END_HOUR:
        raise JediError("JEDI's times lie in the years 1970 to 9998")


@dataclass(frozen=True)
class Period:
    """A node of the tree. Depth 0 is all time."""

    depth: int
    start: int

    @classmethod
    def around(cls, hour: int, depth: int = HOUR_DEPTH) -> "Period":
        check_hour(hour)
        time = time_of(hour)
        day = time.replace(hour=0)
        starts = (
            _EPOCH,
            day.replace(month=1, day=1),
            day.replace(day=1),
            day.replace(day=min(day.day - (day.day - 1) % 5, _SIXTH_GROUP_DAY)),
            day,
            time.replace(hour=time.hour - time.hour % 6),
            time,
        )
        return cls(depth, hour_of(starts[depth]))

    @cached_property
    def hours(self) -> range:
        time = time_of(self.start)
        if self.depth == 0:
            end = _END_HOUR
        elif self.depth == 1:
            end = hour_of(time.replace(year=time.year + 1))
        elif self.depth == 2 or (self.depth == 3 and time.day == _SIXTH_GROUP_DAY):
            end = hour_of((time.replace(day=28) + timedelta(days=4)).replace(day=1))
        else:
            end = self.start + {3: 5 * 24, 4: 24, 5: 6, 6: 1}[self.depth]
        return range(self.start, end)

    def contains(self, other: "Period") -> bool:
        return self.depth <= other.depth and other.start in self.hours

    def children(self) -> Iterator["Period"]:
        return cover(self.hours, self.depth + 1)


ALL_TIME = Period(0, 0)


def cover(hours: range, least_depth: int = 1) -> Iterator[Period]:
    """The fewest periods that make up exactly these hours."""
    hour = hours.start
    while hour < hours.stop:
        around = (Period.around(hour, depth) for depth in range(least_depth, HOUR_DEPTH + 1))
        period = next(each for each in around if each.start == hour and each.hours.stop <= hours.stop)
        yield period
        hour = period.hours.stop
