"""Takes each change of the dataset to a leader, and follows which dataset the nodes have."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from testbed.basics import MILLISECOND, SECOND, list_names
from testbed.mesh.life_cycle.joiners import Note
from testbed.mesh.nodes.cli.node import CliNode
from testbed.mesh.nodes.cli.terminal import Ask, Talk
from testbed.mesh.nodes.stack import Dataset, Stack
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.scenario.model import Scenario
from testbed.scenario.model.stage import DatasetChange
from testbed.scenario.syntax.units import TIME
from testbed.simulation.identity import derive, network_identity
from testbed.wire import life_cycle
from testbed.wire.console import FIRST_TIMESTAMP_S, ThreadRole
from testbed.wire.link import NEVER_NS

_PATIENCE_NS = 5 * SECOND  # for a leader to take a change, and to report that it is active


@dataclass
class _Wish:
    """All that events have asked for and that is not yet active. A mesh has one pending dataset."""

    channel: int | None
    key: bytes | None
    delay_ns: int
    made_ns: int
    leader: Stack | None = None  # the one that was last asked
    timestamp_s: int = 0  # that it was given
    due_ns: int | None = None  # once it has taken it
    check_ns: int = 0

    def applied_to(self, dataset: Dataset) -> Dataset:
        return Dataset(self.timestamp_s, self.channel or dataset.channel, self.key or dataset.key)


class Datasets:
    """Of one network. Nodes that start on different channels keep apart, and go by those first channels."""

    def __init__(
        self,
        scenario: Scenario,
        network: str | None,
        nodes: Mapping[str, Stack],
        later_keys: list[bytes],
        note: Note,
    ) -> None:
        self._scenario = scenario
        self._nodes = nodes
        self._first_key = network_identity(scenario, network).key
        self._key_purpose = ("network key", network) if network else ("network key",)
        self._later_keys = later_keys
        self._note = note
        self._wish: _Wish | None = None
        self._drawn_keys = 0
        self._last_timestamp_s = FIRST_TIMESTAMP_S
        self._current: dict[int, Dataset] = {}  # of each network that has changed
        self._held: dict[str, Dataset] = {}  # what each node last reported
        self._last_pending: Dataset | None = None
        self._remarks: dict[str, None] = {}

    @property
    def next_ns(self) -> int:
        return self._wish.check_ns if self._wish else NEVER_NS

    def current(self, name: str) -> Dataset:
        """Of the node's network."""
        return self._current.get(self._scenario.nodes[name].channel) or self._first(name)

    def reported_channels(self) -> dict[str, int]:
        """Of the nodes that have told of their dataset."""
        return {name: dataset.channel for name, dataset in self._held.items()}

    def change(self, change: DatasetChange, time_ns: int, now_ns: int) -> None:
        channel, key = change.channel, change.key
        if change.changes_key and key is None:
            self._drawn_keys += 1
            drawn = derive(self._scenario.seed, *self._key_purpose, str(self._drawn_keys), size_bytes=16)
            key = drawn.to_bytes(16)
        if change.delay_ns < (least_ns := change.least_delay_ns(change.changes_key)):
            self._remarks[
                f"a `dataset` event has a delay of {TIME.write(change.delay_ns)}, which only the leader "
                f"itself can set; asked by another node, it would make that {TIME.write(least_ns)}"
            ] = None
        self._settle_typed(now_ns)
        if earlier := self._wish:
            channel, key = channel or earlier.channel, key or earlier.key
        self._wish = _Wish(channel, key, change.delay_ns, time_ns)
        self.give_commands(now_ns)

    def give_commands(self, now_ns: int) -> None:
        """A leader may lose its power or its partition before the change has spread. The next is asked."""
        self._settle_typed(now_ns)
        if not (wish := self._wish) or now_ns < wish.check_ns or not (leader := self._leader()):
            return
        if wish.due_ns is not None and self._has_moved_on(leader, wish):
            self._wish = None
            return
        # Time orders the changes even where they go to leaders that do not know of each other.
        self._last_timestamp_s = max(self._last_timestamp_s + 1, now_ns // SECOND)
        wish.leader, wish.timestamp_s = leader, self._last_timestamp_s
        wish.due_ns, wish.check_ns = None, now_ns + _PATIENCE_NS
        if isinstance(leader, CliNode):
            leader.terminal.begin(self._type(leader, wish))
            leader.terminal.wake()
        elif isinstance(leader, ThreadNode):
            command = life_cycle.ProposeDataset(
                least_timestamp_s=wish.timestamp_s,
                delay_ms=wish.delay_ns // MILLISECOND,
                channel=wish.channel or 0,
                has_key=wish.key is not None,
                key=wish.key or bytes(16),
            )
            leader.console.give_at_once(command, wish.made_ns)

    def on_record(self, node: Stack, time_ns: int, record: life_cycle.DatasetChanged) -> None:
        dataset = Dataset(record.timestamp_s, record.channel, record.key)
        self._add_key(dataset.key)
        if record.is_pending:
            if node.role == ThreadRole.LEADER:
                self._on_pending(node, time_ns, dataset, record.delay_ms * MILLISECOND)
        elif dataset != self._held.get(node.name):
            self._held[node.name] = dataset
            self._note(node.name, time_ns, "dataset_active", self._describe(dataset))
            if node.is_attached:
                self._adopt(node, dataset)

    def warnings(self, now_ns: int, when: Callable[[int], str]) -> list[str]:
        found = [*self._remarks]
        if (wish := self._wish) and wish.due_ns is None and now_ns - wish.made_ns > SECOND:
            found.append(f"no leader took the `dataset` event {when(wish.made_ns)}")
        elif wish and wish.due_ns is not None and wish.due_ns > now_ns:
            found.append(
                f"the `dataset` event {when(wish.made_ns)} had not taken effect "
                f"when the run ended, since its `delay` is {TIME.write(wish.delay_ns)}"
            )
        old_key, old_channel = [], []
        for name, node in sorted(self._nodes.items()) if self._current else ():
            if isinstance(node, ThreadNode) and node.has_booted and node.joined_ns is not None:
                current, held = self.current(name), self._held.get(name) or self._first(name)
                held = max(held, node.dataset)  # what a factory reset gave it
                if held.timestamp_s < current.timestamp_s and held.key != current.key:
                    old_key.append(name)
                elif held.timestamp_s < current.timestamp_s and held.channel != current.channel:
                    old_channel.append(name)
        if old_key:
            found.append(
                f"{list_names(old_key)} missed a change of the network key, and can only come back "
                "through a `factory_reset`"
            )
        if old_channel:
            found.append(f"{list_names(old_channel)} had not found the new channel when the run ended")
        return found

    def _first(self, name: str) -> Dataset:
        return Dataset(FIRST_TIMESTAMP_S, self._scenario.nodes[name].channel, self._first_key)

    def _leader(self) -> Stack | None:
        """That of the largest partition, which may be without one for a while."""
        sizes = Counter(node.partition for node in self._nodes.values() if node.is_attached)
        most = max(sizes.values(), default=0)
        leaders = (node for node in self._nodes.values() if node.role == ThreadRole.LEADER)
        return next((leader for leader in leaders if sizes[leader.partition] == most), None)

    def _has_moved_on(self, leader: Stack, wish: _Wish) -> bool:
        """To the wished dataset, or to a later one that was typed. An image's CLI does not tell."""
        held = self._held.get(leader.name) or self._first(leader.name)
        return isinstance(leader, CliNode) or held.timestamp_s >= wish.timestamp_s

    def _type(self, leader: CliNode, wish: _Wish) -> Talk:
        for text in (
            "dataset init active",
            *([f"dataset channel {wish.channel}"] if wish.channel else []),
            *([f"dataset networkkey {wish.key.hex()}"] if wish.key else []),
            f"dataset activetimestamp {wish.timestamp_s}",
            f"dataset pendingtimestamp {wish.timestamp_s}",
            f"dataset delay {wish.delay_ns // MILLISECOND}",
            "dataset commit pending",
        ):
            if not leader.check(text, answer := (yield Ask(text))):
                return
        dataset = wish.applied_to(self.current(leader.name))
        self._add_key(dataset.key)
        self._on_pending(leader, answer.time_ns, dataset, wish.delay_ns)

    def _settle_typed(self, now_ns: int) -> None:
        """An image does not report its dataset, so one that it took is active when its delay is over."""
        wish = self._wish
        if wish and isinstance(wish.leader, CliNode) and wish.due_ns is not None and wish.due_ns <= now_ns:
            self._adopt(wish.leader, wish.applied_to(self.current(wish.leader.name)))

    def _on_pending(self, leader: Stack, time_ns: int, dataset: Dataset, delay_ns: int) -> None:
        if dataset != self._last_pending:
            self._last_pending = dataset
            self._note(leader.name, time_ns, "dataset_pending", self._describe(dataset))
        if (wish := self._wish) and wish.leader and dataset.timestamp_s >= wish.timestamp_s:
            wish.due_ns = time_ns + delay_ns
            wish.check_ns = wish.due_ns + _PATIENCE_NS

    def _adopt(self, node: Stack, dataset: Dataset) -> None:
        self._current[self._scenario.nodes[node.name].channel] = max(dataset, self.current(node.name))

    def _add_key(self, key: bytes) -> None:
        if key != self._first_key and key not in self._later_keys:
            self._later_keys.append(key)

    def _describe(self, dataset: Dataset) -> str:
        return f"channel {dataset.channel}, key {[self._first_key, *self._later_keys].index(dataset.key) + 1}"
