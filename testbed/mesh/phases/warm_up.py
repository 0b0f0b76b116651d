"""From power-on until the mesh may be told of its experiment. Flows, events and the duration play no part."""

from testbed.basics import SECOND, list_names
from testbed.errors import RunError
from testbed.mesh.loop import Loop
from testbed.mesh.network import Network
from testbed.mesh.nodes.registration import awaits_any
from testbed.mesh.phases.forming import Forming
from testbed.planning.reach import Reach
from testbed.planning.subnets import plan_subnets
from testbed.wire.link import NEVER_NS

_LONGEST_NS = 30 * 60 * SECOND
_LONGEST_AFTER_TURNS_NS = 15 * 60 * SECOND  # thousands of nodes on one air need longer for their turns
_BRIEFING_NS = SECOND  # for the flows' commands to arrive


class WarmUp:
    def __init__(self, network: Network, loop: Loop) -> None:
        self._network = network
        self._loop = loop
        scenario = network.scenario
        self.fixed_ns = scenario.warmup_ns
        if self.fixed_ns is not None and network.probes:
            self.fixed_ns = max(self.fixed_ns, SECOND + _BRIEFING_NS)  # they need one second to boot
        reach = Reach(network.simulation)
        network.simulation.subnets = plan_subnets(reach)
        self._forming = Forming(scenario, reach, network.thread_nodes, network.life_cycle.joiners)
        loop.chores.insert(0, self)

    @property
    def next_ns(self) -> int:
        return 0 if self._forming.has_waiting_nodes else NEVER_NS

    def on_second(self) -> None:
        self._forming.start_nodes(self._loop.now_ns)

    @property
    def ends_settled(self) -> bool:
        return self.fixed_ns is None and self._forming.starts_nodes

    def form(self) -> int:
        """Returns when measuring is to start, which is a little later."""
        if self.fixed_ns is not None:
            self._loop.run_to((self.fixed_ns - _BRIEFING_NS) // SECOND * SECOND)
            return self.fixed_ns
        if hopeless := self._forming.describe_hopeless():
            raise RunError("\n  ".join(["the mesh would never settle:", *hopeless]))
        self._loop.run_to(SECOND)
        while not self._has_settled():
            if (now_ns := self._loop.now_ns) >= self._deadline_ns:
                causes = self._forming.describe_unsettled(now_ns) + self._describe_unready()
                minutes = (now_ns - self._forming.last_commissioned_ns) // (60 * SECOND)
                raise RunError("\n  ".join([f"the mesh did not settle in {minutes} minutes:", *causes]))
            soonest_ns = min(self._forming.restless_until_ns, self._deadline_ns)
            self._loop.run_to(max(now_ns + SECOND, -(-soonest_ns // SECOND) * SECOND))
        return self._loop.now_ns + _BRIEFING_NS

    def is_shut_out(self, name: str) -> bool:
        """Whether it is a joiner that does not get in, or needs one that does not."""
        return self._forming.is_shut_out(name, self._loop.now_ns)

    def describe_faults(self) -> list[str]:
        return self._forming.describe_cut_off() + self._describe_unready()

    @property
    def _deadline_ns(self) -> int:
        forming = self._forming
        return max(
            forming.last_commissioned_ns + _LONGEST_NS, forming.last_start_ns + _LONGEST_AFTER_TURNS_NS
        )

    def _has_settled(self) -> bool:
        if not self._forming.has_settled(self._loop.now_ns):
            return False
        return not (
            self._network.awaits_answers or self._network.log_reader.awaited or self._awaits_services()
        )

    def _awaits_services(self) -> bool:
        network, now_ns = self._network, self._loop.now_ns
        border_routers = (network.thread_nodes[name] for name in network.scenario.border_routers)
        is_in_time = now_ns < max(_LONGEST_NS, self._forming.last_start_ns + _LONGEST_AFTER_TURNS_NS)
        return is_in_time and awaits_any(network.registrations.values(), border_routers, now_ns)

    def _describe_unready(self) -> list[str]:
        names = sorted(self._network.log_reader.awaited)
        return [f"no line of the log of {list_names(names)} had matched `ready`"] if names else []
