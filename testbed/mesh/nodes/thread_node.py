"""What the controller knows of a node that runs our OpenThread firmware, and what it tells it."""

from msgspec.structs import astuple

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.mesh.nodes.registration import Registration
from testbed.mesh.nodes.stack import Dataset, Stack, child_times
from testbed.scenario.model import OpenThreadFirmware
from testbed.scenario.schema.thread.ram import heap_limit_bytes
from testbed.simulation.identity import eui64, network_identity
from testbed.simulation.simulation import Simulation
from testbed.wire import border, console, life_cycle, networks, services
from testbed.wire.layout import constant


class ThreadNode(Stack, ManagedNode):
    def __init__(self, simulation: Simulation, number: int) -> None:
        super().__init__(simulation, number)
        node = self._scenario.nodes[self.name]
        self._identity = network_identity(self._scenario, node.network)
        # It takes these two only while it has no settings of its own.
        self.dataset = Dataset(console.FIRST_TIMESTAMP_S, node.channel, self._identity.key)
        self.extended_address = eui64(self._scenario, self.name)
        self.awaits_erasure = False  # it has booted only for a factory reset
        service = self._scenario.nodes[self.name].service
        self.registration = Registration(self, service, self._scenario.seed) if service else None
        self.memory = console.MemoryTaken(0, 0, 0, 0)  # the most in any boot

    def on_memory_taken(self, taken: console.MemoryTaken) -> None:
        self.memory = console.MemoryTaken(*map(max, astuple(self.memory), astuple(taken)))

    def on_boot(self, time_ns: int) -> None:
        super().on_boot(time_ns)
        if self.awaits_erasure:
            self.give("factory reset", life_cycle.FactoryReset())
            return
        if pskd := self._scenario.nodes[self.name].joiner:
            self.give("joiner", life_cycle.SetJoiner(pskd.encode()))
        elif self._scenario.nodes[self.name].network:
            own = self._identity
            self.give(
                "network", networks.SetNetwork(own.extended_pan_id, own.mesh_local_prefix, own.name.encode())
            )
        self.awaits_boot_commands = bool(self._scenario.nodes[self.name].boot_commands)
        if self.registration:  # first, so that an application's own settings stand
            self.registration.on_boot()
            self.give("service", self.registration.command)
        self.give("configuration", self._configuration())
        if self.name in (borders := self._scenario.border_routers):
            if len(borders) > 1:
                self.give("wire", border.ShareWire())
            if any(node.service for node in self._scenario.nodes.values()):
                self.give("SRP server", services.ServeRegistrations(borders.index(self.name), len(borders)))
        for neighbour in self._scenario.allow_list(self.name) or ():
            self.give(("allow", neighbour), console.AllowNeighbour(eui64(self._scenario, neighbour)))
        if self.started_ns is not None:
            self.start(time_ns)

    def start(self, time_ns: int) -> None:
        self.started_ns = self.started_ns or time_ns
        if self.awaits_boot_commands or self.awaits_erasure:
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

    def _configuration(self) -> console.Configure:
        node = self._scenario.nodes[self.name]
        times = child_times(node)
        image = self._simulation.footprints.get(self.name)
        return console.Configure(
            device_type=console.DeviceType[constant(node.role)],
            channel=self.dataset.channel,
            tx_power_dbm=node.tx_power_dbm,
            cca_mode=console.CcaMode[constant(node.cca.mode)],
            cca_threshold_dbm=node.cca.threshold_dbm,
            max_children=node.max_children,
            is_full_device=node.is_full_device,
            buffers=node.buffer_count,
            heap_bytes=heap_limit_bytes(self._scenario, self.name, image.ram_bytes if image else None),
            retry_delay_us=node.retry_delay_ns // MICROSECOND,
            retries_back_off=node.retry_backoff,
            direct_retries=node.link_retries,
            indirect_retries=node.indirect_retries,
            indirect_first=node.indirect_first,
            manages_queue=node.aqm,
            fast_poll_ms=node.fast_poll_ns // MILLISECOND,
            poll_backs_off=node.poll_backoff,
            poll_ms=node.poll_ns // MILLISECOND,
            csl_period_us=node.csl_period_ns // MICROSECOND,
            csl_timeout_s=node.csl_timeout_ns // SECOND,
            csl_accuracy_ppm=node.csl_accuracy_ppm,
            child_timeout_s=times.timeout_s,
            supervision_interval_s=times.supervision_interval_s,
            supervision_timeout_s=times.supervision_timeout_s,
            searches_for_parent=node.parent_search,
            uses_allow_list=self._scenario.allow_list(self.name) is not None,
            uses_remote_radio=self.console.is_on_board and self._scenario.air == "simulated",
            eui64=self.extended_address,
            pan_id=self._identity.pan_id,
            network_key=self.dataset.key,
            timestamp_s=self.dataset.timestamp_s,
            routable_address=self.routable_address if self._scenario.is_wired(self.name) else bytes(16),
        )
