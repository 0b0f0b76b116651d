"""The periods at which a sleepy node polls: its `poll`, or what is typed into its console."""

import re
from collections.abc import Iterable

from testbed.basics import MILLISECOND
from testbed.scenario.model import Node

_SETS_POLL = re.compile(r"\s*pollperiod\s+0*([1-9][0-9]{0,9})\s*")


def poll_periods_ns(node: Node, typed: Iterable[str]) -> set[int]:
    """`typed` are the lines that events send it."""
    at_boot_ns = [node.poll_ns, *_set_ns(node.boot_commands)][-1]
    return {at_boot_ns, *_set_ns(typed)}


def _set_ns(lines: Iterable[str]) -> list[int]:
    return [int(match[1]) * MILLISECOND for line in lines if (match := _SETS_POLL.fullmatch(line))]
