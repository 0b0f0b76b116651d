"""What the broker stored of one sensor, as each principal can read it with its own keys."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from testbed.basics import MILLISECOND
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
from testbed.wire import console

_COPIES_REMEMBERED = 50_000


@dataclass
class ReaderStats:
    readers: list[Reader]  # one for each of the principal's grants
    decrypted: int = 0
    refused: int = 0
    last_decrypted_ns: int = 0
    _authentic: int = 0
    _pending: list[Reading] = field(default_factory=list)

    @property
    def authentic(self) -> int:
        self._authentic += sum(reading.authenticity == Authenticity.AUTHENTIC for reading in self._pending)
        self._pending = [reading for reading in self._pending if reading.authenticity == Authenticity.PENDING]
        return self._authentic

    def try_reading(self, message: bytes, arrival_ns: int) -> None:
        for reader in self.readers:
            try:
                reading = reader.receive(message, arrival_ns // MILLISECOND)
            except AccessDenied:
                continue
            assert reading
            self.decrypted += 1
            self.last_decrypted_ns = max(self.last_decrypted_ns, arrival_ns)
            self._pending += [] if reading.authenticity == Authenticity.UNSIGNED else [reading]
            return
        self.refused += 1


class SealedStream:
    """A reading counts as delivered once the authority can open it."""

    def __init__(
        self, authority: KeyStore | bytes, principals: Mapping[str, Sequence[KeyStore]], is_signed: bool
    ) -> None:
        self.is_signed = is_signed
        self.counts: Counter[str] = Counter()
        self.reader_stats = {
            name: ReaderStats([Reader(store, require_signature=is_signed) for store in stores])
            for name, stores in principals.items()
        }
        self._authority = authority
        self._reader = Reader(authority)
        self._notes: dict[int, bytes] = {}
        self._held: list[tuple[int, bytes]] = []  # until their wrapped key comes
        self._seen: dict[bytes, None] = {}

    @property
    def awaits_key(self) -> bool:
        return bool(self._held)

    def take(self, time_ns: int, record: console.Stored | console.NoteBlock) -> Iterator[int]:
        """The numbers of the readings that can now be read."""
        message = record.message if isinstance(record, console.Stored) else self._assemble(record)
        if not message or (isinstance(record, console.NoteBlock) and not self._is_new_note(message)):
            return
        is_key = message[0] in (Kind.WRAPPED_KEY, Kind.SIGNED_WRAPPED_KEY)
        arrivals = [(time_ns, message)]
        if is_key:
            arrivals, self._held = arrivals + self._held, []
        for arrival_ns, arrived in arrivals:
            yield from self._open(arrival_ns, arrived)

    def _is_new_note(self, note: bytes) -> bool:
        """A reader takes a key or a disclosure any number of times, but each counts once."""
        if note in self._seen:
            return False
        self._seen[note] = None
        if len(self._seen) > _COPIES_REMEMBERED:
            self._seen = dict.fromkeys(list(self._seen)[_COPIES_REMEMBERED // 2 :])
        return True

    def _assemble(self, block: console.NoteBlock) -> bytes | None:
        start = block.block * console.NOTE_BLOCK_BYTES
        so_far = self._notes.get(block.note, b"")
        if len(so_far) != start:
            return None  # a copy
        if block.has_more:
            self._notes[block.note] = so_far + block.data
            return None
        return self._notes.pop(block.note, b"") + block.data

    def _open(self, arrival_ns: int, message: bytes) -> Iterator[int]:
        try:
            reading = self._reader.receive(message, arrival_ns // MILLISECOND)
        except UnknownSession:
            self._held.append((arrival_ns, message))
            return
        except Replayed:
            return  # the sensor missed an acknowledgement
        except JediError:
            self.counts["damaged"] += 1
            return
        if reading:
            for stats in self.reader_stats.values():
                stats.try_reading(message, arrival_ns)
            yield int.from_bytes(reading.data[:4], "little")
            return
        self.counts["key_bytes"] += len(message)
        for stats in self.reader_stats.values():
            for reader in stats.readers:
                reader.receive(message)
        if message[0] != Kind.DISCLOSURE and isinstance(self._authority, KeyStore):
            self.counts["rotations"] += 1
            self.counts["ciphertexts"] += len(WrappedKey.read(message, self._authority.params).ciphertexts)
