"""Reads and unwraps the message that carries a session's key. nodes/schemes/jedi/sensor.h has its layout."""

import hmac
import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from testbed.schemes.jedi.crypto.errors import AccessDenied, JediError
from testbed.schemes.jedi.crypto.keystore import KeyStore
from testbed.schemes.jedi.crypto.library import HashUse, keyed_hash
from testbed.schemes.jedi.crypto.periods import Period, format_hour
from testbed.schemes.jedi.crypto.subtrees import Subtree
from testbed.schemes.jedi.crypto.wkdibe import (
    CIPHERTEXT_BYTES,
    SIGNATURE_BYTES,
    Params,
    Pattern,
    Purpose,
    uri_slots,
)

AES_KEY_BYTES = 16
TAG_BYTES = 8
MAX_INTERVALS = 4096


class Kind(IntEnum):
    """A message's first byte."""

    WRAPPED_KEY = 0x10
    SIGNED_WRAPPED_KEY = 0x11
    READING = 0x12
    SIGNED_READING = 0x13
    DISCLOSURE = 0x14


class Schedule(NamedTuple):
    """When a signed session discloses the links of its hash chain, on a clock that its readers share."""

    start_ms: int
    interval_ms: int
    intervals: int

    def check(self) -> None:
        if not (0 <= self.start_ms < 1 << 64 and 0 < self.interval_ms < 1 << 32):
            raise JediError("a hash chain's start or interval is out of range")
        if not 0 < self.intervals <= MAX_INTERVALS:
            raise JediError(f"a hash chain has 1 to {MAX_INTERVALS} intervals")


class _Fields:
    def __init__(self, data: bytes) -> None:
        self.data, self.offset = data, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        start, self.offset = self.offset, self.offset + struct.calcsize(f">{layout}")
        if self.offset > len(self.data):
            raise JediError("the wrapped key is truncated")
        return struct.unpack_from(f">{layout}", self.data, start)


@dataclass(frozen=True)
class WrappedKey:
    session_id: bytes
    uri: str
    hour: int
    ciphertexts: dict[Subtree, bytes]  # one for each subtree that covers the unrevoked leaves
    schedule: Schedule | None  # None: it has no signature
    anchor: bytes
    body: bytes
    confirmation: bytes

    @classmethod
    def read(cls, data: bytes, params: Params) -> "WrappedKey":
        """Checks all that needs no key, the signature included."""
        fields = _Fields(data)
        kind, session_id, authority, hour, uri_size = fields.take("B6s4sIB")
        if kind not in (Kind.WRAPPED_KEY, Kind.SIGNED_WRAPPED_KEY):
            raise JediError("this is not a wrapped key, or one of another format")
        if not params.fingerprint.startswith(authority):
            raise JediError("the wrapped key is altered, or from another authority")
        encoded_uri, count = fields.take(f"{uri_size}sB")
        uri = encoded_uri.decode(errors="surrogateescape")
        uri_slots(uri, allow_wildcards=False)
        period = Period.around(hour)
        entries = [fields.take(f"BH{CIPHERTEXT_BYTES}s") for _ in range(count)]
        ciphertexts = {Subtree(depth, prefix): ciphertext for depth, prefix, ciphertext in entries}
        if not all(subtree.fits(params.tree_depth) for subtree in ciphertexts):
            raise JediError("the wrapped key is altered: it names leaves outside the revocation tree")
        schedule, anchor = None, b""
        if kind == Kind.SIGNED_WRAPPED_KEY:
            schedule, (anchor,) = Schedule(*fields.take("QIH")), fields.take("16s")
            schedule.check()
        body = data[: fields.offset]
        (confirmation,) = fields.take(f"{TAG_BYTES}s")
        if schedule:
            (signature,) = fields.take(f"{SIGNATURE_BYTES}s")
            params.verify(Pattern(uri, period, Purpose.SIGN), body + confirmation, signature)
        if fields.offset != len(data):
            raise JediError("the wrapped key has bytes after its end")
        return cls(session_id, uri, hour, ciphertexts, schedule, anchor, body, confirmation)

    def unwrap(self, store: KeyStore) -> bytes:
        """The session's AES key."""
        period = Period.around(self.hour)
        for subtree, ciphertext in self.ciphertexts.items():
            pattern = Pattern(self.uri, period, Purpose.READ, subtree)
            if key := store.find(pattern):
                secret = key.decrypt(pattern, ciphertext)
                expected = keyed_hash(HashUse.CONFIRMATION, secret, self.body, TAG_BYTES)
                if not hmac.compare_digest(expected, self.confirmation):
                    raise JediError("the wrapped key, or the key that should open it, is altered")
                return keyed_hash(HashUse.SESSION_KEY, secret, self.body, AES_KEY_BYTES)
        what = f"{self.uri} at {format_hour(self.hour)}"
        if store.find(Pattern(self.uri, period, Purpose.READ)):
            raise AccessDenied(f"the keys that could read {what} are revoked")
        raise AccessDenied(f"no key may read {what}")
