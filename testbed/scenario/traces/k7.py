"""Reads a K7 connectivity trace: a line of JSON, then a CSV table of measured links."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from testbed.basics import ALL_CHANNELS, CHANNELS
from testbed.errors import InputError
from testbed.scenario.limits import MAX_TIME_NS, MAX_TRACE_BYTES, MAX_TRACE_ROWS
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.table import Table
from testbed.scenario.syntax.text_file import Content, content_of, short_name
from testbed.scenario.syntax.units import read_number

if TYPE_CHECKING:
    import pandas as pd

    from testbed.scenario.traces.k7_sweeps import Rows


_REQUIRED = {
    "datetime": "datetime(utc)?",
    "src": "src",
    "dst": "dst",
    "channel": "channel",
    "mean_rssi": "meanrssi(dbm)?",
    "pdr": "pdr",
}
_NOT_MEASURED = ("", "-", "nan", "none", "null", "na", "n/a", "#n/a")
_TX_POWERS_DBM = (-60, 40)
# Not a JSON parser, because a spreadsheet saves the line as cells, with their quotes doubled.
_HEADER_FIELD = re.compile(r"""["'](\w+)["']+\s*:[\s"']*((?:\d,\d|[^,;\t"'}])*)""")
_ROW = [
    ("time_ns", "i8"),
    ("source", "i4"),  # an index of `ids`
    ("target", "i4"),
    ("channel", "u1"),
    ("rssi_dbm", "f8"),  # NaN: none was measured
    ("pdr", "f8"),
    ("sent", "f4"),  # NaN: not given
]


@dataclass(frozen=True, eq=False)
class K7Trace:
    states: "Rows"  # each holds from its time until the next of its link and channel
    ids: tuple[str, ...]
    channels: tuple[int, ...]
    tx_power_dbm: float
    warnings: tuple[str, ...]

    def lacks(self, name: str) -> str | None:
        """The cause to give if the trace has no node of this name."""
        if name in self.ids:
            return None
        return f"a node's name must be its id in the trace: {unknown('id', name, self.ids)}"


def read_k7(path: Path, names: Collection[str]) -> "pd.DataFrame":
    """The states of the links between the named nodes, sorted by `time_ns` from the trace's first row.

    The first sweep is at time 0. The other columns are `source`, `target`, `channel`, `rssi_dbm` (NaN if
    none was measured) and `pdr`. A channel's own state wins over that of ALL_CHANNELS.
    """
    import numpy as np
    import pandas as pd

    trace = read_k7_trace(path)
    if strangers := set(names).difference(trace.ids):
        raise InputError(f"{short_name(path)}: {trace.lacks(min(strangers))}")
    ids = np.array(trace.ids, dtype=object)
    is_named = pd.Index(ids).isin(list(names))
    states = trace.states[is_named[trace.states["source"]] & is_named[trace.states["target"]]]
    columns = {column: states[column] for column, _ in _ROW if column != "sent"}
    return pd.DataFrame(columns | {end: ids[states[end]] for end in ("source", "target")})


def read_k7_trace(path: Path) -> K7Trace:
    return _parse(content_of(path, MAX_TRACE_BYTES))


@lru_cache(maxsize=1)
def _parse(content: Content) -> K7Trace:
    import numpy as np

    from testbed.scenario.traces.k7_sweeps import link_states

    table = Table(content.path, MAX_TRACE_BYTES)
    found = table.find_header(_REQUIRED | {"tx_count": "txcount"}, required=_REQUIRED)
    above = "".join(line for _, line in table.opening()[: table.line - 1])
    header = {key.casefold(): value.strip() for key, value in _HEADER_FIELD.findall(above)}
    tx_power_dbm = _tx_power_dbm(header, table.name)
    numbers: dict[str, int] = {}
    rows = np.fromiter(_read_rows(table, found, numbers), _ROW)
    if not len(rows):
        raise table.error("the trace has no row with both a src and a dst")
    if int(rows["time_ns"].max()) - int(rows["time_ns"].min()) > 10 * MAX_TIME_NS:
        raise InputError(f"{table.name}: its rows span more than the limit of 10 years; check the dates")
    rows["time_ns"] -= rows["time_ns"].min()
    rows = rows[~_is_placeholder(rows)]
    if not len(rows):
        raise table.error("the trace has only placeholders, and no measurement")
    warnings = []
    if _is_divided_twice(rows):
        rows["pdr"] = np.minimum(rows["pdr"] * 100, 1)
        warnings.append(
            f"{table.name}: pdr is multiplied by 100: none is above 0.02, and some are less than one frame "
            "of tx_count, so percentages were divided by 100 twice"
        )
    ids = sorted(numbers, key=lambda name: (len(name), name))
    ranks = np.argsort([numbers[name] for name in ids])
    rows["source"], rows["target"] = ranks[rows["source"]], ranks[rows["target"]]
    channels = tuple(np.unique(rows["channel"]).tolist())
    return K7Trace(
        link_states(rows, omits_dead_links=_may_omit_dead_links(header, rows)),
        tuple(ids),
        CHANNELS if ALL_CHANNELS in channels else channels,
        tx_power_dbm,
        tuple(warnings),
    )


def _tx_power_dbm(header: Mapping[str, str], name: str) -> float:
    text = header.get("txpower", header.get("tx_power", "")).casefold()
    if text in _NOT_MEASURED:
        return 0.0
    try:
        power_dbm = float(read_number(text.removesuffix("dbm")))
    except ValueError as error:
        raise InputError(f"{name}:1: txpower: {error}") from None
    lowest, highest = _TX_POWERS_DBM
    if not lowest <= power_dbm <= highest:
        raise InputError(f"{name}:1: txpower: {text} is out of range; it is in dBm, {lowest} to {highest}")
    return power_dbm


def _is_placeholder(rows: "Rows") -> "Rows":
    """Nothing was sent or heard. In a trace that counts nothing, a ratio of 0 is a measurement, though."""
    import numpy as np

    is_blank = np.isnan(rows["rssi_dbm"]) & ~(rows["pdr"] > 0) & ~(rows["sent"] > 0)
    is_placeholder: Rows = is_blank & (np.isnan(rows["pdr"]) | np.isfinite(rows["sent"]).any())
    return is_placeholder


def _is_divided_twice(rows: "Rows") -> bool:
    """K7's own converter divides all ratios by 100 if a frame that was heard twice takes one above 1."""
    frames = rows["pdr"] * rows["sent"]
    return bool(0.01 < rows["pdr"].max() <= 0.02 and ((frames > 0) & (frames < 0.9)).any())


def _may_omit_dead_links(header: Mapping[str, str], rows: "Rows") -> bool:
    """Whether the rows come from bursts of test frames, and were written only for those who heard them."""
    import numpy as np

    is_own_survey = "air" in header  # which has a row for each dead link
    # A working network's reports name just the neighbours in use, and count whatever traffic there was.
    has_no_bursts = header.get("interframe_duration", "").casefold() in ("null", "none")
    _, counts = np.unique(rows["sent"], return_counts=True)
    return not (is_own_survey or has_no_bursts) and 2 * counts.max() >= len(rows)


def _read_rows(
    table: Table, found: Mapping[str, int], numbers: dict[str, int]
) -> Iterator[tuple[float, ...]]:
    """As in _ROW. Gives each id a number in `numbers`."""
    indices = [found[column] for column in _REQUIRED]
    is_in_percent = "%" in table.titles[found["pdr"]] + table.units.get(found["pdr"], "")

    # Cells repeat, so these caches save time.
    @lru_cache(maxsize=1024)
    def time_ns(cell: str) -> int:
        return table.moment_ns(cell, "datetime")

    @cache
    def node(cell: str) -> int:
        name = re.sub(r"[.,]0$", "", cell)  # pandas writes a column with gaps as floats
        return numbers.setdefault(name, len(numbers))

    @cache
    def channel(cell: str) -> int:
        if cell.casefold() in _NOT_MEASURED:
            return ALL_CHANNELS
        number = table.number(cell, "channel", CHANNELS[0], CHANNELS[-1])
        if number not in CHANNELS:
            raise table.error(f"channel: {cell} must be a whole number")
        return int(number)

    @lru_cache(maxsize=1 << 14)
    def rssi_dbm(cell: str) -> float:
        if cell.casefold() in _NOT_MEASURED:
            return math.nan
        return table.number(cell.removesuffix("dBm"), "mean_rssi", -200, 30)

    @lru_cache(maxsize=1 << 14)
    def pdr(cell: str, may_be_blank: bool) -> float:
        if may_be_blank and cell.casefold() in _NOT_MEASURED:
            return math.nan
        if is_in_percent or cell.endswith("%"):
            return table.number(cell.removesuffix("%"), "pdr", 0, 100) / 100
        return table.number(cell, "pdr", 0, 1)

    @lru_cache(maxsize=1 << 14)
    def sent(cell: str) -> float:
        if cell.casefold() in _NOT_MEASURED:
            return math.nan
        whole = re.sub(r"[.,\s'](?=\d{3}\b)", "", cell)  # so these marks are between thousands
        return table.number(whole, "tx_count", 0, 2**63)

    for count, cells in enumerate(table.rows(max(indices) + 1, len(table.titles))):
        if count == MAX_TRACE_ROWS:
            raise table.error(f"more than the limit of {MAX_TRACE_ROWS:,} rows")
        moment, source, target, listed, rssi, ratio = [cells[index] for index in indices]
        level_dbm = rssi_dbm(rssi)
        frames = sent(cells[found["tx_count"]]) if "tx_count" in found else math.nan
        at_ns, share = time_ns(moment), pdr(ratio, math.isnan(level_dbm) and not frames > 0)
        # A row without an end is an average over many links.
        if source and target and source != target:
            yield at_ns, node(source), node(target), channel(listed), level_dbm, share, frames
