"""What lies behind the server's sockets: the store, and the authority of each scheme."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from testbed.errors import RunError
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.sealed import SealedSource
from testbed.plugins import SCHEMES, SERVICES
from testbed.scenario.model import SERVER
from testbed.schemes import Authority, Scheme
from testbed.services import Message, Service, Store
from testbed.simulation.simulation import Simulation
from testbed.summary.section import Section
from testbed.wire import console

_DEFAULT_SERVICE = "plain"
_NUMBER_BYTES = 4  # with which each reading starts


class ServerSide:
    def __init__(self, simulation: Simulation) -> None:
        self.running: list[object] = []  # what a plug-in's events may act on
        self._simulation = simulation
        self._named = simulation.scenario.server.store
        self.has_own_store = bool(self._named)
        self._service = self._named.service if self._named else _DEFAULT_SERVICE
        self._authorities: dict[str, Authority[Any, Any]] = {}
        self._members: dict[tuple[str, str], FlowMember] = {}
        for name in simulation.scenario.schemes:
            self._authority(name)
        if self._named:
            self.running.append(self._store)

    def enlist(self, member: FlowMember) -> None:
        """Call it before the member gives any command."""
        flow = member.flow
        if member.target_name == SERVER:
            self._members[member.name, member.source_name] = member
        if flow.scheme:
            source, target = member.managed_ends
            ends, rotations = (source, target), self._simulation.scenario.rotations(flow)
            member.sealed = SealedSource(flow, member.number, ends, self._authority(flow.scheme), rotations)

    def route(self, member: FlowMember, time_ns: int, record: console.FlowRecord, node: str) -> None:
        """Hands the member its record. A reading for the server counts once the store has passed it on."""
        data = None
        if not member.sealed and not self.has_own_store:  # the default one would hand it straight on
            member.on_record(time_ns, record, node)
        elif isinstance(record, console.Stored | console.NoteBlock) and member.sealed:
            data = member.sealed.message_in(record)
        elif isinstance(record, console.MessageDelivered) and node == SERVER == member.target_name:
            data = record.sequence.to_bytes(_NUMBER_BYTES, "little")
        else:
            member.on_record(time_ns, record, node)
        if data:
            for message in self._through_store(Message(member.name, member.source_name, time_ns, data)):
                self._hand_over(message, time_ns)

    def figures(self) -> list[Section]:
        return [Section.model_validate({"store": self._store.figures().as_dict()})] if self._named else []

    @cached_property
    def _store(self) -> Store[Any]:
        """The default one is looked for only when something arrives."""
        plugin = SERVICES[self._service]
        with plugin.blamed():
            service: Service[Any] = plugin.load(Service)  # type: ignore[type-abstract]
            settings = self._named.services[plugin.name] if self._named else service.settings()
            return service.store()(self._simulation.scenario, settings)

    def _through_store(self, message: Message) -> list[Message]:
        with SERVICES[self._service].blamed(RunError):
            self._store.put(message)
            return list(self._store.fetch(message.arrival_ns))

    def _hand_over(self, message: Message, now_ns: int) -> None:
        member = self._members[message.flow, message.source]
        readings = member.sealed.open(message.data, message.arrival_ns) if member.sealed else [message.data]
        for reading in readings:
            sequence = int.from_bytes(reading[:_NUMBER_BYTES], "little")
            member.on_record(now_ns, console.MessageDelivered(member.number, sequence), SERVER)

    def _authority(self, name: str) -> Authority[Any, Any]:
        if name not in self._authorities:
            scenario = self._simulation.scenario
            with SCHEMES[name].blamed():
                scheme: Scheme[Any, Any] = SCHEMES[name].load(Scheme)  # type: ignore[type-abstract]
                authority = scheme.authority()(
                    scenario, scenario.schemes[name], partial(self._announce, name)
                )
            self._authorities[name] = authority
            self.running.append(authority)
        return self._authorities[name]

    def _announce(self, scheme: str, time_ns: int, news_for: Callable[[Any], bytes]) -> None:
        for member in self._members.values():
            if member.sealed and member.sealed.scheme == scheme:
                member.sealed.send_news(time_ns, news_for)
