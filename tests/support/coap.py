"""A CoAP peer for tests to script, and the workloads that it talks to. It shares no code with them."""

import runpy
import struct
from dataclasses import dataclass

from msgspec.structs import replace
from support.runs import ROOT

from testbed.wire import console
from testbed.wire.protocol import CONSOLE

CON, NON, ACK, RST = range(4)
EMPTY, GET, POST, PUT, DELETE = "0.00", "0.01", "0.02", "0.03", "0.04"
HOST, ETAG, PORT, PATH, FORMAT, QUERY, ACCEPT, BLOCK2, BLOCK1, SIZE1 = 3, 4, 7, 11, 12, 15, 17, 23, 27, 60

FLOW, COAP_PORT, SOURCE_PORT = 7, 5683, 41007
ADDRESS, OTHER_ADDRESS = bytes(15) + b"\1", bytes(15) + b"\2"

_message = runpy.run_path(str(ROOT / "scenarios" / "receive.py"))["message"]


def message(sequence, size):
    return _message(FLOW, sequence, size)


def reply(sequence, size):
    return _message(FLOW, sequence, size, is_reply=True)


def uint(number):
    return number.to_bytes((number.bit_length() + 7) // 8)


def block(number, has_more, size):
    return uint(number << 4 | has_more << 3 | size.bit_length() - 5)


def _extended(number):
    if number < 13:
        return number, b""
    return (13, bytes([number - 13])) if number < 269 else (14, (number - 269).to_bytes(2))


@dataclass(frozen=True)
class Coap:
    type: int
    code: str
    id: int
    token: bytes = b""
    options: tuple = ()  # of (number, value)
    payload: bytes = b""

    def __bytes__(self):
        kind, detail = map(int, self.code.split("."))
        data = struct.pack(">BBH", 0x40 | self.type << 4 | len(self.token), kind << 5 | detail, self.id)
        data, last = data + self.token, 0
        for number, value in sorted(self.options, key=lambda option: option[0]):
            (delta, more_delta), (size, more_size) = _extended(number - last), _extended(len(value))
            data, last = data + bytes([delta << 4 | size]) + more_delta + more_size + value, number
        return data + (b"\xff" + self.payload if self.payload else b"")

    @classmethod
    def parse(cls, data):
        first, code, number = struct.unpack_from(">BBH", data)
        token, rest = data[4 : 4 + (first & 15)], data[4 + (first & 15) :]
        options, option = [], 0
        while rest and rest[0] != 0xFF:
            fields, rest = [rest[0] >> 4, rest[0] & 15], rest[1:]
            for place, nibble in enumerate(fields):
                if nibble >= 13:
                    fields[place] = int.from_bytes(rest[: nibble - 12]) + {13: 13, 14: 269}[nibble]
                    rest = rest[nibble - 12 :]
            option += fields[0]
            options.append((option, rest[: fields[1]]))
            rest = rest[fields[1] :]
        parsed = cls(first >> 4 & 3, f"{code >> 5}.{code & 31:02}", number, token, tuple(options), rest[1:])
        assert bytes(parsed) == data
        return parsed

    def option(self, number):
        return dict(self.options).get(number)

    def answer(self, code, *options, payload=b""):
        """The piggybacked response."""
        return Coap(ACK, code, self.id, self.token, options, payload)


class Workloads:
    """Drives tests/coap/workloads_host.c. Each call returns the messages that the workloads sent."""

    def __init__(self, process):
        self._process = process
        self.now_s = 0
        self.records = []
        self.destinations = []

    def start(self, is_source, **keys):
        plan = {
            "flow": FLOW,
            "transport": console.Transport.COAP,
            "is_source": is_source,
            "peer": ADDRESS,
            "port": SOURCE_PORT,
            "stop_us": 10**12,
            "every_us": 1000 * 10**6,
            "size_bytes": 16,
            "burst": 1,
            "batch": 1,
            "queue": 64,
            "segment_bytes": 462,
            "send_window_bytes": 462,
            "receive_window_bytes": 462,
            "block_bytes": 512,
        }
        return self.tell("flow", 0, replace(console.StartFlow.zeroed(), **plan | keys).pack())

    def wait(self, seconds):
        self.now_s += seconds
        return self.tell("time", round(self.now_s * 10**6), b"\0")

    def to_server(self, datagram, port=50000, address=ADDRESS):
        return self.deliver(datagram, COAP_PORT, port, address)

    def to_client(self, datagram, port=COAP_PORT, address=ADDRESS):
        return self.deliver(datagram, SOURCE_PORT, port, address)

    def deliver(self, datagram, to_port, port, address=ADDRESS):
        return self.tell("datagram", to_port, address + port.to_bytes(2, "little") + bytes(datagram))

    def tell(self, command, number, data):
        print(command, number, data.hex(), file=self._process.stdin, flush=True)
        sent = []
        while (line := self._process.stdout.readline()) != "done\n":
            assert line, "the workloads have crashed"
            word, number, text = line.split()
            data = bytes.fromhex(text)
            if word == "record":
                self.records.append(CONSOLE.messages[int(number)].unpack(data))
            else:
                self.destinations.append((data[:16], int.from_bytes(data[16:18], "little")))
                sent.append(Coap.parse(data[18:]))
        return sent

    def recorded(self, kind):
        return [record for record in self.records if isinstance(record, kind)]

    @property
    def delivered(self):
        return [record.sequence for record in self.recorded(console.MessageDelivered)]
