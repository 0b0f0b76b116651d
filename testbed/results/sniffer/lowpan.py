"""Takes a frame's payload apart: mesh and fragment headers (RFC 4944), and compressed IPv6 (RFC 6282)."""

from typing import NamedTuple

from testbed.transports.description import ICMP, TCP, UDP

_THREADS_PORTS = {19788, 61631}  # of its link upkeep and its management, at both ends
_HOP_BY_HOP, _ROUTING, _TUNNEL, _DESTINATION_OPTIONS = 0, 43, 41, 60
_EXTENSIONS = (_HOP_BY_HOP, _ROUTING, _DESTINATION_OPTIONS)
_COMPRESSED_EXTENSIONS = {0: _HOP_BY_HOP, 1: _ROUTING, 3: _DESTINATION_OPTIONS, 7: _TUNNEL}  # RFC 6282, 4.2
_UNCOMPRESSED = 0x41
_IPV6_BYTES, _UDP_BYTES, _ICMP_BYTES = 40, 8, 4
_RPL_OPTIONS = (0x63, 0x23)  # RFC 6553, and its later number in RFC 9008
_MPL_OPTION = 0x6D
_SOURCE_ROUTE = 3  # RFC 6554
_LINK_LOCAL = b"\xfe\x80"
_FROM_SHORT = bytes.fromhex("000000fffe00")


class Start(NamedTuple):
    """The headers of a packet, or of the innermost in a tunnel. Addresses are their last 8 bytes."""

    source: bytes
    destination: bytes
    is_multicast: bool
    is_link_local: bool  # its destination
    protocol: int
    kind: tuple[int, int]  # the two ports, or ICMP's type and code
    check: bytes  # the part of the transport header that differs from one packet to the next
    rpl_option: bytes = b""  # flags, instance and the sender's rank
    flood: bytes = b""  # MPL's sequence number and seed
    hop_limits: tuple[int, ...] = ()  # of each IPv6 header, the outermost first

    @property
    def is_threads_own(self) -> bool:
        return self.protocol == UDP and _THREADS_PORTS.issuperset(self.kind)


class Piece(NamedTuple):
    """A packet or a fragment of one. Places count in the packet as it is without compression."""

    start: Start | None  # None in a later fragment
    datagram: bytes  # the size and tag that its fragments share, and any mesh header's origin; else empty
    is_meshed: bool  # relays pass the fragments on as they are
    offset: int
    end: int
    size_bytes: int
    data: bytes  # what follows the transport header

    @property
    def data_bytes(self) -> int:
        """Of the whole packet, if this is its start."""
        return self.size_bytes - self.end + len(self.data)


def interface_of(link_address: bytes) -> bytes:
    """The interface identifier that a link-layer address stands for."""
    if len(link_address) == 8:
        return bytes([link_address[0] ^ 2]) + link_address[1:]
    return _FROM_SHORT + link_address.rjust(2, b"\0")


def read_piece(payload: bytes, sender: bytes, receiver: bytes) -> Piece | None:
    """Given the frame's two addresses. None if it is no 6LoWPAN, or has headers that are not known here."""
    try:
        return _Reader(payload, sender, receiver).piece()
    except (IndexError, KeyError):
        return None


def read_ipv6(head: bytes) -> Piece | None:
    """The start of a packet without compression."""
    piece = read_piece(bytes([_UNCOMPRESSED]) + head, b"", b"")
    return piece and piece._replace(size_bytes=_IPV6_BYTES + int.from_bytes(head[4:6]))


class _Reader:
    def __init__(self, payload: bytes, sender: bytes, receiver: bytes) -> None:
        self._payload, self._at = payload, 0
        self._source, self._destination = interface_of(sender), interface_of(receiver)
        self._is_multicast = self._is_link_local = False
        self._rpl_option = self._flood = b""
        self._hop_limits: list[int] = []
        self._header_bytes = 0  # without compression

    def piece(self) -> Piece | None:
        origin = datagram = b""
        size_bytes = 0
        if self._next >> 6 == 0b10:
            flags = self._take(1)[0]
            self._take(flags & 0xF == 0xF)
            origin = self._take(2 if flags & 0x20 else 8)
            final = self._take(2 if flags & 0x10 else 8)
            self._source, self._destination = interface_of(origin), interface_of(final)
        if (dispatch := self._next >> 3) in (0b11000, 0b11100):
            size_bytes = int.from_bytes(self._take(2)) & 0x7FF
            datagram = size_bytes.to_bytes(2) + self._take(2) + origin
        if dispatch == 0b11100:
            start, offset = None, 8 * self._take(1)[0]
        elif start := self._start():
            offset = 0
        else:
            return None
        data = self._payload[self._at :]
        end = offset + self._header_bytes + len(data)
        return Piece(start, datagram, bool(origin), offset, end, size_bytes or end, data)

    @property
    def _next(self) -> int:
        return self._payload[self._at]

    def _take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._payload):
            raise IndexError
        return self._payload[self._at - count : self._at]

    def _start(self) -> Start | None:
        """A `protocol` of None says that the next header is compressed."""
        protocol: int | None
        if self._next == _UNCOMPRESSED:
            self._take(1)
            protocol = self._plain_ipv6()
        elif self._next >> 5 == 0b011:
            protocol = self._compressed_ipv6()
        else:
            return None
        while True:
            if protocol is None and self._next >> 4 == 0b1110:
                protocol = self._compressed_extension()
            elif protocol == _TUNNEL:
                protocol = self._plain_ipv6()
            elif protocol in _EXTENSIONS:
                following, length = self._take(2)
                self._extension(protocol, self._take(8 * length + 6))
                protocol = following
            else:
                return self._transport(protocol)

    def _plain_ipv6(self) -> int:
        header = self._take(_IPV6_BYTES)
        self._header_bytes += _IPV6_BYTES
        self._source, self._destination, self._is_multicast = header[16:24], header[32:], header[24] == 0xFF
        self._is_link_local = header[24:26] == _LINK_LOCAL
        self._hop_limits.append(header[7])
        return header[6]

    def _compressed_ipv6(self) -> int | None:
        first, second = self._take(2)
        self._header_bytes += _IPV6_BYTES
        self._take((second >> 7) + (4, 3, 1, 0)[first >> 3 & 3])  # contexts, traffic class and flow label
        protocol = None if first & 4 else self._take(1)[0]
        self._hop_limits.append((0, 1, 64, 255)[first & 3] or self._take(1)[0])
        is_unspecified = second >> 4 & 7 == 0b100
        self._source = bytes(8) if is_unspecified else self._address(second >> 4 & 3, self._source)
        self._is_multicast = bool(second & 8)
        self._is_link_local = 0 < second & 0xF < 4 or (
            not second & 0xF and self._payload.startswith(_LINK_LOCAL, self._at)
        )
        if self._is_multicast:
            self._destination = self._take(6 if second & 4 else (16, 6, 4, 1)[second & 3])[-1:]
        else:
            self._destination = self._address(second & 3, self._destination)
        return protocol

    def _address(self, mode: int, implied: bytes) -> bytes:
        given = self._take((16, 8, 2, 0)[mode])
        return (_FROM_SHORT + given)[-8:] if given else implied

    def _compressed_extension(self) -> int | None:
        head = self._take(1)[0]
        if (protocol := _COMPRESSED_EXTENSIONS[head >> 1 & 7]) == _TUNNEL:
            return self._compressed_ipv6()
        following = None if head & 1 else self._take(1)[0]
        self._extension(protocol, self._take(self._take(1)[0]))
        return following

    def _extension(self, protocol: int, body: bytes) -> None:
        self._header_bytes += (len(body) + 2 + 7) // 8 * 8
        if protocol == _HOP_BY_HOP and body[0] in _RPL_OPTIONS and len(body) >= 6:
            self._rpl_option = body[2:6]
        elif protocol == _HOP_BY_HOP and body[0] == _MPL_OPTION:
            self._flood = body[3 : 2 + body[1]]
        elif protocol == _ROUTING and body[0] == _SOURCE_ROUTE and body[1]:  # the true destination comes last
            end, kept_bytes = len(body) - (body[3] >> 4), 16 - (body[2] & 0xF)
            self._destination = (self._destination[: max(0, 8 - kept_bytes)] + body[end - kept_bytes : end])[
                -8:
            ]

    def _transport(self, protocol: int | None) -> Start | None:
        if protocol is None:
            if (head := self._take(1)[0]) >> 3 != 0b11110:
                return None
            protocol, kind = UDP, _udp_ports(head & 3, self._take((4, 3, 3, 1)[head & 3]))
            check = self._take(0 if head & 4 else 2)
            self._header_bytes += _UDP_BYTES
        elif protocol == ICMP:
            header = self._take(_ICMP_BYTES)
            kind, check = (header[0], header[1]), header[2:] + self._payload[self._at : self._at + 4]
            self._header_bytes += _ICMP_BYTES
        elif protocol in (UDP, TCP):
            header = self._take(_UDP_BYTES if protocol == UDP else 4 * (self._payload[self._at + 12] >> 4))
            kind = int.from_bytes(header[:2]), int.from_bytes(header[2:4])
            check = header[6:] if protocol == UDP else header[4:18]
            self._header_bytes += len(header)
        else:
            return None
        ends = (self._source, self._destination, self._is_multicast, self._is_link_local)
        return Start(*ends, protocol, kind, check, self._rpl_option, self._flood, tuple(self._hop_limits))


def _udp_ports(mode: int, field: bytes) -> tuple[int, int]:
    """Of the source and the destination (RFC 6282, 4.3.3)."""
    if mode == 3:
        return 0xF0B0 | field[0] >> 4, 0xF0B0 | field[0] & 0xF
    if mode == 2:
        return 0xF000 | field[0], int.from_bytes(field[1:3])
    return int.from_bytes(field[:2]), 0xF000 | field[2] if mode else int.from_bytes(field[2:4])
