"""What the controller knows of a node that runs Thread, whoever built its firmware."""

import math
from abc import abstractmethod
from collections import Counter
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.mesh.nodes.managed_node import Host
from testbed.scenario.model import Node, OpenThreadFirmware
from testbed.simulation.simulation import Simulation
from testbed.wire import console
from testbed.wire.console import ThreadRole

_CHILD_OPTIONS = (
    "MLE_CHILD_TIMEOUT_DEFAULT",
    "CHILD_SUPERVISION_INTERVAL",
    "CHILD_SUPERVISION_CHECK_TIMEOUT",
)
_POLL_AHEAD_S = 4  # OpenThread polls this long before its timeout at the latest
_LINK_LOCAL = b"\xfe\x80"


class Dataset(NamedTuple):
    """What may change of a mesh's active dataset."""

    timestamp_s: int
    channel: int
    key: bytes


class ChildTimes(NamedTuple):
    """The defaults are OpenThread's, which stand unless a long poll needs more."""

    timeout_s: int = 240
    supervision_interval_s: int = 129
    supervision_timeout_s: int = 190


def child_times(node: Node) -> ChildTimes:
    usual = ChildTimes()
    if isinstance(node.firmware, OpenThreadFirmware):
        usual = ChildTimes(*map(node.firmware.number, _CHILD_OPTIONS, usual))
    poll_s = math.ceil(node.idle_poll_ns / SECOND) if node.role == "sleepy" else 0
    if node.stack == "stock" and poll_s + _POLL_AHEAD_S <= usual.timeout_s:
        return usual
    # Supervision would add frames to a child that polls more rarely than it checks, and detach it.
    if poll_s < usual.supervision_timeout_s - usual.supervision_interval_s:
        return usual._replace(timeout_s=max(usual.timeout_s, 4 * poll_s))
    return ChildTimes(max(usual.timeout_s, 4 * poll_s), 0, 0)


class Stack(Host):
    def __init__(self, simulation: Simulation, number: int) -> None:
        super().__init__(simulation, number)
        self.role = ThreadRole.DISABLED
        self.partition: int | None = None
        self.joined_ns: int | None = None
        self.rloc16: int | None = None
        self.parent: str | None = None  # its last, once it is no child
        self._addresses = b""
        self.changed_ns = 0
        self.counts: Counter[str] = Counter()
        self.started_ns: int | None = None  # when it was first told to start
        self.awaits_boot_commands = False
        self.cannot_start = False  # so no other node need wait for it

    @abstractmethod
    def start(self, time_ns: int) -> None:
        """Has it start Thread, now and after every boot."""

    @property
    def is_attached(self) -> bool:
        return self.role >= ThreadRole.CHILD

    @property
    def short_address(self) -> int | None:
        return self.rloc16

    @property
    def addresses(self) -> list[bytes]:
        """Its mesh-local EID comes first, since that one stays, and its link-local address last."""
        own = (self._addresses[at : at + 16] for at in range(0, len(self._addresses), 16))
        return sorted(
            own, key=lambda address: (address != self.address, address.startswith(_LINK_LOCAL), address)
        )

    def on_down(self, time_ns: int) -> None:
        super().on_down(time_ns)
        self._leave(time_ns)

    def on_boot(self, time_ns: int) -> None:
        super().on_boot(time_ns)
        self._leave(time_ns)

    def on_role(self, time_ns: int, record: console.RoleChanged) -> bool:
        """Returns whether its role or its partition is new."""
        partition = record.partition if record.role >= ThreadRole.CHILD else None
        if partition is not None:
            self._simulation.note_short_address(self.number, record.rloc16)
        self.rloc16, self._addresses = record.rloc16, record.addresses
        if self.address:  # a new dataset may have another mesh-local prefix
            self.address = next((own for own in self.addresses if own[8:] == self.address[8:]), self.address)
        if (record.role, partition) == (self.role, self.partition):
            return False
        self.role, self.partition, self.changed_ns = record.role, partition, time_ns
        self.counts["role_changes"] += 1
        if self.is_attached and self.joined_ns is None:
            self.joined_ns = time_ns
        return True

    def _leave(self, time_ns: int) -> None:
        self.role, self.partition, self.changed_ns = ThreadRole.DISABLED, None, time_ns
        self._addresses = b""
