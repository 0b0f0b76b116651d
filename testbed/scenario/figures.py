"""The numbers that a scenario's summary.json will hold, and the key paths that reach them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from testbed.scenario.devices.kinds.led import Led
from testbed.scenario.model import Scenario
from testbed.scenario.model.extensions import scheme_named, service_named
from testbed.scenario.syntax.origins import KeyPath
from testbed.scenario.syntax.spelling import unknown
from testbed.summary.charge import part_names
from testbed.summary.devices import DeviceFigures
from testbed.summary.flows import FlowFigures, MemberFigures, ReadersFigures
from testbed.summary.nodes import NodeFigures
from testbed.summary.run import Summary
from testbed.summary.section import ByName, Measure, Section


@dataclass(frozen=True)
class Level:
    """One level of the summary: its keys, and the number or the level at each."""

    kind: str  # what messages call its keys
    below: "Mapping[str, Level | Measure]"

    @classmethod
    def of(cls, section: type[Section], /, **names: Iterable[str]) -> Self:
        """`names` fills each `ByName` field, at any depth. One that it does not name is left out."""
        below: dict[str, Level | Measure] = {}
        for key, (note, inner) in section.entries().items():
            if isinstance(note, Measure):
                below[key] = note
            elif inner and isinstance(note, ByName):
                if key in names:
                    below[key] = cls(note.kind, dict.fromkeys(names[key], cls.of(inner, **names)))
            elif inner and (level := cls.of(inner, **names)).below:
                below[key] = level
        return cls("figure", below)

    def extended(self, *parts: "Level") -> "Level":
        """As `Section.extended` adds the figures themselves."""
        below = dict(self.below)
        for part in parts:
            below |= part.below
        return Level(self.kind, below)

    def expand(self, pattern: KeyPath, above: KeyPath = ()) -> dict[KeyPath, Measure]:
        """The numbers that a pattern reaches. Raises ValueError, with the cause, if there are none."""
        if not pattern:
            example = ".".join((*above, next(iter(self.below), "NAME")))
            raise ValueError(f"{'.'.join(above)} is not a number; go on with a {self.kind}, as in {example}")
        key, rest = pattern[0], pattern[1:]
        if key in self.below:
            return self._expand_at(key, rest, above)
        if key == "members":
            raise ValueError("only a flow whose `from` or `to` is a group has members")
        if key != "*":
            raise ValueError(unknown(self.kind, key, self.below))
        found: dict[KeyPath, Measure] = {}
        causes = []
        # If any level has the next key, the others' complaints about it would hide the real mistake.
        likely = [k for k, v in self.below.items() if rest and isinstance(v, Level) and rest[0] in v.below]
        for name in likely or self.below:
            try:
                found |= self._expand_at(name, rest, above)
            except ValueError as error:
                causes.append(str(error))
        if not found:
            raise ValueError(causes[0] if causes else f"* matches nothing: there is no {self.kind}")
        return found

    def _expand_at(self, key: str, rest: KeyPath, above: KeyPath) -> dict[KeyPath, Measure]:
        path, found = (*above, key), self.below[key]
        if isinstance(found, Level):
            return found.expand(rest, path)
        if rest:
            raise ValueError(f"{'.'.join(path)} is a number, and has no {rest[0]!r} below it")
        return {path: found}


def summary_figures(scenario: Scenario) -> Level:
    flows = Level("flow", {name: _flow_figures(scenario, name) for name in scenario.flows})
    below = {"nodes": _node_figures(scenario), "flows": flows}
    if store := scenario.server.store:
        below["store"] = Level.of(service_named(store.service).figures)
    return Level.of(Summary, nodes=scenario.nodes).extended(Level("figure", below))


def flows_by_end(scenario: Scenario) -> defaultdict[str, list[str]]:
    """The flows that each node is an end of."""
    flows = defaultdict(list)
    for name, flow in scenario.flows.items():
        for end in {end for pair in flow.ends.values() for end in pair}:
            flows[end].append(name)
    return flows


def _node_figures(scenario: Scenario) -> Level:
    bare, led = Level.of(NodeFigures), Level.of(DeviceFigures)
    other = Level("figure", {"current_ua": led.below["current_ua"]})
    nodes, flows = {}, flows_by_end(scenario)
    for name, node in scenario.nodes.items():
        parts = Level("part", dict.fromkeys(part_names(flows[name]), bare.below["charge_uc"]))
        nodes[name] = bare.extended(Level("figure", {"charge_uc": parts}))
        if devices := {str(each.name): led if isinstance(each, Led) else other for each in node.devices}:
            nodes[name] = nodes[name].extended(Level("figure", {"devices": Level("device", devices)}))
    return Level("node", nodes)


def _flow_figures(scenario: Scenario, name: str) -> Level:
    flow = scenario.flows[name]
    single = Level.of(MemberFigures)
    for scheme_name, sealing in flow.sealings.items():
        scheme = scheme_named(scheme_name)
        principals = scheme.principals(scenario.schemes[scheme_name], sealing)
        single = single.extended(Level.of(scheme.figures), Level.of(ReadersFigures, readers=principals))
    if not flow.has_members:
        return single
    whole = Level.of(FlowFigures) if flow.is_multicast else single
    return whole.extended(Level("figure", {"members": Level("member", dict.fromkeys(flow.ends, single))}))
