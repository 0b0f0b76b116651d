"""Where each key of a scenario was written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    source: str  # a file's name, or a command-line option
    line: int | None
    folder: Path  # relative paths start here

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"


@dataclass
class Origins:
    places: dict[KeyPath, Origin] = field(default_factory=dict)

    def locate(self, key_path: Sequence[str | int]) -> str:
        path = tuple(map(str, key_path))
        while path and path not in self.places:
            path = path[:-1]
        return str(self.places.get(path, "scenario"))
