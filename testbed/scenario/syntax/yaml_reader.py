"""Reads YAML 1.2 into items. It works on the parser's events, so that it can refuse a bomb unexpanded."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from testbed.bounded_files import read_bounded
from testbed.errors import InputError
from testbed.scenario import limits
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import Item

_NULLS = ("~", "null", "Null", "NULL")
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq")}


def read_file(path: Path, name: str, most_bytes: int = limits.MAX_FILE_BYTES) -> Item:
    """The mapping that a file holds. Messages call the file `name`."""
    content = read_bounded(path, most_bytes, name=name)
    root = read_text(content, Origin(name, 1, path.absolute().parent))
    if root.empty:
        raise root.error("the file is empty")
    if not isinstance(root.value, dict):
        raise root.error("expected lines of the form `key: value`, with a space after the colon")
    return root


def read_stored(folder: Path) -> Item:
    """The scenario of a result, as it is written."""
    path = folder / "scenario.yaml"
    return read_file(path, str(path), limits.MAX_STORED_BYTES)


def read_text(content: bytes | str, start: Origin) -> Item:
    """If `start` has no line, as for an option, then neither have the items."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Builder(YAML(typ="safe", pure=True).parse(content), start).document()
    except MarkedYAMLError as error:
        place = _on_line(start, error.problem_mark.line)
        raise InputError(f"{place}: {_syntax_cause(error, start)}") from None
    except ReaderError as error:
        line = content[: error.position].count(b"\n") if isinstance(content, bytes) else 0
        raise InputError(
            f"{_on_line(start, line)}: not plain text ({error.reason}); save it as UTF-8"
        ) from None
    except (AssertionError, OverflowError, ValueError) as error:  # an unknown %YAML version, a bad escape
        raise InputError(f"{start}: not valid YAML 1.2: {error}") from None


def _on_line(start: Origin, line_index: int) -> Origin:
    return start if start.line is None else Origin(start.source, start.line + line_index, start.folder)


def _syntax_cause(error: MarkedYAMLError, start: Origin) -> str:
    problem = str(error.problem)
    if "'\\t'" in problem:
        return "YAML does not allow a tab here; use spaces"
    if "'`'" in problem:
        return "YAML does not allow a ` here; remove a code fence, or quote the text"
    cause = f"not valid YAML: {problem}"
    for mark in (error.problem_mark, error.context_mark):
        # A line without its space runs on into the next, so the parser may stop a line late.
        lines = mark.buffer.split("\n")[max(mark.line - 1, 0) : mark.line + 1] if mark else []
        if any("\N{NO-BREAK SPACE}" in line for line in lines):
            return f"{cause}; this line or the one before has a no-break space, where YAML needs a plain one"
    if error.context and error.context_mark and start.line is not None:
        cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    if "mapping values are not allowed" in problem or "<block" in problem:
        cause += "; check the indentation, and that a space follows each colon"
    return cause


class _Anchored(NamedTuple):
    item: Item
    values: int
    height: int


class _Builder:
    def __init__(self, stream: Iterator[Any], start: Origin) -> None:
        self._stream = stream
        self._start = start
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._aliased_values = 0
        self._deepest = 0

    def document(self) -> Item:
        root = Item("", self._start)
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                item = self._item(next(self._stream), 0)
                if not (root.empty or item.empty):
                    raise item.error("a second YAML document starts here; remove the `---` before it")
                root = root if item.value == "" else item
        return root

    def _item(self, event: Any, depth: int, key: str = "") -> Item:
        here = Item(None, _on_line(self._start, event.start_mark.line))
        if isinstance(event, events.AliasEvent):
            return self._alias(str(event.anchor), here, depth)
        if event.tag is not None and event.tag not in _CORE_TAGS:
            raise here.error(f"the YAML tag {event.tag!r} has no meaning in a scenario")
        values_before, deepest_outside = self._values, self._deepest
        self._deepest = 0
        self._count(1, depth, here)
        if isinstance(event, events.MappingStartEvent):
            item = Item(self._mapping(depth + 1, key), here.origin)
        elif isinstance(event, events.SequenceStartEvent):
            item = Item([self._item(part, depth + 1) for part in self._until_end()], here.origin)
        elif len(event.value) > limits.MAX_TEXT_CHARACTERS:
            raise here.error(f"a value is longer than the limit of {limits.MAX_TEXT_CHARACTERS} characters")
        else:
            item = here if event.value in _NULLS and event.implicit[0] else Item(event.value, here.origin)
        if event.anchor is not None:
            self._anchors[event.anchor] = _Anchored(item, self._values - values_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_outside)
        return item

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _count(self, values: int, depth: int, here: Item) -> None:
        if depth > limits.MAX_DEPTH:
            raise here.error(f"nested more than {limits.MAX_DEPTH} levels deep")
        self._values += values
        self._deepest = max(self._deepest, depth)

    def _alias(self, name: str, here: Item, depth: int) -> Item:
        if name not in self._anchors:
            raise here.error(
                f"the alias *{name} has no complete &{name} before it; quote text that starts with *"
            )
        anchored = self._anchors[name]
        self._aliased_values += anchored.values
        if self._aliased_values > limits.MAX_ALIASED_VALUES:
            raise here.error(f"aliases expand to more than the limit of {limits.MAX_ALIASED_VALUES:,} values")
        self._count(anchored.values, depth + anchored.height, here)
        return anchored.item

    def _mapping(self, depth: int, own_key: str) -> dict[str, Item]:
        entries: dict[str, Item] = {}
        for event in self._until_end():
            key_item = self._item(event, depth)
            key = event.value if isinstance(event, events.ScalarEvent) else key_item.value
            if not isinstance(key, str):
                raise key_item.error("a key must be plain text, not a list or a mapping")
            if key in entries:
                raise key_item.error(f"duplicate key {key!r}; it is already at {entries[key].origin}")
            if own_key == "nodes" and len(entries) == limits.MAX_NODES:  # spares parsing the rest
                raise key_item.error(f"more than the limit of {limits.MAX_NODES:,} nodes")
            entries[key] = replace(self._item(next(self._stream), depth, key), origin=key_item.origin)
        shared = entries.pop("<<", None)
        for source in [] if shared is None else shared.elements or [shared]:
            if not isinstance(source.value, dict):
                raise source.error("`<<` takes a mapping, or a list of mappings")
            entries |= {key: item for key, item in source.value.items() if key not in entries}
        return entries
