"""The traces and firmware that a scenario names. One that is only looked at needs none of them."""

from dataclasses import dataclass
from pathlib import Path

from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import Item


@dataclass(frozen=True)
class _Unread(Origin):
    """A place in a scenario whose files are not opened."""


def without_files(item: Item) -> Item:
    origin = _Unread(item.origin.source, item.origin.line, item.origin.folder)
    if isinstance(item.value, dict):
        return Item({key: without_files(part) for key, part in item.value.items()}, origin)
    if isinstance(item.value, list):
        return Item([without_files(part) for part in item.value], origin)
    return Item(item.value, origin)


def is_read(item: Item) -> bool:
    return not isinstance(item.origin, _Unread)


def named_path(item: Item, what: str, *, folder: bool = False) -> Path:
    return item.existing_path(what, folder=folder) if is_read(item) else item.origin.folder / str(item.value)
