"""`udp` flows to and from a command line. nodes/workloads/transports/udp_text.c is the other end.

A datagram to it begins with its messages' numbers, in letters. One from it has a tag, for which the
controller knows the messages: in its first letters if it is short enough to type, or else in its source port.
"""

import re
from collections.abc import Callable
from string import ascii_lowercase
from typing import Any, NamedTuple

from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.nodes.cli.node import CliNode
from testbed.mesh.nodes.cli.terminal import Ask, Talk
from testbed.results.sniffer.packets import Packet
from testbed.transports.description import UDP
from testbed.transports.udp import MOST_TYPED_BYTES
from testbed.wire import console
from testbed.wire.console import CLI_PORT, FIRST_TAG_PORT, TAGS, TEXT_NUMBER_BYTES

_DATAGRAM = re.compile(r"(\d+) bytes from [0-9a-f:]+ (\d+) ([a-z]*)")
_NUMBERS: int = len(ascii_lowercase) ** TEXT_NUMBER_BYTES
_ALREADY_OPEN = "Already"


class Datagram(NamedTuple):
    member: "UdpSource"
    sequences: list[int]
    left_ns: int


class Tags(dict[int, Datagram]):
    """Of the latest datagrams to one socket."""

    given = 0

    def take(self) -> int:
        self.given += 1
        return (self.given - 1) % TAGS


class Socket:
    """A command line has one, which all the node's flows share."""

    def __init__(self, node: CliNode) -> None:
        self.tags = Tags()
        self.readers: dict[int, Callable[[int, int, list[int]], None]] = {}  # by the port of a built-in peer
        self.is_listening = False
        self._node = node
        self._listening_boot = self._open_boot = 0
        self._port: int | None = None
        node.terminal.on_line.append(self._on_line)

    def listen(self) -> None:
        self.is_listening = True
        if self._node.has_booted and self._listening_boot != self._node.boots:
            self._listening_boot = self._node.boots
            self._node.terminal.begin(self.bind(CLI_PORT))
            self._node.terminal.wake()

    def bind(self, port: int) -> Talk:
        if self._open_boot != self._node.boots:
            self._open_boot, self._port = self._node.boots, None
            if _ALREADY_OPEN not in ((answer := (yield Ask("udp open"))).error or ""):
                self._node.check("udp open", answer)
        if port != self._port and (yield from self._node.tell(f"udp bind :: {port}")):
            self._port = port

    def _on_line(self, time_ns: int, text: str) -> None:
        if not (match := _DATAGRAM.search(text + " ")):
            return
        size_bytes, port, numbers = int(match[1]), int(match[2]), _read_numbers(match[3])
        if port in self.readers:
            self.readers[port](time_ns, size_bytes, numbers)
        elif datagram := self.tags.get(numbers[0] if port == CLI_PORT and numbers else port - FIRST_TAG_PORT):
            datagram.member.on_arrival(time_ns, size_bytes, datagram)


class ToCli(FlowMember):
    """From the built-in firmware or the server."""

    _transport = console.Transport["UDP_TEXT"]

    def __init__(self, socket: Socket, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._socket = socket
        self._latest_sequence = 0
        socket.readers[self.port] = self._on_datagram

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        if isinstance(record, console.MessageSent):
            self._latest_sequence = record.sequence
        super().on_record(time_ns, record, node)

    def carried_by(self, packet: Packet, near_sequence: int) -> list[int]:
        """The numbers of its messages that a packet in the capture has."""
        if (packet.start.protocol, packet.start.kind) != (UDP, (self.port, CLI_PORT)):
            return []
        return [_nearest(number, near_sequence) for number in _numbers_in(packet)]

    def _tell_target(self) -> None:
        self._socket.listen()

    def _source_plan(self, peer: bytes, now_ns: int) -> console.StartFlow:
        plan = super()._source_plan(peer, now_ns)
        self._latest_sequence = plan.first_sequence
        return plan

    def _on_datagram(self, time_ns: int, size_bytes: int, numbers: list[int]) -> None:
        if size_bytes != len(numbers) * self.flow.message_bytes:
            self.corrupted += 1
            return
        for number in numbers:
            sequence = _nearest(number, self._latest_sequence)
            self.on_record(time_ns, console.MessageDelivered(self.number, sequence), self.target_name)


class UdpSource(CliSource):
    _transport = console.Transport["UDP_TEXT"]

    def __init__(self, socket: Socket, target_socket: Socket | None, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._socket, self._target_socket = socket, target_socket
        self._target_port = CLI_PORT if target_socket else self.port
        self._tags = target_socket.tags if target_socket else Tags()
        socket.readers[self.port] = self._on_reply

    def on_record(self, time_ns: int, record: console.Message, node: str) -> None:
        if not isinstance(record, console.MessageDelivered):
            super().on_record(time_ns, record, node)
            return
        index, tag = divmod(record.sequence, TAGS)
        if (datagram := self._tags.get(tag)) and time_ns >= datagram.left_ns:
            self._count(time_ns, datagram.sequences[index : index + 1])

    def on_arrival(self, time_ns: int, size_bytes: int, datagram: Datagram) -> None:
        if size_bytes == (self._traffic.reply_bytes or len(datagram.sequences) * self.flow.message_bytes):
            self._count(time_ns, datagram.sequences)
        else:
            self.corrupted += 1

    def carried_by(self, packet: Packet, is_reply: bool) -> list[int]:
        own_port, peer_port = packet.start.kind[:: -1 if is_reply else 1]
        if (packet.start.protocol, peer_port) != (UDP, self._target_port):
            return []
        tags = _numbers_in(packet)[:1] if is_reply or own_port == CLI_PORT else [own_port - FIRST_TAG_PORT]
        return self._marked(packet, is_reply, (peer_port, *tags))

    def _on_reply(self, time_ns: int, size_bytes: int, numbers: list[int]) -> None:
        if numbers and (datagram := self._tags.get(numbers[0])):
            self.on_arrival(time_ns, size_bytes, datagram)

    def _count(self, time_ns: int, sequences: list[int]) -> None:
        for sequence in sequences:
            if sequence in self._under_way:
                self._deliver(time_ns, self._message_bytes, sequence)

    def _tell_target(self) -> None:
        if self._target_socket:
            self._target_socket.listen()
        else:
            super()._tell_target()
        if self.is_answered:
            self._socket.listen()

    def _send(self) -> Talk:
        most_bytes = self.flow.block_bytes
        if self._socket.is_listening:  # so its port must stay
            most_bytes = min(most_bytes, MOST_TYPED_BYTES)
        most = 1 if self.is_answered else max(1, most_bytes // self.flow.message_bytes)
        messages = [self._released.popleft() for _ in range(min(most, len(self._released)))]
        size_bytes, tag = len(messages) * self.flow.message_bytes, self._tags.take()

        def on_typed(time_ns: int) -> None:
            self._tags[tag] = Datagram(self, [message.sequence for message in messages], time_ns)
            self._on_entered(messages, time_ns, (self._target_port, tag))

        if size_bytes <= MOST_TYPED_BYTES:
            own_port, payload = CLI_PORT, _write_number(tag).ljust(size_bytes, "0")
        else:
            own_port, payload = FIRST_TAG_PORT + tag, f"-s {size_bytes}"
        yield from self._socket.bind(own_port)
        text = f"udp send {self._address} {self._target_port} {payload}"
        self.source.check(text, answer := (yield Ask(text, on_typed=on_typed)))
        self._on_answer(messages, answer)


def _nearest(number: int, sequence: int) -> int:
    """The letters hold only a sequence number's last digits."""
    return number + round((sequence - number) / _NUMBERS) * _NUMBERS


def _numbers_in(packet: Packet) -> list[int]:
    letters = re.match(rb"[a-z]*", packet.data)
    return _read_numbers(letters[0].decode() if letters else "")


def _write_number(number: int) -> str:
    places = (len(ascii_lowercase) ** place for place in reversed(range(TEXT_NUMBER_BYTES)))
    return "".join(ascii_lowercase[number // place % len(ascii_lowercase)] for place in places)


def _read_numbers(letters: str) -> list[int]:
    digits = letters.translate(str.maketrans(ascii_lowercase, "0123456789abcdefghijklmnop"))
    starts = range(0, len(digits) - TEXT_NUMBER_BYTES + 1, TEXT_NUMBER_BYTES)
    return [int(digits[at : at + TEXT_NUMBER_BYTES], len(ascii_lowercase)) for at in starts]
