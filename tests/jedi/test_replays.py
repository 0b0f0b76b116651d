"""A reader opens each reading once."""

import tracemalloc
from random import Random

import pytest
from jedi.support import NOON, URI, flipped, publish

from testbed.jedi import Authenticity, JediError, Reader, Replayed, Schedule, Sensor, Session, UnknownSession
from testbed.schemes.jedi.readers import JediReaders

SHARED_KEY = b"k" * 16


@pytest.fixture
def signed(authority):
    """A session with intervals of a second, and its reader."""
    sensor, reader = Sensor(authority.params, URI), Reader(authority)
    sensor.load_signing_key(authority.sensor_signing_key(URI, NOON))
    session = sensor.rotate(NOON, Schedule(0, 1000, 100))
    reader.receive(session.wrapped_key)
    return session, reader


def assert_replay(reader, message, arrival_ms=None):
    with pytest.raises(Replayed, match="replay"):
        reader.receive(message, arrival_ms)


def skip_to(session, counter):
    session.native[24:28] = (2**24 - counter).to_bytes(4, "little")  # nonces_left


def test_readings_of_several_boots_open_once_in_any_order(authority):
    sessions = [Sensor(authority.params, URI, boot).rotate(NOON) for boot in range(3)]
    reader, sealed = Reader(authority), []
    for boot, session in enumerate(sessions):
        reader.receive(session.wrapped_key)
        for counter in (*range(100), 4095, 4096, 70_000, 2**24 - 1):
            skip_to(session, counter)
            sealed.append(session.seal(b"%d %d" % (boot, counter)))
    arrivals, opened = 2 * sealed + [session.wrapped_key for session in sessions], set()
    Random(1).shuffle(arrivals)
    for message in arrivals:
        if message in opened:
            assert_replay(reader, message)
        elif reader.receive(message):
            opened.add(message)
    assert opened == set(sealed)


def test_a_damaged_copy_does_not_use_up_its_counter():
    reader, message = Reader(SHARED_KEY), Session.from_shared_key(SHARED_KEY).seal(b"open")
    with pytest.raises(JediError, match="altered"):
        reader.receive(flipped(message, -1))
    assert reader.receive(message).data == b"open"
    assert_replay(reader, message)


def test_a_signed_reading_opens_once_whatever_its_state_and_even_with_another_mac(signed):
    session, reader = signed
    timely, late = session.seal(b"open", 0), session.seal(b"shut", 0)
    reading = reader.receive(timely, 100)
    for copy in (timely, flipped(timely, -1)):
        assert_replay(reader, copy, 200)
        assert_replay(reader, copy, 9000)
    reader.receive(session.disclose(2000))
    assert reading.authenticity == Authenticity.AUTHENTIC
    assert reader.receive(late, 9000).authenticity == Authenticity.LATE
    for copy in (timely, flipped(timely, -1), late, flipped(late, -1)):
        assert_replay(reader, copy, 9000)


def test_another_reader_cannot_use_up_the_sensors_counters(signed):
    session, reader = signed

    def first_reading(data, now_ms):
        skip_to(session, 0)
        return session.seal(data, now_ms)

    assert reader.receive(first_reading(b"late", 0), 5000).authenticity == Authenticity.LATE
    forged = reader.receive(flipped(first_reading(b"forged", 5000), -1), 5000)
    genuine = reader.receive(first_reading(b"genuine", 5000), 5000)
    reader.receive(session.disclose(7000))
    assert (forged.authenticity, genuine.authenticity) == (Authenticity.FORGED, Authenticity.AUTHENTIC)


def test_a_session_that_was_closed_for_room_cannot_be_replayed_and_a_busy_one_stays(authority):
    reader = Reader(authority, memory_bytes=12_000)
    busy, silent = publish(authority.params), publish(authority.params)
    message = silent.seal(b"open")
    for first in (busy.wrapped_key, silent.wrapped_key, message):
        reader.receive(first)
    for hour in range(NOON, NOON + 8):
        reader.receive(publish(authority.params, hour=hour).wrapped_key)
        assert reader.receive(busy.seal(b"21 C")).data == b"21 C"
    assert_replay(reader, silent.wrapped_key)
    with pytest.raises(UnknownSession):
        reader.receive(message)


def test_memory_stays_level_over_readings_and_reboots():
    reader, entropy = Reader(SHARED_KEY, memory_bytes=100_000), Random(1).randbytes
    firsts = [Session.from_shared_key(SHARED_KEY, entropy).seal(b"") for _ in range(3000)]
    session = Session.from_shared_key(SHARED_KEY, entropy)
    readings = [session.seal(b"") for _ in range(5000)]
    for message in firsts[:100]:
        reader.receive(message)
    tracemalloc.start()
    try:
        for message in firsts[100:] + readings:
            reader.receive(message)
        held_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held_bytes < 100_000
    for message in firsts + readings:
        assert_replay(reader, message)


def test_a_run_counts_a_repeated_reading_once_and_not_as_damage():
    readers = JediReaders(SHARED_KEY, {}, is_signed=False)
    message = Session.from_shared_key(SHARED_KEY).seal(b"open")
    assert [list(readers.take(message, 0)) for _ in range(2)] == [[b"open"], []]
    assert not readers.damaged
