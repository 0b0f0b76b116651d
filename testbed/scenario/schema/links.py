"""Resolves `links` into one entry for each direction, or into a trace that covers the nodes."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from testbed.errors import InputError
from testbed.scenario.model import Link, Node
from testbed.scenario.schema.written import LinkForm
from testbed.scenario.syntax.named_files import is_read, named_path
from testbed.scenario.syntax.origins import Origins
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.tree import Item
from testbed.scenario.traces.k7 import read_k7_trace


def resolve_links(
    items: Sequence[Item], forms: Sequence[LinkForm], nodes: Collection[str]
) -> tuple[Link, ...]:
    """Sorted by their ends, so that the order in the file does not matter."""
    links: dict[tuple[str, str], tuple[Link, Item]] = {}
    for item, form in zip(items, forms, strict=True):
        for source, target in _directions(item, form, nodes):
            if (source, target) in links:
                earlier = links[source, target][1].origin
                raise item.error(f"links: the link from {source} to {target} is already given at {earlier}")
            links[source, target] = Link(source, target, form.path_loss_db, form.frame_loss or 0), item
    return tuple(links[ends][0] for ends in sorted(links))


def resolve_trace(item: Item, nodes: Mapping[str, Node], origins: Origins) -> tuple[Path, tuple[str, ...]]:
    """With the warnings of its reader."""
    path = named_path(item, "links.trace")
    if not is_read(item):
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


def _directions(item: Item, form: LinkForm, nodes: Collection[str]) -> list[tuple[str, str]]:
    written = form.model_fields_set & {"between", "source", "target"}
    if written not in ({"between"}, {"source", "target"}):
        raise item.error("links: a link needs either `between: [a, b]`, or both `from` and `to`")
    ends = item.at("between").elements or [item.at("from"), item.at("to")]
    source, target = (known_name(end, "node", nodes, "links") for end in ends)
    if source == target:
        raise item.error(f"links: a link needs two different nodes, but has {source!r} twice")
    return [(source, target), (target, source)] if form.between else [(source, target)]
