"""Reads what a sensor is to measure: a table with a column of times, and one for each quantity."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from testbed.scenario.limits import MAX_TIME_NS, MAX_TRACE_BYTES, MAX_TRACE_ROWS
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.table import SEPARATORS, Table, split, words
from testbed.scenario.syntax.text_file import Content, content_of
from testbed.scenario.syntax.time_column import TimeColumn, is_time_title, names_time

_ALWAYS_CHECKED_ROWS = 10_000  # beyond these, only the rows that a run reaches are read
_STARTS_AS_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d")
_WITH_UNIT = re.compile(r"(.*\d)\s*°?\s*([^\W\d]+|%\s*(?:rh)?)", re.IGNORECASE)
# The title of a column that only numbers the rows. pandas leaves it blank.
_COUNTER = re.compile(r"|unnamed0|n|(sample|row|seq)?(id|idx|index|no|nr|number)")
_SERIES = re.compile(r"(node|sensor|device|mote|room|location|entity)(id|name)?")  # tells several apart


class Unit(NamedTuple):
    spellings: str  # a pattern, in lower case
    scale: float = 1
    offset: float = 0


@dataclass(frozen=True)
class Quantity:
    """What an input of a device takes."""

    name: str
    titles: str  # a pattern for a word in its column's title
    low: float
    high: float
    symbol: str = ""
    units: tuple[Unit, ...] = ()

    def converted(self, number: float, spelling: str) -> float:
        """Into its own unit, which a number without one has. Raises ValueError."""
        if spelling:
            if not (unit := self.unit(spelling)):
                wanted = f"a number of {self.symbol}" if self.symbol else "a plain number"
                raise ValueError(f"expected {wanted}, not one of {spelling!r}")
            number = number * unit.scale + unit.offset
        if not self.low <= number <= self.high:
            span = f"{self.low:g} to {self.high:g} {self.symbol}".strip()
            raise ValueError(f"{f'{number:g} {self.symbol}'.strip()} is out of range; it must be from {span}")
        return number

    def unit(self, spelling: str) -> Unit | None:
        return next((unit for unit in self.units if re.fullmatch(unit.spellings, spelling.casefold())), None)

    def is_named_by(self, title: str) -> bool:
        return any(re.fullmatch(self.titles, word) for word in (*_words(title), "".join(words(title))))


TEMPERATURE = Quantity(
    "temperature",
    r"t|te?mp\w*|(deg)?[cf]|celsius|fahrenheit",
    -45,
    130,
    "°C",
    (Unit("(deg)?c|celsius"), Unit("(deg)?f|fahrenheit", 5 / 9, -160 / 9), Unit("k|kelvin", 1, -273.15)),
)
HUMIDITY = Quantity("humidity", r"rh|(rel\w*)?hum\w*", 0, 100, "%", (Unit(r"%\s*(rh)?|percent"),))
VOLTAGE = Quantity(
    "volts", r"m?v|(milli)?volt\w*", 0, 3.6, "V", (Unit("v|volts?"), Unit("mv|millivolts?", 0.001))
)


@dataclass(frozen=True)
class Readings:
    """Each value holds from its time on. The first time is 0."""

    times_ns: "array[int]"
    values: "array[float]"


def split_unit(text: str) -> tuple[str, str]:
    match = None if text[-1:].isdigit() else _WITH_UNIT.fullmatch(text[:80])
    return (match[1], match[2]) if match else (text, "")


def read_readings(path: Path, column: str | None, quantity: Quantity, until_ns: int) -> Readings:
    """At least up to `until_ns`."""
    return _parse(content_of(path, MAX_TRACE_BYTES), column, quantity, until_ns)


class _Columns(NamedTuple):
    times: tuple[int, ...]  # a date may stand apart from its time of day
    value: int
    titles: list[str]


@lru_cache(maxsize=256)
def _parse(content: Content, column: str | None, quantity: Quantity, until_ns: int) -> Readings:
    table = Table(content.path, MAX_TRACE_BYTES)
    readings = Readings(array("q"), array("d"))
    times_ns, values = readings.times_ns, readings.values
    for count, (time_ns, value) in enumerate(_rows(table, _find_columns(table, column, quantity), quantity)):
        if times_ns and times_ns[-1] >= time_ns:
            values[-1] = value
        else:
            times_ns.append(time_ns if times_ns else 0)
            values.append(value)
        if count >= _ALWAYS_CHECKED_ROWS and time_ns > until_ns:
            break
        if count == MAX_TRACE_ROWS:
            raise table.error(f"more than the limit of {MAX_TRACE_ROWS:,} readings")
    if not values:
        raise table.error("the file has no readings")
    return readings


def _rows(table: Table, columns: _Columns, quantity: Quantity) -> Iterator[tuple[int, float]]:
    """With times from the start of measuring. A row without a value is left out."""
    times, title = TimeColumn(table, columns.titles[columns.times[-1]]), columns.titles[columns.value]
    titled_unit = next((word for word in reversed(_words(title)) if quantity.unit(word)), "")
    origin_ns = last_ns = None
    series = {i: "" for i, each in enumerate(columns.titles) if _SERIES.fullmatch("".join(words(each)))}
    series.pop(columns.value, None)
    for cells in table.rows(max(*columns.times, columns.value) + 1, len(columns.titles)):
        time = " ".join(cells[index] for index in columns.times).strip()
        time_ns = times.read_ns(time)
        if origin_ns is None:
            origin_ns = time_ns if ":" in time or time_ns > MAX_TIME_NS else 0
        if last_ns is not None and time_ns < last_ns:
            raise table.error(f"time: {time} is before the row above; sort the rows by time")
        if time_ns - origin_ns > 100 * MAX_TIME_NS:
            raise table.error(f"time: {time} is more than 100 years after the start")
        for index, above in series.items():
            if last_ns is not None and cells[index] != above:
                raise table.error(f"{columns.titles[index]}: changes here; give each its own file or column")
            series[index] = cells[index]
        last_ns = time_ns
        if cells[columns.value]:
            number, unit = split_unit(cells[columns.value])
            try:
                value = quantity.converted(table.number(number, quantity.name), unit or titled_unit)
            except ValueError as error:
                raise table.error(f"{quantity.name}: {error}") from None
            yield time_ns - origin_ns, value


def _find_columns(table: Table, column: str | None, quantity: Quantity) -> _Columns:
    """Moves the cursor to just above the first row."""
    lines = [(number, line) for number, line in table.opening() if re.search(r'[^\s,;|"]', line)]
    for place, (number, line) in enumerate(lines):
        for separator in SEPARATORS:
            titles = _titles(line, separator)
            below = [(at, split(text, separator)) for at, text in lines[place + 1 :] if text[0] != "#"][:2]
            if not _is_header(titles):
                continue
            if not below:
                raise table.error("the file has no readings")
            has_units = not any(re.search(r"\d", cell) for cell in below[0][1])
            first_row = below[-1 if has_units else 0][1]
            is_wide_enough = len(first_row) == len(titles) if separator == " " else len(first_row) > 1
            if is_wide_enough and any(map(_STARTS_AS_NUMBER.match, first_row)):
                if has_units and any(map(names_time, below[0][1])):
                    continue  # that is the header, and this a title above it
                table.line, table.separator, table.titles = number, separator, split(line, separator)
                if has_units:
                    titles = [
                        " ".join(pair).strip() for pair in zip_longest(titles, below[0][1], fillvalue="")
                    ]
                columns = _by_titles(table, titles, column, quantity)
                table.line = below[0][0] if has_units else number
                return columns
    return _without_header(table, lines, column, quantity)


def _titles(line: str, separator: str) -> list[str]:
    """Spaces part `time (ms)` too, and a `#` before the titles only makes them a comment."""
    line = line.lstrip("# ")
    return split(re.sub(r" +(?=[(\[])", "", line) if separator == " " else line, separator)


def _is_header(titles: list[str]) -> bool:
    is_data = any(map(_STARTS_AS_NUMBER.match, titles))
    return len(list(filter(None, titles))) > 1 and not is_data and any(map(is_time_title, titles))


def _by_titles(table: Table, titles: list[str], column: str | None, quantity: Quantity) -> _Columns:
    timed = [index for index, title in enumerate(titles) if names_time(title)]
    timed = [index for index in timed if words(titles[index])[0] != "t"] or timed  # T may be a temperature
    timed = timed or [index for index, title in enumerate(titles) if is_time_title(title)][:1]
    is_split = len(timed) > 1 and words(titles[timed[0]]) == ["date"]
    others = {
        index: title
        for index, title in enumerate(titles)
        if index not in timed and not _COUNTER.fullmatch("".join(words(title)))
    }
    if column is not None:
        found = [index for index, title in others.items() if words(title) == words(column)]
        found = found or [i for i, title in others.items() if words(title)[:-1] == words(column)]  # its unit
        if len(found) != 1:
            raise table.error(unknown("column", column, list(others.values())))
    elif not (found := [index for index, title in others.items() if quantity.is_named_by(title)]):
        rivals = [each for each in (TEMPERATURE, HUMIDITY, VOLTAGE) if quantity.units]
        found = [i for i, title in others.items() if not any(each.is_named_by(title) for each in rivals)]
    if len(found) != 1:
        raise table.error(
            f"which column is {quantity.name}? The header has {', '.join(filter(None, titles))}; "
            "name one, as in {file: readings.csv, column: TITLE}"
        )
    return _Columns(tuple(timed[: 1 + is_split]), found[0], titles)


def _without_header(
    table: Table, lines: list[tuple[int, str]], column: str | None, quantity: Quantity
) -> _Columns:
    """Two columns, of which the first cannot be anything but times."""
    number, line = next(((number, line) for number, line in lines if line[0] != "#"), (1, ""))
    for separator in SEPARATORS:
        cells = split(line, separator)
        if len(cells) == 2 and column is None and re.fullmatch(r"0([.,]0*)?\s*[a-z]*|.*\d:\d\d.*", cells[0]):
            table.line, table.separator = number - 1, separator
            return _Columns((0,), 1, ["time", ""])
    table.line = number
    raise table.error(
        f"the file has no times; it needs a header such as `time_s,{quantity.name}`, "
        "and below it a time and a value in each row"
    )


def _words(title: str) -> list[str]:
    """Also parts `tempF`."""
    return words(re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", title))
