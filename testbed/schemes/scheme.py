"""A scheme, and its authority in one run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Generic

from testbed.scenario.model import Flow, Scenario
from testbed.scenario.model.extensions import SchemeDefinition, SealingT, SettingsT
from testbed.schemes.readers import Readers
from testbed.simulation.identity import derive

# Has the server send news at a time from power-on: to each sensor, what the function gives for its flow.
Announce = Callable[[int, Callable[[Any], bytes]], None]


class Authority(ABC, Generic[SettingsT, SealingT]):
    """Makes the keys of a run's sensors and readers. They follow from the seed, so they are for experiments.

    An event reaches it as `stage.running(ItsClass)`.
    """

    def __init__(self, scenario: Scenario, settings: SettingsT, announce: Announce) -> None:
        self.scenario = scenario  # as it was at the start: a script may add flows and events
        self.settings = settings
        self._announce = announce

    @abstractmethod
    def sensor_keys(self, sensor: str, flow: Flow, sealing: SealingT) -> Sequence[bytes]:
        """What a real sensor would now have in its flash. The firmware gets these parts at each boot."""

    @abstractmethod
    def readers(self, sensor: str, sealing: SealingT) -> Readers[Any]:
        """Of that sensor's readings."""

    def announce(self, time_ns: int, news_for: Callable[[SealingT], bytes]) -> None:
        """The server sends each sensor the news for its flow, unless that is empty."""
        self._announce(time_ns, news_for)

    def entropy(self, *purpose: str) -> Callable[[int], bytes]:
        """Gives that many bytes, the same in each run with this seed."""
        return Random(derive(self.scenario.seed, *purpose)).randbytes


class Scheme(SchemeDefinition[SettingsT, SealingT]):
    """An entry point in the group `testbed.schemes` names a subclass."""

    @abstractmethod
    def authority(self) -> type[Authority[SettingsT, SealingT]]:
        """Import it here if that is slow, so that loading a scenario need not."""
