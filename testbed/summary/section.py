"""The base of every level of the summary, and the notes that describe its fields."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True)
class Note:
    """Each field is annotated with one. This plain kind is for text, lists and a section."""

    description: str


@dataclass(frozen=True)
class Measure(Note):
    """A number, or None where it was not measured. A confidence interval ends at `least` and `most`."""

    unit: str = ""
    least: float = 0
    most: float = math.inf


@dataclass(frozen=True)
class Share(Measure):
    """A part of a whole, which `expect` may bound in percent."""

    unit: str = "0 to 1"
    most: float = 1


@dataclass(frozen=True)
class Identifier(Measure):
    """A number that tells which run this is. Nothing averages or compares it."""


@dataclass(frozen=True)
class ByName(Note):
    """A section for each of some names."""

    kind: str  # what messages call such a name


class Entry(NamedTuple):
    note: Note
    section: "type[Section] | None"  # what is below it; with `ByName`, below each name


class Section(BaseModel):
    """It keeps keys that it does not know: a plug-in's, or those of a later version."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @classmethod
    @cache
    def entries(cls) -> Mapping[str, Entry]:
        cls.model_rebuild()  # a field may name a class that is defined after it
        entries = {}
        for key, field in cls.model_fields.items():
            note = next((note for note in field.metadata if isinstance(note, Note)), None)
            if note is None:
                raise TypeError(f"{cls.__name__}.{key} needs a note, as in Annotated[int, Measure('...')]")
            entries[key] = Entry(note, _section_in(field.annotation))
        return entries

    def extended(self, *parts: "Section") -> Self:
        """With the figures of `parts` after its own. This is how a scheme or a service adds some."""
        added: dict[str, Any] = {}
        for part in parts:
            figures = part.model_dump(mode="json")
            if taken := figures.keys() & {*self.entries(), *(self.model_extra or ()), *added}:
                raise ValueError(f"{type(part).__name__} defines {min(taken)!r}, which is a figure already")
            added |= figures
        return self.model_copy(update=added)

    def as_dict(self) -> dict[str, Any]:
        """As in summary.json. A key that a stored summary lacks stays out."""
        return self.model_dump(mode="json", exclude_unset=True)

    def numbers(self) -> dict[str, float | None]:
        """Every figure by its key path, also those that no model defines. None was not measured."""
        return dict(_numbers(self.as_dict(), self.entries(), ""))


def _section_in(annotation: object) -> type[Section] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(_section_in, arguments)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, Section) else None


def _numbers(
    level: Mapping[str, Any], entries: Mapping[str, Entry], prefix: str
) -> Iterator[tuple[str, float | None]]:
    for key, value in level.items():
        note, section = entries.get(key, (None, None))
        if isinstance(note, Identifier) or (type(note) is Note and section is None):
            continue
        below = section.entries() if section else {}
        if isinstance(note, ByName):
            for name, each in (value or {}).items():
                yield from _numbers(each, below, f"{prefix}{key}.{name}.")
        elif isinstance(value, Mapping):
            yield from _numbers(value, below, f"{prefix}{key}.")
        elif value is None or isinstance(value, int | float):
            yield f"{prefix}{key}", value
