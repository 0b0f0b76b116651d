"""A sensor has an AES key for its group, and each member of that group has a copy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from testbed.scenario.keys import Keys, key
from testbed.scenario.keys.shapes import by_name, listed
from testbed.scenario.keys.values import NAME
from testbed.scenario.model import Flow
from testbed.schemes import Authority, Readers, ReaderStats, Scheme, Sealing

_HEADER_BYTES, _TAG_BYTES, _NONCE_BYTES = 8, 8, 13


class Groups(Keys):
    members: Mapping[str, tuple[str, ...]] = key("groups", by_name(NAME, listed(NAME)), "Who is in which.")

    @property
    def principals(self) -> list[str]:
        return sorted({name for names in self.members.values() for name in names})


class GroupSealing(Sealing):
    group: str = key("group", NAME, "Who may read the flow.")

    @property
    def overhead_bytes(self) -> int:
        return _HEADER_BYTES + _TAG_BYTES


def _open(message: bytes, keys: Iterable[bytes]) -> bytes | None:
    nonce, sealed = message[:_HEADER_BYTES].ljust(_NONCE_BYTES, b"\0"), message[_HEADER_BYTES:]
    for each in keys:
        try:
            return AESCCM(each, _TAG_BYTES).decrypt(nonce, sealed, None)
        except InvalidTag:
            continue
    return None


class GroupReaders(Readers[ReaderStats]):
    def __init__(self, sensor_key: bytes, keys: Mapping[str, Sequence[bytes]]) -> None:
        super().__init__({name: ReaderStats() for name in keys})
        self._sensor_key = sensor_key
        self._keys = keys
        self._seen: set[bytes] = set()

    def take(self, message: bytes, arrival_ns: int) -> Iterator[bytes]:
        if (reading := _open(message, [self._sensor_key])) is None:
            self.damaged += 1
        elif (header := message[:_HEADER_BYTES]) not in self._seen:
            self._seen.add(header)
            for name, stats in self.principals.items():
                stats.count(arrival_ns, is_opened=_open(message, self._keys[name]) is not None)
            yield reading


class GroupAuthority(Authority[Groups, GroupSealing]):
    def sensor_keys(self, sensor: str, flow: Flow, sealing: GroupSealing) -> list[bytes]:
        return [self._key(sealing.group, sensor)]

    def readers(self, sensor: str, sealing: GroupSealing) -> GroupReaders:
        keys = {
            name: [
                self._key(group, sensor) for group, names in self.settings.members.items() if name in names
            ]
            for name in self.settings.principals
        }
        return GroupReaders(self._key(sealing.group, sensor), keys)

    def _key(self, group: str, sensor: str) -> bytes:
        return self.entropy("groupkey", group, sensor)(16)


class GroupKey(Scheme[Groups, GroupSealing]):
    meaning = "The groups that share keys."
    settings = Groups
    sealing = GroupSealing
    firmware = Path(__file__).with_name("firmware")

    def principals(self, settings: Groups, sealing: GroupSealing) -> list[str]:
        return settings.principals

    def check(self, settings: Groups, sealing: GroupSealing) -> None:
        if sealing.group not in settings.members:
            raise ValueError(f"there is no group {sealing.group!r}")

    def authority(self) -> type[GroupAuthority]:
        return GroupAuthority
