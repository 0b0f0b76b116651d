"""JEDI: end-to-end encryption to a URI and an hour, with keys that can be delegated. See docs/jedi.md."""

from testbed.schemes.jedi.crypto.chain import Authenticity, Reading
from testbed.schemes.jedi.crypto.errors import AccessDenied, JediError, Replayed, UnknownSession
from testbed.schemes.jedi.crypto.keystore import KeyStore
from testbed.schemes.jedi.crypto.periods import hour_of
from testbed.schemes.jedi.crypto.reader import Reader
from testbed.schemes.jedi.crypto.sensor import Sensor, Session, revocation_list
from testbed.schemes.jedi.crypto.wkdibe import Params, Purpose
from testbed.schemes.jedi.crypto.wrapped import Kind, Schedule, WrappedKey

__all__ = [
    "AccessDenied",
    "Authenticity",
    "JediError",
    "KeyStore",
    "Kind",
    "Params",
    "Purpose",
    "Reader",
    "Reading",
    "Replayed",
    "Schedule",
    "Sensor",
    "Session",
    "UnknownSession",
    "WrappedKey",
    "hour_of",
    "revocation_list",
]
