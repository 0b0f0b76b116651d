"""Resolves `links` into one entry for each direction, or into a trace that covers the nodes."""

from collections.abc import Collection, Mapping
from pathlib import Path

from testbed.errors import InputError
from testbed.scenario.keys.shapes import listed
from testbed.scenario.keys.values import UNREAD
from testbed.scenario.model import Link, Node
from testbed.scenario.model.channel import Trace
from testbed.scenario.syntax.named_files import is_read
from testbed.scenario.syntax.origins import Origins
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.tree import Item
from testbed.scenario.traces.k7 import read_k7_trace


def resolve_links(written: Item, nodes: Collection[str]) -> tuple[Link, ...]:
    """Sorted by their ends, so that the order in the file does not matter."""
    links: dict[tuple[str, str], tuple[Link, Item]] = {}
    for index, item in enumerate(listed(UNREAD).read(written, "links")):
        values = Link.given(item, f"links.{index}")
        for source, target in _directions(item, values.keys(), nodes):
            if (source, target) in links:
                earlier = links[source, target][1].origin
                raise item.error(f"links: the link from {source} to {target} is already given at {earlier}")
            values.update(source=source, target=target)
            links[source, target] = Link(**values), item
    return tuple(links[ends][0] for ends in sorted(links))


def resolve_trace(item: Item, nodes: Mapping[str, Node], origins: Origins) -> tuple[Path, tuple[str, ...]]:
    """With the warnings of its reader."""
    if item.entries.keys() & Link.defined_keys():
        raise item.error("links: expected a list; start each link with `- `")
    path = Trace.read(item, "links").trace
    if not is_read(item.at("trace")):
        return path, ()
    trace = read_k7_trace(path)
    for name, node in nodes.items():
        if cause := trace.lacks(name):
            raise InputError(f"{origins.locate(('nodes', name))}: nodes.{name}: not in {path.name}; {cause}")
        if node.channel not in trace.channels:
            raise InputError(
                f"{origins.locate(('nodes', name, 'channel'))}: nodes.{name}: {path.name} has no rows for "
                f"channel {node.channel}; set `channel` to one of {', '.join(map(str, trace.channels))}"
            )
    return path, trace.warnings


def _directions(item: Item, given: Collection[str], nodes: Collection[str]) -> list[tuple[str, str]]:
    written = {"between", "source", "target"}.intersection(given)
    if written not in ({"between"}, {"source", "target"}):
        raise item.error("links: a link needs either `between: [a, b]`, or both `from` and `to`")
    ends = item.at("between").elements or [item.at("from"), item.at("to")]
    source, target = (known_name(end, "node", nodes, "links") for end in ends)
    if source == target:
        raise item.error(f"links: a link needs two different nodes, but has {source!r} twice")
    return [(source, target), (target, source)] if "between" in written else [(source, target)]
