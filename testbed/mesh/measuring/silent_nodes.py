"""Users' images that never sent a frame. Such a run often looks like a good one with nothing to do."""

from testbed.basics import list_names
from testbed.mesh.network import Network
from testbed.scenario.model import ImageFirmware
from testbed.simulation.usage import Usage


class SilentNodes:
    def __init__(self, network: Network, usage: Usage | None) -> None:
        """`usage` is the last sample of a run that completed, and else None."""
        self._network = network
        nodes = network.scenario.nodes
        self._numbers = {
            name: number
            for number, name in enumerate(network.simulation.names)
            if usage and isinstance(nodes[name].firmware, ImageFirmware) and not usage.frames[number]
        }

    def warnings(self) -> list[str]:
        return [f"{list_names(list(self._numbers))} never sent a frame"] if self._numbers else []

    def failure(self) -> str | None:
        """A node may only listen, or have no use for its radio. These two signs show that it had."""
        for name, number in self._numbers.items():
            if awaited := self._network.notices.awaited_by(number):
                return f"node {name} never sent a frame, and has said nothing since it {awaited}"
        for member in self._network.flows.stats:
            if member.source_name in self._numbers and member.sent and not member.has_arrivals:
                return (
                    f"node {member.source_name} logged {member.sent} messages of flow {member.name} "
                    "as sent, but never sent a frame"
                )
        return None
