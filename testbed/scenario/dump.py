"""Writes a resolved scenario as a file that stands alone and loads back to an equal one."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML

from testbed.scenario.events.dump import dump_events
from testbed.scenario.model import Flow, Link, Node, Periodic, Scenario
from testbed.scenario.schema.firmware import write_firmware
from testbed.scenario.schema.propagation import dump_propagation
from testbed.scenario.schema.written import (
    BoundsForm,
    CcaForm,
    CurrentsForm,
    FlowForm,
    GrantForm,
    JediForm,
    LinkForm,
    NodeForm,
    PeriodicForm,
    ScenarioForm,
    SealingForm,
    ServerForm,
)
from testbed.scenario.syntax.units import TIME

_ALWAYS_ON_THE_NODE = ("role", "position", "id", "eui64", "neighbours", "parent", "port")


def dump_scenario(scenario: Scenario) -> str:
    """Every value is written out, so a later version's defaults cannot change the run.

    What most nodes share goes under `defaults`, which keeps a large mesh short and quick to load.
    """
    nodes = {name: _node(node) for name, node in scenario.nodes.items()}
    defaults = _most_common(list(nodes.values()))
    warmup = "auto" if scenario.warmup_ns is None else TIME.write(scenario.warmup_ns)
    settings = ScenarioForm.write(vars(scenario), *ScenarioForm.sections)
    document = {
        "duration": settings["duration"],
        "warmup": warmup,
        **settings,
        "defaults": defaults,
        "nodes": {
            name: {key: value for key, value in node.items() if value != defaults.get(key)}
            for name, node in nodes.items()
        },
        "groups": {name: {"nodes": list(members)} for name, members in scenario.groups.items()},
        "propagation": dump_propagation(scenario.propagation),
        **({} if scenario.links is None else {"links": _links(scenario.links)}),
        **({} if scenario.trace is None else {"links": {"trace": str(scenario.trace)}}),
        "server": ServerForm.write(vars(scenario)),
        "jedi": JediForm.write(vars(scenario.jedi), "grants")
        | {"grants": [GrantForm.write(vars(grant)) for grant in scenario.jedi.grants]},
        "flows": {name: _flow(flow) for name, flow in scenario.flows.items()},
        "events": dump_events(scenario),
        "expect": {key: BoundsForm.write(vars(bounds)) for key, bounds in scenario.expect.items()},
    }
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None
    yaml.width = 110
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue()


def _node(node: Node) -> dict[str, Any]:
    written = NodeForm.write(vars(node), "firmware", "cca", "currents")
    written["currents"] = CurrentsForm.write(vars(node.currents))
    return written | {"firmware": write_firmware(node.firmware), "cca": CcaForm.write(vars(node.cca))}


def _most_common(nodes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    shared = {}
    for key in nodes[0]:
        if key not in _ALWAYS_ON_THE_NODE and all(key in node for node in nodes):
            counts = Counter(repr(node[key]) for node in nodes)
            shared[key] = max((node[key] for node in nodes), key=lambda value: counts[repr(value)])
    return shared


def _links(links: Sequence[Link]) -> list[dict[str, Any]]:
    written = []
    present = set(links)
    for link in links:
        values = vars(link) | {"frame_loss": link.frame_loss or None}
        if Link(link.target, link.source, link.path_loss_db, link.frame_loss) not in present:
            written.append(LinkForm.write(values))
        elif link.source < link.target:
            between = (link.source, link.target)
            written.append(LinkForm.write(values | {"between": between}, "source", "target"))
    return written


def _flow(flow: Flow) -> dict[str, Any]:
    if flow.patterns:
        return FlowForm.write(vars(flow) | vars(flow.patterns), "traffic")
    traffic = PeriodicForm.write(vars(flow.traffic)) if isinstance(flow.traffic, Periodic) else "bulk"
    sealing = {"jedi": SealingForm.write(vars(flow.jedi))} if flow.jedi else {}
    return FlowForm.write(vars(flow), "traffic", "jedi") | {"traffic": traffic} | sealing
