"""`ping` flows from a command line."""

import re
from collections.abc import Callable, Generator
from typing import Any

from testbed.basics import MILLISECOND
from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.nodes.cli.node import CliNode
from testbed.mesh.nodes.cli.terminal import Answer, Ask, Talk
from testbed.mesh.nodes.on_air import Frame, OnAir
from testbed.results.capture import airtime_ns, link_addresses
from testbed.results.sniffer.lowpan import read_piece
from testbed.results.sniffer.packets import ECHO_REPLY, ECHO_REQUEST, Packet
from testbed.results.sniffer.reassembly import Reassembly
from testbed.transports.description import ICMP

_REPLY = re.compile(r"\d+ bytes from \S+: icmp_seq=\d+ hlim=\d+ time=(\d+)ms")
_ENDED = re.compile(r"\d+ packets transmitted")
_ONCE = "1 1 64 60"  # count, interval, OpenThread's usual hop limit, and nearly its longest timeout in s


class Pinger:
    """A command line follows one ping at a time, and must stop it to send the next. It no longer prints the
    reply to one that was stopped, so that counts when all its fragments have been delivered to the node.
    """

    def __init__(self, node: CliNode, air: OnAir) -> None:
        self._node = node
        self._air = air
        self._decrypter = air.decrypter()
        self._reassembly = Reassembly()
        self._boot = 0
        self._followed: int | None = None  # an identifier
        self._unanswered: dict[int, tuple[int, Callable[[int], None]]] = {}  # by identifier: when it left
        self._heard_ns: dict[int, int] = {}
        node.terminal.on_line.append(self._on_line)
        air.listen(node.name, self._on_frame)

    def ping(
        self,
        address: str,
        size_bytes: int,
        on_entered: Callable[[int, int], None],
        on_reply: Callable[[int], None],
    ) -> Generator[Ask, Answer, Answer]:
        """`on_entered` gets the time and the identifier."""
        if self._boot != self._node.boots:
            self.count_unprinted()
            self._boot, self._followed, self._unanswered, self._heard_ns = self._node.boots, None, {}, {}
        if self._followed is not None:
            yield from self._node.tell("ping stop")
            self._followed = None
        identifier = 0

        def on_typed(time_ns: int) -> None:
            nonlocal identifier
            identifier = (self._node.ping_identifier + 1) % 2**16
            self._unanswered[identifier] = (time_ns, on_reply)
            self._followed = identifier
            on_entered(time_ns, identifier)

        text = f"ping async {address} {size_bytes} {_ONCE}"
        if not self._node.check(text, answer := (yield Ask(text, on_typed=on_typed))):
            self._followed = None
            self._unanswered.pop(identifier, None)
        return answer

    def count_unprinted(self) -> None:
        """Call it at set times."""
        for identifier in [each for each in self._heard_ns if each != self._followed]:
            time_ns = self._heard_ns.pop(identifier)
            if waiting := self._unanswered.pop(identifier, None):
                waiting[1](time_ns)

    def _on_line(self, _: int, text: str) -> None:
        if self._followed is None or self._boot != self._node.boots:
            return
        if match := _REPLY.search(text):
            if waiting := self._unanswered.pop(self._followed, None):
                left_ns, on_reply = waiting
                on_reply(left_ns + int(match[1]) * MILLISECOND)
            self._followed = None
        elif _ENDED.search(text) and " 0 packets received" in text:
            self._followed = None

    def _on_frame(self, frame: Frame) -> None:
        payload = self._decrypter.payload(frame.psdu, self._air.eui64(frame.sender, frame.time_ns))
        piece = read_piece(payload, *link_addresses(frame.psdu)) if payload else None
        first = piece and self._reassembly.add(frame.sender, piece)
        if not first or not (start := first.start) or (start.protocol, start.kind[0]) != (ICMP, ECHO_REPLY):
            return
        identifier = int.from_bytes(first.data[:2])
        is_its_own = any(own[8:] == start.destination for own in self._node.addresses)
        if is_its_own and identifier in self._unanswered:
            end_ns = frame.time_ns + airtime_ns(len(frame.psdu))
            self._heard_ns.setdefault(identifier, end_ns)


class PingSource(CliSource):
    def __init__(self, pinger: Pinger, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._pinger = pinger

    def carried_by(self, packet: Packet, is_reply: bool) -> list[int]:
        if (packet.start.protocol, packet.start.kind[0]) != (ICMP, ECHO_REPLY if is_reply else ECHO_REQUEST):
            return []
        return self._marked(packet, is_reply, (int.from_bytes(packet.data[:2]),))

    def _send(self) -> Talk:
        message = self._released.popleft()
        answer = yield from self._pinger.ping(
            self._address,
            self.flow.message_bytes,
            lambda time_ns, identifier: self._on_entered([message], time_ns, (identifier,)),
            lambda time_ns: self._deliver(time_ns, self.flow.message_bytes, message.sequence),
        )
        self._on_answer([message], answer)
