"""Sends the nodes' consoles what is due: commands until they are answered, and typed lines."""

from collections.abc import Sequence
from functools import partial

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import RunError
from testbed.mesh.network.parts import Parts
from testbed.mesh.nodes import faults
from testbed.mesh.nodes.managed_node import ManagedNode
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.scenario.model import SERVER
from testbed.scenario.model.stage import ExpectedAnswer
from testbed.wire import link

_BOOT_WITHIN_NS = 5 * SECOND
_SHELL_BUFFER_BYTES = 64  # RIOT's, which loses the rest while a command prints
_LINE_GAP_NS = 100 * MILLISECOND


class Commands:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._simulation = parts.simulation
        self._nodes = list(parts.nodes.values())
        self._places = {node.name: place for place, node in enumerate(self._nodes)}
        self._busy: set[int] = set()  # the places of those that may owe an answer or a boot
        self._untyped: dict[str, int] = {}  # when each node gets its boot commands
        for place, node in enumerate(self._nodes):
            node.console.on_command = partial(self._busy.add, place)

    @property
    def has_work(self) -> bool:
        return bool(self._busy or self._untyped)

    @property
    def awaits_answers(self) -> bool:
        return any(self._nodes[place].console.is_waiting for place in self._busy)

    def takes_commands(self, name: str) -> bool:
        """Whether a line that is typed now would be carried out, as far as can be known."""
        if cli := self._parts.clis.get(name):
            return cli.has_booted and not cli.terminal.has_users_line
        node = self._parts.nodes.get(name)
        is_starting = name in self._untyped or (node and (not node.has_booted or node.console.is_waiting))
        return not is_starting and not self._parts.typed.is_busy(name, self._simulation.now_ns)

    def await_boot(self, node: ManagedNode, since_ns: int) -> None:
        node.booting_since_ns = since_ns
        self._busy.add(self._places[node.name])

    def await_shell(self, name: str, ready_ns: int) -> None:
        if name != SERVER and self._simulation.scenario.nodes[name].boot_commands:
            self._untyped[name] = ready_ns

    def on_power(self, name: str) -> None:
        self._untyped.pop(name, None)

    def on_second(self) -> None:
        now_ns = self._simulation.now_ns
        for name in [name for name, at_ns in self._untyped.items() if at_ns <= now_ns]:
            del self._untyped[name]
            self._type_boot_commands(name)
        for place in sorted(self._busy):
            node = self._nodes[place]
            if node.console.is_waiting:
                node.console.transmit()
                if node.console.is_deaf:
                    raise self._unresponsive(node, "it does not answer on its console")
            elif node.booting_since_ns is None:
                self._busy.remove(place)
            elif now_ns - node.booting_since_ns >= _BOOT_WITHIN_NS:
                raise self._unresponsive(node, "it never boots")

    def type_lines(
        self,
        name: str,
        lines: Sequence[str],
        time_ns: int,
        *,
        is_off: bool = False,
        expected: ExpectedAnswer | None = None,
    ) -> None:
        parts = self._parts
        if any("extaddr" in line for line in lines):
            parts.air.follow(name)
        if name in parts.clis and not is_off:
            for line in lines:
                ask = parts.clis[name].terminal.type_for_user(line, time_ns)
                parts.replies.add(name, line, time_ns, expected, ask)
            return
        for line in () if is_off else filter(None, "\n".join(lines).splitlines()):
            parts.replies.add(name, line, time_ns, expected)
        parts.typed.add(name, time_ns, lines, is_off=is_off)
        if name in parts.nodes:
            parts.nodes[name].console.type_lines(lines, time_ns)
        else:
            data = "".join(f"{line}\n" for line in lines).encode()
            self._simulation.send(self._simulation.names.index(name), link.ConsoleInput(data), time_ns)

    def _type_boot_commands(self, name: str) -> None:
        lines = self._simulation.scenario.nodes[name].boot_commands
        at_ns = self._simulation.soonest_ns + MILLISECOND
        if name in self._parts.nodes or len("\n".join(lines).encode()) < _SHELL_BUFFER_BYTES:
            self.type_lines(name, lines, at_ns)
        else:
            for index, line in enumerate(lines):
                self.type_lines(name, [line], at_ns + index * _LINE_GAP_NS)
        if isinstance(stack := self._parts.nodes.get(name), ThreadNode):
            stack.on_boot_commands_typed(self._simulation.now_ns)

    def _unresponsive(self, node: ManagedNode, what: str) -> RunError:
        simulation = self._simulation
        if (pc := simulation.usage().pcs.get(node.number)) is not None:
            what += f"; it is in {simulation.describe_address(node.name, pc)}"
        return RunError(faults.describe_failure(simulation, node.name, simulation.now_ns, what))
