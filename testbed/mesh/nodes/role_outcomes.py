"""What came of the events that name nodes by role. They go by their places in the scenario's list."""

from collections import Counter, defaultdict

from testbed.simulation.simulation import Simulation


class RoleOutcomes:
    def __init__(self, simulation: Simulation) -> None:
        self.disturbed: defaultdict[int, set[str]] = defaultdict(set)  # the nodes whose routines each has met
        self._simulation = simulation
        self._first_ns: dict[tuple[int, str], int] = {}
        self._counts: Counter[tuple[int, str]] = Counter()

    def warn(self, place: int, time_ns: int, what: str) -> None:
        self._first_ns.setdefault((place, what), time_ns)
        self._counts[place, what] += 1

    def warnings(self) -> list[str]:
        found = []
        for (place, what), time_ns in self._first_ns.items():
            event, count = self._simulation.scenario.events[place], self._counts[place, what]
            title = f"the `{event.action.kind}` event" + (f" {event.name}" if event.name else "")
            repeats = f", {count} times from then on" if count > 1 else ""
            found.append(f"{title} {self._simulation.when(time_ns)} {what}{repeats}")
        return found
