"""Puts each node's charges under the names of `charge_uc`, and leaves null what the node does not show."""

from testbed.energy.parts import Splitter
from testbed.mesh.network import Network
from testbed.scenario.figures import flows_by_end
from testbed.scenario.model import Node
from testbed.scenario.model.firmware import OpenThreadFirmware
from testbed.summary.charge import FLOW_PREFIX, part_names

_OF_THE_CHIP = frozenset({"sleep", "cryptography", "core", "console", "devices"})
_SEEN_FROM_OUTSIDE = frozenset({"sleep", "listening", "polls", "retries", "other_frames", "core", "devices"})
_SEEN_ON_REAL_AIR = _SEEN_FROM_OUTSIDE - {"polls", "retries"}
_DECIMALS = 6


class ChargeFigures:
    def __init__(self, network: Network, splitter: Splitter, measured_ns: int) -> None:
        self._network = network
        self._scenario = network.simulation.scenario
        self._splitter = splitter
        self._measured_ns = measured_ns
        self._flows = flows_by_end(self._scenario)
        self._followed = {
            name
            for name, flow in self._scenario.flows.items()
            if not flow.patterns
            and all(self._takes_notes(end) for ends in flow.ends.values() for end in ends)
        }

    def of(self, name: str, number: int) -> dict[str, float | None]:
        node, is_real = self._scenario.nodes[name], self._scenario.air == "real"
        parts: dict[str, float | None] = dict.fromkeys(part_names(self._flows[name]))
        known = dict.fromkeys(self._known_parts(name), 0.0)
        for key, charge_uc in self._splitter.radio_uc(number, self._measured_ns, is_real=is_real).items():
            part = self._part(key)
            known[part if part in known else "listening" if part == "csl" else "other_frames"] += charge_uc
        if node.backend != "native":
            for key, charge_uc in self._splitter.rest_uc(number, node, self._measured_ns).items():
                part = "upkeep" if key == "unclaimed" and _runs_only_stack(node) else self._part(key)
                is_shown = part in known and (self._takes_notes(name) or part in _OF_THE_CHIP)
                known[part if is_shown else "core"] += charge_uc
        return parts | {part: round(charge_uc, _DECIMALS) for part, charge_uc in known.items()}

    def _part(self, key: str | int) -> str:
        return key if isinstance(key, str) else FLOW_PREFIX + self._network.flows.stats[key].name

    def _known_parts(self, name: str) -> set[str]:
        if self._takes_notes(name):
            known = set(part_names(flow for flow in self._flows[name] if flow in self._followed))
        else:
            known = set(_SEEN_ON_REAL_AIR if self._scenario.air == "real" else _SEEN_FROM_OUTSIDE)
        return known - _OF_THE_CHIP if self._scenario.nodes[name].backend == "native" else known

    def _takes_notes(self, name: str) -> bool:
        node = self._scenario.nodes.get(name)
        is_built_in = not node or (isinstance(node.firmware, OpenThreadFirmware) and node.backend != "board")
        return is_built_in and self._network.simulation.traces


def _runs_only_stack(node: Node) -> bool:
    return isinstance(node.firmware, OpenThreadFirmware) and not node.firmware.application
