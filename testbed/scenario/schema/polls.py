"""The periods at which a sleepy node polls: its `poll`, or what is typed into its console."""

import re
from collections.abc import Iterable

from testbed.basics import MILLISECOND
from testbed.scenario.model import Scenario

_SETS_POLL = re.compile(r"\s*pollperiod\s+0*([1-9][0-9]{0,9})\s*")


def poll_periods_ns(scenario: Scenario) -> dict[str, set[int]]:
    """Of each sleepy node: the period that it boots with, and those that events set."""
    periods_ns = {
        name: {[node.poll_ns, *_set_ns(node.boot_commands)][-1]}
        for name, node in scenario.nodes.items()
        if node.role == "sleepy"
    }
    for event in scenario.events:
        if disturbance := event.action.disturbance:
            for name in periods_ns.keys() & disturbance.nodes:
                periods_ns[name].update(_set_ns([disturbance.typed]))
    return periods_ns


def _set_ns(lines: Iterable[str]) -> list[int]:
    return [int(match[1]) * MILLISECOND for line in lines if (match := _SETS_POLL.fullmatch(line))]
