"""Follows each joiner's attempts, and keeps the commissioner's table, as an installer would."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from testbed.basics import MILLISECOND, SECOND, list_names
from testbed.mesh.nodes.stack import Stack
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.scenario.model import Scenario
from testbed.simulation.identity import eui64, joiner_id
from testbed.wire import console, life_cycle
from testbed.wire.life_cycle import JoinerStep

Note = Callable[[str, int, str, str | None], None]  # node, time, event and detail, for the table and the log

_MOST_ADMITTED = 4  # the commissioner has one session at a time, so more would only wait for each other
_ADMITTED_IN_TIME_NS = 2 * SECOND  # of an attempt's start: its scan takes 5 s
_FAILURES_WHEN_STUCK = 3
_MOST_REFUSALS = 3  # then the installer gives up, since each keeps the commissioner busy for seconds

_STEPS = {
    JoinerStep.NO_NETWORK: "no network found",
    JoinerStep.TIMED_OUT: "handshake timed out",
    JoinerStep.REFUSED: "handshake refused",
    JoinerStep.NO_ENTRUST: "no entrust",
}
_CAUSES = {
    JoinerStep.NO_NETWORK: "no router in reach answered the scan for a commissioner that expects it",
    JoinerStep.TIMED_OUT: "a router answered the scan, but the DTLS handshake was never finished",
    JoinerStep.REFUSED: "the commissioner ended the DTLS handshake, as it does for a wrong PSKd",
    JoinerStep.NO_ENTRUST: "the DTLS handshake succeeded, but the router's message with the key never came",
}


@dataclass
class Joiner:
    """Since it last had no settings."""

    node: ThreadNode
    pskd: str | None  # the commissioner's for it
    credentials_ns: int | None = None
    has_attached: bool = False
    is_trying: bool = False
    attempt_ns: int | None = None  # when the present one began, or the next will
    failures: int = 0
    fair_failures: int = 0  # those in which it had its place in the commissioner's table
    last_fair_failure_ns: int = 0  # when that attempt began
    refusals: int = 0
    furthest: JoinerStep | None = None

    @property
    def lacks_credentials(self) -> bool:
        return self.credentials_ns is None

    @property
    def is_expected(self) -> bool:
        return self.lacks_credentials and self.pskd is not None and self.refusals < _MOST_REFUSALS

    def is_stuck(self, since_ns: int = 0) -> bool:
        """Whether it keeps failing, and has tried again since that time."""
        is_failing = self.lacks_credentials and self.fair_failures >= _FAILURES_WHEN_STUCK
        return is_failing and self.last_fair_failure_ns >= since_ns


class Joiners(dict[str, Joiner]):
    def __init__(self, scenario: Scenario, nodes: Mapping[str, ThreadNode], note: Note) -> None:
        admits = scenario.commissioner.admits if scenario.commissioner else {}
        super().__init__(
            (name, Joiner(node, admits.get(name, pskd)))
            for name, node in nodes.items()
            if (pskd := scenario.nodes[name].joiner)
        )
        self.commissioner = nodes[scenario.commissioner.node] if scenario.commissioner else None
        self.commissioned_ns: dict[str, int] = {}  # the first time, also by a typed `joiner start`
        self._scenario = scenario
        self._note = note
        self._active_boot = 0  # the commissioner's boot in which it is active
        self._admitted_ns: dict[str, int] = {}
        self._entered: set[str] = set()  # what the commissioner has been told
        self._to_repeat: set[str] = set()
        self._commands = itertools.count()

    @property
    def commissioner_is_active(self) -> bool:
        node = self.commissioner
        return node is not None and node.has_booted and self._active_boot == node.boots

    @property
    def has_work(self) -> bool:
        return bool(self._entered) or any(joiner.is_expected for joiner in self.values())

    def on_boot(self, node: ThreadNode, time_ns: int, *, is_blank: bool) -> None:
        if joiner := self.get(node.name):
            if is_blank and not joiner.lacks_credentials:
                joiner = self[node.name] = Joiner(node, joiner.pskd)
            elif not is_blank and joiner.lacks_credentials:  # its record was lost with its power
                joiner.credentials_ns = time_ns
            joiner.is_trying, joiner.attempt_ns = False, None
        if node is self.commissioner:
            node.give("commissioner", life_cycle.StartCommissioner())
        if self._scenario.nodes[node.name].can_route:
            for name in filter(self.__contains__, self._scenario.allow_list(node.name) or ()):
                node.give(("allow joiner", name), console.AllowNeighbour(joiner_id(self._scenario, name)))

    def on_attached(self, node: Stack, time_ns: int) -> None:
        if joiner := self.get(node.name):
            joiner.has_attached = True
            joiner.credentials_ns = joiner.credentials_ns or time_ns  # it may have been typed a dataset

    def on_record(self, node: ThreadNode, time_ns: int, record: console.Message) -> None:
        joiner = self.get(node.name)
        match record:
            case life_cycle.CommissionerChanged(is_active=is_active):
                self._active_boot = node.boots if is_active else 0
                self._entered.clear()
                self._note(node.name, time_ns, "commissioner", "active" if is_active else "inactive")
            case life_cycle.JoinerBegan(has_own_pskd=has_own_pskd) if joiner:
                joiner.refusals = joiner.refusals if has_own_pskd else 0
                joiner.is_trying, joiner.attempt_ns = True, time_ns
            case life_cycle.JoinerFailed(step=step):
                self._note(node.name, time_ns, "joining_failed", _STEPS[step])
                if joiner:
                    self._count_failure(joiner, time_ns, record)
            case life_cycle.Commissioned():
                self.commissioned_ns.setdefault(node.name, time_ns)
                self._note(node.name, time_ns, "commissioned", None)
                if joiner:
                    joiner.is_trying, joiner.credentials_ns = False, time_ns

    def give_commands(self, now_ns: int) -> None:
        waiting = [name for name, joiner in self.items() if joiner.is_expected]
        chosen = sorted(waiting, key=lambda name: self._urgency(name, now_ns))[:_MOST_ADMITTED]
        self._admitted_ns = {name: self._admitted_ns.get(name, now_ns) for name in chosen}
        if not self.commissioner_is_active:
            return
        for name in sorted(self._entered.difference(chosen)):
            self._tell(life_cycle.DismissJoiner(eui64(self._scenario, name)))
        for name in chosen:
            if name not in self._entered or name in self._to_repeat:
                self._tell(life_cycle.AdmitJoiner(eui64(self._scenario, name), str(self[name].pskd).encode()))
        self._entered, self._to_repeat = set(chosen), set()

    def warnings(self) -> list[str]:
        by_fate: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for name, joiner in sorted(self.items()):
            if not joiner.has_attached:
                verdict = "never got in" if joiner.node.joined_ns is None else "did not get in again"
                by_fate[verdict, self._describe_step(joiner)].append(name)
        return [
            f"the joiner{'s' * (len(names) > 1)} {', '.join(names)} {verdict}: {step}"
            for (verdict, step), names in by_fate.items()
        ]

    def describe_waiting(self) -> list[str]:
        """Those that are stuck are named at the end of the run."""
        names = [name for name, joiner in self.items() if joiner.lacks_credentials and not joiner.is_stuck()]
        return [f"{list_names(sorted(names))} had not been commissioned yet"] if names else []

    def _describe_step(self, joiner: Joiner) -> str:
        if not joiner.lacks_credentials:
            return "did not attach; commissioning succeeded, but no router became the parent"
        if joiner.furthest is not None:
            return f"{_STEPS[joiner.furthest]}; {_CAUSES[joiner.furthest]}"
        return "the run ended during the first attempt" if joiner.is_trying else "no attempt had begun"

    def _count_failure(self, joiner: Joiner, time_ns: int, failure: life_cycle.JoinerFailed) -> None:
        name, began_ns = joiner.node.name, joiner.attempt_ns or time_ns
        joiner.failures += 1
        joiner.furthest = max(failure.step, joiner.furthest or failure.step)
        if not joiner.is_expected or self._admitted_ns.get(name, time_ns) <= began_ns + _ADMITTED_IN_TIME_NS:
            joiner.fair_failures += 1
            joiner.last_fair_failure_ns = began_ns
        joiner.refusals += failure.step == JoinerStep.REFUSED
        joiner.is_trying = False
        joiner.attempt_ns = time_ns + failure.pause_ms * MILLISECOND if failure.pause_ms else None
        self._to_repeat.add(name)  # its entry may have run out, or have found no room

    def _urgency(self, name: str, now_ns: int) -> tuple[int, int]:
        """An attempt keeps its place. Then come those whose attempts are next, and then the rest."""
        joiner, is_admitted = self[name], name in self._admitted_ns
        if not joiner.node.has_booted:
            return 3, 0
        if joiner.is_trying and is_admitted:
            return 0, 0
        if joiner.attempt_ns is None and joiner.node.started_ns is not None and not joiner.failures:
            return 1, now_ns
        if joiner.attempt_ns is not None and joiner.attempt_ns >= now_ns - SECOND:
            return 1, joiner.attempt_ns
        return 2, not is_admitted

    def _tell(self, command: console.Message) -> None:
        assert self.commissioner
        self.commissioner.give(("joiners", next(self._commands)), command)
