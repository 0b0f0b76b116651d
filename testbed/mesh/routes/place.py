"""Where a node stands in its mesh, in Thread or any other protocol."""

from collections.abc import Hashable
from typing import NamedTuple


class Place(NamedTuple):
    role: str
    partition: int | None = None  # None unless it is attached
    parent: str | None = None
    network: Hashable = None  # equal for nodes that would form one mesh if they met; None if not known

    @property
    def leads(self) -> bool:
        return self.role in ("leader", "root")

    @property
    def routes_for_others(self) -> bool:
        return self.leads or self.role == "router"

    @property
    def is_running(self) -> bool:
        return self.role not in (OFF.role, DISABLED.role)


OFF, DISABLED, DETACHED = Place("off"), Place("disabled"), Place("detached")

Route = tuple[str, int | None]  # the next hop, and the cost of the whole way
