"""The types of a scenario's values: how each is read from text, bounded, and written back."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, GetPydanticSchema
from pydantic_core import core_schema

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP
from testbed.scenario import limits
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.units import CURRENT, LOSS, POWER, SHARE, TIME, Dimension, read_number

TX_POWER_LEVELS_DBM = CHIPS[DEFAULT_CHIP].tx_powers_dbm


def as_text(value: object) -> str:
    if value is None or value == "":
        raise ValueError("has no value")
    if not isinstance(value, str):
        raise ValueError(f"expected a single value, not a {'list' if isinstance(value, list) else 'mapping'}")
    return value


def scalar(
    read: Callable[[str], Any], write: Callable[[Any], Any] = lambda value: value, **json_schema: Any
) -> GetPydanticSchema:
    """An annotation for a value that is written as one piece of text."""
    return GetPydanticSchema(
        lambda _source, _handler: core_schema.no_info_plain_validator_function(
            lambda value: read(as_text(value)),
            serialization=core_schema.plain_serializer_function_ser_schema(write),
        ),
        lambda _schema, _handler: {**json_schema} or {"type": ["string", "number"]},
    )


def _bounded(
    text: str, value: Fraction, low: float, high: int, step: int | None, write: Callable[[float], str]
) -> float:
    if not low <= value <= high:
        raise ValueError(f"{text} is out of range; it must be from {write(low)} to {write(high)}")
    if step is None:
        return float(value)
    if value % step:
        raise ValueError(f"{text} must be a whole multiple of {write(step)}")
    return int(value)


def quantity(dimension: Dimension, low: int, high: int, step: int | None = 1) -> GetPydanticSchema:
    """An int that is a multiple of `step`, or a float if that is None."""
    return scalar(
        lambda text: _bounded(text, dimension.read(text), low, high, step, dimension.write),
        dimension.write,
        **{"type": "string", "$comment": f"{dimension.write(low)} to {dimension.write(high)}"},
    )


def number(low: float, high: int, step: int | None = 1) -> GetPydanticSchema:
    return scalar(
        lambda text: _bounded(text, read_number(text), low, high, step, str),
        type="number" if step is None else "integer",
        minimum=low,
        maximum=high,
    )


def read_choice(kind: str, text: str, words: Collection[str]) -> str:
    word = re.sub(r"[\s_]+", "-", text.strip().casefold())
    if word not in words:
        raise ValueError(unknown(kind, word, words))
    return word


def choice(kind: str, literal: Any) -> GetPydanticSchema:
    words = get_args(literal) or tuple(literal)
    return scalar(lambda text: read_choice(kind, text, words), enum=list(words))


def length(fewest: int, most: int, expected: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list):
            raise ValueError(f"expected a list of {expected}")
        if not fewest <= len(value) <= most:
            raise ValueError(f"expected a list of {expected}; this one has {len(value)}")
        return value

    return BeforeValidator(check)


def _read_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        guess = re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-")[:64] or "a-1"
        raise ValueError(f"the name {text!r} must be 1 to 64 of a-z, A-Z, 0-9, _ and -, such as {guess!r}")
    if text.casefold() == "server":
        raise ValueError(f"the name {text!r} is reserved for the wired host")
    return text


def _read_tx_power_dbm(text: str) -> int:
    power_dbm = POWER.read(text)
    level_dbm = min(TX_POWER_LEVELS_DBM, key=lambda level: abs(level - power_dbm))
    if level_dbm != power_dbm:
        levels = ", ".join(map(str, TX_POWER_LEVELS_DBM))
        raise ValueError(
            f"the {CHIPS[DEFAULT_CHIP].title} cannot send at {text}; "
            f"the nearest level is {level_dbm}dBm (of {levels})"
        )
    return level_dbm


def _read_eui64(text: str) -> int:
    digits = re.sub(r"^0x|[:.\s-]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{16}", digits):
        raise ValueError(f"expected 16 hex digits, such as f4:ce:36:00:00:00:00:01, not {text!r}")
    return int(digits, 16)


def _read_clock(text: str) -> datetime:
    try:
        clock = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise ValueError(f"expected a date and time such as 2025-01-06T09:30, not {text!r}") from None
    if clock.tzinfo is not None:
        raise ValueError(f"the clock has no time zone; write {clock.replace(tzinfo=None).isoformat()}")
    return clock


def _read_warmup_ns(text: str) -> int | None:
    if text.strip()[:1].isalpha():
        read_choice("warm-up", text, ["auto"])
        return None
    return int(_bounded(text, TIME.read(text), 0, limits.MAX_TIME_NS, 1, TIME.write))


def _read_switch(text: str) -> bool:
    return read_choice("setting", text, ("on", "true", "yes", "off", "false", "no")) in ("on", "true", "yes")


def _read_fast_poll_ns(text: str) -> int:
    if text.strip()[:1].isalpha():
        read_choice("setting", text, ("off", "false", "no"))
        return 0
    return int(_bounded(text, TIME.read(text), 10 * MILLISECOND, 3600 * SECOND, MILLISECOND, TIME.write))


def _read_metres(text: str, low: int) -> float:
    value = read_number(re.sub(r"(?<=[0-9])\s*m$", "", text))
    return _bounded(text, value, low, limits.MAX_DISTANCE_M, None, str)


def _read_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"not a regular expression ({error}); a named group is written (?P<seq>\\d+)"
        ) from None
    return text


def _read_bound(text: str) -> float:
    return float(SHARE.read(text) if "%" in text else read_number(text))


Text = Annotated[str, scalar(str)]
Pattern = Annotated[str, scalar(_read_pattern)]
Name = Annotated[str, scalar(_read_name)]
Seed = Annotated[int, number(0, limits.MAX_SEED)]
Time = Annotated[int, quantity(TIME, 0, limits.MAX_TIME_NS)]
FirmwareTime = Annotated[int, quantity(TIME, 0, limits.MAX_TIME_NS, MICROSECOND)]
Period = Annotated[int, quantity(TIME, MILLISECOND, limits.MAX_TIME_NS, MICROSECOND)]
Warmup = Annotated[int | None, scalar(_read_warmup_ns, lambda ns: "auto" if ns is None else TIME.write(ns))]
Switch = Annotated[bool, scalar(_read_switch, type=["boolean", "string"])]
FastPoll = Annotated[int, scalar(_read_fast_poll_ns, lambda ns: TIME.write(ns) if ns else "off")]
Current = Annotated[float, quantity(CURRENT, 0, 10_000_000, step=None)]
Clock = Annotated[datetime, scalar(_read_clock, datetime.isoformat)]
Loss = Annotated[float, quantity(LOSS, 0, 1000, step=None)]
TxPower = Annotated[int, scalar(_read_tx_power_dbm, POWER.write)]
Eui64 = Annotated[int, scalar(_read_eui64, lambda eui64: eui64.to_bytes(8).hex(":"))]
Bound = Annotated[float, scalar(_read_bound, type=["number", "string"])]
Distance = Annotated[float, scalar(lambda text: _read_metres(text, 0), type="number")]
Extent = Annotated[float, scalar(lambda text: _read_metres(text, 1), type="number")]
Coordinate = Annotated[float, scalar(lambda text: _read_metres(text, -limits.MAX_DISTANCE_M), type="number")]
Position = Annotated[
    tuple[Coordinate, ...],
    length(2, 3, "2 or 3 numbers of metres, such as [30, 0]"),
    AfterValidator(lambda position: (*position, 0.0)[:3]),
]
