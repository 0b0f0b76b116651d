"""An image with OpenThread's command line: gives it its settings, starts it, and asks how it is doing."""

import re
from collections import Counter
from collections.abc import Generator
from ipaddress import IPv6Address
from typing import Protocol

from testbed.basics import SECOND
from testbed.mesh.nodes.cli.settings import dataset, settings
from testbed.mesh.nodes.cli.terminal import NO_ANSWER, ZEPHYR_PREFIX, Answer, Ask, Talk, Terminal
from testbed.mesh.nodes.stack import Stack
from testbed.simulation.simulation import Simulation
from testbed.wire.console import RoleChanged, ThreadRole

_FIRST_GREETING_NS = SECOND // 2
_ANSWERS_WITHIN_NS = 30 * SECOND  # of a boot; a boot loader may have an update to install
_ASK_AT_LEAST_EVERY_NS = 300 * SECOND  # an application may stop Thread without a frame
_ASKS_AFTER_A_SIGN = 2  # a second apart, since what the sign began may not be over by the first

_ROLE = re.compile("|".join(role.name.lower() for role in ThreadRole))
_RLOC16 = re.compile("[0-9a-f]{4}")
_LEADER_DATA = re.compile(r"Partition ID: (\d+)|(?:Weighting|(?:Stable )?Data Version|Leader Router ID): \d+")
_ADDRESS = re.compile("(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}")
_TLVS = re.compile("(?:[0-9a-f]{2})+")
_PING = re.compile(r"(?:ot\s+)?ping\s")


class Observer(Protocol):
    def on_ready(self, node: Stack, time_ns: int) -> None: ...
    def on_role(self, node: Stack, time_ns: int, record: RoleChanged) -> None: ...
    def on_failure(self, node: Stack, time_ns: int, what: str) -> None: ...


class CliNode(Stack):
    def __init__(self, simulation: Simulation, number: int, observer: Observer) -> None:
        super().__init__(simulation, number)
        is_zephyr = self._scenario.nodes[self.name].cli == "zephyr"
        self.terminal = Terminal(simulation, number, ZEPHYR_PREFIX if is_zephyr else "")
        self.terminal.on_answer = self._on_answer
        self.complaints: Counter[str] = Counter()  # each goes on from the node's name
        self.ping_identifier = 0  # OpenThread counts up at each ping that it starts or stops
        self.users_answer = Answer()  # the latest
        self._observer = observer
        self._is_ready = self._is_starting = self._was_silent = False
        self._questions = 0  # for its role, that wait or are under way
        self._factory_dataset: list[str] | None = None
        self._asks_due = self._asked_ns = 0

    @property
    def has_booted(self) -> bool:
        return self._is_ready

    @property
    def owes_role(self) -> bool:
        return self._questions > 0

    def on_down(self, time_ns: int) -> None:
        super().on_down(time_ns)
        self._is_ready = self._is_starting = self._was_silent = False
        self.ping_identifier = self._questions = 0

    def clear_terminal(self) -> bytes:
        """It has gone down. Returns the line that it did not finish."""
        self.complaints.update(f"went down before `{text}` could be typed" for text in self.terminal.untyped)
        return self.terminal.clear()

    def start(self, time_ns: int) -> None:
        self.started_ns = self.started_ns or time_ns
        self.terminal.begin(self._start())
        self.terminal.wake()

    def may_have_changed(self) -> None:
        self._asks_due = _ASKS_AFTER_A_SIGN

    def on_second(self, now_ns: int) -> None:
        if self._is_ready:
            if self._asks_due or now_ns - self._asked_ns >= _ASK_AT_LEAST_EVERY_NS:
                self._asks_due = max(0, self._asks_due - 1)
                self._ask_soon()
                self.terminal.wake()
        elif self.booting_since_ns is not None and not self._is_starting:
            if now_ns - self.booting_since_ns >= _ANSWERS_WITHIN_NS:
                self.booting_since_ns = None
                self._give_up(
                    now_ns,
                    f"did not answer `{self.terminal.prefix}state` on its console within "
                    f"{_ANSWERS_WITHIN_NS // SECOND} s of its boot",
                )
            elif now_ns - self.booting_since_ns >= _FIRST_GREETING_NS:
                self._is_starting = True
                self.terminal.begin(self._set_up())
                self.terminal.wake()

    def tell(self, text: str) -> Generator[Ask, Answer, bool]:
        """Returns whether it was carried out. If not, the run warns of it."""
        return self.check(text, (yield Ask(text)))

    def check(self, text: str, answer: Answer) -> bool:
        if answer.error:
            self.complaints[_describe(text, answer)] += 1
        return not answer.error

    def _set_up(self) -> Talk:
        state = yield Ask("state", _ROLE, patience_ns=SECOND // 2)
        roles = state.find(_ROLE)
        # It may have kept earlier greetings, and answer them all at once. So it gets a second to finish.
        was_silent, self._was_silent = self._was_silent, not roles
        if was_silent or not roles:
            self._is_starting = False
            return
        if roles != ["disabled"]:  # it has started by itself
            yield from self.tell("thread stop")
            yield from self.tell("ifconfig down")
        kept = (yield Ask("dataset active -x", _TLVS)).find(_TLVS)
        if self._factory_dataset is None:
            self._factory_dataset = kept
        if kept in ([], self._factory_dataset):  # else what has been changed since must stand
            text = f"dataset set active {dataset(self._scenario, self.name).hex()}"
            if not (yield from self._insist(text)):
                return
        for text in settings(self._scenario, self.name):
            yield from self.tell(text)
        for text in self._scenario.nodes[self.name].boot_commands:
            yield Ask(text, is_users=True)
        time_ns = (yield Ask("state", _ROLE)).time_ns
        self.on_boot(time_ns)
        self._is_ready, self._asked_ns = True, time_ns
        self._observer.on_ready(self, time_ns)
        if self.started_ns is not None:
            yield from self._start()

    def _start(self) -> Talk:
        if not (yield from self._insist("ifconfig up")):
            return
        if self._scenario.is_wired(self.name):
            yield from self.tell(f"ipaddr add {IPv6Address(self.routable_address)}")
        if (yield Ask("state", _ROLE)).find(_ROLE) == ["disabled"]:
            yield from self._insist("thread start")
        self._ask_soon()

    def _insist(self, text: str) -> Generator[Ask, Answer, bool]:
        if (answer := (yield Ask(text))).error:
            self._give_up(answer.time_ns, _describe(text, answer))
        return not answer.error

    def _give_up(self, time_ns: int, what: str) -> None:
        """A run that does not wait for the node can go on without it."""
        self.cannot_start = True
        what += ", so Thread cannot be started on it; with `cli: off` it is left to itself"
        if self._scenario.warmup_ns is None:
            self._observer.on_failure(self, time_ns, f"it {what}")
        else:
            self.complaints[what] += 1

    def _ask_soon(self) -> None:
        if self._questions < 2:  # one that is under way may have missed the change
            self._questions += 1
            self.terminal.begin(self._question())

    def _question(self) -> Talk:
        yield from self._ask_for_role()
        self._questions -= 1

    def _ask_for_role(self) -> Talk:
        state = yield Ask("state", _ROLE)
        self._asked_ns = state.time_ns
        if not self.check("state", state) or not (roles := state.find(_ROLE)):
            return
        role = ThreadRole[roles[-1].upper()]
        rloc16 = (yield Ask("rloc16", _RLOC16)).find(_RLOC16)
        partition = ["0"]
        if role >= ThreadRole.CHILD:
            partition = [*filter(None, (yield Ask("leaderdata", _LEADER_DATA)).find(_LEADER_DATA))]
        listed = yield Ask("ipaddr", _ADDRESS)
        addresses = [IPv6Address(text).packed for text in listed.find(_ADDRESS)]
        if role != ThreadRole.DISABLED and self.address not in addresses:
            for text in (yield Ask("ipaddr mleid", _ADDRESS)).find(_ADDRESS):
                self.address = IPv6Address(text).packed
        if rloc16 and partition:
            record = RoleChanged(role, int(rloc16[-1], 16), int(partition[-1]), b"".join(addresses))
            self._observer.on_role(self, listed.time_ns, record)
        else:  # it has detached meanwhile
            self.may_have_changed()

    def _on_answer(self, ask: Ask, answer: Answer) -> None:
        if _PING.match(ask.text.strip()) and not answer.error:
            self.ping_identifier = (self.ping_identifier + 1) % 2**16
        if self.terminal.restarts(ask) and answer.error == NO_ANSWER:  # OpenThread did, but not its chip
            self.clear_terminal()
            self.on_down(answer.time_ns)
            self.booting_since_ns = answer.time_ns
        elif ask.is_users:
            self.users_answer = answer
            if answer.error:
                self.complaints[_describe(ask.text, answer, is_whole=True)] += 1
            if self._is_ready:
                self._ask_soon()


def _describe(text: str, answer: Answer, *, is_whole: bool = False) -> str:
    """Usually without its values, so that the lines of a flow give one warning."""
    command = text if is_whole else re.sub(r" (\S*:|-|[0-9a-f]{16}).*", "", text)
    return (
        f"did not answer `{command}`"
        if answer.error == NO_ANSWER
        else f"refused `{command}` ({answer.error})"
    )
