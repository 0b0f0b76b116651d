"""What a Thread node notes of its place in the mesh."""

from testbed.wire.console import ThreadRole
from testbed.wire.layout import U8, U16, U32, Packed
from testbed.wire.trace import ControllerNote


class RouterRoute(Packed, frozen=True):
    """Between router IDs."""

    target: U8
    next_hop: U8
    cost: U8


class PlaceChanged(ControllerNote, frozen=True):
    """Unless the node is attached, all but the role is 0."""

    role: ThreadRole
    rloc16: U16
    partition: U32
    network: U32  # a digest of its channel, PAN IDs and key
    routes: bytes  # all that it has, each a `RouterRoute`
