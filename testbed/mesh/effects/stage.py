"""The `Stage` on which events act: a running network."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.effects.agenda import NOTICE_NS, Agenda
from testbed.mesh.effects.losses import Loss, Losses
from testbed.mesh.network import Network
from testbed.scenario.model.event import Action
from testbed.scenario.model.stage import DatasetChange, ExpectedAnswer, Occurrence
from testbed.wire import console, framing, link

T = TypeVar("T")

# A node is asked for its records this long before it loses them with its memory: a full batch takes 5.2 ms
# to send. Waking the node takes the rest of the notice.
_LAST_WORDS_NS = NOTICE_NS - link.LOOKAHEAD_NS - MILLISECOND


class NetworkStage:
    def __init__(self, network: Network, agenda: Agenda, start_ns: int, running: Collection[object]) -> None:
        self._network = network
        self._simulation = simulation = network.simulation
        self._agenda = agenda
        self._running = running
        self.names = simulation.names
        clock = simulation.scenario.clock
        since_midnight = clock - clock.replace(hour=0, minute=0, second=0, microsecond=0)
        self.midnight_ns = start_ns - round(since_midnight.total_seconds() * SECOND)
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.losses = Losses(simulation, network.nodes, agenda, start_ns)
        self._outages: Counter[str] = Counter()
        self._memories: dict[type, Any] = {}
        self._event_number = 0  # of the one that is beginning

    @property
    def without_power(self) -> Collection[str]:
        """With the nodes that are about to lose it."""
        return +self._outages

    def begin(self, event_number: int, action: Action, occurrence: Occurrence) -> None:
        self._event_number = event_number
        action.begin(self, occurrence)

    def later(self, time_ns: int, act: Callable[[int], None]) -> None:
        if time_ns != link.NEVER_NS:
            self._agenda.add(time_ns, act)

    def send(self, message: link.Message, time_ns: int | None = None, node: str | None = None) -> None:
        self._simulation.send(0 if node is None else self._numbers[node], message, time_ns)

    def power_off(self, node: str, start_ns: int, end_ns: int) -> None:
        self._outages[node] += 1
        if self._outages[node] == 1:
            self._interrupt(node, link.PowerOff(), start_ns)
        self.later(end_ns, partial(self._power_on, node))

    def reset(self, node: str, time_ns: int) -> None:
        self._interrupt(node, link.Reset(), time_ns)

    def factory_reset(self, node: str, time_ns: int) -> None:
        self._network.life_cycle.factory_reset(node, time_ns)

    def change_dataset(self, change: DatasetChange, time_ns: int) -> None:
        self._network.life_cycle.datasets[change.network].change(change, time_ns, self._simulation.now_ns)

    def type_line(self, node: str, text: str, time_ns: int, expected: ExpectedAnswer | None = None) -> None:
        network, is_off = self._network, self._outages[node] > 0
        expected = expected and expected._replace(event=self._event_number)
        if expected and is_off:
            network.replies.miss(expected.event, time_ns, f"{node} was off")
        time_ns = network.replies.turn_ns(node, time_ns, expects=expected is not None)
        network.type_lines(node, [text], time_ns, is_off=is_off, expected=expected)

    def drop(
        self, node: str, occurrence: Occurrence, rate: float, sender: str = "", burst_frames: float = 0
    ) -> None:
        self.losses.add(Loss(occurrence.start_ns, occurrence.end_ns, node, rate, sender, burst_frames))

    def memory(self, kind: type[T]) -> T:
        if kind not in self._memories:
            self._memories[kind] = kind()
        kept: T = self._memories[kind]
        return kept

    def running(self, kind: type[T]) -> T | None:
        return next((part for part in self._running if isinstance(part, kind)), None)

    def _power_on(self, node: str, time_ns: int) -> None:
        self._outages[node] -= 1
        if not self._outages[node]:
            self.send(link.PowerOn(), time_ns, node)

    def _interrupt(self, node: str, message: link.Message, time_ns: int) -> None:
        asked_ns = time_ns - _LAST_WORDS_NS
        if node in self._network.nodes and asked_ns >= self._simulation.soonest_ns:
            self._network.nodes[node].console.type(framing.encode(console.Flush()), asked_ns)
        self.send(message, time_ns, node)
