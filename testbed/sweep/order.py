"""Which worker takes which point, so that few warm-ups are run. No result depends on it."""

import hashlib
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields

from testbed.scenario import Scenario
from testbed.sweep.jobs import Job

_AFTER_THE_WARM_UP = {
    "clock",
    "drain_ns",
    "duration_ns",
    "events",
    "expect",
    "flows",
    "open_end",
    "sample_every_ns",
    "server",
}


def by_mesh(jobs: Iterable[Job]) -> list[list[Job]]:
    """Those that are likely to form the same mesh. Their runs find out whether they do."""
    groups: dict[bytes, list[Job]] = {}
    for job in jobs:
        groups.setdefault(_mesh_digest(job.scenario), []).append(job)
    return list(groups.values())


def _mesh_digest(scenario: Scenario) -> bytes:
    names = [f.name for f in fields(scenario) if f.compare and f.name not in _AFTER_THE_WARM_UP]
    parts = [getattr(scenario, name) for name in names]
    parts += [scenario.server] if scenario.border_routers else []
    parts += [flow for flow in scenario.flows.values() if flow.sealings]  # its source gets keys at boot
    return hashlib.sha256(repr(parts).encode()).digest()


@dataclass(eq=False)
class Group:
    """The points of one mesh."""

    waiting: deque[Job]
    is_shared: bool
    workers: int = 0
    took_s: dict[bool, float] = field(default_factory=dict)  # a point, by whether it reused a warm-up

    @property
    def is_worth_joining(self) -> bool:
        """Whether a worker that has to form the mesh would end a point before the others end them all."""
        if not self.workers or len(self.took_s) < 2:
            return True
        return self.took_s[False] < math.ceil(len(self.waiting) / self.workers + 1) * self.took_s[True]


class Order:
    """A worker stays with its mesh while that has points, and then takes one that has no worker yet."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._untouched = deque(Group(deque(own), len(own) > 1) for own in by_mesh(jobs))
        self._begun: list[Group] = []

    def next_group(self, last: Group | None) -> Group | None:
        """For a worker that is free. None if it is of no more use."""
        if last and last.waiting:
            return last
        if self._untouched:
            self._begun.append(group := self._untouched.popleft())
        else:
            self._begun = [group for group in self._begun if group.waiting]
            if not (open_groups := [group for group in self._begun if group.is_worth_joining]):
                return None
            group = max(open_groups, key=lambda each: len(each.waiting) / (each.workers + 1))
        group.workers += 1
        return group
