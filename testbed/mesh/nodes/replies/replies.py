"""The answers that a run's `console` events expect, as the summary's expectations."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from testbed.mesh.nodes.cli.terminal import Ask, Terminal
from testbed.mesh.nodes.replies.conversation import Command, Tally
from testbed.mesh.nodes.replies.followers import BuiltInFollower, CliFollower, Follower, ShellFollower
from testbed.scenario.events.kinds.console import ConsoleLine
from testbed.scenario.model.stage import ExpectedAnswer
from testbed.simulation.simulation import Simulation
from testbed.summary.run import Expectation


class Replies:
    """Events go by their places in the scenario's list."""

    def __init__(
        self, simulation: Simulation, built_in: Container[str], terminals: Mapping[str, Terminal]
    ) -> None:
        self._simulation = simulation
        self._built_in = built_in
        self._followers: dict[str, Follower] = {
            name: CliFollower(name, terminal) for name, terminal in terminals.items()
        }
        self._tallies: defaultdict[int, Tally] = defaultdict(Tally)

    @property
    def are_awaited(self) -> bool:
        """A node that has answered in full seldom adds to that, so it is not waited for."""
        now_ns = self._simulation.now_ns
        return any(not each.is_answered and each.deadline_ns > now_ns for each in self._waiting())

    def turn_ns(self, name: str, time_ns: int, *, expects: bool) -> int:
        """When an event's line that is due then is to be typed, so that its answer can be told."""
        return self._follower(name).turn_ns(time_ns, expects=expects)

    def add(
        self, name: str, text: str, time_ns: int, expected: ExpectedAnswer | None, ask: Ask | None = None
    ) -> None:
        """Any line that is typed for the user. `ask` is what a CLI's terminal has made of it."""
        command = Command(name, text, time_ns, expected)
        if expected:
            command.tally = self._tallies[expected.event]
            command.tally.asked += 1
        follower = self._follower(name)
        follower.conversation.expire(self._simulation.now_ns)
        follower.add(command, ask)

    def miss(self, event: int, time_ns: int, what: str) -> None:
        """For a line that no node could be given."""
        self._tallies[event].asked += 1
        self._tallies[event].miss(time_ns, what)

    def read(self, name: str, time_ns: int, line: str) -> None:
        if follower := self._followers.get(name):
            follower.read(time_ns, re.sub("^(> )+", "", line))

    def on_down(self, name: str, time_ns: int) -> None:
        if follower := self._followers.get(name):
            follower.go_down(time_ns)

    def expectations(self, *, is_complete: bool) -> list[Expectation]:
        """One for each event that expects an answer. It changes nothing, since a run asks at any time."""
        tallies = {number: replace(tally) for number, tally in self._tallies.items()}
        for command in self._waiting():
            assert command.expected
            is_cut_short = not command.is_answered and command.deadline_ns > self._simulation.now_ns
            ending = "had printed no match when the `drain` ended" if is_cut_short else ""
            tallies[command.expected.event].miss(command.typed_ns, command.describe_miss(ending))
        found = []
        for number, event in enumerate(self._simulation.scenario.events):
            if isinstance(event.action, ConsoleLine) and (wanted := event.action.wanted):
                tally = tallies.get(number, Tally())
                passed = 0 < tally.asked == tally.matched
                found.append(
                    Expectation(
                        key=f"events.{event.name or number}.console.expect",
                        value=tally.matched / tally.asked if tally.asked else None,
                        min=1,
                        max=None,
                        passed=passed if is_complete else None,
                        wanted=wanted,
                        cause=self._describe(tally) if is_complete and not passed else None,
                    )
                )
        return found

    def _describe(self, tally: Tally) -> str:
        if not tally.first_miss:
            return "The run ended before the event."
        time_ns, what = tally.first_miss
        moment = self._simulation.when(time_ns, for_logs=True)
        if tally.asked == 1:
            return f"{moment[0].upper()}{moment[1:]}, {what}."
        misses = tally.asked - tally.matched
        return f"{misses} of {tally.asked} missed{', first' if misses > 1 else ''} {moment}: {what}."

    def _waiting(self) -> list[Command]:
        return [command for follower in self._followers.values() for command in follower.conversation.waiting]

    def _follower(self, name: str) -> Follower:
        if name not in self._followers:
            self._followers[name] = BuiltInFollower() if name in self._built_in else ShellFollower()
        return self._followers[name]
