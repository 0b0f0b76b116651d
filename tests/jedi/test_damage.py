"""Whatever is truncated or altered is refused."""

import random
from dataclasses import replace

import pytest
from jedi.support import NOON, URI, flipped, publish

from testbed.jedi import (
    Authenticity,
    JediError,
    KeyStore,
    Params,
    Reader,
    Schedule,
    Sensor,
    WrappedKey,
)
from testbed.schemes.jedi.crypto import keyfile
from testbed.schemes.jedi.crypto.envelope import Envelope, encrypt


def damaged(data, step=1):
    for index in range(0, len(data), step):
        yield data[:index]
        yield flipped(data, index, 1 << index % 8)
    yield data + b"\0"
    draw = random.Random(len(data))
    for _ in range(40):  # lengths and counts lie near the start
        start = int(draw.random() ** 3 * len(data))
        changed = data[:start] + draw.randbytes(draw.randrange(6)) + data[start + draw.randrange(6) :]
        if changed != data:
            yield changed


def assert_all_refused(use, data, step=1):
    use(data)
    for variant in damaged(data, step):
        with pytest.raises(JediError):
            use(variant)


@pytest.fixture(scope="module")
def store(authority):
    return authority.delegate(URI, range(NOON, NOON + 1))


@pytest.fixture
def signed(authority):
    sensor = Sensor(authority.params, URI)
    sensor.load_signing_key(authority.sensor_signing_key(URI, NOON))
    return sensor.rotate(NOON, Schedule(0, 1000, 10))


def test_a_wrapped_key(store, signed):
    def unwrap(data):
        return WrappedKey.read(data, store.params).unwrap(store)

    assert_all_refused(unwrap, publish(store.params).wrapped_key)
    assert_all_refused(unwrap, signed.wrapped_key, step=3)


def test_a_reading(store):
    session, reader = publish(store.params), Reader(store)
    reader.receive(session.wrapped_key)
    assert_all_refused(reader.receive, session.seal(b"21.5 C"))


def test_a_signed_reading_and_a_disclosure(store, signed):
    reader = Reader(store)
    reader.receive(signed.wrapped_key)
    assert_all_refused(reader.receive, signed.disclose(9000))

    def authenticate(data):
        if reader.receive(data, 3000).authenticity != Authenticity.AUTHENTIC:
            raise JediError

    assert_all_refused(authenticate, signed.seal(b"21.5 C", 3000))


def test_public_parameters(authority):
    assert_all_refused(Params, authority.params.encoded)


def test_a_key(store):
    def accept(data):
        KeyStore(store.params).accept(KeyStore(store.params, (replace(store.keys[0], encoded=data),)))

    assert_all_refused(accept, store.keys[0].encoded, step=3)


def test_a_sensors_signing_key(authority):
    assert_all_refused(
        Sensor(authority.params, URI).load_signing_key, authority.sensor_signing_key(URI, NOON)
    )


def test_a_key_file(store):
    assert_all_refused(
        keyfile.decode, keyfile.encode(store).rstrip().replace(b" ", b"").replace(b"\n", b""), 7
    )
    with pytest.raises(JediError, match="it has format 2"):
        keyfile.decode(b'{"jedi_format": 2}')


@pytest.mark.parametrize("is_signed", [False, True])
def test_an_encrypted_file(authority, store, is_signed):
    data = encrypt(b"21.5 C", store.params, URI, NOON, signers=authority if is_signed else None)
    assert_all_refused(lambda data: Envelope.read(data, store.params).decrypt(store), data, step=5)
