"""Sessions, their nonces, and the signed hash chain."""

import os

import pytest
from jedi.support import NOON, URI, flipped

from testbed.jedi import (
    AccessDenied,
    Authenticity,
    JediError,
    Purpose,
    Reader,
    Schedule,
    Sensor,
    Session,
    UnknownSession,
)
from testbed.schemes.jedi.crypto.periods import Period
from testbed.schemes.jedi.crypto.wkdibe import Pattern

SCHEDULE = Schedule(start_ms=5000, interval_ms=1000, intervals=100)


@pytest.fixture
def signer(authority):
    sensor = Sensor(authority.params, URI)
    grant = authority.delegate("site/*", range(NOON - 12, NOON + 12), purpose=Purpose.SIGN)
    sensor.load_signing_key(grant.sensor_signing_key(URI, NOON))
    return sensor


def reader_of(authority, session):
    reader = Reader(authority.delegate(URI))
    reader.receive(session.wrapped_key)
    return reader


def test_a_reading_waits_for_its_wrapped_key(authority):
    session, reader = Sensor(authority.params, URI).rotate(NOON), Reader(authority)
    messages = [session.seal(reading) for reading in (b"", b"x" * 82)]
    assert [len(message) for message in messages] == [18, 100]
    with pytest.raises(UnknownSession):
        reader.receive(messages[0])
    for _ in range(2):
        reader.receive(session.wrapped_key)
    assert [reader.receive(message).data for message in messages] == [b"", b"x" * 82]


def test_no_key_and_nonce_come_twice_even_if_the_entropy_is_stuck(authority):
    pairs = []
    for boot_count in range(3):
        sensor = Sensor(authority.params, URI, boot_count)
        sessions = [sensor.rotate(NOON, entropy=bytes) for _ in range(2)]
        sessions.append(Session.from_shared_key(bytes(16), bytes, boot_count))
        pairs += [(session.key, session.seal(b"")[7:10]) for session in sessions for _ in range(300)]
    assert len(set(pairs)) == len(pairs)


def test_a_session_stops_at_its_last_nonce():
    session = Session.from_shared_key(bytes(16))
    session.native[24:28] = (1).to_bytes(4, "little")  # nonces_left
    assert Reader(bytes(16)).receive(session.seal(b"last")).counter == 2**24 - 1
    with pytest.raises(JediError, match="used up"):
        session.seal(b"one more")


def test_the_baseline_opens_with_its_shared_key_only():
    message = Session.from_shared_key(b"k" * 16).seal(b"21.5 C")
    assert Reader(b"k" * 16).receive(message).data == b"21.5 C"
    with pytest.raises(JediError, match="altered"):
        Reader(b"j" * 16).receive(message)


@pytest.mark.parametrize("intervals", [1, 30, 31, 100, 4096])
def test_later_links_authenticate_earlier_readings_despite_losses(authority, signer, intervals):
    session = signer.rotate(NOON, SCHEDULE._replace(intervals=intervals))
    reader, end_ms = reader_of(authority, session), 5000 + 1000 * intervals
    times_ms = [*range(5000, end_ms, 170 * intervals), end_ms - 1]
    readings = [reader.receive(session.seal(b"x", now_ms), now_ms + 999) for now_ms in times_ms]
    assert readings[-1].authenticity == Authenticity.PENDING
    assert (readings[0].authenticity == Authenticity.AUTHENTIC) == (intervals > 2)
    reader.receive(session.disclose(end_ms + 999))
    assert readings[-1].authenticity == Authenticity.PENDING
    reader.receive(session.disclose(end_ms + 1000))
    assert {reading.authenticity for reading in readings} == {Authenticity.AUTHENTIC}
    with pytest.raises(JediError, match="used up"):
        session.seal(b"x", end_ms)


def test_a_reader_cannot_pass_as_the_sensor(authority, signer):
    session = signer.rotate(NOON, SCHEDULE)
    reader = reader_of(authority, session)
    genuine, other = session.seal(b"21 C", 5000), session.seal(b"99 C", 5000)
    # With the AES key a reader can make all of a message but its MAC, and that too once the link is out.
    forged = reader.receive(other[:-8] + genuine[-8:], 5100)
    reader.receive(session.disclose(7000))
    assert forged.authenticity == Authenticity.FORGED
    assert reader.receive(other, 7000).authenticity == Authenticity.LATE
    assert reader.receive(genuine, 6999).authenticity == Authenticity.AUTHENTIC
    with pytest.raises(JediError, match="not of the signed hash chain"):
        reader.receive(flipped(session.disclose(9000), -1))
    with pytest.raises(JediError, match="no signature"):
        Reader(authority, require_signature=True).receive(signer.rotate(NOON).wrapped_key)


def test_adjusting_gives_what_starting_afresh_gives(authority):
    """Across the ends of a day, a month and a year, and backwards."""
    key = authority.sensor_signing_key(URI, NOON)
    adjusted = Sensor(authority.params, URI)
    adjusted.load_signing_key(key)
    for hour in (NOON, NOON + 1, NOON + 12, NOON + 26 * 24, NOON + 365 * 24, NOON - 9000):
        session = adjusted.rotate(hour, SCHEDULE)
        # The reader precomputes from nothing, both to verify and to decrypt.
        assert reader_of(authority, session).receive(session.seal(b"x"), 0).data == b"x"


def test_a_sensor_signs_only_within_its_key(authority, signer):
    with pytest.raises(AccessDenied):
        signer.rotate(NOON + 12, SCHEDULE)
    with pytest.raises(AccessDenied):
        Sensor(authority.params, URI).rotate(NOON, SCHEDULE)
    with pytest.raises(JediError, match="signing key"):
        signer.load_signing_key(authority.sensor_signing_key("site/other", NOON))


def test_a_signature_binds_its_pattern_and_message_but_not_its_signer(authority):
    pattern = Pattern(URI, Period.around(NOON), Purpose.SIGN)
    keys = [authority.delegate(uri, purpose=Purpose.SIGN).keys[0] for uri in ("site/*", URI, URI)]
    signatures = [key.sign(pattern, b"m", os.urandom) for key in (*keys, keys[0])]
    assert len({part for each in signatures for part in (each[:48], each[48:])}) == 8
    for signature in signatures:
        authority.params.verify(pattern, b"m", signature)
    for other, message in [
        (pattern, b"n"),
        (Pattern("site/other", pattern.period, Purpose.SIGN), b"m"),
        (Pattern(URI, Period.around(NOON + 1), Purpose.SIGN), b"m"),
    ]:
        with pytest.raises(JediError, match="altered"):
            authority.params.verify(other, message, signatures[0])
    with pytest.raises(AccessDenied):
        authority.delegate(URI).keys[0].sign(pattern, b"m", os.urandom)
