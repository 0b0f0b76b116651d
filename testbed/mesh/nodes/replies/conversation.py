"""Tells which typed line each line of one console answers, and whether that is what was expected."""

from dataclasses import dataclass, field

from testbed.basics import MILLISECOND
from testbed.mesh.nodes.typed_lines import RESTARTS
from testbed.scenario.model.stage import ExpectedAnswer
from testbed.scenario.syntax.units import TIME

DONE = "Done"
AT_ONCE_NS = 100 * MILLISECOND  # what a console prints by then is its answer to the last line

_LINES_SHOWN = 4
_CHARACTERS_SHOWN = 80


@dataclass
class Tally:
    """Of one event, over all its nodes and occurrences."""

    asked: int = 0
    matched: int = 0
    first_miss: tuple[int, str] | None = None  # when the line was due, and what came of it

    def miss(self, time_ns: int, what: str) -> None:
        self.first_miss = min(self.first_miss or (time_ns, what), (time_ns, what))


@dataclass(eq=False)
class Command:
    node: str
    text: str
    typed_ns: int
    expected: ExpectedAnswer | None = None
    tally: Tally = field(default_factory=Tally)
    has_own_lines: bool = False  # apart from `Done`
    takes_any_late_line: bool = False
    has_begun: bool = False
    is_answered: bool = False  # in full, as far as is known
    _shown: list[str] = field(default_factory=list)
    _line_count: int = 0

    @property
    def deadline_ns(self) -> int:
        return self.typed_ns + (self.expected.within_ns if self.expected else 0)

    @property
    def word(self) -> str:
        """Zephyr's `ot` is none."""
        return next((word for word in self.text.lower().split() if word != "ot"), "")

    def is_topic_of(self, line: str) -> bool:
        """As "coap response from" is of `coap get`, and "Commissioner: active" of `commissioner start`."""
        return line.lower().startswith((f"{self.word} ", f"{self.word}:"))

    def matches(self, line: str) -> bool:
        return bool(self.expected and self.expected.pattern.search(line))

    def note(self, line: str) -> None:
        self._line_count += 1
        if len(self._shown) < _LINES_SHOWN:
            self._shown.append(line if len(line) <= _CHARACTERS_SHOWN else f"{line[:_CHARACTERS_SHOWN]}...")

    def describe_miss(self, ending: str = "") -> str:
        """`ending` goes on from the answer so far. Without one, its time has run out."""
        if not ending and not self.is_answered:
            within = TIME.write(self.deadline_ns - self.typed_ns)
            ending = f"printed {'no match' if self._shown else 'no answer'} within {within}"
        more = self._line_count - len(self._shown)
        answer = ", ".join(map(repr, self._shown)) + (f" and {more} more" if more else "")
        return f"{self.node} {', and '.join(filter(None, (answer and f'answered {answer}', ending)))}"


class Conversation:
    """Between `begin` and `end`, lines answer that command. One that is accepted with no more than `Done`,
    such as `coap get`, has its answer in the lines that come later outside of any other answer.
    """

    def __init__(self) -> None:
        self.current: Command | None = None
        self.waiting: list[Command] = []  # for a match, oldest first
        self._answers_late: dict[str, Command] = {}  # the latest of each first word

    def expect(self, command: Command) -> None:
        if command.expected:
            self.waiting.append(command)

    def begin(self, command: Command) -> None:
        self.end()
        self.current, command.has_begun = command, True

    def take(self, time_ns: int, line: str) -> None:
        """A line of the current answer, or else a late one."""
        if not (current := self.current):
            self.take_late(time_ns, line)
            return
        is_slow = time_ns > current.typed_ns + AT_ONCE_NS
        if is_slow and not current.is_topic_of(line):
            earlier = [each for each in self.waiting if each.takes_any_late_line and each.is_topic_of(line)]
            if self._offer(time_ns, line, earlier):
                return
        current.has_own_lines = True
        self._offer(time_ns, line, [current])

    def take_late(self, time_ns: int, line: str, *, may_be_currents: bool = False) -> None:
        current = self.current if may_be_currents else None
        if current:
            current.has_own_lines = True
            self._answers_late[current.word] = current
        takers = [
            command
            for command in self.waiting
            if command.has_begun and command is not self.current
            if (command.takes_any_late_line or command.is_topic_of(line))
            and not self._is_for_a_later(command, line)
        ]
        self._offer(time_ns, line, [*takers, current] if current else takers)

    def end(self, time_ns: int = 0, last_line: str | None = None) -> None:
        """`last_line` is `Done` or a refusal. Without one, the answer may go on."""
        command, self.current = self.current, None
        if not command:
            return
        if last_line and (last_line != DONE or not command.has_own_lines or command.matches(DONE)):
            self._offer(time_ns, last_line, [command])
        command.takes_any_late_line = not last_line or (last_line == DONE and not command.has_own_lines)
        command.is_answered = not command.takes_any_late_line
        if command.takes_any_late_line:
            self._answers_late[command.word] = command
        elif last_line != DONE:
            self.miss(command)

    def go_down(self, time_ns: int) -> None:
        """What a node prints as it boots answers only the line that restarted it."""
        self.end()
        self.expire(time_ns)
        for command in [each for each in self.waiting if each.typed_ns < time_ns]:
            if not (command.has_begun and command.word in RESTARTS):
                self.miss(command, "" if command.is_answered else "went down")

    def miss(self, command: Command, ending: str = "") -> None:
        if command in self.waiting:
            self.waiting.remove(command)
            command.tally.miss(command.typed_ns, command.describe_miss(ending))

    def _is_for_a_later(self, command: Command, line: str) -> bool:
        """Of `ping async a` and then `ping async b`, the second gets a reply that would suit both."""
        later = self._answers_late.get(command.word, command)
        is_rival = later.typed_ns > command.typed_ns and later.text != command.text
        return is_rival and (not later.expected or later.matches(line))

    def _offer(self, time_ns: int, line: str, commands: list[Command]) -> bool:
        """One line is the match of one command at most: the latest that it suits."""
        self.expire(time_ns)
        commands = [command for command in commands if command in self.waiting]
        if matched := next((command for command in reversed(commands) if command.matches(line)), None):
            self.waiting.remove(matched)
            matched.tally.matched += 1
            return True
        for command in commands:
            command.note(line)
        return False

    def expire(self, time_ns: int) -> None:
        for command in [each for each in self.waiting if each.deadline_ns < time_ns]:
            self.miss(command)
