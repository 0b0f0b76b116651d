"""One end of a link between the testbed's processes."""

import struct
from typing import NamedTuple, Protocol

from testbed.wire.layout import packer, reader
from testbed.wire.link import MOST_MESSAGE_BYTES, Header, Message
from testbed.wire.protocol import LINK

_HEADER = packer(Header)
_READ_BYTES = 1 << 18


class Envelope(NamedTuple):
    node: int
    time_ns: int
    message: Message


class Socket(Protocol):
    def sendall(self, data: bytearray, /) -> None: ...
    def recv_into(self, buffer: memoryview, /) -> int: ...
    def close(self) -> None: ...


class Connection:
    """Messages wait until an answer is needed. A peer that has gone, or talks nonsense, raises an OSError."""

    def __init__(self, end: Socket) -> None:
        self._socket = end
        self._input = memoryview(bytearray(_READ_BYTES))
        self._read_at = self._filled = 0
        self._output = bytearray()

    def send(self, message: Message, node: int = 0, time_ns: int = 0) -> None:
        body = message.pack()
        self._output += _HEADER.pack(len(body), LINK.kinds[type(message)], node, time_ns) + body

    def receive(self) -> Envelope:
        if self._output:
            self._socket.sendall(self._output)
            self._output.clear()
        size, kind, node, time_ns = header = _HEADER.unpack(self._read(_HEADER.size))
        if kind >= len(LINK.messages) or size > MOST_MESSAGE_BYTES:
            raise ConnectionError(f"{Header(*header)} starts no message")
        try:
            return Envelope(node, time_ns, reader(LINK.messages[kind])(self._read(size)))
        except (ValueError, struct.error) as error:
            raise ConnectionError(f"the message behind {Header(*header)} is damaged") from error

    def close(self) -> None:
        self._socket.close()

    def _read(self, count: int) -> bytes:
        if self._filled - self._read_at < count:
            self._await(count)
        self._read_at += count
        return bytes(self._input[self._read_at - count : self._read_at])

    def _await(self, count: int) -> None:
        rest = bytes(self._input[self._read_at : self._filled])
        if count > len(self._input):
            self._input = memoryview(bytearray(count))
        self._input[: len(rest)] = rest
        self._read_at, self._filled = 0, len(rest)
        while self._filled < count:
            if not (received := self._socket.recv_into(self._input[self._filled :])):
                raise ConnectionResetError("the other process has gone")
            self._filled += received
