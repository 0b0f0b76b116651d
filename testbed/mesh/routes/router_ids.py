"""Which node a router ID stands for."""

from collections.abc import Callable

ROUTER_ID_SHIFT = 10  # in an RLOC16


class RouterIds:
    """Of one partition. An ID keeps its name until another node takes it, since routes outlive a router."""

    def __init__(self, foreign_owner: Callable[[int], str | None]) -> None:
        self._foreign_owner = foreign_owner
        self._names: dict[int, str] = {}
        self._latest: dict[str, int] = {}

    def claim(self, name: str, router_id: int) -> bool:
        """Returns whether an ID that had a name now stands for something else."""
        replaces = self._names.get(router_id, name) != name or self._latest.get(name, router_id) != router_id
        self._names[router_id], self._latest[name] = name, router_id
        return replaces

    def name(self, router_id: int) -> str | None:
        return self._names.get(router_id) or self._foreign_owner(router_id << ROUTER_ID_SHIFT)

    def is_outdated(self, name: str, router_id: int) -> bool:
        """A node that has come back under another ID gets nothing that is sent to its old one."""
        return self._latest.get(name, router_id) != router_id
