"""Checks the patterns of a flow with `protocol: log`."""

import re
from collections.abc import Mapping
from typing import Any

from testbed.scenario.model import LogPatterns
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item

SENDER_GROUPS = ("id", "address", "node")


def sequence_group(pattern: re.Pattern[str]) -> int | None:
    """The group `seq`, or else the first that has no name."""
    unnamed = (n for n in range(1, pattern.groups + 1) if n not in pattern.groupindex.values())
    return pattern.groupindex.get("seq", next(unnamed, None))


def resolve_patterns(
    given: Mapping[str, Any], item: Item, context: str, *, shares_target: bool
) -> LogPatterns:
    """`given` are those of the fields of `LogPatterns` that the flow has."""
    if "sent" not in given or ("received" in given) == ("answered" in given):
        raise item.error(
            f"{context}: a log flow needs the pattern `sent`, and either `received` (in the log of `to`) "
            "or `answered` (in the log of `from`)"
        )
    arrival_key = "received" if "received" in given else "answered"
    sent, arrival = re.compile(given["sent"]), re.compile(given[arrival_key])
    for key, pattern in (("sent", sent), (arrival_key, arrival)):
        known = ("seq", *SENDER_GROUPS) if key == "received" else ("seq",)
        for name in pattern.groupindex.keys() - known:
            raise item.at(key).error(f"{context}.{key}: {unknown('group', name, known)}")
    if (sequence_group(sent) is None) != (sequence_group(arrival) is None):
        raise item.at(arrival_key).error(
            f"{context}: `sent` and `{arrival_key}` must both capture a sequence number: (?P<seq>\\d+)"
        )
    if shares_target and "received" in given and not arrival.groupindex.keys() & SENDER_GROUPS:
        raise item.at("received").error(
            f"{context}.received: several nodes send to one, so it must capture the sender, "
            "as (?P<id>\\d+), (?P<address>\\S+) or (?P<node>\\S+)"
        )
    return LogPatterns(**given)
