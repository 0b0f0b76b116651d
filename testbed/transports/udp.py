"""Bare messages in UDP datagrams."""

from testbed.transports.description import MOST_DATAGRAM_BYTES, Transport

TRANSPORT = Transport(name="udp", number=5, most_message_bytes=MOST_DATAGRAM_BYTES)
