"""Each kind of console shows in its own way where an answer begins and ends."""

import re
from collections import deque

from testbed.basics import SECOND
from testbed.mesh.nodes.cli.terminal import Ask, Terminal
from testbed.mesh.nodes.replies.conversation import AT_ONCE_NS, DONE, Command, Conversation
from testbed.mesh.nodes.typed_lines import ALWAYS_TAKEN, REFUSAL

_ECHO_WITHIN_NS = 2 * SECOND
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PROMPT_ENDS = (">", "$", "#", "%")


class Follower:
    def __init__(self) -> None:
        self.conversation = Conversation()
        self._unechoed: deque[Command] = deque()

    def turn_ns(self, time_ns: int, *, expects: bool) -> int:
        """When a line that is due then is to be typed."""
        return time_ns

    def add(self, command: Command, ask: Ask | None) -> None:
        self.conversation.expect(command)
        self._unechoed.append(command)

    def read(self, time_ns: int, line: str) -> None:
        """A line of the node's log."""

    def go_down(self, time_ns: int) -> None:
        self.conversation.go_down(time_ns)
        self._unechoed = deque(command for command in self._unechoed if command.typed_ns >= time_ns)

    def _take(self, time_ns: int, line: str) -> None:
        if line == DONE or REFUSAL.search(line):
            self.conversation.end(time_ns, line)
        elif line:
            self.conversation.take(time_ns, line)


class BuiltInFollower(Follower):
    """It echoes each line. OpenThread ends an answer with Done or an error, and ignores lines until then."""

    def read(self, time_ns: int, line: str) -> None:
        talk = self.conversation
        due = (each for each in self._unechoed if each.typed_ns <= time_ns)
        echoed = next((command for command in due if line.endswith(command.text)), None)
        if not echoed or (talk.current and talk.current.text == "help"):  # whose answer lists the commands
            self._take(time_ns, line.strip())
            return
        while (command := self._unechoed.popleft()) is not echoed:
            talk.miss(command, "did not read the line")
        if talk.current and command.text.strip() != ALWAYS_TAKEN:
            talk.miss(command, f"ignored the line, as it had not finished {talk.current.text!r}")
        elif command.text.strip():
            talk.begin(command)


class CliFollower(Follower):
    """The terminal types one line at a time, the controller's own too, and knows which is being answered."""

    def __init__(self, name: str, terminal: Terminal) -> None:
        super().__init__()
        self._name = name
        self._terminal = terminal
        self._untyped: deque[tuple[Ask, Command]] = deque()
        self._ask: Ask | None = None
        self._awaits_echo = False
        terminal.on_line.append(self._on_line)

    def add(self, command: Command, ask: Ask | None) -> None:
        assert ask
        self.conversation.expect(command)
        self._untyped.append((ask, command))

    def go_down(self, time_ns: int) -> None:
        super().go_down(time_ns)
        self._untyped.clear()

    def _on_line(self, time_ns: int, line: str) -> None:
        if (ask := self._terminal.asked) is not self._ask:
            self._ask, self._awaits_echo = ask, True
            self.conversation.end()
            if ask:
                self.conversation.begin(self._command_of(ask) or Command(self._name, ask.text, time_ns))
        is_end = line == DONE or REFUSAL.search(line)
        if ask and self._awaits_echo and line.endswith(ask.text.strip()):
            self._awaits_echo = False
        elif line and ask and ask.hidden and not is_end and not ask.hidden.fullmatch(line):
            self.conversation.take_late(time_ns, line)
        else:
            self._take(time_ns, line)

    def _command_of(self, ask: Ask) -> Command | None:
        while any(own is ask for own, _ in self._untyped):
            own, command = self._untyped.popleft()
            if own is ask:
                return command
        return None


class ShellFollower(Follower):
    """An image's own console need not echo, nor end its answers. So these are told apart by their times."""

    def __init__(self) -> None:
        super().__init__()
        self._echoes = False
        self._active_ns = 0  # when the current answer last went on without a pause
        self._last_typed_ns = -AT_ONCE_NS
        self._last_expects = False
        self._held_until_ns = 0

    def turn_ns(self, time_ns: int, *, expects: bool) -> int:
        """The lines after one that was held back keep their order."""
        gap_ns = AT_ONCE_NS if expects or self._last_expects else 0
        turn_ns = max(time_ns, self._last_typed_ns + gap_ns) if gap_ns else max(time_ns, self._held_until_ns)
        self._held_until_ns = turn_ns
        return turn_ns

    def add(self, command: Command, ask: Ask | None) -> None:
        super().add(command, ask)
        self._last_typed_ns, self._last_expects = command.typed_ns, bool(command.expected)

    def read(self, time_ns: int, line: str) -> None:
        line = _TERMINAL_CODES.sub("", line).strip()
        due = [command for command in self._unechoed if command.typed_ns <= time_ns]
        echoed = next((command for command in due if _is_echo(line, command.text.strip())), None)
        for command in due[: due.index(echoed) + 1] if echoed else due:
            is_overdue = command.typed_ns < time_ns - _ECHO_WITHIN_NS
            if not command.has_begun and (echoed or is_overdue or not self._echoes):
                self.conversation.begin(command)
                self._active_ns = time_ns if echoed else command.typed_ns
            if echoed or is_overdue:
                self._unechoed.remove(command)
        if echoed:
            self._echoes = True
        elif time_ns <= self._active_ns + AT_ONCE_NS or line == DONE or REFUSAL.search(line):
            self._active_ns = time_ns
            self._take(time_ns, line)
        elif line:
            self.conversation.take_late(time_ns, line, may_be_currents=True)

    def go_down(self, time_ns: int) -> None:
        self.read(time_ns, "")
        super().go_down(time_ns)


def _is_echo(line: str, text: str) -> bool:
    before = line.removesuffix(text).rstrip()
    return bool(text) and line.endswith(text) and (not before or before.endswith(_PROMPT_ENDS))
