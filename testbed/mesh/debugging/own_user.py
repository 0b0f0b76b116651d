"""Keeps the machine's other users off a loopback port whose protocol has no password."""

import logging
import os
import socket
from pathlib import Path

_log = logging.getLogger(__name__)


def accept_own_user(listener: socket.socket) -> socket.socket | None:
    """The next connection, if it is from our own user or from root."""
    connection, (_, their_port) = listener.accept()
    ports = (f"{their_port:04X}", f"{listener.getsockname()[1]:04X}")
    # proc(5): each row has a socket's own address, its peer's, and in the eighth column its owner.
    rows = (
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    )
    owners = {int(row[7]) for row in rows if (row[1][-4:], row[2][-4:]) == ports and row[9] != "0"}
    if owners and owners <= {0, os.geteuid()}:
        return connection
    _log.warning("Refused a connection from another user")
    connection.close()
    return None
