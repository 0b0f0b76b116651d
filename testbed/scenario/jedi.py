"""Resolves and checks `jedi`: a flow's sealing, the grants, and their places in the revocation tree."""

from collections.abc import Sequence

from testbed.errors import InputError
from testbed.scenario.events.model import Event
from testbed.scenario.model import SERVER, Flow, Grant, Jedi, Periodic
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item
from testbed.transports import TRANSPORTS
from testbed.wire.console import MAX_SEALED_BYTES

MAX_CIPHERTEXTS = 16

_PROTOCOLS = [name for name, transport in TRANSPORTS.items() if transport.is_reliable]


def check_sealing(flow: Flow, item: Item, context: str) -> None:
    if flow.jedi is None:
        return
    _check_uri(flow.jedi.uri, item.at("jedi", "uri"), f"{context}.jedi.uri", allow_wildcards=False)
    most_bytes = MAX_SEALED_BYTES - flow.jedi.overhead_bytes
    for is_wrong, cause in (
        (flow.target != SERVER, "the flow must go `to: server`, the broker"),
        (flow.protocol not in _PROTOCOLS, f"the protocol must be one of {', '.join(_PROTOCOLS)}"),
        (
            not isinstance(flow.traffic, Periodic) or flow.traffic.reply_bytes,
            "it seals readings, not bulk or requests",
        ),
        (flow.message_bytes > most_bytes, f"a reading may have at most {most_bytes}B"),
    ):
        if is_wrong:
            raise item.at("jedi").error(f"{context}.jedi: {cause}")


def check_grants(jedi: Jedi, item: Item) -> None:
    grants: list[Grant] = []
    for index, grant in enumerate(jedi.grants):
        place, context = item.at("grants", index), f"jedi.grants.{grant.name}"
        _check_uri(grant.uri, place.at("uri"), f"{context}.uri", allow_wildcards=True)
        if any(earlier.name == grant.name for earlier in grants):
            raise place.error(f"{context}: an earlier grant has that name; give this one a `name` of its own")
        holders = [earlier.to for earlier in grants]
        if grant.granter is not None and grant.granter not in holders:
            raise place.at("from").error(
                f"{context}.from: {unknown('holder of an earlier grant', grant.granter, holders)}"
            )
        if grant.granter is not None and parent_of(grant, grants) is None:
            raise place.error(f"{context}: it is wider, in URI or in time, than any grant to {grant.granter}")
        grants.append(grant)


def parent_of(grant: Grant, grants: Sequence[Grant]) -> Grant | None:
    """The earlier grant that this one is made from."""
    from testbed.schemes.jedi.crypto.wkdibe import uri_covers  # slow to load

    for earlier in grants:
        if earlier is grant:
            break
        end_ns = until_ns(earlier, grants)
        lasts = grant.until_ns is None or end_ns is None or grant.until_ns <= end_ns
        if earlier.to == grant.granter and lasts and uri_covers(earlier.uri, grant.uri):
            return earlier
    return None


def until_ns(grant: Grant, grants: Sequence[Grant]) -> int | None:
    """Without an `until`, a grant lasts as long as the one that it is made from."""
    if grant.until_ns is not None or grant.granter is None:
        return grant.until_ns
    parent = parent_of(grant, grants)
    return until_ns(parent, grants) if parent else None


def allot_leaves(jedi: Jedi) -> tuple[int, dict[str, range]]:
    """The tree's depth, and each grant's leaves: one of its own, and those of the grants made from it."""
    parents = {grant.name: parent_of(grant, jedi.grants) for grant in jedi.grants}
    leaves: dict[str, range] = {}

    def place(parent: Grant | None, first: int) -> int:
        end = first + 1
        for grant in jedi.grants:
            if parents[grant.name] is parent:
                start, end = end, place(grant, end)
                leaves[grant.name] = range(start, end)
        return end

    return max(1, (place(None, 0) - 1).bit_length()), leaves


def check_revocations(jedi: Jedi, revocations: Sequence[tuple[Event, str]]) -> None:
    depth, leaves = allot_leaves(jedi) if revocations else (0, {})
    revoked: set[int] = set()

    def subtrees(span: range) -> int:
        if revoked.isdisjoint(span) or len(span) == 1:
            return int(revoked.isdisjoint(span))
        return subtrees(span[: len(span) // 2]) + subtrees(span[len(span) // 2 :])

    for event, name in sorted(revocations, key=lambda revocation: revocation[0].at_ns):
        revoked.update(leaves[name])
        if (count := subtrees(range(1 << depth))) > MAX_CIPHERTEXTS:
            raise event.error(
                f"revoke: a key would need {count} ciphertexts, and a sensor has memory for {MAX_CIPHERTEXTS}"
            )


def _check_uri(uri: str, item: Item, context: str, *, allow_wildcards: bool) -> None:
    from testbed.schemes.jedi.crypto.wkdibe import uri_slots  # slow to load

    try:
        uri_slots(uri, allow_wildcards=allow_wildcards)
    except InputError as error:
        raise item.error(f"{context}: {error}") from None
