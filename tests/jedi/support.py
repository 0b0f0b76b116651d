"""What JEDI's tests share."""

from datetime import datetime

from hypothesis import settings

from testbed.jedi import AccessDenied, JediError, Reader, Sensor, WrappedKey, hour_of
from testbed.schemes.jedi.crypto.library import HashUse, keyed_hash
from testbed.schemes.jedi.crypto.periods import Period
from testbed.schemes.jedi.crypto.wkdibe import Key, Pattern, Purpose

URI = "site/floor1/room3/temp"
NOON = hour_of(datetime(2025, 1, 6, 12))


def examples(count):
    return settings(max_examples=count, deadline=None, derandomize=True, database=None)


def publish(params, uri=URI, hour=NOON, revoked=()):
    sensor = Sensor(params, uri)
    sensor.revoke(*revoked)
    return sensor.rotate(hour)


def opens(store, session):
    reader = Reader(store)
    reader.receive(session.wrapped_key)
    try:
        return reader.receive(session.seal(b"21.5 C")).data == b"21.5 C"
    except AccessDenied:
        return False


def opens_by_force(keys, session):
    """Skips the bookkeeping, so that only the algebra refuses: each key is used as it is, and as if its
    fixed slots were the ciphertext's."""
    wrapped = WrappedKey.read(session.wrapped_key, keys[0].params)
    for subtree, ciphertext in wrapped.ciphertexts.items():
        wanted = Pattern(wrapped.uri, Period.around(wrapped.hour), Purpose.READ, subtree)
        for key in keys:
            for attempt, pattern in ((key, key.pattern), (key, wanted), (_relabelled(key, wanted), wanted)):
                try:
                    secret = attempt.decrypt(pattern, ciphertext)
                except JediError:
                    continue
                if keyed_hash(HashUse.SESSION_KEY, secret, wrapped.body, 16) == session.key:
                    return True
    return False


def _relabelled(key, pattern):
    forged = Key(key.params, key.pattern, key.encoded)
    open_slots, slots = int.from_bytes(key.encoded[:5]), pattern.native().raw
    for slot in range(len(slots) // 32):  # a jedi_key starts with its pattern
        if not open_slots >> slot & 1:
            forged.native[32 * slot : 32 * slot + 32] = slots[32 * slot : 32 * slot + 32]
    return forged


def flipped(data, index, mask=1):
    changed = bytearray(data)
    changed[index] ^= mask
    return bytes(changed)
