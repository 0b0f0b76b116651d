"""A scenario's grants: their checks, and their places in the revocation tree."""

from collections.abc import Sequence
from typing import Any, Self

from testbed.errors import InputError
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item


class Grant(Keys):
    kind = "grant"
    example = "{to: alice, uri: site/*}"

    name: str = key(
        "name", values.NAME, "What `revoke` calls the grant; by default its `to`.", is_derived=True
    )
    to: str = key("to", values.NAME, "The principal who gets the grant.")
    uri: str = key(
        "uri", values.TEXT, "What it covers. `+` stands for one component, and a last `*` for the rest."
    )
    granter: str | None = key(
        "from", values.NAME, "The principal who delegates. Without it, the authority grants.", default=None
    )
    until_ns: int | None = key(
        "until",
        values.TIME,
        "When the grant ends. It is counted like an event's time, and rounded down to a rotation.",
        default=None,
    )

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        return super().read(item, context, **{"name": item.at("name").value or item.at("to").value} | others)


def check_grants(written: Sequence[Grant], item: Item) -> None:
    grants: list[Grant] = []
    for index, grant in enumerate(written):
        place, context = item.at(index), f"jedi.grants.{grant.name}"
        check_uri(grant.uri, place.at("uri"), f"{context}.uri", allow_wildcards=True)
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


def allot_leaves(grants: Sequence[Grant]) -> tuple[int, dict[str, range]]:
    """The tree's depth, and each grant's leaves: one of its own, and those of the grants made from it."""
    parents = {grant.name: parent_of(grant, grants) for grant in grants}
    leaves: dict[str, range] = {}

    def place(parent: Grant | None, first: int) -> int:
        end = first + 1
        for grant in grants:
            if parents[grant.name] is parent:
                start, end = end, place(grant, end)
                leaves[grant.name] = range(start, end)
        return end

    return max(1, (place(None, 0) - 1).bit_length()), leaves


def check_uri(uri: str, item: Item, context: str, *, allow_wildcards: bool) -> None:
    from testbed.schemes.jedi.crypto.wkdibe import uri_slots  # slow to load

    try:
        uri_slots(uri, allow_wildcards=allow_wildcards)
    except InputError as error:
        raise item.error(f"{context}: {error}") from None
