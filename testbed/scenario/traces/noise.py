"""Reads a noise trace: readings in dBm, one to a line, with or without a column of times."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from testbed.scenario.limits import MAX_NOISE_READINGS, MAX_TRACE_BYTES
from testbed.scenario.syntax.table import NO_SEPARATOR, SEPARATORS, Table, split, words
from testbed.scenario.syntax.text_file import Content, content_of
from testbed.scenario.syntax.time_column import TimeColumn, is_time_title, names_time

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LOWEST_DBM, _HIGHEST_DBM = -200, 0
_CUT_READING_DBM = -20  # what is left of -98 or -102 without its last digit is above this
_DATA = re.compile(
    r"[\s\",;|]*([-+\u2010-\u2014\u2212\uff0d]?\.?\d|nan\b)", re.IGNORECASE
)  # how a row starts
_READING = re.compile(r"rssi?|dbm|noise|level|power|signal|energy", re.IGNORECASE)  # in a title
_SERIES = re.compile(r"ch|chan|channel|freq\w*|node(id)?")  # the title of what tells several traces apart
# The title of a column that only numbers the rows. pandas leaves it blank.
_COUNTER = re.compile(
    r"|unnamed0|[ni]|(sample|row|reading|seq|sequence)?(id|idx|index|no|nr|num|number|count)?"
)


@dataclass(frozen=True)
class NoiseTrace:
    readings_dbm: tuple[float, ...]
    sample_ns: int | None  # None: the file has no times


def read_noise(path: Path) -> "NDArray[np.float64]":
    """The readings in dBm."""
    import numpy as np

    return np.array(read_noise_trace(path).readings_dbm, dtype=np.float64)


def read_noise_trace(path: Path) -> NoiseTrace:
    return _parse(content_of(path, MAX_TRACE_BYTES))


@lru_cache(maxsize=16)
def _parse(content: Content) -> NoiseTrace:
    table = Table(content.path, MAX_TRACE_BYTES)
    columns = _find_columns(table)
    times = TimeColumn(table, columns.time_title)
    readings_dbm: list[float] = []
    series: dict[int, str] = {}
    for cells in table.rows(max(columns.reading, columns.time or 0) + 1, columns.width):
        reading = cells[columns.reading].removesuffix("dBm")
        readings_dbm.append(table.number(reading, "dBm", _LOWEST_DBM, _HIGHEST_DBM))
        for index in columns.series:
            if series.setdefault(index, cells[index]) != cells[index]:
                raise table.error(f"{table.titles[index]}: changes here; give each its own file")
        if columns.time is not None:
            times.add(cells[columns.time])
        if len(readings_dbm) > MAX_NOISE_READINGS:
            raise table.error(f"more than the limit of {MAX_NOISE_READINGS:,} readings")
    if not readings_dbm:
        raise table.error("the file has no readings")
    if table.line == table.open_line() and readings_dbm[-1] > _CUT_READING_DBM:
        raise table.error("the last reading looks cut short; if it is whole, end its line")
    return NoiseTrace(tuple(readings_dbm), times.sample_ns())


class _Columns(NamedTuple):
    width: int
    reading: int
    time: int | None = None
    time_title: str = ""
    series: tuple[int, ...] = ()


def _find_columns(table: Table) -> _Columns:
    """Moves the cursor to just above the first row."""
    lines = [line.strip(" \n") for _, line in table.opening()]
    first = next((index for index, pair in enumerate(pairwise(["", *lines])) if _is_row(*pair)), None)
    if first is None:
        raise table.error("expected readings in dBm, such as -98, one to a line or beside a column of times")
    row = re.sub(r" dBm$", "", lines[first])
    table.separator = next((mark for mark in SEPARATORS if len(split(row, mark)) > 1), NO_SEPARATOR)
    cells = split(row, table.separator)
    # From the row upwards, because a row of units may follow the header, and anything may precede it.
    heading = lines[:first][::-1]
    table.titles = _find_titles(heading, table.separator, cells)
    table.line = first + 1
    columns = (len(table.titles) > 1 and _by_titles(table.titles, cells)) or _by_cells(table, cells, heading)
    table.line = first
    return columns


def _is_row(above: str, line: str) -> bool:
    """Right below a header, a reading makes one, whatever comes before it."""
    is_below_header = names_time(above) and _READING.search(above) and not line.startswith("# ")
    return bool(_DATA.match(line) or (is_below_header and re.search(r"[,;|\t] ?-\d", line)))


def _find_titles(heading: list[str], separator: str, cells: list[str]) -> list[str]:
    """The nearest line that titles each filled cell, and one of them as times, or else as readings."""
    width = max((index + 1 for index, cell in enumerate(cells) if cell), default=1)
    candidates = []
    for line in heading:
        # Spaces part `time (ms)` too, and a `#` before the titles only makes them a comment.
        spaced = re.sub(r" +(?=[(\[])", "", line).lstrip("#% ")
        titles = split(spaced if separator == " " else line, separator)
        if len(titles) == width or (len(titles) > width and separator != " "):
            candidates.append(titles)
    timed = [titles for titles in candidates if any(map(is_time_title, titles))]
    if len(timed) > 1 and not names_time(" ".join(timed[0])):  # the units, below the header
        return [f"{title} {unit}" for title, unit in zip_longest(timed[1], timed[0], fillvalue="")]
    named = (titles for titles in candidates if len(list(filter(_READING.search, titles))) == 1)
    counted = (titles for titles in candidates if any(titles[1:]) and _is_counter(titles[0]))
    return next(chain(timed, named, counted), [])


def _by_titles(titles: list[str], cells: list[str]) -> _Columns | None:
    """None if they leave a doubt."""
    series = tuple(index for index, title in enumerate(titles) if _SERIES.fullmatch("".join(words(title))))
    times = [index for index, title in enumerate(titles) if is_time_title(title)]
    numbers = [
        index
        for index, (title, cell) in enumerate(zip(titles, cells, strict=False))
        if _DATA.match(cell) and not _is_counter(title) and index not in (*series, *times)
    ]
    readings = [index for index, title in enumerate(titles) if _READING.search(title) and index not in times]
    readings = readings or numbers
    times = times or [index for index in numbers if index not in readings]
    if len(readings) != 1 or len(times) > 1:
        return None
    time = times[0] if times else None
    return _Columns(len(titles), readings[0], time, "" if time is None else titles[time], series)


def _by_cells(table: Table, cells: list[str], heading: list[str]) -> _Columns:
    filled = [index for index, cell in enumerate(cells) if cell]
    if len(filled) > 2:
        raise table.error(
            f"expected a reading, or a time and a reading, but the row has {len(filled)} cells; "
            "title one column `time` and one `rssi`"
        )
    if len(filled) < 2:
        return _Columns(len(cells), filled[0] if filled else 0)
    time, reading = filled
    if cells[time].startswith(("-", "\N{MINUS SIGN}")):  # which a time is not
        if table.separator == "," and len(table.titles) < 2:  # so -98,5 is one reading
            table.separator = NO_SEPARATOR
            return _Columns(1, 0)
        time, reading = reading, time
    # A header that does not part as the rows do may still name the unit.
    return _Columns(len(cells), reading, time, _time_title_in(heading))


def _time_title_in(heading: list[str]) -> str:
    line = next(filter(None, heading), "")
    return re.sub(r"(?i)[(\[]dbm?[)\]]", "", line) if names_time(line) else ""


def _is_counter(title: str) -> bool:
    return bool(_COUNTER.fullmatch("".join(words(title))))
