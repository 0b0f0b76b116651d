"""The sensor's side on the host: the same C functions that firmware calls."""

import ctypes
import os
import struct
from collections.abc import Iterable
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.library import (
    ENTROPY_BYTES,
    Entropy,
    Memory,
    allocate,
    call,
    encode_uri,
    size_constant,
)
from testbed.schemes.jedi.crypto.periods import check_hour, format_hour
from testbed.schemes.jedi.crypto.subtrees import MAX_TREE_DEPTH, check_leaves
from testbed.schemes.jedi.crypto.wkdibe import Params, uri_slots
from testbed.schemes.jedi.crypto.wrapped import AES_KEY_BYTES, TAG_BYTES, Schedule

NONCE_BYTES = 13
_SIGNED_OVERHEAD_BYTES = 44
_DISCLOSURE_BYTES = 25


def revocation_list(revoked: Iterable[range], tree_depth: int = MAX_TREE_DEPTH) -> bytes:
    """These ranges of leaves, for `jedi_revoke`."""
    ranges = list(revoked)
    for leaves in ranges:
        check_leaves(leaves, tree_depth)
    return b"".join(struct.pack(">HH", leaves[0], leaves[-1]) for leaves in ranges)


def _encrypt_ccm(out: int, key: int, nonce: int, plaintext: int, size: int) -> None:
    cipher = AESCCM(ctypes.string_at(key, AES_KEY_BYTES), TAG_BYTES)
    sealed = cipher.encrypt(ctypes.string_at(nonce, NONCE_BYTES), ctypes.string_at(plaintext, size), None)
    ctypes.memmove(out, sealed, len(sealed))


_CCM = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, ctypes.c_size_t)(_encrypt_ccm)


@dataclass(frozen=True)
class Session:
    native: Memory
    wrapped_key: bytes = b""

    @classmethod
    def from_shared_key(cls, key: bytes, entropy: Entropy = os.urandom, boot_count: int = 0) -> "Session":
        """The AES-only baseline."""
        if len(key) != AES_KEY_BYTES:
            raise JediError(f"a shared key has {AES_KEY_BYTES} bytes")
        session = allocate("session")
        call("session_from_shared_key", session, key, entropy(ENTROPY_BYTES), boot_count)
        return cls(session)

    @property
    def key(self) -> bytes:
        return self.native.raw[:AES_KEY_BYTES]

    def seal(self, reading: bytes, now_ms: int = 0) -> bytes:
        out, size = ctypes.create_string_buffer(len(reading) + _SIGNED_OVERHEAD_BYTES), ctypes.c_size_t()
        call(
            "seal",
            self.native,
            _CCM,
            now_ms,
            reading,
            len(reading),
            out,
            ctypes.byref(size),
            about="a reading",
        )
        return out.raw[: size.value]

    def disclose(self, now_ms: int) -> bytes:
        out = ctypes.create_string_buffer(_DISCLOSURE_BYTES)
        call("disclose", self.native, now_ms, out, about="a disclosure")
        return out.raw


class Sensor:
    def __init__(self, params: Params, uri: str, boot_count: int = 0) -> None:
        uri_slots(uri, allow_wildcards=False)
        self._params, self._uri = params, uri
        self._native, self._revoked = allocate("sensor"), allocate("revocations")
        encoded = encode_uri(uri)
        call(
            "sensor_load",
            self._native,
            params.encoded,
            len(params.encoded),
            encoded,
            len(encoded),
            boot_count,
        )

    def load_signing_key(self, key: bytes) -> None:
        call("sensor_load_signing_key", self._native, key, len(key), about=f"the signing key for {self._uri}")

    def revoke(self, *revoked: range) -> None:
        """It counts from the next rotation."""
        ranges = revocation_list(revoked, self._params.tree_depth)
        call("revoke", self._revoked, ranges, len(ranges), about="the revocation list")

    def rotate(self, hour: int, schedule: Schedule | None = None, entropy: Entropy = os.urandom) -> Session:
        """With a `schedule`, the session is signed."""
        check_hour(hour)
        if schedule:
            schedule.check()
        # A `jedi_rotation`, with the padding at its end.
        request = struct.pack("@32sIQII", entropy(ENTROPY_BYTES), hour, *(schedule or (0, 0, 0)))
        rotation = ctypes.create_string_buffer(
            request + self._revoked.raw, size_constant("sizeof_jedi_rotation")
        )
        session, size = allocate("session"), ctypes.c_size_t()
        out = ctypes.create_string_buffer(size_constant("jedi_max_wrapped_key_bytes"))
        about = f"the rotation for {self._uri} at {format_hour(hour)}"
        call("sensor_rotate", self._native, rotation, session, out, len(out), ctypes.byref(size), about=about)
        return Session(session, out.raw[: size.value])
