"""What a key's value is: a piece of text, a list, entries by name, or a word in place of one of these."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from testbed.errors import InputError
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

Schema = Mapping[str, Any]  # JSON Schema, but that a `$ref` holds a class of `Keys`

_MOST_ERRORS = 5


@dataclass(frozen=True)
class Value(Generic[T_co]):
    """One kind of value, with all that depends on it."""

    read: Callable[[Item, str], T_co]  # also takes the dotted path by which messages call the item
    write: Callable[[Any], Any]  # into what `read` takes back, as plain data for YAML
    schema: Schema
    shown: str = ""  # in the manual's column of values
    word_for_none: str | None = None  # without one, a key whose value is None is not written

    def then(self, convert: Callable[[T_co], U], back: Callable[[U], Any] = lambda same: same) -> "Value[U]":
        """With a further step after reading, which may refuse the value by raising ValueError."""

        def read(item: Item, context: str) -> U:
            try:
                return convert(self.read(item, context))
            except ValueError as error:
                raise refusal(item, context, str(error)) from None

        return Value(read, lambda value: self.write(back(value)), self.schema, self.shown)


def refusal(item: Item, context: str, cause: str) -> InputError:
    return item.error(f"{context}: {cause}" if context else cause)


def below(context: str, name: str | int) -> str:
    return f"{context}.{name}" if context else str(name)


def read_each(parts: Iterable[tuple[Value[T], Item, str]]) -> list[T]:
    """Goes on after a mistake, so that the user hears of several at once."""
    values: list[T] = []
    mistakes: list[str] = []
    for value, item, context in parts:
        try:
            values.append(value.read(item, context))
        except InputError as error:
            mistakes += str(error).split("\n")
            if len(mistakes) >= _MOST_ERRORS:
                break
    if mistakes:
        raise InputError("\n".join(mistakes[:_MOST_ERRORS]))
    return values


def scalar(
    read: Callable[[str], T],
    write: Callable[[T], Any] = lambda same: same,
    *,
    shown: str = "",
    **schema: Any,
) -> Value[T]:
    """One piece of text. `read` refuses it by raising ValueError."""
    remembered = lru_cache(maxsize=256)(read)  # thousands of nodes inherit the same few texts

    def read_item(item: Item, context: str) -> T:
        if item.empty:
            raise refusal(item, context, "has no value")
        if not isinstance(item.value, str):
            found = "list" if isinstance(item.value, list) else "mapping"
            raise refusal(item, context, f"expected a single value, not a {found}")
        try:
            return remembered(item.value)
        except ValueError as error:
            raise refusal(item, context, str(error)) from None

    return Value(read_item, write, schema or {"type": ["string", "number", "boolean"]}, shown)


def listed(
    element: Value[T], expected: str = "", fewest: int = 0, most: int | None = None
) -> Value[tuple[T, ...]]:
    """`expected` completes "a list of", as in "at most 8 memories"."""
    wanted = f"a list of {expected}" if expected else "a list"

    def read(item: Item, context: str) -> tuple[T, ...]:
        if not isinstance(parts := item.value, list):
            raise refusal(item, context, f"expected {wanted}")
        if len(parts) < fewest or (most is not None and len(parts) > most):
            raise refusal(item, context, f"expected {wanted}; this one has {len(parts)}")
        return tuple(read_each((element, part, below(context, index)) for index, part in enumerate(parts)))

    bounds = {"minItems": fewest} | ({} if most is None else {"maxItems": most})
    return Value(
        read,
        lambda values: [element.write(value) for value in values],
        {"type": "array", "items": element.schema, **bounds},
        f"a list of {element.shown if '$ref' in element.schema else expected or element.shown}",
    )


def one_or_more(element: Value[T]) -> Value[tuple[T, ...]]:
    """A list, whose brackets may be left out if it has one element."""
    several = listed(element)

    def read(item: Item, context: str) -> tuple[T, ...]:
        if item.value == []:
            raise refusal(item, context, "the list is empty")
        return several.read(item, context) if item.elements else (element.read(item, context),)

    return Value(
        read,
        lambda values: element.write(values[0]) if len(values) == 1 else several.write(values),
        {"anyOf": [element.schema, {**several.schema, "minItems": 1}]},
        f"{element.shown}, or a list of these",
    )


def by_name(name: Value[str], entry: Value[T]) -> Value[dict[str, T]]:
    """A mapping whose keys are the user's own. A blank is an empty one."""

    def read(item: Item, context: str) -> dict[str, T]:
        if not (item.empty or isinstance(item.value, dict)):
            raise refusal(item, context, "expected names with their keys, as `name: {key: value}`")
        entries = item.entries
        read_each((name, Item(text, part.origin), context) for text, part in entries.items())
        values = read_each((entry, part, below(context, text)) for text, part in entries.items())
        return dict(zip(entries, values, strict=True))

    return Value(
        read,
        lambda values: {text: entry.write(value) for text, value in values.items()},
        {"type": "object", "propertyNames": name.schema, "additionalProperties": entry.schema},
        f"by name: {entry.shown}" if entry.shown else "a mapping",
    )


def read_choice(kind: str, text: str, words: Collection[str]) -> str:
    word = re.sub(r"[\s_]+", "-", text.strip().casefold())
    if word not in words:
        raise ValueError(unknown(kind, word, words))
    return word


def or_word(value: Value[T], kind: str, words: Mapping[str, U]) -> Value[T | U]:
    """Lets a word stand in the place of a quantity or a mapping. Messages call the word a `kind`."""
    word = scalar(lambda text: words[read_choice(kind, text, words)])

    def read(item: Item, context: str) -> T | U:
        text = item.value
        is_word = isinstance(text, str) and ("$ref" in value.schema or text.lstrip()[:1].isalpha())
        return word.read(item, context) if is_word else value.read(item, context)

    def word_for(meant: object) -> str | None:
        return next((text for text, meaning in words.items() if meaning == meant), None)

    spelt = [False if text == "false" else text for text in words]
    return Value(
        read,
        lambda meant: word_for(meant) or value.write(meant),
        {"anyOf": [{"enum": spelt}, value.schema]},
        ", ".join([*(f"`{text}`" for text in words if word_for(words[text]) == text), value.shown]),
        word_for(None),
    )


def or_blank(value: Value[T]) -> Value[T | None]:
    """A blank is the same as leaving the key out."""

    def read(item: Item, context: str) -> T | None:
        return None if item.empty else value.read(item, context)

    return Value(read, value.write, value.schema, value.shown)


def unread(*ways: Value[Any]) -> Value[Any]:
    """Stays an `Item` for whoever needs it, who reads it in one of these ways. It is written in the first."""
    schema = {"anyOf": [way.schema for way in ways]}
    return Value(lambda item, _context: item, ways[0].write, schema, ", ".join(way.shown for way in ways))
