"""Types into an image's command line one line at a time, and tells which output answers which line."""

import re
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.nodes.typed_lines import ALWAYS_TAKEN, REFUSAL, RESTARTS
from testbed.simulation.simulation import Simulation
from testbed.wire import link

ZEPHYR_PREFIX = "ot "
NO_ANSWER = "no answer"

_LOOK_EVERY_NS = 4 * MILLISECOND  # for an answer
_LOOK_RARELY_NS = 100 * MILLISECOND  # once it has taken that long
_SHELL_COMMAND_NS = 100 * MILLISECOND  # for one of Zephyr's own, which end with no Done
_SLOWEST_BYTE_NS = 1042 * MICROSECOND  # at 9600 baud
_LEAST_TIMED_BYTES = 8
_LONGEST_LINE_BYTES = 4096
# Terminal codes, Zephyr's prompt wherever it is drawn again, and all up to the end of any binary output.
_DECORATION = re.compile(rb"\x1b\[1;32m[^\x1b]*\x1b\[m|\x1b\[[0-9;]*[A-Za-z]|(?:uart|rtt):~\$ |\r")
_LEAD = re.compile(rb"(?:.*[\x00-\x07\x80-\xff])?(?:> )*", re.DOTALL)


@dataclass(frozen=True)
class Ask:
    text: str
    hidden: re.Pattern[str] | None = None  # the lines of its answer, if it is to be left out of the log
    patience_ns: int = 5 * SECOND
    is_users: bool = False  # it is typed as it is, and may take any time once the node has shown life
    on_typed: Callable[[int], None] = lambda entered_ns: None  # gets when its last byte will be in


@dataclass
class Answer:
    lines: list[str] = field(default_factory=list)  # with the echo, and whatever else came meanwhile
    error: str | None = None
    time_ns: int = 0

    def find(self, pattern: re.Pattern[str]) -> list[str]:
        return [match[match.re.groups] for line in self.lines if (match := pattern.fullmatch(line))]


Talk = Generator[Ask, Answer, None]


class Terminal:
    """Answers are read whenever they come. Lines are typed only at `next_ns`, and only the controller's
    planned acts move that, so that no run depends on where its client stops it.
    """

    def __init__(self, simulation: Simulation, number: int, prefix: str) -> None:
        self.next_ns = link.NEVER_NS
        self.prefix = prefix
        self.on_line: list[Callable[[int, str], None]] = []  # each gets when the line began to be printed
        self.on_answer: Callable[[Ask, Answer], None] = lambda ask, answer: None
        self._simulation = simulation
        self._number = number
        self._byte_ns = _SLOWEST_BYTE_NS  # the least that was seen
        self._output_ns = 0
        self._unfinished = b""
        self._users: deque[tuple[int, Ask]] = deque()
        self._talks: deque[Talk] = deque()
        self._next_ask: Ask | None = None  # of the first talk, once that has begun
        self._asked: Ask | None = None
        self._is_in_talk = False  # whether that is the first talk's
        self._asked_ns = 0
        self._answer = Answer()

    @property
    def has_users_line(self) -> bool:
        return bool(self._users or self.unanswered)

    @property
    def asked(self) -> Ask | None:
        """The line that awaits its answer."""
        return self._asked

    @property
    def unanswered(self) -> str | None:
        """The user's line that it is still carrying out."""
        return self._asked.text if self._asked and self._asked.is_users else None

    @property
    def untyped(self) -> list[str]:
        """The user's lines that wait for their turn."""
        return [ask.text for _, ask in self._users]

    def begin(self, talk: Talk) -> None:
        """After those that wait. Unless this is called from within a talk, call `wake` too."""
        self._talks.append(talk)

    def wake(self) -> None:
        self.next_ns = min(self.next_ns, self._simulation.now_ns)

    def type_for_user(self, text: str, time_ns: int) -> Ask:
        """At that time, or as soon after it as the line before has its answer."""
        if self.unanswered and text.removeprefix(self.prefix).strip() == ALWAYS_TAKEN:
            self._finish(self._simulation.now_ns, None)
        self._users.append((time_ns, ask := Ask(text, is_users=True, patience_ns=2 * SECOND)))
        self.wake()
        return ask

    def restarts(self, ask: Ask) -> bool:
        return ask.text.strip() in (self.prefix + command for command in RESTARTS)

    def clear(self) -> bytes:
        """The node has gone down. Returns the line that it did not finish."""
        self._users.clear()
        self._talks.clear()
        self._asked = self._next_ask = None
        rest, self._unfinished = self._unfinished, b""
        return rest + b"\n" if _clean(rest) else b""

    def hand_over(self) -> None:
        now_ns = self._simulation.now_ns
        if self._asked and now_ns >= self._deadline_ns(self._asked):
            self._finish(now_ns, NO_ANSWER if self._ends_with_done(self._asked) else None)
        if not self._asked:
            self._type_next()
        step_ns = _LOOK_EVERY_NS if now_ns - self._asked_ns < _LOOK_RARELY_NS else _LOOK_RARELY_NS
        self.next_ns = (now_ns // step_ns + 1) * step_ns if self._asked else link.NEVER_NS

    def read(self, data: bytes, end_ns: int) -> bytes:
        """Returns the whole lines that belong in the log."""
        if len(data) >= _LEAST_TIMED_BYTES and end_ns >= self._output_ns:
            self._byte_ns = min(self._byte_ns, (end_ns - self._output_ns) // len(data))
        self._output_ns = end_ns
        shown, rest = b"", self._unfinished + data
        while b"\n" in rest or len(rest) > _LONGEST_LINE_BYTES:
            line, _, rest = rest.partition(b"\n")
            text = _clean(line)
            for on_line in self.on_line:
                on_line(end_ns - (len(text) + len("\r\n") + len(rest)) * self._byte_ns, text)
            if not self._take(text, end_ns):
                shown += line + b"\n"
        self._unfinished = rest
        return shown

    def _ends_with_done(self, ask: Ask) -> bool:
        return not ask.is_users or (bool(ask.text.strip()) and ask.text.lstrip().startswith(self.prefix))

    def _deadline_ns(self, ask: Ask) -> int:
        if not self._ends_with_done(ask):
            return self._asked_ns + _SHELL_COMMAND_NS
        may_go_on = ask.is_users and self._answer.lines and not self.restarts(ask)
        return link.NEVER_NS if may_go_on else self._asked_ns + ask.patience_ns

    def _type_next(self) -> None:
        at_ns = self._simulation.soonest_ns
        self._is_in_talk = not self._users
        if self._users:
            planned_ns, self._asked = self._users.popleft()
            at_ns = max(at_ns, planned_ns)
        else:
            while self._talks and not self._next_ask:
                if not (ask := next(self._talks[0], None)):
                    self._talks.popleft()
                self._next_ask = ask
            self._asked, self._next_ask = self._next_ask, None
        if ask := self._asked:
            data = f"{'' if ask.is_users else self.prefix}{ask.text}\n".encode()
            self._asked_ns, self._answer = at_ns, Answer()
            self._simulation.send(self._number, link.ConsoleInput(data), at_ns)
            ask.on_typed(at_ns + len(data) * self._byte_ns)

    def _take(self, text: str, time_ns: int) -> bool:
        """Returns whether the line is to be hidden."""
        if not (ask := self._asked) or time_ns < self._asked_ns:
            return False
        is_refusal = bool(REFUSAL.search(text))
        if is_end := text == "Done" or is_refusal:
            self._finish(time_ns, text if is_refusal else None)
        else:
            self._answer.lines.append(text)
        if not ask.hidden:
            return False
        return is_end or text in ("", self.prefix + ask.text) or bool(ask.hidden.fullmatch(text))

    def _finish(self, time_ns: int, error: str | None) -> None:
        assert self._asked
        ask, self._asked = self._asked, None
        self._answer.error, self._answer.time_ns = error, time_ns
        self.on_answer(ask, self._answer)
        if self._is_in_talk:
            try:
                self._next_ask = self._talks[0].send(self._answer)
            except StopIteration:
                self._talks.popleft()


def _clean(line: bytes) -> str:
    return _LEAD.sub(b"", _DECORATION.sub(b"", line), count=1).decode().rstrip()
