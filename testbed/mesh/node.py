"""One node of a running mesh, as a script sees it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from struct import unpack

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import CommandError, InputError, UnknownNameError
from testbed.mesh.additions import inject_event
from testbed.mesh.control import Control
from testbed.mesh.device import NodeDevices
from testbed.mesh.figures import figures_of_node
from testbed.mesh.nodes.typed_lines import ALWAYS_TAKEN, REFUSAL, RESTARTS
from testbed.mesh.nodes.unread_lines import Line
from testbed.mesh.waiting import Duration, Span, Waiter
from testbed.scenario.model import ProbeFirmware
from testbed.scenario.syntax.spelling import unknown
from testbed.wire.console import ThreadRole

__tracebackhide__ = True  # pytest then shows the line of the test, and none of ours

_IMAGE_RESTARTS_IN_NS = SECOND
_REPORTS_WITHIN_NS = 10 * MILLISECOND  # a new role or address is reported just after the command's answer


class Node:
    """What it knows of the node comes from the firmware's own reports, so asking changes nothing in the run.

    An image with OpenThread's CLI is asked at the controller's own times, so its news is up to a second late.
    Of another image it knows only whether it has power.
    """

    def __init__(self, name: str, control: Control, waiter: Waiter, nodes: Mapping[str, "Node"]) -> None:
        self.name = name
        self.devices = NodeDevices(name, control, waiter)  # by name
        self._control = control
        self._network = control.experiment.network
        self._waiter = waiter
        self._nodes = nodes
        self._stack = self._network.thread_nodes.get(name)
        self._cli = self._network.clis.get(name)
        self._unread = self._network.log_reader.unread[name]

    def __repr__(self) -> str:
        return f"<node {self.name}{f': {self.role}' if self.role else ''}>"

    def __str__(self) -> str:
        """So that it can stand for its name in an event or a flow."""
        return self.name

    @property
    def role(self) -> str | None:
        """`leader`, `router`, `child`, `detached`, `disabled` or `off`. None if it cannot be known."""
        if self._network.outages.is_off(self.name):
            return "off"
        return self._stack.role.name.lower() if self._stack else None

    @property
    def addresses(self) -> list[str]:
        """Its IPv6 unicast addresses, spelt as OpenThread spells them. The first is its mesh-local EID."""
        packed = self._stack.addresses if self._stack else ()
        return [":".join(f"{word:x}" for word in unpack(">8H", address)) for address in packed]

    @property
    def rloc16(self) -> int | None:
        """Its short address, while it is attached."""
        return self._stack.rloc16 if self._stack and self._stack.is_attached else None

    @property
    def parent(self) -> "Node | None":
        """None unless it is a child."""
        is_child = self._stack and self._stack.role == ThreadRole.CHILD
        return self._nodes[self._stack.parent] if is_child and self._stack and self._stack.parent else None

    @property
    def figures(self) -> dict[str, float]:
        """Its figures so far, by their keys in the summary, such as `radio_duty_cycle`. A null is NaN."""
        self._waiter.note_clock()
        return figures_of_node(self._control, self.name)

    @property
    def log(self) -> str:
        """Its log so far, each line stamped with the time since power-on."""
        return self._control.experiment.folder.logs.read(self.name)

    def command(self, line: str, timeout: Duration = "30s") -> list[str]:
        """Types a line of OpenThread's CLI, and returns the answer's lines without the echo and `Done`.

        It waits first until the node has booted and has answered what was typed before.

        Raises:
            CommandError: The node refused it, is off, has no console, or went down before it answered.
            Timeout: No answer came within `timeout`.
        """
        with self._control.call(f"{self.name}.command({line!r})"):
            span = self._waiter.span(timeout, "timeout")
            self._check_line(line)
            prefix = self._cli.terminal.prefix if self._cli else ""
            command = line.strip().removeprefix(prefix)
            line = prefix + command if prefix else line
            if command != ALWAYS_TAKEN or not self._unanswered:
                self._await_prompt(line, span)
            self._unread.clear()
            boots = self._stack.boots if self._stack else 0
            self.type(line)
            if command not in RESTARTS:
                return (
                    self._read_reply(line, span, boots) if self._cli else self._read_answer(line, span, boots)
                )
            if stack := self._stack:
                self._wait(lambda: stack.boots > boots, span, f"has not restarted on {line!r}")
                self._await_prompt(line, span)
            else:
                self._control.run_to(self._control.now_ns + _IMAGE_RESTARTS_IN_NS)
            return []

    def type(self, line: str) -> None:
        """Types a line and waits for no answer, for a console that ends none with `Done`."""
        with self._control.call(f"{self.name}.type({line!r})"):
            self._check_line(line)
            inject_event(self._control, {"console": {"node": self.name, "send": line}})

    def wait_for(self, pattern: str | re.Pattern[str], timeout: Duration = "10min") -> re.Match[str]:
        """Runs until an unread line of its log matches. That line and those before it have then been read.

        Raises:
            Timeout: No line matched within `timeout`.
        """
        with self._control.call(f"{self.name}.wait_for({pattern!r})"):
            span = self._waiter.span(timeout, "timeout")
            try:
                compiled = re.compile(pattern)
                compiled.search("")  # one of bytes fails only now
            except (re.error, TypeError) as error:
                raise InputError(self._control.stamped(f"{pattern!r} is no pattern: {error}")) from None
            what = f"has printed no line that matches {compiled.pattern!r}"
            while not (match := compiled.search((line := self._next_line(span, what)).text)):
                pass
            self._control.run_to(line.time_ns)  # a native node's lines come before the UART has sent them
            return match

    def read(self) -> list[str]:
        """The unread lines that it has printed, which have then been read. No time passes."""
        lines = [line.text for line in self._unread if not line.is_note]
        self._unread.clear()
        return lines

    @property
    def _unanswered(self) -> str | None:
        return self._cli.terminal.unanswered if self._cli else self._network.typed.unanswered(self.name)

    def _check_line(self, line: str) -> None:
        if not isinstance(line, str) or not line.strip() or len(line.splitlines()) != 1 or line[-1] in "\r\n":
            raise InputError(self._control.stamped(f"{line!r}, for node {self.name}, must be one line"))
        if isinstance(self._network.scenario.nodes[self.name].firmware, ProbeFirmware):
            raise self._refusal(line, "it is a probe, and has no console")
        self._check_power(line)

    def _check_power(self, line: str) -> None:
        if self.role == "off":
            raise self._refusal(line, "it is off")

    def _await_prompt(self, line: str, span: Span) -> None:
        def is_ready() -> bool:
            self._check_power(line)
            return self._network.takes_commands(self.name)

        earlier = self._unanswered
        cause = f"has not yet answered {earlier!r}" if earlier else "is still starting, or busy"
        self._wait(is_ready, span, f"{cause}, so it cannot take {line!r}")

    def _check_up(self, line: str, boots: int) -> None:
        if self.role == "off" or (self._stack and (self._stack.boots > boots or not self._stack.has_booted)):
            raise self._refusal(line, "it went down before it answered")

    def _read_reply(self, line: str, span: Span, boots: int) -> list[str]:
        """Of an image's CLI, which also answers the lines of flows. It is asked for its role just after."""
        cli = self._cli
        assert cli

        def is_answered() -> bool:
            self._check_up(line, boots)
            return not cli.terminal.has_users_line and not cli.owes_role

        self._wait(is_answered, span, f"has not answered {line!r} with Done or an error")
        answer = cli.users_answer
        while self._unread and self._unread[0].time_ns <= answer.time_ns:
            self._unread.popleft()
        echo = next((at for at, text in enumerate(answer.lines) if text.endswith(line.strip())), -1)
        lines = answer.lines[echo + 1 :]
        if answer.error:
            raise self._refusal(line, answer.error, [*lines, answer.error])
        return lines

    def _read_answer(self, line: str, span: Span, boots: int) -> list[str]:
        check_up = partial(self._check_up, line, boots)
        answer: list[str] = []
        is_echoed = False
        while True:
            printed = self._next_line(span, f"has not answered {line!r} with Done or an error", check_up)
            if printed.is_note:
                continue
            if not is_echoed and printed.text.endswith(line):
                is_echoed, answer = True, []
            elif printed.text == "Done" or REFUSAL.search(printed.text):
                self._control.run_to(printed.time_ns + _REPORTS_WITHIN_NS)
                if printed.text == "Done":
                    return answer
                cause = self._network.typed.with_advice(self.name, line, printed.text)
                raise self._refusal(line, cause, [*answer, printed.text])
            else:
                answer.append(printed.text)

    def _next_line(self, span: Span, what: str, check: Callable[[], object] = lambda: None) -> Line:
        self._wait(lambda: self._unread or check(), span, what)
        return self._unread.popleft()

    def _wait(self, condition: Callable[[], object], span: Span, what: str) -> None:
        self._waiter.wait(condition, span, lambda: f"node {self.name} ({self.role or 'on'}) {what}")

    def _refusal(self, line: str, cause: str, answer: list[str] | None = None) -> CommandError:
        message = self._control.stamped(f"node {self.name} did not carry out {line!r}: {cause}")
        return CommandError(message, answer or [])


class Nodes(dict[str, Node]):
    def __init__(self, control: Control, waiter: Waiter) -> None:
        super().__init__(
            {name: Node(name, control, waiter, self) for name in control.experiment.scenario.nodes}
        )
        self._control = control

    def __missing__(self, name: str) -> Node:
        raise UnknownNameError(self._control.stamped(unknown("node", str(name), self)))
