"""Counts the radio hops that each flow's packets took, by following them through the capture."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.results.capture import Decrypter, asks_for_ack, link_addresses
from testbed.results.folder import ResultFolder
from testbed.results.sniffer.lowpan import Start, read_piece
from testbed.results.sniffer.transmissions import Transmission, read_transmissions
from testbed.transports.description import UDP

_PACKETS_FOLLOWED = 20_000  # older ones have long since arrived or been lost
_TELLING_BYTES = 12  # of a datagram's data, since its checksum alone would often come again
WIRE = -1  # in place of a node: whichever border router a packet came in or left by


class Route(NamedTuple):
    next_header: int
    source: int
    target: int


def count_hops(
    folder: ResultFolder,
    names: Sequence[str],
    eui64_at: Callable[[str, int], int],
    decrypter: Decrypter,
    routes: Mapping[int, Route],
    since_s: float,
    border_routers: Collection[int],
) -> dict[int, Counter[int]]:
    """For each flow, how many packets took each number of hops.

    Flows of one transport between the same two nodes take the same way, and are counted together.
    """

    def parts(node: int) -> tuple[int, ...]:
        return (node, WIRE) if node in border_routers else (node,)

    def stand_ins(route: Route) -> list[Route]:
        """Itself first. A border router may reach another mesh by the wire, and not by its radio."""
        return [Route(route.next_header, *ends) for ends in product(parts(route.source), parts(route.target))]

    hops: dict[tuple[int, int, int], Counter[int]] = {
        each: Counter() for route in routes.values() for each in stand_ins(route)
    }
    numbers = {name: number for number, name in enumerate(names)}
    reached = OrderedDict[tuple[object, ...], dict[int, int]]()  # a packet's hops to each node, origin first
    for sent, start, data in packet_starts(folder, eui64_at, decrypter, since_s):
        taker = next((each.node for each in sent.receptions if each.fate == "delivered"), None)
        if not taker or not asks_for_ack(sent.psdu) or start.is_multicast or start.is_threads_own:
            continue
        sender, receiver = numbers[sent.sender], numbers[taker]
        identity = (start.kind, start.check, data[:_TELLING_BYTES] if start.protocol == UDP else b"")
        way = reached.setdefault(identity, {sender: 0})
        if sender not in way and sender in border_routers and (exits := way.keys() & border_routers):
            way[sender] = max(way[node] for node in exits)  # it has crossed the wire from another mesh
        if sender in way and receiver not in way:
            way[receiver] = way[sender] + 1
            for source, target in product(parts(next(iter(way))), parts(receiver)):
                if (counts := hops.get((start.protocol, source, target))) is not None:
                    counts[way[receiver]] += 1
        if len(reached) > _PACKETS_FOLLOWED:
            reached.popitem(last=False)
    return {
        flow: hops[route] or Counter([0])
        if {*parts(route.source)} & {*parts(route.target)}
        else next((hops[each] for each in stand_ins(route) if hops[each]), Counter[int]())
        for flow, route in routes.items()
    }


def packet_starts(
    folder: ResultFolder, eui64_at: Callable[[str, int], int], decrypter: Decrypter, since_s: float
) -> Iterator[tuple[Transmission, Start, bytes]]:
    """Each frame that begins a packet, with its headers and the data that follows them."""
    for sent in read_transmissions(folder.capture, [folder.tables.frames.path], round(since_s * SECOND)):
        payload = None if sent.is_ack else decrypter.payload(sent.psdu, eui64_at(sent.sender, sent.time_ns))
        if payload and (piece := read_piece(payload, *link_addresses(sent.psdu))) and piece.start:
            yield sent, piece.start, piece.data
