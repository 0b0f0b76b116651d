"""Writes a resolved scenario as a file that stands alone and loads back to an equal one."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ruamel.yaml import YAML

from testbed.scenario.events.resolving import dump_events
from testbed.scenario.model import Flow, ImageFirmware, Link, Node, Scenario
from testbed.scenario.schema.propagation import dump_propagation

_ALWAYS_ON_THE_NODE = ("role", "position", "id", "eui64", "neighbours", "parent", "port")


def dump_scenario(scenario: Scenario) -> str:
    """Every value is written out, so a later version's defaults cannot change the run.

    What most nodes share goes under `defaults`, which keeps a large mesh short and quick to load.
    """
    nodes = dict(zip(scenario.nodes, _written(scenario.nodes.values()), strict=True))
    defaults = _most_common(list(nodes.values()))
    sections = {
        "defaults": defaults,
        "nodes": {
            name: {key: value for key, value in node.items() if value != defaults.get(key)}
            for name, node in nodes.items()
        },
        "groups": {name: {"nodes": list(members)} for name, members in scenario.groups.items()},
        "propagation": dump_propagation(scenario.propagation),
        "links": {"trace": str(scenario.trace)} if scenario.trace else _links(scenario.links),
        "flows": {name: _flow(flow) for name, flow in scenario.flows.items()},
        "events": dump_events(scenario),
    }
    written = scenario.write(*sections) | sections
    order = Scenario.keys_with_plugins(scenario.schemes)
    document = {key: written[key] for key in order if written.get(key) is not None}
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None
    yaml.width = 110
    yaml.representer.ignore_aliases = lambda _: True  # nodes share their values
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue()


def _written(nodes: Iterable[Node]) -> Iterator[dict[str, Any]]:
    """Most differ from an earlier one only in their position."""
    keys = Node.defined_keys()
    all_but_position = attrgetter(*(key.attribute for name, key in keys.items() if name != "position"))
    known: dict[object, dict[str, Any]] = {}
    for node in nodes:
        if node.position_m is None or node.devices or isinstance(node.firmware, ImageFirmware):
            yield node.write()
        elif alike := known.get(values := all_but_position(node)):
            yield alike | {"position": keys["position"].write(node.position_m)}
        else:
            yield known.setdefault(values, node.write())


def _most_common(nodes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    shared = {}
    for key in nodes[0]:
        if key not in _ALWAYS_ON_THE_NODE and all(key in node for node in nodes):
            counts = Counter(repr(node[key]) for node in nodes)
            shared[key] = max((node[key] for node in nodes), key=lambda value: counts[repr(value)])
    firmwares = [node["firmware"] for node in nodes]
    if any(map(_has_macros, firmwares)) and any(own != firmwares[0] for own in firmwares):
        del shared["firmware"]  # it would be merged with each node's own
    return shared


def _has_macros(firmware: object) -> bool:
    return isinstance(firmware, dict) and ("config" in firmware or "defines" in firmware)


def _links(links: Sequence[Link] | None) -> list[dict[str, Any]] | None:
    """In few words, so that the links of a large mesh stay within the limit on a file."""
    if links is None:
        return None
    written = []
    present = set(links)
    for link in links:
        unsaid = () if link.frame_loss else ("frame_loss",)
        if replace(link, source=link.target, target=link.source) not in present:
            written.append(link.write(*unsaid))
        elif link.source < link.target:
            written.append({"between": [link.source, link.target], **link.write("from", "to", *unsaid)})
    return written


def _flow(flow: Flow) -> dict[str, Any]:
    return flow.write("traffic") if flow.patterns else flow.write()
