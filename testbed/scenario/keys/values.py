"""The values that many keys take: how each is read from text, bounded, and written back."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

from testbed.basics import MICROSECOND, MILLISECOND, Position
from testbed.scenario import limits
from testbed.scenario.keys.shapes import Value, listed, read_choice, scalar
from testbed.scenario.syntax import units
from testbed.scenario.syntax.named_files import named_path
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.units import Dimension, read_number

_NAME = r"[A-Za-z0-9_-]{1,64}"


def _bounded(text: str, value: Fraction, low: float, high: int, write: Callable[[float], str]) -> Fraction:
    if not low <= value <= high:
        raise ValueError(f"{text} is out of range; it must be from {write(low)} to {write(high)}")
    return value


def _whole(text: str, value: Fraction, step: int, write: Callable[[float], str]) -> int:
    if value % step:
        raise ValueError(f"{text} must be a whole multiple of {write(step)}")
    return int(value)


def quantity(dimension: Dimension, low: int, high: int, step: int = 1) -> Value[int]:
    """A number with its unit: a whole multiple of `step`."""
    write = dimension.write
    return scalar(
        lambda text: _whole(text, _bounded(text, dimension.read(text), low, high, write), step, write),
        write,
        shown=f"{write(low)} to {write(high)}",
        type="string",
    )


def real_quantity(dimension: Dimension, low: int, high: int) -> Value[float]:
    write = dimension.write
    return scalar(
        lambda text: float(_bounded(text, dimension.read(text), low, high, write)),
        write,
        shown=f"{write(low)} to {write(high)}",
        type="string",
    )


def integer(low: int, high: int, step: int = 1) -> Value[int]:
    return scalar(
        lambda text: _whole(text, _bounded(text, read_number(text), low, high, str), step, str),
        shown=f"{low} to {high}",
        type="integer",
        minimum=low,
        maximum=high,
        multipleOf=step,
    )


def real(low: float, high: int) -> Value[float]:
    return scalar(
        lambda text: float(_bounded(text, read_number(text), low, high, str)),
        shown=f"{low} to {high}",
        type="number",
        minimum=low,
        maximum=high,
    )


def metres(low: int) -> Value[float]:
    """A plain number, which may have an `m` after it."""
    high = limits.MAX_DISTANCE_M
    return scalar(
        lambda text: float(_bounded(text, read_number(re.sub(r"(?<=[0-9])\s*m$", "", text)), low, high, str)),
        shown=f"{low} to {high} m",
        type=["number", "string"],
        minimum=low,
        maximum=high,
        pattern=r"[0-9]\s*m$",
    )


def choice(kind: str, words: Any) -> Value[Any]:
    """One of the words of a `Literal` or of a collection. Messages call it a `kind`."""
    known = get_args(words) or tuple(words)
    shown = ", ".join(f"`{word}`" for word in known)
    return scalar(lambda text: read_choice(kind, text, known), shown=shown, enum=list(known))


def _read_name(text: str) -> str:
    if not re.fullmatch(_NAME, text):
        letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()  # without accents
        guess = re.sub(r"[^A-Za-z0-9_-]+", "-", letters).strip("-")[:64] or "a-1"
        raise ValueError(f"the name {text!r} must be 1 to 64 of a-z, A-Z, 0-9, _ and -, such as {guess!r}")
    if text.casefold() == "server":
        raise ValueError(f"the name {text!r} is reserved for the wired host")
    return text


def _read_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"not a regular expression ({error}); a named group is written (?P<seq>\\d+)"
        ) from None
    return text


def _read_switch(text: str) -> bool:
    return read_choice("setting", text, ("on", "true", "yes", "off", "false", "no")) in ("on", "true", "yes")


def _read_share(text: str) -> float:
    if re.fullmatch(r"0?\.[0-9]{1,9}", text):
        raise ValueError(f"{text} needs a unit; did you mean {float(text) * 100:g}%?")
    if not 0 <= (share := units.SHARE.read(text)) <= 1:
        raise ValueError(f"{text} is out of range; it must be from 0% to 100%")
    return float(share)


def _write_share(share: float) -> str:
    return f"{Decimal(repr(share)).scaleb(2) + 0}%"  # the sum turns 2E+1 into 20


def _in_space(position_m: tuple[float, ...]) -> Position:
    x_m, y_m, z_m = (*position_m, 0.0)[:3]
    return x_m, y_m, z_m


def _existing(shown: str, *, folder: bool) -> Value[Path]:
    def read(item: Item, context: str) -> Path:
        TEXT.read(item, context)
        return named_path(item, context, folder=folder)

    return Value(read, str, TEXT.schema, shown)


TEXT = scalar(str, shown="text")
NAME = scalar(_read_name, shown="a name", type=["string", "integer", "boolean"], pattern=f"^{_NAME}$")
NODE = replace(TEXT, shown="a node")  # whoever knows the nodes checks it
PATH = replace(TEXT, shown="a path")
FILE = _existing("a file", folder=False)
FOLDER = _existing("a folder", folder=True)
PATTERN = scalar(_read_pattern, shown="a regular expression")
SWITCH = scalar(_read_switch, shown="`true`, `false`", enum=[True, False, "on", "off", "yes", "no"])
SHARE = scalar(_read_share, _write_share, shown="0% to 100%", type="string")
SEED = integer(0, limits.MAX_SEED)
TIME = quantity(units.TIME, 0, limits.MAX_TIME_NS)
PERIOD = quantity(units.TIME, MILLISECOND, limits.MAX_TIME_NS, MICROSECOND)
LOSS = real_quantity(units.LOSS, 0, 1000)
POSITION = replace(
    listed(metres(-limits.MAX_DISTANCE_M), "2 or 3 numbers of metres, such as [30, 0]", 2, 3).then(_in_space),
    shown="[x, y] or [x, y, z], in metres",
)
UNREAD: Value[Any] = Value(lambda item, _context: item, Item.plain, {})  # left to whoever needs it
