"""Hands each record of our own firmware to what it concerns."""

from array import array

from testbed.basics import SECOND
from testbed.errors import RunError
from testbed.mesh.life_cycle.life_cycle import RECORDS as LIFE_CYCLE_RECORDS
from testbed.mesh.network.commands import Commands
from testbed.mesh.network.parts import Parts
from testbed.mesh.network.roles import Roles
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.mesh.nodes.rcp_node import RcpNode
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.scenario.model import SERVER
from testbed.wire import board, border, console, rcp, reports, secure, services
from testbed.wire.layout import fixed_size, layout, packer, reader
from testbed.wire.protocol import CONSOLE

_ROW_BODY_BYTES = len(reports.RecordRow.zeroed().body)
_ONLY_COUNTED = (console.FlowRecord, console.QueueDropped, console.OutOfBuffers, console.MemoryTaken)


def _handling(kind: type[console.Message]) -> reports.Handling:
    """The flows' records with a tail are sealed ones, which a scheme may answer."""
    if not issubclass(kind, _ONLY_COUNTED) or layout(kind)[1]:
        return reports.Handling.NEWS
    fits_row = issubclass(kind, console.FlowRecord) and fixed_size(kind) <= _ROW_BODY_BYTES
    return reports.Handling.ROW if fits_row else reports.Handling.QUIET


class Records:
    def __init__(self, parts: Parts, roles: Roles, commands: Commands) -> None:
        self._parts = parts
        self._roles = roles
        self._commands = commands
        self._by_number = {node.number: node for node in parts.nodes.values()}
        self._readers = [reader(kind) for kind in CONSOLE.messages]

    def have_air_sift(self) -> None:
        """A board's own console is not the one that the air sees."""
        kinds = (reports.RecordKind(_handling(kind), fixed_size(kind)).pack() for kind in CONSOLE.messages)
        numbers = (number for number, node in self._by_number.items() if not node.console.is_on_board)
        self._parts.simulation.tell(reports.ClassifyRecords(b"".join(kinds)))
        self._parts.simulation.tell(reports.SiftConsoles(array("H", numbers).tobytes()))

    def take_rows(self, rows: bytes) -> None:
        """Flows' records, which the air has taken out of their frames."""
        for heard_ns, time_us, number, kind, body in packer(reports.RecordRow).iter_unpack(rows):
            node, record = self._by_number[number], self._readers[kind](body)
            try:
                self._on_flow_record(node, node.console.take(time_us, record, heard_ns), record)
            except RunError as refusal:
                self._parts.fail(node.name, heard_ns, str(refusal))

    def read_console(self, node: ManagedNode, end_ns: int, data: bytes) -> None:
        self._parts.changed.add(node.name)
        damaged_frames = node.console.damaged_frames
        try:
            for time_ns, item in node.console.read(data, end_ns):
                if isinstance(item, bytes):
                    self._parts.log_reader.write(node.name, time_ns, item)
                else:
                    self._on_record(node, time_ns, item)
        except RunError as refusal:
            self._parts.fail(node.name, end_ns, str(refusal))
        if node.console.damaged_frames > damaged_frames and isinstance(node, ThreadNode):
            node.give(("role", end_ns // SECOND), board.ReportRole())

    def warnings(self) -> list[str]:
        return [
            f"{node.console.damaged_frames} batches of records from {name} were damaged, and are not counted"
            for name, node in self._parts.nodes.items()
            if node.console.damaged_frames
        ]

    def _on_flow_record(self, node: ManagedNode, time_ns: int, record: console.FlowRecord) -> None:
        flows = self._parts.flows
        if not (members := flows.members_of(record, node.name)):
            self._parts.on_other_record(node.name, record)
        for member in members:
            flows.server_side.route(member, time_ns, record, node.name)

    def _on_record(self, node: ManagedNode, time_ns: int, record: console.Message) -> None:
        parts = self._parts
        match record:
            case console.Answer():
                pass  # its console has taken it
            case console.FlowRecord():
                self._on_flow_record(node, time_ns, record)
            case console.RoleChanged() if isinstance(node, ThreadNode):
                self._roles.on_role(node, time_ns, record)
            case console.MemoryTaken() if isinstance(node, ThreadNode):
                node.on_memory_taken(record)
            case console.QueueDropped() if isinstance(node, ThreadNode):
                node.counts["queue_drops"] += 1
            case console.OutOfBuffers() if isinstance(node, ThreadNode):
                node.counts["buffer_drops"] += 1
            case console.Booted():
                self._on_boot(node, time_ns, record)
            case console.Configured(address=address):
                node.address = address
                if isinstance(node, ThreadNode) and node.awaits_boot_commands:
                    self._commands.await_shell(node.name, time_ns)  # sooner, the settings would undo them
                parts.flows.need_commands = True
            case _ if isinstance(record, border.FOR_THE_WIRE):
                parts.simulation.send_to_wire(node.number, record)
            case secure.HandshakeBegan():
                parts.flows.handshakes.on_begin(node.name, time_ns, record)
            case secure.HandshakeCompleted():
                parts.flows.handshakes.on_completion(node.name, time_ns, record)
            case secure.SessionSecret():
                parts.folder.key_log.add_secret(record.random_and_secret)
            case rcp.Spinel(data=data) if isinstance(node, RcpNode):
                node.to_host(data)
            case services.ServiceChanged() if registration := parts.registrations.get(node.name):
                if registration.take(time_ns, record):
                    parts.note(node.name, time_ns, "registered", registration.service)
            case console.Failed(address=return_address, reason=reason):
                place = parts.simulation.describe_address(node.name, return_address - 2)
                parts.fail(node.name, time_ns, f"{reason.decode(errors='replace')}, in {place}")
            case _ if isinstance(record, LIFE_CYCLE_RECORDS) and isinstance(node, ThreadNode):
                parts.life_cycle.on_record(node, time_ns, record)
            case _:
                parts.on_other_record(node.name, record)

    def _on_boot(self, node: ManagedNode, time_ns: int, record: console.Booted) -> None:
        parts = self._parts
        if record.version != CONSOLE.version:
            raise RunError("its firmware speaks another version of the console's messages")
        if isinstance(node, ThreadNode):
            parts.life_cycle.boot(node, time_ns)
        else:
            node.on_boot(time_ns)
        parts.typed.on_boot(node.name)
        parts.replies.on_down(node.name, time_ns)  # it may have reset itself
        parts.flows.need_commands = True
        if node.name != SERVER:
            parts.note(node.name, time_ns, "boot", None)
