"""Reads in a packet which messages it carries, where the built-in firmware or the controller wrote them."""

from collections.abc import Callable, Iterator
from functools import partial

from testbed.mesh.flows.cli.datagrams import ToCli
from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.stats import MemberStats
from testbed.results.sniffer.packets import ECHO_REPLY, ECHO_REQUEST, Packet
from testbed.scenario.model import Periodic
from testbed.transports import coap
from testbed.transports.description import ICMP, TCP, UDP

Marks = Callable[[Packet, bool], list[int]]  # given whether it would be a reply: the sequence numbers

_NUMBER_BYTES = 4  # with which a message begins: nodes/workloads/core/message.c
_ECHO_IDENTIFIERS = 0x8000  # nodes/workloads/transports/ping.c
_URI_PATH, _BLOCK2, _BLOCK1, _PAYLOAD_MARKER = 11, 23, 27, 0xFF
_MESSAGES_KEPT = 4096
_WINDOW_BYTES = 1 << 20  # a segment further from the last belongs to another connection


def marks_of(member: MemberStats) -> Marks | None:
    """None if its packets hide their messages, or have them at places that are not known."""
    if isinstance(member, CliSource):
        return member.carried_by
    if isinstance(member, ToCli):
        return _Letters(member).read
    flow = member.flow
    if not isinstance(member, FlowMember) or not isinstance(flow.traffic, Periodic):
        return None
    if flow.is_secure or flow.scheme or flow.is_observed:
        return None
    sizes = (flow.message_bytes, flow.traffic.reply_bytes)
    if flow.transport.echoes:
        return partial(_in_echo, _ECHO_IDENTIFIERS | member.wire_number)
    if flow.transport.fixed_port == coap.PORT:
        return _Coap(str(member.wire_number).encode(), sizes).read
    if flow.protocol == "udp":
        return partial(_in_datagram, member.port, sizes)
    return _Tcp(member.port, sizes).read if flow.protocol == "tcp" else None


class _Letters:
    def __init__(self, member: ToCli) -> None:
        self._member = member
        self._latest = 0

    def read(self, packet: Packet, is_reply: bool) -> list[int]:
        sequences = self._member.carried_by(packet, self._latest)
        self._latest = max(sequences, default=self._latest)
        return sequences


class _Body:
    """Messages of one size, back to back, which come in pieces."""

    def __init__(self, size_bytes: int) -> None:
        self._size_bytes = size_bytes
        self._sequences: dict[int, int] = {}  # by their places

    def read(self, offset: int, count: int, data: bytes) -> list[int]:
        """`data` may lack the end of those `count` bytes."""
        if not self._size_bytes or count <= 0:
            return []
        places = range(offset // self._size_bytes, (offset + count - 1) // self._size_bytes + 1)
        for place in places:
            if 0 <= (at := place * self._size_bytes - offset) <= len(data) - _NUMBER_BYTES:
                self._sequences[place] = int.from_bytes(data[at : at + _NUMBER_BYTES], "little")
            elif place not in self._sequences and place - 1 in self._sequences:
                self._sequences[place] = self._sequences[place - 1] + 1
            self._sequences.pop(place - _MESSAGES_KEPT, None)
        return [self._sequences[place] for place in places if place in self._sequences]


def _in_echo(identifier: int, packet: Packet, is_reply: bool) -> list[int]:
    start, data = packet.start, packet.data
    if (start.protocol, start.kind[0]) != (ICMP, ECHO_REPLY if is_reply else ECHO_REQUEST):
        return []
    return (
        [int.from_bytes(data[4 : 4 + _NUMBER_BYTES], "little")]
        if int.from_bytes(data[:2]) == identifier
        else []
    )


def _in_datagram(port: int, sizes: tuple[int, int], packet: Packet, is_reply: bool) -> list[int]:
    if (packet.start.protocol, packet.start.kind[not is_reply]) != (UDP, port):
        return []
    return _Body(sizes[is_reply]).read(0, packet.data_bytes, packet.data)


class _Coap:
    def __init__(self, resource: bytes, sizes: tuple[int, int]) -> None:
        self._resource = resource
        self._sizes = sizes
        self._client_port: int | None = None
        self._bodies = [_Body(size_bytes) for size_bytes in sizes]

    def read(self, packet: Packet, is_reply: bool) -> list[int]:
        start, data = packet.start, packet.data
        if (start.protocol, start.kind[not is_reply]) != (UDP, coap.PORT) or not data:
            return []
        options = dict(_coap_options(data))
        if is_reply and start.kind[1] != self._client_port:
            return []
        if not is_reply:
            if options.get(_URI_PATH) != self._resource:
                return []
            self._client_port = start.kind[0]
        block = int.from_bytes(options.get(_BLOCK2 if is_reply else _BLOCK1, b""))
        if (payload := options.get(_PAYLOAD_MARKER)) is None:
            return []
        if not (offset := block >> 4 << 4 + (block & 7)):
            self._bodies[is_reply] = _Body(self._sizes[is_reply])
        return self._bodies[is_reply].read(offset, packet.data_bytes - len(data) + len(payload), payload)


def _coap_options(data: bytes) -> Iterator[tuple[int, bytes]]:
    """And last the payload (RFC 7252, 3.1). The built-in firmware's need one further byte at most."""
    at, number = 4 + (data[0] & 0xF), 0
    while at < len(data) - 1 and data[at] != _PAYLOAD_MARKER:
        delta, length = divmod(data[at], 16)
        if delta == 13:
            delta += data[(at := at + 1)]
        yield (number := number + delta), data[at + 1 : (at := at + 1 + length)]
    if at < len(data):
        yield _PAYLOAD_MARKER, data[at + 1 :]


class _Tcp:
    def __init__(self, port: int, sizes: tuple[int, int]) -> None:
        self._port = port
        self._sizes = sizes
        self._streams: dict[bool, tuple[tuple[int, int], int, int, _Body]] = {}

    def read(self, packet: Packet, is_reply: bool) -> list[int]:
        start = packet.start
        if (start.protocol, start.kind[not is_reply]) != (TCP, self._port):
            return []
        number, offset = int.from_bytes(start.check[:4]), 0
        ports, last_number, last_offset, body = self._streams.get(is_reply, (None, 0, 0, None))
        step = (number - last_number + 2**31) % 2**32 - 2**31
        if body and ports == start.kind and abs(step) < _WINDOW_BYTES:
            offset = last_offset + step
        else:
            body = _Body(self._sizes[is_reply])
        self._streams[is_reply] = (start.kind, number, offset, body)
        return body.read(offset, packet.data_bytes, packet.data)
