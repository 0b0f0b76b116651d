"""A principal's side of a stream: opens each reading once."""

import struct
from collections import OrderedDict
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from testbed.schemes.jedi.crypto.chain import Chain, Reading
from testbed.schemes.jedi.crypto.errors import AccessDenied, JediError, Replayed, UnknownSession
from testbed.schemes.jedi.crypto.keystore import KeyStore
from testbed.schemes.jedi.crypto.library import HashUse, keyed_hash
from testbed.schemes.jedi.crypto.replays import ClosedSessions, Counters
from testbed.schemes.jedi.crypto.sensor import NONCE_BYTES
from testbed.schemes.jedi.crypto.wrapped import AES_KEY_BYTES, TAG_BYTES, Kind, WrappedKey

_HEADER = struct.Struct(">B6s3s")
_AUTHENTICATOR = struct.Struct(">H16s8s")
_DISCLOSURE = struct.Struct(">B6sH16s")
_MAX_READING_BYTES = 65535
_SESSION_BYTES = 1500  # Python's objects


@dataclass
class _Session:
    wrapped: WrappedKey | None  # None: it comes from a shared key
    key: bytes | None  # None: access was denied
    denial: str = ""
    chain: Chain | None = None
    opened: Counters = field(default_factory=Counters)  # a chain keeps its own
    charged_bytes: int = 0

    @property
    def size_bytes(self) -> int:
        wrapped_bytes = 3 * len(self.wrapped.body) if self.wrapped else 0
        return _SESSION_BYTES + wrapped_bytes + (self.chain or self.opened).size_bytes


class Reader:
    """Opens what a key store allows. Given a shared key instead, it reads the AES-only baseline.

    When its sessions outgrow `memory_bytes`, it closes for good those that have been silent longest.
    """

    def __init__(
        self, keys: KeyStore | bytes, *, require_signature: bool = False, memory_bytes: int = 64 << 20
    ) -> None:
        if isinstance(keys, bytes) and len(keys) != AES_KEY_BYTES:
            raise JediError(f"a shared key has {AES_KEY_BYTES} bytes")
        self._keys, self._require_signature = keys, require_signature
        self._sessions: OrderedDict[bytes, _Session] = OrderedDict()
        self._closed = ClosedSessions()
        self._free_bytes = memory_bytes

    def receive(self, message: bytes, arrival_ms: int | None = None) -> Reading | None:
        """Takes any of a sensor's messages, and returns it if it is a reading.

        A signed reading needs `arrival_ms`: the latest that the sensor's clock can have shown when it came.
        A wrapped key that no key opens is no error, but each of its readings raises AccessDenied.
        A reading that has been opened before raises Replayed.
        """
        kind = message[0] if message else None
        if kind in (Kind.READING, Kind.SIGNED_READING):
            return self._open(message, arrival_ms)
        if kind in (Kind.WRAPPED_KEY, Kind.SIGNED_WRAPPED_KEY):
            self._unwrap(message)
        elif kind == Kind.DISCLOSURE and len(message) == _DISCLOSURE.size:
            _, session_id, number, link = _DISCLOSURE.unpack(message)
            if not (chain := self._session(session_id).chain):
                raise JediError("a disclosure for a session that is not signed")
            chain.learn(number, link)
        else:
            raise JediError("the message is truncated, altered or of another format")
        return None

    def wrapped_key(self, session_id: bytes) -> WrappedKey:
        """It holds the session's URI and hour, which the caller should compare with what it expects."""
        if not (wrapped := self._session(session_id).wrapped):
            raise JediError("a shared key's session has no wrapped key")
        return wrapped

    def _session(self, session_id: bytes) -> _Session:
        if session_id not in self._sessions:
            raise UnknownSession(f"the wrapped key of session {session_id.hex()} has not come")
        return self._sessions[session_id]

    def _unwrap(self, message: bytes) -> None:
        if isinstance(self._keys, bytes):
            raise JediError("a shared key opens no wrapped key")
        wrapped = WrappedKey.read(message, self._keys.params)
        if self._require_signature and not wrapped.schedule:
            raise JediError("the wrapped key has no signature")
        known = self._sessions.get(wrapped.session_id)
        # An altered copy can look like a denial, so only a key that opened is final.
        if known and known.key:
            first = self.wrapped_key(wrapped.session_id)
            if (first.body, first.confirmation) != (wrapped.body, wrapped.confirmation):
                raise JediError("the wrapped key differs from an earlier one of its session")
            return
        chain = Chain(wrapped.session_id, wrapped.schedule, wrapped.anchor) if wrapped.schedule else None
        try:
            key = wrapped.unwrap(self._keys)
        except AccessDenied as denial:
            session = _Session(wrapped, None, str(denial), chain)
        else:
            self._require_open(wrapped.session_id, key)
            session = _Session(wrapped, key, chain=chain)
        self._keep(wrapped.session_id, session)

    def _open(self, message: bytes, arrival_ms: int | None) -> Reading:
        is_signed = message[0] == Kind.SIGNED_READING
        end = len(message) - (_AUTHENTICATOR.size if is_signed else 0)
        if not 0 <= end - _HEADER.size - TAG_BYTES <= _MAX_READING_BYTES:
            raise JediError("the reading is truncated or too long")
        _, session_id, counter = _HEADER.unpack_from(message)
        session = self._session_of_reading(session_id)
        if session.key is None:
            self._keep(session_id, session)
            raise AccessDenied(session.denial)
        if is_signed != (session.chain is not None):
            raise JediError("the reading is altered: only one of it and its session is signed")
        nonce = message[: _HEADER.size].ljust(NONCE_BYTES, b"\0")
        try:
            data = AESCCM(session.key, TAG_BYTES).decrypt(nonce, message[_HEADER.size : end], None)
        except InvalidTag:
            raise JediError("the reading is truncated or altered") from None
        reading = Reading(data, session_id, int.from_bytes(counter))
        if chain := session.chain:
            if arrival_ms is None:
                raise JediError("a signed reading needs its time of arrival")
            interval, link, _ = _AUTHENTICATOR.unpack_from(message, end)
            chain.learn(interval, link)
            is_new = chain.admit(reading, message, interval, arrival_ms)
        else:
            is_new = reading.counter not in session.opened
            session.opened.add(reading.counter)
        if not is_new:
            raise Replayed(f"reading {reading.counter} of session {session_id.hex()} is a replay")
        self._keep(session_id, session)
        return reading

    def _session_of_reading(self, session_id: bytes) -> _Session:
        if not isinstance(self._keys, bytes) or session_id in self._sessions:
            return self._session(session_id)
        key = keyed_hash(HashUse.SHARED_KEY, self._keys, session_id, AES_KEY_BYTES)
        self._require_open(session_id, key)
        return _Session(None, key)

    def _require_open(self, session_id: bytes, key: bytes) -> None:
        if key in self._closed:
            raise Replayed(
                f"session {session_id.hex()} was closed to make room, so its readings may be replays"
            )

    def _keep(self, session_id: bytes, session: _Session) -> None:
        if earlier := self._sessions.pop(session_id, None):
            self._free_bytes += earlier.charged_bytes
        session.charged_bytes = session.size_bytes
        self._free_bytes -= session.charged_bytes
        while self._free_bytes < 0 and self._sessions:
            _, silent = self._sessions.popitem(last=False)
            self._free_bytes += silent.charged_bytes
            if silent.key:
                self._closed.add(silent.key)
        self._sessions[session_id] = session
