"""Replaces the `topology` key by the nodes, groups and links that it stands for."""

from pathlib import Path

from testbed.scenario.importers.cooja import import_cooja
from testbed.scenario.importers.generators import GENERATORS, generate
from testbed.scenario.importers.imported import Imported, ImportOptions
from testbed.scenario.importers.otns import import_otns, is_otns
from testbed.scenario.importers.positions import import_positions
from testbed.scenario.keys import section, values
from testbed.scenario.keys.shapes import one_or_more, unread
from testbed.scenario.limits import MAX_NODES, MAX_TOPOLOGY_FILES
from testbed.scenario.schema.propagation import make_way_for_model
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.text_file import short_name
from testbed.scenario.syntax.tree import Item, merge
from testbed.scenario.syntax.yaml_reader import read_file

_FILE_KEYS = ("nodes", "links", "propagation", "groups", "defaults", "topology")
_IMPORTERS = {".csc": import_cooja, ".csv": import_positions, ".tsv": import_positions}

TOPOLOGY = one_or_more(unread(values.PATH, section(ImportOptions), *map(section, GENERATORS.values())))


def expand_topology(root: Item, scenario_file: Path | None) -> tuple[Item, tuple[str, ...]]:
    """Also gives the importers' warnings."""
    expansion = _Expansion()
    expanded = expansion.expand(root, () if scenario_file is None else (scenario_file.resolve(),))
    return expanded, tuple(expansion.warnings)


class _Expansion:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._files_read = 0

    def expand(self, root: Item, including: tuple[Path, ...]) -> Item:
        topology, own = root.at("topology"), root.without("topology")
        if topology.empty:
            return own
        below = Item({}, root.origin)
        for part in topology.value if isinstance(topology.value, list) else [topology]:
            is_file = (isinstance(part.value, str) and not part.empty) or "file" in part.entries
            below = _side_by_side(below, self._include(part, including) if is_file else generate(part))
        below = make_way_for_model(below, own.at("propagation", "model"))
        return _order_groups(merge(below, own), own)

    def _include(self, part: Item, including: tuple[Path, ...]) -> Item:
        written = part if part.entries else Item({"file": part}, part.origin)
        options = ImportOptions.read(written, "topology")
        path = written.at("file").existing_path("topology")
        if path in including:
            circle = " -> ".join(file.name for file in (*including[including.index(path) :], path))
            raise part.error(f"topology: files include each other: {circle}")
        self._files_read += 1
        if self._files_read > MAX_TOPOLOGY_FILES:
            raise part.error(f"topology: more than the limit of {MAX_TOPOLOGY_FILES} topology files")
        if importer := _IMPORTERS.get(Path(options.file.lower().removesuffix(".gz")).suffix):
            return self._adopt(importer(path, options))
        root = read_file(path, short_name(path))
        if is_otns(root):
            return self._adopt(import_otns(path, root, options))
        if key := min(ImportOptions.given(written).keys() - {"file", "name"}, default=None):
            raise written.at(key).error(f"topology.{key}: is only for an OTNS, Cooja or CSV file")
        for key, item in root.entries.items():
            if key not in _FILE_KEYS:
                raise item.error(unknown("topology file key", key, _FILE_KEYS))
            # Checked here, because merging would let a wrong shape vanish under the scenario's own keys.
            if key not in ("links", "topology") and not (item.empty or isinstance(item.value, dict)):
                raise item.error(f"{key}: expected a mapping, as `key: value`")
        return self.expand(root, (*including, path))

    def _adopt(self, imported: Imported) -> Item:
        self.warnings += imported.warnings
        return imported.topology()


def _side_by_side(first: Item, second: Item) -> Item:
    """Two entries of one `topology` list. Their links add up, as do the members of a shared group."""
    earlier = first.at("nodes").entries
    added = second.at("nodes").entries
    for name, node in added.items():
        if name in earlier:
            raise node.error(
                f"topology: the node {name!r} is already made at {earlier[name].origin}; "
                "give each generator its own `prefix`"
            )
    if len(earlier) + len(added) > MAX_NODES:
        raise second.error(f"topology: more than the limit of {MAX_NODES:,} nodes")
    groups = {
        name: _append(first.at("groups", name), group, "nodes")
        for name, group in second.at("groups").entries.items()
    }
    if groups:
        second = second.with_entries({"groups": second.at("groups").with_entries(groups)})
    return merge(first, _append(first, second, "links"))


def _append(first: Item, second: Item, key: str) -> Item:
    before, after = first.at(key), second.at(key)
    if not (before.elements and isinstance(after.value, list)):
        return second
    return second.with_entries({key: Item(before.elements + after.value, after.origin)})


def _order_groups(merged: Item, own: Item) -> Item:
    """Later groups win, so they must keep the order in which the including file lists them."""
    listed = own.at("groups").entries
    if not listed:
        return merged
    groups = merged.at("groups")
    order = [*(name for name in groups.entries if name not in listed), *listed]
    return merged.with_entries({"groups": Item({name: groups.at(name) for name in order}, groups.origin)})
