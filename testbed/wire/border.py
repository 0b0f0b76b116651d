"""Console messages of border routers that share a wire. A lone one needs none of them."""

from testbed.wire.console import Message, Packet
from testbed.wire.layout import U16, U32, Bytes16


class ShareWire(Message, frozen=True):
    """A command: there are other border routers, so advertise your route."""


# Between a border router and the wire. Like a `Packet`, each has a frame to itself and gets no `Answer`.


class RouteAdvertisement(Message, frozen=True):
    prefix: Bytes16  # a /64
    lifetime_s: U16  # 0 withdraws it
    is_preferred: bool  # RFC 4191's medium preference, and else its low one
    partition: U32
    forwards_multicast: bool


class NeighbourSolicitation(Message, frozen=True):
    pass


class NeighbourAdvertisement(Message, frozen=True):
    pass


class NodeNotFound(Message, frozen=True):
    """Nobody in the border router's partition has answered its query for this address."""

    address: Bytes16


FOR_THE_WIRE = (Packet, RouteAdvertisement, NeighbourAdvertisement, NodeNotFound)
