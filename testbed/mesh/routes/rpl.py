"""Reads RPL's tree from the frames that images send (RFC 6550).

A node's DIO has its DODAG and rank. No message names the preferred parent in every mode, but Contiki-NG and
RIOT send all DAOs, and all else that goes up, to that neighbour.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from testbed.mesh.nodes.on_air import Frame, OnAir
from testbed.mesh.routes.place import DETACHED, Place, Route
from testbed.results.capture import link_addresses, plain_payload, sequence_number
from testbed.results.sniffer.lowpan import Piece, Start, read_piece
from testbed.transports.description import ICMP

_RPL = 155
_DIS, _DIO, _DAO = (_RPL, 0), (_RPL, 1), (_RPL, 2)
_CONFIGURATION, _TRANSIT = 4, 6  # options
_DIO_BYTES, _DAO_BYTES, _DODAG_ID_BYTES = 24, 4, 16
_HAS_DODAG_ID, _IS_LOCAL_INSTANCE, _GOES_DOWN = 0x40, 0x80, 0x80
_INFINITE_RANK, _DEFAULT_ROOT_RANK = 0xFFFF, 256


@dataclass
class _Node:
    latest_ns: int = 0  # of what it is known by
    dodag: bytes | None = None
    rank: int | None = None
    parent: str | None = None
    reported: tuple[Place, dict[str, Route]] | None = None
    sequences: dict[bytes, int | None] = field(default_factory=dict)  # of its last frame to each neighbour


class RplTree:
    """Of the first global instance that shows."""

    def __init__(self, air: OnAir, report: Callable[[str, int, Place, Mapping[str, Route]], None]) -> None:
        self._air = air
        self._report = report
        self._nodes: defaultdict[str, _Node] = defaultdict(_Node)
        self._stops_ns: dict[str, int] = {}  # whose earlier frames are still to be read
        self._instance: int | None = None
        self._root_ranks: dict[bytes, int] = {}
        self._roots: dict[bytes, str] = {}
        air.on_sent.append(self._on_sent)

    def on_power(self, name: str, time_ns: int) -> None:
        self._stops_ns[name] = time_ns

    def settle(self) -> None:
        """Call it when the air has told of its frames."""
        while self._stops_ns:
            name, time_ns = self._stops_ns.popitem()
            self._nodes[name] = _Node(time_ns)

    def _on_sent(self, frame: Frame) -> None:
        receiver, piece = _read(frame.psdu)
        if not piece or not (start := piece.start):
            return
        if frame.time_ns >= self._stops_ns.get(frame.sender, frame.time_ns + 1):
            self._nodes[frame.sender] = _Node(self._stops_ns.pop(frame.sender))
        node, sequence = self._nodes[frame.sender], sequence_number(frame.psdu)
        # A link retry may still go to the old parent after the first frame to the new one.
        is_retry = (
            not start.is_multicast and sequence is not None and node.sequences.get(receiver) == sequence
        )
        if is_retry or frame.time_ns < node.latest_ns:
            return
        node.latest_ns, node.sequences[receiver] = frame.time_ns, sequence
        kind = start.kind if start.protocol == ICMP else None
        if kind == _DIO:
            is_news = self._take_dio(frame.sender, node, piece.data, start.is_multicast)
        elif kind == _DIS:  # a node that has a parent asks single neighbours at most
            if is_news := start.is_multicast:
                node.dodag = node.rank = node.parent = None
        elif is_news := self._is_new_path(piece.data) if kind == _DAO else self._goes_up(node, start):
            node.parent = self._air.owner(len(receiver), int.from_bytes(receiver))
        if is_news and (place := self._place(node)) != node.reported:
            node.reported = place
            self._report(frame.sender, frame.time_ns, *place)

    def _take_dio(self, name: str, node: _Node, body: bytes, is_for_all: bool) -> bool:
        if len(body) < _DIO_BYTES or not self._follows(body[0]):
            return False
        rank, dodag = int.from_bytes(body[2:4]), body[8:_DIO_BYTES]
        for option in _options(body[_DIO_BYTES:], _CONFIGURATION, 8):
            self._root_ranks[dodag] = int.from_bytes(option[6:8])  # MinHopRankIncrease
        if rank == _INFINITE_RANK:
            if is_for_all or node.rank is not None:  # else it is a leaf, which answers a DIS in this way
                node.dodag = node.rank = node.parent = None
            return True
        if rank <= self._root_ranks.get(dodag, _DEFAULT_ROOT_RANK):
            self._roots[dodag], node.parent = name, None
        elif node.dodag not in (None, dodag):
            node.parent = None
        node.dodag, node.rank = dodag, rank
        return True

    def _is_new_path(self, dao: bytes) -> bool:
        """One with no lifetime takes a path back, and in storing mode goes to the former parent."""
        if len(dao) < _DAO_BYTES or not self._follows(dao[0]):
            return False
        options = dao[_DAO_BYTES + _DODAG_ID_BYTES * bool(dao[1] & _HAS_DODAG_ID) :]
        return any(transit[3] for transit in _options(options, _TRANSIT, 4))

    def _goes_up(self, node: _Node, start: Start) -> bool:
        if start.is_multicast or start.is_link_local or self._is_root(node):
            return False
        if start.rpl_option:
            return start.rpl_option[1] == self._instance and not start.rpl_option[0] & _GOES_DOWN
        return node.dodag is not None and start.destination == node.dodag[8:]

    def _follows(self, instance: int) -> bool:
        if self._instance is None and not instance & _IS_LOCAL_INSTANCE:
            self._instance = instance
        return instance == self._instance

    def _is_root(self, node: _Node) -> bool:
        return bool(
            node.dodag and node.rank and node.rank <= self._root_ranks.get(node.dodag, _DEFAULT_ROOT_RANK)
        )

    def _place(self, node: _Node) -> tuple[Place, dict[str, Route]]:
        if not node.dodag and node.parent and node.parent in self._nodes:
            node.dodag = self._nodes[node.parent].dodag
        if not node.dodag:
            return DETACHED, {}
        role = "root" if self._is_root(node) else "child" if node.rank is None else "router"
        root = self._roots.get(node.dodag)
        routes = {root: (node.parent, node.rank)} if root and node.parent else {}
        return Place(role, zlib.crc32(node.dodag), node.parent), routes


@lru_cache(maxsize=64)  # for link retries
def _read(psdu: bytes) -> tuple[bytes, Piece | None]:
    """Its receiver's address, and what it carries."""
    if not (payload := plain_payload(psdu)):
        return b"", None
    sender, receiver = link_addresses(psdu)
    return receiver, read_piece(payload, sender, receiver)


def _options(data: bytes, wanted: int, least_bytes: int) -> Iterator[bytes]:
    at = 0
    while at + 1 < len(data):
        end = at + 2 + data[at + 1] if data[at] else at + 1  # 0 is a single byte of padding
        if data[at] == wanted and len(body := data[at + 2 : end]) >= least_bytes:
            yield body
        at = end
