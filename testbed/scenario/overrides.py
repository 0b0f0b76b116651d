"""Applies `--set KEY=VALUE` to a scenario that is not yet validated."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testbed.errors import InputError
from testbed.scenario.importers.topology import expand_topology
from testbed.scenario.limits import MAX_DEPTH
from testbed.scenario.model import Bounds
from testbed.scenario.schema.propagation import make_way_for_model
from testbed.scenario.syntax.origins import KeyPath, Origin
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.yaml_reader import read_text

# The sections whose keys are the user's own names. A path through them cannot make a new entry.
_NAMED: dict[KeyPath, str] = {("nodes",): "node", ("groups",): "group", ("flows",): "flow"}


@dataclass(frozen=True)
class Override:
    key_path: KeyPath
    item: Item  # a null removes the key

    def apply(self, root: Item) -> Item:
        return self._set(root, 0)

    def _set(self, parent: Item, depth: int) -> Item:
        if depth == len(self.key_path):
            return self.item
        removing = self.item.value is None and depth == len(self.key_path) - 1
        if isinstance(parent.value, list):
            if by_place := self._to_named_device(parent.value, depth):
                return by_place._set(parent, depth)
            chosen = self._indices(parent.value, depth)
            elements = [
                self._set(element, depth + 1) if index in chosen else element
                for index, element in enumerate(parent.value)
                if not (removing and index in chosen)
            ]
            return Item(elements, parent.origin)
        entries = dict(parent.entries)
        for key in self._keys(entries, depth):
            if removing and self.key_path[:depth] in _NAMED:
                del entries[key]
            else:
                entries[key] = self._set(entries.get(key, Item({}, self.item.origin)), depth + 1)
        return Item(entries, parent.origin if isinstance(parent.value, dict) else self.item.origin)

    def _to_named_device(self, devices: list[Item], depth: int) -> "Override | None":
        """`devices.b1.pin` stands for `devices.0.button.pin`. A device without a name goes by its kind."""
        above, (name, *rest) = self.key_path[:depth], self.key_path[depth:]
        for index, device in enumerate(
            devices if above[-1:] == ("devices",) and not name.isdecimal() else ()
        ):
            for kind, keys in device.entries.items():
                if name == (keys.at("name").value or kind):
                    return Override((*above, str(index), *((kind, *rest) if rest else ())), self.item)
        return None

    def _keys(self, entries: dict[str, Item], depth: int) -> list[str]:
        key = self.key_path[depth]
        if key == "*":
            if not entries:
                raise self._no_match(depth)
            return list(entries)
        kind = _NAMED.get(self.key_path[:depth])
        adds_whole = depth == len(self.key_path) - 1 and self.item.value is not None
        if kind is not None and key not in entries and not adds_whole:
            raise self.item.error(unknown(kind, key, entries))
        return [key]

    def _indices(self, elements: list[Item], depth: int) -> set[int]:
        key = self.key_path[depth]
        if not elements:
            raise self._no_match(depth)
        if key == "*":
            return set(range(len(elements)))
        names = [element.at("name").value for element in elements]
        numbers = [str(index) for index in range(len(elements))]
        if key in names:
            return {index for index, name in enumerate(names) if name == key}
        if key in numbers:
            return {int(key)}
        known = [
            name if isinstance(name, str) else number for name, number in zip(names, numbers, strict=True)
        ]
        raise self.item.error(unknown(f"item of {'.'.join(self.key_path[:depth])}", key, known))

    def _no_match(self, depth: int) -> InputError:
        return self.item.error(f"{'.'.join(self.key_path[: depth + 1])} matches nothing")


def apply_overrides(
    root: Item, file: Path | None, overrides: Sequence[Override]
) -> tuple[Item, tuple[str, ...]]:
    """The mapping with its topology expanded and the overrides applied, and the importers' warnings."""
    # The topology is chosen first, so that the other overrides can reach the nodes that it brings.
    for override in overrides:
        if override.key_path[0] == "topology":
            root = override.apply(root)
    root, warnings = expand_topology(root, file)
    for override in overrides:
        if override.key_path == ("propagation", "model"):
            root = make_way_for_model(root, override.item)
        if override.key_path[0] != "topology":
            root = override.apply(root)
    return root, warnings


def read_override(text: str) -> Override:
    origin = Origin(f"--set {text}", None, Path.cwd())
    key, _, value = text.partition("=")
    if not value.strip() or not all(part.strip() for part in key.split(".")):
        raise InputError(
            f"{origin}: expected KEY=VALUE, such as nodes.c.poll=1s (the value null removes a key)"
        )
    return Override(read_key_path(key, origin), read_text(value, origin))


def read_key_path(key: str, origin: Origin) -> KeyPath:
    key_path = tuple(part.strip() for part in key.split("."))
    if not all(key_path):
        raise InputError(f"{origin}: expected a key such as nodes.c.poll, not {key!r}")
    if len(key_path) > MAX_DEPTH:
        raise InputError(f"{origin}: the key is nested more than {MAX_DEPTH} levels deep")
    if key_path[0] == "expect" and len(key_path) > 2:  # the keys of `expect` have dots of their own
        end = len(key_path) - (key_path[-1] in Bounds.defined_keys())
        return ("expect", ".".join(key_path[1:end]), *key_path[end:])
    return key_path
