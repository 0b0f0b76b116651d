"""Opens the data frames of a capture, once for all who read them and for all their link retries."""

from collections.abc import Callable
from typing import NamedTuple

from testbed.results.capture import Decrypter, link_addresses
from testbed.results.sniffer.lowpan import Piece, read_piece
from testbed.results.sniffer.transmissions import Transmission


class Content(NamedTuple):
    sender: bytes  # the frame's two addresses
    receiver: bytes
    payload: bytes | None  # if its key is known
    piece: Piece | None  # if it is 6LoWPAN


class Contents:
    def __init__(self, decrypter: Decrypter, eui64_at: Callable[[str, int], int]) -> None:
        self._decrypter = decrypter
        self._eui64_at = eui64_at
        self._latest: dict[str, tuple[bytes, Content]] = {}  # by the node that sent it

    def of(self, sent: Transmission) -> Content:
        if (latest := self._latest.get(sent.sender)) and latest[0] == sent.psdu:
            return latest[1]
        addresses = link_addresses(sent.psdu)
        payload = self._decrypter.payload(sent.psdu, self._eui64_at(sent.sender, sent.time_ns))
        content = Content(*addresses, payload, read_piece(payload, *addresses) if payload else None)
        self._latest[sent.sender] = sent.psdu, content
        return content
