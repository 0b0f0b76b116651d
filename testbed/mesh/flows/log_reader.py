"""Deals with nodes through the text on their consoles: when they are ready, and what their flows carry."""

import re
from collections.abc import Callable, Sequence

from testbed.mesh.flows.log_member import LogFlow, LogMember
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.outages import Outages
from testbed.mesh.nodes.unread_lines import Line, UnreadLines
from testbed.results.logs import Logs
from testbed.scenario.model import Scenario

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


class LogReader:
    def __init__(
        self,
        scenario: Scenario,
        outages: Outages,
        air: OnAir,
        logs: Logs,
        on_line: Callable[[str, int, str], None],
    ) -> None:
        self._on_line = on_line
        self.ready_ns: dict[str, int] = {}
        self.awaited = {name: re.compile(node.ready) for name, node in scenario.nodes.items() if node.ready}
        self._logs = logs
        self.unread = UnreadLines()
        self._scenario = scenario
        self._outages = outages
        self._air = air
        self._flows: list[LogFlow] = []

    def follow(self, members: Sequence[LogMember]) -> None:
        """Those of one flow."""
        self._flows.append(LogFlow(self._scenario, members, self._outages, self._air))

    def settle(self) -> None:
        for flow in self._flows:
            flow.settle()

    def note(self, name: str, time_ns: int, text: str) -> None:
        self._logs.note(name, time_ns, text)
        self.unread.add(name, Line(time_ns, f"[{text}]", is_note=True))

    def write(self, name: str, time_ns: int, data: bytes) -> None:
        for written in self._logs.write(name, time_ns, data):
            line = _COLOURS.sub("", written)
            self._on_line(name, time_ns, line)
            self.unread.add(name, Line(time_ns, line.removeprefix("> "), is_note=False))
            if name in self.awaited and self.awaited[name].search(line):
                del self.awaited[name]
                self.ready_ns[name] = time_ns
            for flow in self._flows:
                flow.read(name, time_ns, line)

    def warnings(self) -> list[str]:
        return [warning for flow in self._flows for warning in flow.warnings()]
