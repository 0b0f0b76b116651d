"""The console's messages about DTLS and TLS."""

from testbed.wire.console import Message
from testbed.wire.layout import U8, U16, U32, Bytes16


class ServeSecurePage(Message, frozen=True):
    """After `ServePage`: serve it over CoAPS too, to so many clients at a time."""

    shared_key: Bytes16
    sessions: U8


class HandshakeBegan(Message, frozen=True):
    session: U16  # among the node's
    flow: U16  # a server's session may serve another flow than this
    is_client: bool


class HandshakeCompleted(Message, frozen=True):
    session: U16
    tag: U32  # of the client's random number, so both ends have the same
    size_bytes: U32  # of the records that were sent and received


class SessionSecret(Message, frozen=True):
    """Of any session of Mbed TLS."""

    random_and_secret: bytes  # the client's random number of 32 bytes, then the master secret
