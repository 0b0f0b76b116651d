"""The datasets of all of a scenario's networks, each of which changes by itself."""

from collections.abc import Callable, Mapping

from testbed.mesh.life_cycle.datasets import Datasets
from testbed.mesh.life_cycle.joiners import Note
from testbed.mesh.nodes.stack import Stack
from testbed.scenario.model import Scenario


class NetworkDatasets(dict[str | None, Datasets]):
    def __init__(
        self, scenario: Scenario, nodes: Mapping[str, Stack], later_keys: list[bytes], note: Note
    ) -> None:
        for network, members in (scenario.networks or {None: []}).items():
            names = set(members)
            own = {name: node for name, node in nodes.items() if name in names}
            self[network] = Datasets(scenario, network, own, later_keys, note)
        self._nodes = scenario.nodes

    @property
    def next_ns(self) -> int:
        return min(datasets.next_ns for datasets in self.values())

    def of(self, node: Stack) -> Datasets:
        return self[self._nodes[node.name].network]

    def reported_channels(self) -> dict[str, int]:
        return {name: channel for each in self.values() for name, channel in each.reported_channels().items()}

    def give_commands(self, now_ns: int) -> None:
        for datasets in self.values():
            datasets.give_commands(now_ns)

    def warnings(self, now_ns: int, when: Callable[[int], str]) -> list[str]:
        return [*dict.fromkeys(line for each in self.values() for line in each.warnings(now_ns, when))]
