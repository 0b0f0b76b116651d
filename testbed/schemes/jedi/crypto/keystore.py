"""A principal's keys from one authority, and the delegations that it can make with them."""

import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from testbed.schemes.jedi.crypto import periods, subtrees, wkdibe
from testbed.schemes.jedi.crypto.errors import AccessDenied, JediError
from testbed.schemes.jedi.crypto.library import Entropy, HashUse, encode_uri, keyed_hash
from testbed.schemes.jedi.crypto.periods import ALL_TIME, Period, format_hour
from testbed.schemes.jedi.crypto.subtrees import WHOLE_TREE, Subtree, format_leaves
from testbed.schemes.jedi.crypto.wkdibe import Key, Params, Pattern, Purpose, uri_covers, uri_slots

MAX_KEYS = 4096

_SIGNING_KEY_FORMAT = 1


@dataclass(frozen=True)
class KeyStore:
    """It never changes: each method gives a new store. `entropy` may be seeded for experiments only."""

    params: Params
    keys: tuple[Key, ...] = ()

    @classmethod
    def new_authority(cls, tree_depth: int = 0, entropy: Entropy = os.urandom) -> "KeyStore":
        """Its grants share 2^`tree_depth` leaves, by which they can be revoked."""
        root = wkdibe.setup(tree_depth, entropy)
        return cls(root.params, (root,))

    def find(self, pattern: Pattern) -> Key | None:
        return next((key for key in self.keys if key.covers(pattern)), None)

    def delegate(
        self,
        uri: str,
        hours: range | None = None,
        *,
        leaves: range | None = None,
        purpose: Purpose = Purpose.READ,
        entropy: Entropy = os.urandom,
    ) -> "KeyStore":
        """A grant. Without `hours` or `leaves`, it gets all that this store has of them for the URI."""
        uri_slots(uri)
        useful = [
            key
            for key in self.keys
            if key.pattern.purpose in (Purpose.ANY, purpose) and uri_covers(key.pattern.uri, uri)
        ]
        if not useful:
            raise AccessDenied(f"the grant is wider than the granter's keys: none may {_verb(purpose)} {uri}")
        if hours is not None:
            if hours.step != 1 or not hours:
                raise JediError("a grant's time must end after it starts")
            periods.check_hour(hours.start)
            periods.check_hour(hours.stop - 1)
        steps: Iterator[_Step]
        if hours is None and leaves is None and purpose == Purpose.READ:
            steps = (
                _Step(key, replace(key.pattern, uri=uri, purpose=purpose), key.owns_subtree) for key in useful
            )
        else:
            times = _widest(key.pattern.period for key in useful) if hours is None else periods.cover(hours)
            steps = (
                step
                for period in times
                for subtree, owned in self._places(useful, period, leaves, purpose)
                for step in _steps(
                    useful, Pattern(uri, period, purpose, subtree), owned, self.params.tree_depth
                )
            )
        return KeyStore(self.params, _derive(steps, entropy))

    def accept(self, grant: "KeyStore") -> "KeyStore":
        """This store with the grant's keys, each checked against the public parameters."""
        if grant.params.encoded != self.params.encoded:
            raise JediError("the grant is from another authority. Keep one key store for each")
        keys = {(key.pattern, key.owns_subtree): key for key in (*grant.keys, *self.keys)}
        _check_count(len(keys))
        for key in grant.keys:
            key.check(os.urandom)
        return KeyStore(self.params, tuple(keys.values()))

    def forget_before(self, hour: int, entropy: Entropy = os.urandom) -> "KeyStore":
        """Forward secrecy: a store that opens nothing older than `hour`. Discard this one."""
        periods.check_hour(hour)
        if any(key.pattern.period == ALL_TIME for key in self.keys):
            raise JediError("a key for all time cannot forget. Delegate a range of time from it instead")
        kept = tuple(key for key in self.keys if key.pattern.period.start >= hour)
        steps = (
            _Step(key, replace(key.pattern, period=period), key.owns_subtree)
            for key in self.keys
            if key.pattern.period.start < hour
            for period in periods.cover(range(hour, key.pattern.period.hours.stop))
        )
        return KeyStore(self.params, kept + _derive(steps, entropy, len(kept)))

    def signer(self, uri: str, hour: int) -> Key:
        """The key that signs for this URI and hour, and lasts longest."""
        uri_slots(uri, allow_wildcards=False)
        pattern = Pattern(uri, Period.around(hour), Purpose.SIGN)
        if not (keys := [key for key in self.keys if key.covers(pattern)]):
            raise AccessDenied(f"no key may sign {uri} at {format_hour(hour)}")
        return min(keys, key=lambda key: key.pattern.period.depth)

    def sensor_signing_key(self, uri: str, hour: int, entropy: Entropy = os.urandom) -> bytes:
        """For `jedi_sensor_load_signing_key`. It lasts for the period of `signer(uri, hour)`."""
        signer = self.signer(uri, hour)
        period = signer.pattern.period
        key = signer.derive(Pattern(uri, period, Purpose.SIGN), entropy, owns_subtree=False)
        body = struct.pack(">BBI", _SIGNING_KEY_FORMAT, period.depth, period.start) + key.encoded
        owner = keyed_hash(HashUse.CHECKSUM, self.params.fingerprint, encode_uri(uri), 32)
        return body + keyed_hash(HashUse.CHECKSUM, owner, body, 8)

    def _places(
        self, useful: list[Key], period: Period, leaves: range | None, purpose: Purpose
    ) -> list[tuple[Subtree, bool]]:
        """Where in the revocation tree a grant needs keys, and whether it owns all below each place."""
        if purpose == Purpose.SIGN:
            if leaves is not None:
                raise JediError("a grant to sign has no leaves: only expiry ends it")
            return [(WHOLE_TREE, False)]
        if leaves is None:
            during = (
                k for k in useful if k.pattern.period.contains(period) or period.contains(k.pattern.period)
            )
            # With no key at all in that time, the search for the whole tree's gives the refusal.
            owned = sorted({key.pattern.subtree for key in during if key.owns_subtree}) or [WHOLE_TREE]
        else:
            subtrees.check_leaves(leaves, self.params.tree_depth)
            owned = list(subtrees.cover(leaves, self.params.tree_depth))
        above = {ancestor for subtree in owned for ancestor in subtree.ancestors()} - set(owned)
        return [(subtree, True) for subtree in owned] + [(subtree, False) for subtree in sorted(above)]


@dataclass(frozen=True)
class _Step:
    """One key of a grant, before the work of deriving it."""

    source: Key
    pattern: Pattern
    owns_subtree: bool


def _verb(purpose: Purpose) -> str:
    return purpose.name.lower()


def _widest(times: Iterable[Period]) -> list[Period]:
    kept: list[Period] = []
    for period in sorted(set(times), key=lambda period: (period.start, period.depth)):
        if not kept or not kept[-1].contains(period):
            kept.append(period)
    return kept


def _steps(keys: list[Key], pattern: Pattern, owned: bool, tree_depth: int) -> Iterator[_Step]:
    """Splits the pattern's period where no one key covers it, as after two grants that meet."""
    keys, period = [key for key in keys if key.owns_subtree or not owned], pattern.period
    if source := next((key for key in keys if key.covers(pattern)), None):
        yield _Step(source, pattern, owned)
    elif finer := [
        key for key in keys if period != key.pattern.period and period.contains(key.pattern.period)
    ]:
        for child in period.children():
            yield from _steps(finer, replace(pattern, period=child), owned, tree_depth)
    else:
        raise _too_wide(pattern, tree_depth if owned else 0)


def _too_wide(pattern: Pattern, tree_depth: int) -> AccessDenied:
    leaves = f" with the leaves {format_leaves(pattern.subtree.leaves(tree_depth))}" if tree_depth else ""
    return AccessDenied(
        f"the grant is wider than the granter's keys: none may {_verb(pattern.purpose)} {pattern.uri}"
        f" at {format_hour(pattern.period.start)}{leaves}"
    )


def _check_count(keys: int) -> None:
    if keys > MAX_KEYS:
        raise JediError(f"a key store holds at most {MAX_KEYS} keys. Take a shorter or rounder range")


def _derive(steps: Iterator[_Step], entropy: Entropy, other_keys: int = 0) -> tuple[Key, ...]:
    planned = list(islice(steps, MAX_KEYS + 1))
    _check_count(len(planned) + other_keys)
    return tuple(
        step.source.derive(step.pattern, entropy, owns_subtree=step.owns_subtree) for step in planned
    )
