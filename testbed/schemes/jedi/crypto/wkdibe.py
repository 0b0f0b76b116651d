"""WKD-IBE's parameters, patterns and keys, as Python objects over the C library's."""

import ctypes
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.library import (
    URI_SLOTS,
    Entropy,
    Memory,
    allocate,
    call,
    encode_uri,
    random_stream,
    size_constant,
)
from testbed.schemes.jedi.crypto.periods import ALL_TIME, Period
from testbed.schemes.jedi.crypto.subtrees import MAX_TREE_DEPTH, WHOLE_TREE, Subtree

SECRET_BYTES = 16
CIPHERTEXT_BYTES = 160
SIGNATURE_BYTES = 144

_SLOT_BYTES = 32
_FREE = bytes(_SLOT_BYTES)
_SLOT_MASK_BYTES = 5
_MESSAGE_SLOT = 21
_TREE_SLOTS = ((1 << MAX_TREE_DEPTH) - 1) << (_MESSAGE_SLOT + 1)


class Purpose(IntEnum):
    ANY = 0  # the authority's
    READ = 1
    SIGN = 2


@lru_cache(maxsize=4096)
def uri_slots(uri: str, allow_wildcards: bool = True) -> tuple[bytes, ...]:
    """Refuses a URI that is not valid."""
    pattern, encoded = allocate("pattern"), encode_uri(uri)
    call("pattern_set_uri", pattern, encoded, len(encoded), allow_wildcards, about=repr(uri[:300]))
    return tuple(pattern.raw[slot * _SLOT_BYTES :][:_SLOT_BYTES] for slot in range(URI_SLOTS))


def uri_covers(wide: str, narrow: str) -> bool:
    return all(mine in (_FREE, its) for mine, its in zip(uri_slots(wide), uri_slots(narrow), strict=True))


@dataclass(frozen=True)
class Pattern:
    uri: str = "*"
    period: Period = ALL_TIME
    purpose: Purpose = Purpose.ANY
    subtree: Subtree = WHOLE_TREE

    def native(self) -> Memory:
        pattern = allocate("pattern")
        pattern.raw = b"".join(uri_slots(self.uri))
        call("pattern_set_time", pattern, self.period.start, self.period.depth)
        call("pattern_set_purpose", pattern, self.purpose)
        call("pattern_set_subtree", pattern, (ctypes.c_uint32 * 2)(*self.subtree))
        return pattern


class Params:
    """An authority's public parameters. `encoded` is what a sensor loads."""

    def __init__(self, encoded: bytes) -> None:
        self.native = allocate("params")
        call("params_read", self.native, encoded, len(encoded), about="the public parameters")
        self.encoded = encoded
        self.tree_depth = encoded[1]
        self.fingerprint = encoded[-8:]

    def precompute(self, pattern: Pattern) -> Memory:
        q = allocate("prepared")
        call("precompute", q, self.native, pattern.native())
        return q

    def encrypt(self, pattern: Pattern, secret: bytes, entropy: Entropy) -> bytes:
        _check_size("the secret", secret, SECRET_BYTES)
        out = ctypes.create_string_buffer(CIPHERTEXT_BYTES)
        call("encrypt", out, self.native, self.precompute(pattern), secret, random_stream(entropy))
        return out.raw

    def verify(self, pattern: Pattern, message: bytes, signature: bytes) -> None:
        _check_size("the signature", signature, SIGNATURE_BYTES)
        q = self.precompute(pattern)
        call("verify", self.native, q, message, len(message), signature, about="the signed data")


@dataclass(frozen=True)
class Key:
    params: Params
    pattern: Pattern
    encoded: bytes

    def __repr__(self) -> str:
        return f"Key({self.pattern})"  # without the secret

    @cached_property
    def native(self) -> Memory:
        key, pattern = allocate("key"), self.pattern.native()
        call("key_read", key, self.params.native, pattern, self.encoded, len(self.encoded), about="a key")
        return key

    @cached_property
    def owns_subtree(self) -> bool:
        """False for a key to an ancestor of a grant's leaves, which reads there but cannot descend."""
        open_slots = int.from_bytes(self.encoded[:_SLOT_MASK_BYTES])
        return self.pattern.subtree.depth == self.params.tree_depth or bool(open_slots & _TREE_SLOTS)

    def covers(self, pattern: Pattern) -> bool:
        mine = self.pattern
        return (
            mine.period.contains(pattern.period)
            and mine.purpose in (Purpose.ANY, pattern.purpose)
            and (
                mine.subtree.contains(pattern.subtree)
                if self.owns_subtree
                else mine.subtree == pattern.subtree
            )
            and uri_covers(mine.uri, pattern.uri)
        )

    def derive(self, pattern: Pattern, entropy: Entropy, *, owns_subtree: bool = True) -> "Key":
        closed = (0 if owns_subtree else _TREE_SLOTS) | (pattern.purpose == Purpose.READ) << _MESSAGE_SLOT
        key, stream = allocate("key"), random_stream(entropy)
        call(
            "derive",
            key,
            self.params.native,
            self.native,
            pattern.native(),
            closed,
            stream,
            about=pattern.uri,
        )
        return Key(self.params, pattern, _encode_key(key))

    def check(self, entropy: Entropy) -> None:
        call("key_check", self.params.native, self.native, random_stream(entropy), about="a key")

    def decrypt(self, pattern: Pattern, ciphertext: bytes) -> bytes:
        _check_size("the ciphertext", ciphertext, CIPHERTEXT_BYTES)
        secret = ctypes.create_string_buffer(SECRET_BYTES)
        call("decrypt", secret, self.native, pattern.native(), ciphertext, about="the ciphertext")
        return secret.raw

    def sign(self, pattern: Pattern, message: bytes, entropy: Entropy) -> bytes:
        k0, out = allocate("prepared"), ctypes.create_string_buffer(SIGNATURE_BYTES)
        call("qualify", k0, self.native, pattern.native(), about=pattern.uri)
        q, stream = self.params.precompute(pattern), random_stream(entropy)
        call(
            "sign",
            out,
            self.params.native,
            self.native,
            q,
            k0,
            message,
            len(message),
            stream,
            about=pattern.uri,
        )
        return out.raw


def setup(tree_depth: int, entropy: Entropy) -> Key:
    """A new authority's key, which covers everything."""
    if not 0 <= tree_depth <= MAX_TREE_DEPTH:
        raise JediError(f"the revocation tree's depth is 0 to {MAX_TREE_DEPTH}")
    params, root = allocate("params"), allocate("key")
    call("setup", params, root, tree_depth, random_stream(entropy))
    out = ctypes.create_string_buffer(size_constant("jedi_max_params_bytes"))
    size = call("params_write", out, params)
    return Key(Params(out.raw[:size]), Pattern(), _encode_key(root))


def _encode_key(key: Memory) -> bytes:
    out = ctypes.create_string_buffer(size_constant("jedi_max_key_bytes"))
    size = call("key_write", out, key)
    return out.raw[:size]


def _check_size(what: str, data: bytes, size: int) -> None:
    if len(data) != size:
        raise JediError(f"{what} has {len(data)} bytes, not {size}")
