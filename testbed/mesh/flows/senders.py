"""Finds the node that a log line names as a message's sender."""

import re
from collections import Counter
from functools import lru_cache
from ipaddress import IPv6Address

from testbed.mesh.nodes.on_air import EXTENDED, SHORT, OnAir
from testbed.scenario.model import Scenario
from testbed.simulation.identity import eui64

_UNIVERSAL_BIT = 0x02 << 56  # which an interface identifier has inverted (RFC 4291)
_FROM_SHORT = 0xFFFE00  # the middle of an interface identifier that a short address gives (RFC 4944)
_ID_BITS = 0xFFFF


class Senders:
    def __init__(self, scenario: Scenario, air: OnAir) -> None:
        self._air = air
        self._by_address = {eui64(scenario, name) & ~_UNIVERSAL_BIT: name for name in scenario.nodes}
        ids = Counter(address & _ID_BITS for address in self._by_address)
        # Firmware may put its maker's prefix in front, so the last two bytes count where they are unique.
        self._by_end = {a & _ID_BITS: name for a, name in self._by_address.items() if ids[a & _ID_BITS] == 1}
        self._by_id = self._by_end | {node.id: name for name, node in scenario.nodes.items() if node.id}

    def with_id(self, number: int) -> str | None:
        return self._by_id.get(number)

    def heard_with(self, address: int) -> str | None:
        """The node that has sent with that link-layer address, or with the one behind that identifier."""
        owner = self._air.owner(EXTENDED, address ^ _UNIVERSAL_BIT) or self._air.owner(EXTENDED, address)
        is_short = address <= _ID_BITS or address >> 16 & 0xFFFFFFFF == _FROM_SHORT
        return owner or (self._air.owner(SHORT, address & _ID_BITS) if is_short else None)

    def given(self, address: int) -> str | None:
        """The node whose chip has that address, or at least its end."""
        return self._by_address.get(address & ~_UNIVERSAL_BIT) or self._by_end.get(address & _ID_BITS)


@lru_cache(maxsize=4096)
def read_address(text: str) -> int:
    """The interface identifier of an IPv6 address, or a link-layer address in any usual spelling."""
    if bracketed := re.match(r"\[(.*)\]", text):  # a port may follow
        text = bracketed[1]
    text = re.split("[%/]", text)[0].rstrip(",;")
    if "::" in text or (text.count(":") == 7 and any(len(part) != 2 for part in text.split(":"))):
        return int(IPv6Address(text)) % 2**64
    return int(re.sub(r"[:. -]", "", text), 16)
