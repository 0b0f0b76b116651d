"""Imports the YAML that the OpenThread Network Simulator writes with `save`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from testbed.scenario.importers.imported import Imported, ImportOptions, id_key
from testbed.scenario.schema.fields import choice, length, number
from testbed.scenario.schema.form import Form
from testbed.scenario.syntax.tree import Item

_METRES_PER_PIXEL = 0.1  # OTNS's MeterPerUnit, which its files do not store
_DEFAULT_RANGE_PIXELS = 220
_ROLES = {
    **dict.fromkeys(("router", "reed", "ftd", "br", "matter", "ext"), "router"),
    **dict.fromkeys(("fed", "med", "mtd"), "end-device"),
    **dict.fromkeys(("sed", "ssed"), "sleepy"),
}
_CAVEATS = {
    "br": "runs as a plain router",
    "matter": "runs as a plain router, without Matter",
    "ext": "was a program outside OTNS, whose role the file lacks; it runs as a router",
    "ssed": "polls, and does not use CSL",
    "wifi": "is left out; add a `wifi` event for it",
}

NodeType = Literal["router", "reed", "ftd", "br", "matter", "ext", "fed", "med", "mtd", "sed", "ssed", "wifi"]
Id = Annotated[int, number(0, 2**31)]
Range = Annotated[float, number(0, 2**31, step=None)]
Pixels = Annotated[
    tuple[Annotated[float, number(-(2**31), 2**31, step=None)], ...], length(2, 3, "2 or 3 numbers of pixels")
]


class _Network(Form):
    kind = "OTNS network"

    shift: Pixels = Field((0, 0, 0), alias="pos-shift")
    radio_range: Range | None = Field(None, alias="radio-range")
    base_id: Id = Field(0, alias="base-id")


class _Node(Form):
    kind = "OTNS node"
    example = "{id: 1, type: router, pos: [100, 100, 0]}"

    id: Id
    type: Annotated[NodeType, choice("OTNS node type", NodeType)]
    pos: Pixels
    radio_range: Range | None = Field(None, alias="radio-range")
    version: Any = None


class _File(Form):
    kind = "OTNS file"
    sections = ("network", "nodes")

    network: _Network = Field(default_factory=lambda: _Network.model_validate({}))
    nodes: list[_Node] = Field(default_factory=list)
    script: Any = None


def is_otns(root: Item) -> bool:
    return "network" in root.entries or any("pos" in node.entries for node in root.at("nodes").elements)


def import_otns(path: Path, root: Item, options: ImportOptions) -> Imported:
    imported = Imported(path, options, _METRES_PER_PIXEL)
    file = _File.read(root)
    network = file.network
    ranges = []
    for item, node in zip(root.at("nodes").elements, file.nodes, strict=True):
        node_id = node.id + network.base_id
        if node.type in _CAVEATS:
            imported.warn(item.origin.line, f"the {node.type} node {node_id} {_CAVEATS[node.type]}")
        if node.type in _ROLES:
            position = [(*node.pos, 0)[axis] + (*network.shift, 0)[axis] for axis in range(3)]
            keys = {"role": _ROLES[node.type], **id_key(node_id)}
            imported.add_node(item.origin.line, str(node_id), position, keys)
            ranges.append(network.radio_range if node.radio_range is None else node.radio_range)
    # OTNS's default radio model ignores ranges, so they count only where the file took care to set one.
    if imported.wants_links and any(reach is not None for reach in ranges):
        reaches = [_DEFAULT_RANGE_PIXELS if reach is None else reach for reach in ranges]
        imported.link_discs(root.at("network", "radio-range").origin.line, reaches)
    if versioned := [item for item in root.at("nodes").elements if not item.at("version").empty]:
        text = (
            f"`version` is not imported, on {len(versioned)} of the nodes; `firmware` chooses what they run"
        )
        imported.warn(versioned[0].at("version").origin.line, text)
    if not root.at("script").empty:
        imported.warn(root.at("script").origin.line, "the script is not run")
    return imported
