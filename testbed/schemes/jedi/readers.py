"""What the broker stored of one sensor, as each principal can read it with its own keys."""

from collections.abc import Iterator, Mapping, Sequence

from testbed.basics import MILLISECOND
from testbed.schemes import Readers, ReaderStats
from testbed.schemes.jedi.crypto import (
    AccessDenied,
    Authenticity,
    JediError,
    KeyStore,
    Kind,
    Reader,
    Reading,
    Replayed,
    UnknownSession,
    WrappedKey,
)


class Principal(ReaderStats):
    def __init__(self, grants: Sequence[KeyStore], *, is_signed: bool) -> None:
        super().__init__()
        self.readers = [Reader(store, require_signature=is_signed) for store in grants]
        self._is_signed = is_signed
        self._authentic = 0
        self._pending: list[Reading] = []

    @property
    def authentic(self) -> int | None:
        self._authentic += sum(reading.authenticity == Authenticity.AUTHENTIC for reading in self._pending)
        self._pending = [reading for reading in self._pending if reading.authenticity == Authenticity.PENDING]
        return self._authentic if self._is_signed else None

    def try_reading(self, message: bytes, arrival_ns: int) -> None:
        for reader in self.readers:
            try:
                reading = reader.receive(message, arrival_ns // MILLISECOND)
            except AccessDenied:
                continue
            assert reading
            self._pending += [] if reading.authenticity == Authenticity.UNSIGNED else [reading]
            self.count(arrival_ns, is_opened=True)
            return
        self.count(arrival_ns, is_opened=False)


class JediReaders(Readers[Principal]):
    def __init__(
        self, authority: KeyStore | bytes, grants: Mapping[str, Sequence[KeyStore]], *, is_signed: bool
    ) -> None:
        super().__init__({name: Principal(stores, is_signed=is_signed) for name, stores in grants.items()})
        self._authority = authority
        self._reader = Reader(authority)
        self._held: list[tuple[int, bytes]] = []  # until their wrapped key comes

    @property
    def awaits_key(self) -> bool:
        return bool(self._held)

    def take(self, message: bytes, arrival_ns: int) -> Iterator[bytes]:
        arrivals = [(arrival_ns, message)]
        if message[0] in (Kind.WRAPPED_KEY, Kind.SIGNED_WRAPPED_KEY):
            arrivals, self._held = arrivals + self._held, []
        for time_ns, arrived in arrivals:
            yield from self._open(arrived, time_ns)

    def _open(self, message: bytes, arrival_ns: int) -> Iterator[bytes]:
        try:
            reading = self._reader.receive(message, arrival_ns // MILLISECOND)
        except UnknownSession:
            self._held.append((arrival_ns, message))
            return
        except Replayed:
            return  # the sensor missed an acknowledgement
        except JediError:
            self.damaged += 1
            return
        if reading:
            for principal in self.principals.values():
                principal.try_reading(message, arrival_ns)
            yield reading.data
            return
        self.counts["key_bytes"] += len(message)
        for principal in self.principals.values():
            for reader in principal.readers:
                reader.receive(message)
        if message[0] != Kind.DISCLOSURE and isinstance(self._authority, KeyStore):
            self.counts["rotations"] += 1
            self.counts["ciphertexts"] += len(WrappedKey.read(message, self._authority.params).ciphertexts)
