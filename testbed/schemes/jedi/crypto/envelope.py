"""An encrypted file: a header, a wrapped key, the content under AES-CCM, and perhaps a signature."""

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.keystore import KeyStore
from testbed.schemes.jedi.crypto.periods import Period
from testbed.schemes.jedi.crypto.sensor import Sensor
from testbed.schemes.jedi.crypto.wkdibe import SIGNATURE_BYTES, Params, Pattern, Purpose
from testbed.schemes.jedi.crypto.wrapped import WrappedKey

MAX_CONTENT_BYTES = 256 << 20
MAX_ENVELOPE_BYTES = MAX_CONTENT_BYTES + (1 << 20)

_MAGIC = b"JEDI"
_FORMAT = 1
_HEADER = struct.Struct(">4sBBHI")  # the magic, the format, whether it is signed, and two sizes
_TAG_BYTES = 16
_NONCE = bytes(11)  # each file has a key of its own


def encrypt(
    content: bytes,
    params: Params,
    uri: str,
    hour: int,
    revoked: Sequence[range] = (),
    signers: KeyStore | None = None,
) -> bytes:
    if len(content) > MAX_CONTENT_BYTES:
        raise JediError(f"a file may have {MAX_CONTENT_BYTES >> 20} MiB at most")
    if signers and signers.params.encoded != params.encoded:
        raise JediError("the signing keys are from another authority")
    signer = signers.signer(uri, hour) if signers else None
    sensor = Sensor(params, uri)
    sensor.revoke(*revoked)
    session = sensor.rotate(hour)
    if not WrappedKey.read(session.wrapped_key, params).ciphertexts:
        raise JediError("every leaf is revoked, so no one could decrypt the file")
    header = _HEADER.pack(_MAGIC, _FORMAT, signer is not None, len(session.wrapped_key), len(content))
    body = header + session.wrapped_key + AESCCM(session.key, _TAG_BYTES).encrypt(_NONCE, content, header)
    return body + signer.sign(_signing_pattern(uri, hour), body, os.urandom) if signer else body


@dataclass(frozen=True)
class Envelope:
    wrapped: WrappedKey
    is_signed: bool
    header: bytes
    sealed: bytes

    @classmethod
    def read(cls, data: bytes, params: Params) -> "Envelope":
        """Checks all that needs no key, the signature included."""
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise JediError("this is not a file that `testbed jedi encrypt` wrote, or it is truncated")
        _, version, is_signed, wrapped_size, content_size = _HEADER.unpack_from(data)
        if version != _FORMAT:
            raise JediError(f"the file has format {version}, and this testbed reads format {_FORMAT}")
        start = _HEADER.size + wrapped_size
        end = start + content_size + _TAG_BYTES
        if len(data) != end + is_signed * SIGNATURE_BYTES:
            raise JediError("the file is truncated or altered")
        wrapped = WrappedKey.read(data[_HEADER.size : start], params)
        if is_signed:
            params.verify(_signing_pattern(wrapped.uri, wrapped.hour), data[:end], data[end:])
        return cls(wrapped, bool(is_signed), data[: _HEADER.size], data[start:end])

    def decrypt(self, store: KeyStore) -> bytes:
        try:
            return AESCCM(self.wrapped.unwrap(store), _TAG_BYTES).decrypt(_NONCE, self.sealed, self.header)
        except InvalidTag:
            raise JediError("the file is altered") from None


def _signing_pattern(uri: str, hour: int) -> Pattern:
    return Pattern(uri, Period.around(hour), Purpose.SIGN)
