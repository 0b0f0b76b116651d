"""What the network tells and asks about its nodes' life cycle, and their factory resets."""

from collections.abc import Mapping
from itertools import pairwise

from testbed.basics import SECOND
from testbed.mesh.life_cycle.joiners import Joiners, Note
from testbed.mesh.life_cycle.network_datasets import NetworkDatasets
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.simulation.identity import eui64, renewed_address
from testbed.simulation.simulation import Simulation
from testbed.wire import console, framing, life_cycle

RECORDS = (
    life_cycle.Blank,
    life_cycle.JoinerBegan,
    life_cycle.JoinerFailed,
    life_cycle.Commissioned,
    life_cycle.CommissionerChanged,
    life_cycle.DatasetChanged,
)


class LifeCycle:
    def __init__(self, simulation: Simulation, stacks: Mapping[str, Stack], air: OnAir, note: Note) -> None:
        self._simulation = simulation
        self._nodes = {name: node for name, node in stacks.items() if isinstance(node, ThreadNode)}
        self.joiners = Joiners(simulation.scenario, self._nodes, note)
        self.datasets = NetworkDatasets(simulation.scenario, stacks, air.later_network_keys, note)
        self._air = air
        self._unerased_ns: dict[str, int] = {}  # since when each is due for a factory reset
        self._blank: set[str] = set()  # they are about to report a boot without settings
        self._known_to_others: set[str] = set()  # they have attached with their present addresses
        self._addresses: dict[str, list[int]] = {}  # all that each has had, if more than one

    @property
    def next_ns(self) -> int:
        """Before then, `give_commands` has nothing to do unless there is news."""
        return 0 if self._unerased_ns or self.joiners.has_work else self.datasets.next_ns

    def factory_reset(self, name: str, time_ns: int) -> None:
        """A node that is off, or does not hear this, is told again when it runs."""
        self._unerased_ns[name] = time_ns
        if (node := self._nodes[name]).has_booted:
            node.console.type(framing.encode(life_cycle.FactoryReset()), time_ns)

    def boot(self, node: ThreadNode, time_ns: int) -> None:
        """The node has booted, and gets its settings."""
        if is_blank := node.name in self._blank:
            self._blank.remove(node.name)
            self._unerased_ns.pop(node.name, None)
            node.dataset = self.datasets.of(node).current(node.name)
            if node.name in self._known_to_others:
                self._renew_address(node, time_ns)
        node.awaits_erasure = node.name in self._unerased_ns
        node.on_boot(time_ns)
        if not node.awaits_erasure:
            self.joiners.on_boot(node, time_ns, is_blank=is_blank)
            self._allow_new_addresses(node)

    def on_attached(self, node: Stack, time_ns: int) -> None:
        self._known_to_others.add(node.name)
        self.joiners.on_attached(node, time_ns)

    def on_record(self, node: ThreadNode, time_ns: int, record: console.Message) -> None:
        if isinstance(record, life_cycle.Blank):
            self._blank.add(node.name)
        elif isinstance(record, life_cycle.DatasetChanged):
            self.datasets.of(node).on_record(node, time_ns, record)
        else:
            self.joiners.on_record(node, time_ns, record)

    def give_commands(self) -> None:
        now_ns = self._simulation.now_ns
        self.joiners.give_commands(now_ns)
        self.datasets.give_commands(now_ns)
        for name, since_ns in self._unerased_ns.items():
            if now_ns - since_ns >= SECOND:
                self._nodes[name].give("factory reset", life_cycle.FactoryReset())

    def warnings(self) -> list[str]:
        return self.joiners.warnings() + self.datasets.warnings(
            self._simulation.now_ns, self._simulation.when
        )

    def _renew_address(self, node: ThreadNode, time_ns: int) -> None:
        """Its frame counters start again, so under the old address its neighbours would see replays."""
        scenario = self._simulation.scenario
        self._known_to_others.remove(node.name)
        addresses = self._addresses.setdefault(node.name, [eui64(scenario, node.name)])
        node.extended_address = renewed_address(scenario, node.name, len(addresses))
        addresses.append(node.extended_address)
        self._air.note_address(node.name, time_ns, node.extended_address)
        for other in self._nodes.values():
            if other is not node:
                self._allow_new_addresses(other)

    def _allow_new_addresses(self, node: ThreadNode) -> None:
        for name in (self._simulation.scenario.allow_list(node.name) or ()) if self._addresses else ():
            for old, new in pairwise(self._addresses.get(name, ())):
                node.give(("allow", name, new), life_cycle.ReplaceNeighbour(old, new))
