"""Counts the radio hops that each flow's packets took, by following them through the capture."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Mapping
from itertools import product
from typing import NamedTuple

from testbed.results.capture import asks_for_ack
from testbed.results.sniffer.lowpan import Start
from testbed.results.sniffer.transmissions import Transmission
from testbed.transports.description import UDP

_PACKETS_FOLLOWED = 20_000  # older ones have long since arrived or been lost
_TELLING_BYTES = 12  # of a datagram's data, since its checksum alone would often come again
WIRE = -1  # in place of a node: whichever border router a packet came in or left by


class Route(NamedTuple):
    next_header: int
    source: int
    target: int


class HopCounter:
    """Flows of one transport between the same two nodes take the same way, and are counted together."""

    def __init__(
        self, numbers: Mapping[str, int], routes: Mapping[int, Route], border_routers: Collection[int]
    ) -> None:
        self._numbers = numbers
        self._routes = routes
        self._border_routers = border_routers
        self._hops: dict[tuple[int, int, int], Counter[int]] = {
            each: Counter() for route in routes.values() for each in self._stand_ins(route)
        }
        self._reached = OrderedDict[tuple[object, ...], dict[int, int]]()  # hops to each node, origin first

    def add(self, sent: Transmission, start: Start, data: bytes) -> None:
        """A frame that begins a packet, with its headers and the data that follows them."""
        if start.is_multicast or start.is_threads_own or not asks_for_ack(sent.psdu):
            return
        if not (taker := next((each.node for each in sent.receptions if each.fate == "delivered"), None)):
            return
        sender, receiver, borders = self._numbers[sent.sender], self._numbers[taker], self._border_routers
        identity = (start.kind, start.check, data[:_TELLING_BYTES] if start.protocol == UDP else b"")
        way = self._reached.setdefault(identity, {sender: 0})
        if sender not in way and sender in borders and (exits := way.keys() & borders):
            way[sender] = max(way[node] for node in exits)  # it has crossed the wire from another mesh
        if sender in way and receiver not in way:
            way[receiver] = way[sender] + 1
            for source, target in product(self._parts(next(iter(way))), self._parts(receiver)):
                if (counts := self._hops.get((start.protocol, source, target))) is not None:
                    counts[way[receiver]] += 1
        if len(self._reached) > _PACKETS_FOLLOWED:
            self._reached.popitem(last=False)

    def counts(self) -> dict[int, Counter[int]]:
        """For each flow, how many packets took each number of hops."""
        return {flow: self._counts_of(route) for flow, route in self._routes.items()}

    def _counts_of(self, route: Route) -> Counter[int]:
        if {*self._parts(route.source)} & {*self._parts(route.target)}:
            return self._hops[route] or Counter([0])
        return next((self._hops[each] for each in self._stand_ins(route) if self._hops[each]), Counter())

    def _parts(self, node: int) -> tuple[int, ...]:
        return (node, WIRE) if node in self._border_routers else (node,)

    def _stand_ins(self, route: Route) -> list[Route]:
        """Itself first. A border router may reach another mesh by the wire, and not by its radio."""
        ends = product(self._parts(route.source), self._parts(route.target))
        return [Route(route.next_header, *each) for each in ends]
