"""Turns what Thread nodes know, in router IDs, into places and routes by name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from testbed.mesh.routes.place import Place, Route
from testbed.mesh.routes.router_ids import ROUTER_ID_SHIFT, RouterIds
from testbed.wire.console import ThreadRole

Named = tuple[str, Place, dict[str, Route]]


class ThreadState(NamedTuple):
    role: ThreadRole
    rloc16: int
    partition: int
    network: Hashable = None
    routes: bytes = b""  # as in `PlaceChanged`


class ThreadPlaces:
    def __init__(self, foreign_owner: Callable[[int], str | None]) -> None:
        self._ids: defaultdict[int, RouterIds] = defaultdict(lambda: RouterIds(foreign_owner))
        self._attached: dict[str, ThreadState] = {}
        self._puzzled: set[str] = set()  # they know of a router that has not yet said who it is

    def take(self, name: str, state: ThreadState) -> Iterator[Named]:
        """The node, and the others for which its news names a router."""
        before = self._attached.get(name)
        if state.role < ThreadRole.CHILD:
            self.forget(name)
            yield name, Place(state.role.name.lower()), {}
            return
        self._attached[name] = state
        others: list[str] = []
        if state.role > ThreadRole.CHILD and (not before or before[:3] != state[:3]):
            replaces = self._ids[state.partition].claim(name, state.rloc16 >> ROUTER_ID_SHIFT)
            others = [
                other
                for other in sorted(self._attached if replaces else self._puzzled)
                if other != name and self._attached[other].partition == state.partition
            ]
        yield from map(self._named, [name, *others])

    def forget(self, name: str) -> None:
        self._attached.pop(name, None)
        self._puzzled.discard(name)

    def retry(self) -> Iterator[Named]:
        """For routers that are known only from their frames."""
        return map(self._named, sorted(self._puzzled))

    def _named(self, name: str) -> Named:
        state = self._attached[name]
        ids = self._ids[state.partition]
        is_child = state.role == ThreadRole.CHILD
        parent = ids.name(state.rloc16 >> ROUTER_ID_SHIFT) if is_child else None
        is_puzzled = is_child and not parent
        routes: dict[str, Route] = {}
        for target_id, next_id, cost in zip(*(state.routes[at::3] for at in range(3)), strict=True):
            target, next_hop = ids.name(target_id), ids.name(next_id)
            if not target or not next_hop:
                is_puzzled = True
            elif target != name and not ids.is_outdated(target, target_id):
                routes[target] = next_hop, cost
        (self._puzzled.add if is_puzzled else self._puzzled.discard)(name)
        return name, Place(state.role.name.lower(), state.partition, parent, state.network), routes
