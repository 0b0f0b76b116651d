"""What the controller knows of a node that runs our OpenThread firmware, and what it tells it."""

import math
from collections import Counter

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.scenario.model import OpenThreadFirmware
from testbed.simulation.identity import eui64, network_key, routable_address
from testbed.simulation.simulation import Simulation
from testbed.wire import console
from testbed.wire.console import ThreadRole
from testbed.wire.layout import constant

_PAN_ID = 0xFACE
_LINK_LOCAL = b"\xfe\x80"

# OpenThread's defaults, which stand unless a long poll needs more.
_CHILD_TIMEOUT_S = 240
_SUPERVISION_INTERVAL_S = 129
_SUPERVISION_TIMEOUT_S = 190


class ThreadNode(ManagedNode):
    def __init__(self, simulation: Simulation, number: int) -> None:
        super().__init__(simulation, number)
        self._simulation = simulation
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
        self.awaits_boot_commands = bool(self._scenario.nodes[self.name].boot_commands)
        self.give("configuration", self._configuration())
        for neighbour in self._scenario.allow_list(self.name) or ():
            self.give(("allow", neighbour), console.AllowNeighbour(eui64(self._scenario, neighbour)))
        if self.started_ns is not None:
            self.start(time_ns)

    def start(self, time_ns: int) -> None:
        self.started_ns = self.started_ns or time_ns
        if self.awaits_boot_commands:
            return
        node = self._scenario.nodes[self.name]
        if node.boot_commands or (
            isinstance(node.firmware, OpenThreadFirmware) and node.firmware.application
        ):
            self.give("own settings", self._configuration())  # they may have changed its dataset and address
        self.give("start", console.StartThread())

    def on_boot_commands_typed(self, time_ns: int) -> None:
        self.awaits_boot_commands = False
        if self.started_ns is not None:
            self.start(time_ns)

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

    def _configuration(self) -> console.Configure:
        node = self._scenario.nodes[self.name]
        poll_s = math.ceil(node.poll_ns / SECOND) if node.role == "sleepy" else 0
        # Supervision would add frames to a child that polls more rarely than it checks, and detach it.
        is_supervised = poll_s < _SUPERVISION_TIMEOUT_S - _SUPERVISION_INTERVAL_S
        return console.Configure(
            device_type=console.DeviceType[constant(node.role)],
            channel=node.channel,
            tx_power_dbm=node.tx_power_dbm,
            cca_mode=console.CcaMode[constant(node.cca.mode)],
            cca_threshold_dbm=node.cca.threshold_dbm,
            max_children=node.max_children,
            retry_delay_us=node.retry_delay_ns // MICROSECOND,
            direct_retries=node.link_retries,
            indirect_retries=node.indirect_retries,
            indirect_first=node.indirect_first,
            manages_queue=node.aqm,
            fast_poll_ms=node.fast_poll_ns // MILLISECOND,
            poll_backs_off=node.poll_backoff,
            poll_ms=node.poll_ns // MILLISECOND,
            child_timeout_s=max(_CHILD_TIMEOUT_S, 4 * poll_s),
            supervision_interval_s=_SUPERVISION_INTERVAL_S if is_supervised else 0,
            supervision_timeout_s=_SUPERVISION_TIMEOUT_S if is_supervised else 0,
            uses_allow_list=self._scenario.allow_list(self.name) is not None,
            uses_remote_radio=self.console.is_on_board and self._scenario.air == "simulated",
            eui64=eui64(self._scenario, self.name),
            pan_id=_PAN_ID,
            network_key=network_key(self._scenario.seed),
            routable_address=routable_address(self._scenario, self.name)
            if self._scenario.border_router
            else bytes(16),
        )
