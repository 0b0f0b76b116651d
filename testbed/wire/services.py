"""Console messages for registering services over SRP."""

from testbed.wire.console import Message
from testbed.wire.layout import U8, U16


class ServeRegistrations(Message, frozen=True):
    """To a border router: run the SRP server whenever no other does."""

    rank: U8  # among the border routers; the lowest goes first
    count: U8


class RegisterService(Message, frozen=True):
    port: U16
    name_bytes: U8
    type_bytes: U8
    fields: bytes  # the name, the service's type, and the key pair in DER


class ServiceChanged(Message, frozen=True):
    has_server: bool
    is_registered: bool
    error: U8  # the otError of its last update
