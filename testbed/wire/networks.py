"""The console's message for a node in a network that has a name."""

from testbed.wire.console import Message
from testbed.wire.layout import Bytes8


class SetNetwork(Message, frozen=True):
    """Before `Configure`, which brings the rest of the dataset. What the node has in flash stands."""

    extended_pan_id: Bytes8
    mesh_local_prefix: Bytes8
    name: bytes
