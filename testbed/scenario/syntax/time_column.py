"""A table's column of times, in the unit that its title names."""

import re
from decimal import Decimal

from testbed.basics import MICROSECOND, SECOND
from testbed.scenario.limits import MAX_TIME_NS
from testbed.scenario.syntax.table import Table, words
from testbed.scenario.syntax.units import TIME

_SPACING_TOLERANCE = 0.01  # times are rounded when they are printed
_MOST_SECONDS = 1e11  # since 1970, that is 1973 in milliseconds, and the year 5138 in seconds
_MOMENT = re.compile(r"\d{4}-\d\d-|.*\d:\d\d")
_UNITS = TIME.meanings() | {"micros": "us", "nanos": "ns"}
_LETTERS = ("m", "h", "d")  # which are units only beside a word for time
_NAME = re.compile(r"t|ts|\w*(time|stamp)s?|elapsed|epoch|date")
_UNIT_WORDS = "|".join(unit for unit in _UNITS if unit not in _LETTERS)
_RUN_TOGETHER = re.compile(rf"({_NAME.pattern}|offset|delta|clock)(?:in)?({_UNIT_WORDS})")
_OWN_UNITS = re.compile(r"\b(ticks?|cycles?|slots?|asn|jiffies|symbols?|ps)\b")
_NO_UNIT = {"utc", "unix", "epoch", "posix", "local", "rel", "relative", "abs", "absolute"}


def names_time(title: str) -> bool:
    return any(_NAME.fullmatch(word) for word in _words(title))


def is_time_title(title: str) -> bool:
    """`Zeit (ms)` is one, but not the heading `3 min in the lab`."""
    spaced = " ".join(_words(title))
    has_unit = bool(_units(title) or _OWN_UNITS.search(spaced))
    return names_time(title) or (has_unit and not re.search(r"\d", spaced))


def _words(title: str) -> list[str]:
    """Also parts `timeMs` and `timems`, and joins `milli seconds`."""
    spaced = " ".join(words(re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Zµμ])|(?<=\d)(?=\D)", " ", title)))
    spaced = re.sub(r"(milli|micro|nano) (?=sec)", r"\1", spaced)
    parted = (_RUN_TOGETHER.fullmatch(word) or word for word in spaced.split())
    return " ".join(part if isinstance(part, str) else f"{part[1]} {part[3]}" for part in parted).split()


def _units(title: str) -> set[str]:
    has_name = names_time(title)
    return {_UNITS[word] for word in _words(title) if word in _UNITS and (has_name or word not in _LETTERS)}


def _is_unclear(title: str) -> bool:
    """Two units, a multiple of one, a clock's own, or something else in a unit's place."""
    units, spaced = _units(title), " ".join(_words(title))
    if units:
        return len(units) > 1 or any(word in _UNITS for word in re.findall(r"\d (\w+)", spaced))
    bracketed = words(" ".join(re.findall(r"[(\[].*", title)))
    return bool(_OWN_UNITS.search(spaced) or set(bracketed) - _NO_UNIT)


class TimeColumn:
    def __init__(self, table: Table, title: str) -> None:
        self._table = table
        self._title = title
        self._is_unclear = _is_unclear(title)
        self._unit_ns = next((int(TIME.scales[unit]) for unit in _units(title)), None)
        self._first_ns = self._last_ns = self._step_ns = self._count = 0

    def add(self, cell: str) -> None:
        time_ns = self._read_ns(cell)
        step_ns = time_ns - self._last_ns
        if self._count == 0:
            self._first_ns = time_ns
        elif self._count == 1:
            if not MICROSECOND <= step_ns <= MAX_TIME_NS:
                raise self._table.error(f"time: {cell} must be from 1us to 365d after the row before")
            self._step_ns = step_ns
        elif abs(step_ns - self._step_ns) > self._step_ns * _SPACING_TOLERANCE:
            raise self._table.error(
                f"time: the rows must be evenly spaced, but {cell} is {TIME.write(step_ns)} after the row "
                f"before, and the first two are {TIME.write(self._step_ns)} apart"
            )
        self._last_ns = time_ns
        self._count += 1

    def read_ns(self, cell: str) -> int:
        """In place of `add`, for rows that need not be evenly spaced."""
        time_ns = self._read_ns(cell)
        self._count += 1
        return time_ns

    def sample_ns(self) -> int | None:
        return round((self._last_ns - self._first_ns) / (self._count - 1)) if self._count > 1 else None

    def _is_days(self, cell: str) -> bool:
        """A spreadsheet has the dates from 1982 to 2064 as 30000 to 59999, and the time as their fraction."""
        fraction = r"([.,]\d*)?" if "date" in self._title.casefold() else r"[.,]\d{7,}"
        return bool(re.fullmatch(rf"[3-5]\d{{4}}{fraction}", cell))

    def _read_ns(self, cell: str) -> int:
        if _MOMENT.match(cell):
            return self._table.moment_ns(cell, "time", needs_day=False)
        if cell[-1:].isalpha() and cell[:1].isdigit():
            try:
                return round(TIME.read(cell))
            except ValueError as error:
                raise self._table.error(f"time: {error}") from None
        value = self._table.number(cell, "time")
        if self._unit_ns is None and not self._count and self._is_days(cell):
            raise self._table.error(
                f"time: {cell} may be a spreadsheet's count of days; save it as a date, or name its unit"
            )
        if self._is_unclear or (self._unit_ns is None and value > _MOST_SECONDS):
            cause = (
                f"{self._title!r} names no clear unit" if self._is_unclear else f"{cell} is not in seconds"
            )
            raise self._table.error(f"time: {cause}; title the column time_s, time_ms, time_us or time_ns")
        # From the digits, because a float cannot hold the nanoseconds since 1970.
        return round(
            (Decimal(cell) if cell.isdecimal() else Decimal(repr(value))) * (self._unit_ns or SECOND)
        )
