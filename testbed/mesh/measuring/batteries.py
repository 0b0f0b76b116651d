"""Reads the charge of the nodes that have a battery as a run goes, and gives their lives."""

import math
from dataclasses import replace
from typing import NamedTuple

from testbed.basics import SECOND
from testbed.energy.battery import ChargeHistory, battery_life_days
from testbed.energy.charge import ChargeMeter
from testbed.energy.cycles import Routine, describe_needs, plan_routines
from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.network import Network
from testbed.simulation.usage import Samples, Timetable, Usage, Values


class Lives(NamedTuple):
    days: dict[str, float | None]  # by node
    warnings: list[str]  # of those for which the run was too short


class Batteries:
    def __init__(self, network: Network, meter: ChargeMeter) -> None:
        self._network = network
        self._meter = meter
        self._simulation = simulation = network.simulation
        self._numbers = {name: simulation.names.index(name) for name in plan_routines(simulation.scenario)}
        known_ns = 0 if simulation.scenario.open_end else simulation.scenario.duration_ns
        self._history = ChargeHistory(list(self._numbers.values()), known_ns)
        self._start_ns = self._until_ns = 0

    @property
    def timetable(self) -> Timetable:
        """Readings are taken on whole seconds. If their step grows, it still holds all that are due."""
        if (due_ns := self._history.next_ns) is None:
            return Timetable()
        return Timetable(-(-(self._start_ns + due_ns) // SECOND) * SECOND, self._history.step_ns)

    def begin(self, usage: Usage) -> None:
        self._start_ns = usage.time_ns
        self.take_reading(usage)

    def on_second(self) -> None:
        if self._history.is_due(self._simulation.now_ns - self._start_ns):
            self.take_reading(self._simulation.usage())

    def take_reading(self, usage: Usage) -> None:
        if self._numbers and usage.time_ns - self._start_ns >= self._until_ns:
            self._add(usage.time_ns, self._meter.totals(usage))

    def take_due(self, taken: Usage | Samples, totals: Values) -> None:
        """Of samples that the air took by itself."""
        times_ns = [taken.time_ns] if isinstance(taken, Usage) else taken.times_ns.tolist()
        totals = totals.reshape(len(totals), len(times_ns), -1)
        for place, time_ns in enumerate(times_ns):
            if not time_ns % SECOND and self._history.is_due(time_ns - self._start_ns):
                self._add(time_ns, totals[:, place])

    def lives(self) -> Lives:
        routines, days = self._routines(), {}
        for name, routine in routines.items():
            window = routine.window(self._until_ns)
            if window and not math.isnan(mean_ua := self._history.mean_ua(self._numbers[name], window)):
                days[name] = battery_life_days(self._simulation.scenario.nodes[name], mean_ua)
        return Lives(days, describe_needs(routines, self._until_ns))

    def _add(self, time_ns: int, totals: Values) -> None:
        self._until_ns = time_ns - self._start_ns
        self._history.add(self._until_ns, totals)

    def _routines(self) -> dict[str, Routine]:
        if not self._numbers or not self._until_ns:
            return {}
        scenario = self._simulation.scenario
        routines = plan_routines(
            replace(scenario, duration_ns=self._until_ns) if scenario.open_end else scenario,
            self._network.by_role.disturbed,
        )
        for member in self._network.flows.stats:
            if isinstance(member, LogMember) and member.source_name in routines:
                routines[member.source_name].add_logged(member.name, member.period_ns)
            if opened_ns := self._network.flows.handshakes.opened_ns(member):
                for end in routines.keys() & {member.source_name, member.target_name}:
                    routines[end].settled_ns = max(routines[end].settled_ns, opened_ns - self._start_ns)
            if member.flow.count == 1 and member.window:
                end_ns = member.off_ns(self._start_ns + self._until_ns) - self._start_ns
                for name in routines.keys() & {member.source_name, member.target_name}:
                    routines[name].add_one_off(member.name, member.flow.begin_ns, end_ns)
        return routines
