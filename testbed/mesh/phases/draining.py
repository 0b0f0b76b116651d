"""After the measured time: collects what is still on its way."""

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.loop import Loop
from testbed.mesh.network import Network

_ANSWER_NS = 50 * MILLISECOND


def drain(network: Network, loop: Loop, until_ns: int) -> None:
    """Runs until each flow has delivered all that it will, or until `until_ns`."""
    began_ns = loop.now_ns
    waiting = [member for member in network.flows.stats if member.window]
    while waiting:
        asked_ns = loop.now_ns
        network.flows.ask_for_records(waiting)
        loop.run_to(asked_ns + _ANSWER_NS)
        if asked_ns >= until_ns:
            return
        # A record can follow the one that says that all has arrived, so each gets one more turn.
        if waiting := [member for member in waiting if not member.has_drained or asked_ns == began_ns]:
            loop.run_to(min(asked_ns + SECOND, until_ns))


def collect_records(network: Network) -> None:
    """In place of a drain, for a run that cannot go on: only what the nodes have not yet reported."""
    network.flows.ask_for_records(network.flows.members)
    network.advance(network.simulation.now_ns + _ANSWER_NS)
