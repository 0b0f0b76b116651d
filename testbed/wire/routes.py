"""What a Thread node notes of its place in the mesh."""

from dataclasses import dataclass

from testbed.wire.console import ThreadRole
from testbed.wire.layout import U8, U16, U32, Packed
from testbed.wire.trace import ControllerNote


@dataclass(frozen=True)
class RouterRoute(Packed):
    """Between router IDs."""

    target: U8
    next_hop: U8
    cost: U8


@dataclass(frozen=True)
class PlaceChanged(ControllerNote):
    """Unless the node is attached, all but the role is 0."""

    role: ThreadRole
    rloc16: U16
    partition: U32
    network: U32  # a digest of its channel, PAN IDs and key
    routes: bytes  # all that it has, each a `RouterRoute`
