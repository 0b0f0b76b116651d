"""Writes a resolved scenario as a file that stands alone and loads back to an equal one."""

import io
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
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
    sections = {
        "groups": {name: {"nodes": list(members)} for name, members in scenario.groups.items()},
        "propagation": dump_propagation(scenario.propagation),
        "links": {"trace": str(scenario.trace)} if scenario.trace else _links(scenario.links),
        "flows": {name: _flow(flow) for name, flow in scenario.flows.items()},
        "events": dump_events(scenario),
    }
    written = scenario.write("nodes", *sections) | sections
    order = list(Scenario.keys_with_plugins(scenario.schemes))
    before, after = (
        {key: written[key] for key in keys if written.get(key) is not None}
        for keys in (order[: order.index("defaults")], order[order.index("groups") + 1 :])
    )
    mesh = _mesh_as_yaml(pickle.dumps((scenario.nodes, sections["groups"])))
    return _as_yaml(before) + mesh + _as_yaml(after)


@lru_cache(maxsize=2)
def _mesh_as_yaml(pickled: bytes) -> str:
    """It takes most of the time, and is the same for the points of a sweep, and whenever a script saves."""
    given, groups = pickle.loads(pickled)
    nodes = dict(zip(given, _written(given.values()), strict=True))
    defaults = _most_common(list(nodes.values()))
    own = {
        name: {key: value for key, value in node.items() if value != defaults.get(key)}
        for name, node in nodes.items()
    }
    return _as_yaml({"defaults": defaults, "nodes": own, "groups": groups})


def _as_yaml(document: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    is_flat = not any(isinstance(value, dict | list | tuple) for value in document.values())
    yaml.default_flow_style = False if is_flat else None  # always a block, so that the parts join up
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
