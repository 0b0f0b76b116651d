"""Numbers, times and lists, as the sentences give them."""

from collections.abc import Iterable

from testbed.summary.digits import written

_NAMES_SHOWN = 5


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def percent(part: float, whole: float = 1) -> str:
    """It reads as none or all only if it is."""
    value = round(100 * part / whole, 7)  # sums of floats miss 100 by a little
    return "over 99.9%" if 99.9 < value < 100 else f"{written(value, 3 if value > 10 else 2)}%"


def length(span_ms: float) -> str:
    return f"{written(span_ms, 3)} ms" if span_ms < 1000 else f"{written(span_ms / 1000, 3)} s"


def between(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def some_of(names: Iterable[str], most: int = _NAMES_SHOWN) -> str:
    names = list(names)
    return listed(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"])


def moment(measured_s: float, decimals: int = 1) -> str:
    text = f"{abs(measured_s):.{decimals}f}".rstrip("0").removesuffix(".")
    return f"{text} s before measuring" if measured_s < 0 and text != "0" else f"{text} s"


def during(first_s: float, last_s: float) -> str:
    first, last = moment(first_s), moment(last_s)
    return f"at {first}" if first == last else f"from {first} to {last}"
