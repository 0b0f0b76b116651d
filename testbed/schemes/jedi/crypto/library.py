"""Calls into the C library of nodes/schemes/jedi."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any

from testbed.schemes.jedi.build import host_library
from testbed.schemes.jedi.crypto.errors import AccessDenied, JediError

Memory = ctypes.Array[ctypes.c_char]
Entropy = Callable[[int], bytes]  # gives that many random bytes

ENTROPY_BYTES = 32
URI_SLOTS = 14
MAX_URI_BYTES = 255


class HashUse(IntEnum):
    """Those of `jedi_hash_use` that the host needs."""

    CHECKSUM = 4
    SESSION_KEY = 7
    CONFIRMATION = 8
    MAC = 10
    SHARED_KEY = 11


# By `jedi_status`.
_PROBLEMS: dict[int, tuple[type[JediError], str]] = {
    1: (JediError, "truncated, altered or of another format"),
    2: (JediError, "altered: it holds a point that is not in the group"),
    3: (
        JediError,
        f"not a valid URI. It takes up to {MAX_URI_BYTES} bytes, and no empty component. Only a grant's may"
        " have `+` for a component or `*` as its last, and a `+` may stand neither just before `*` nor in the"
        " last slot",
    ),
    4: (JediError, f"deeper than the {URI_SLOTS} slots for a URI"),
    5: (JediError, "a time, a tree's depth or a chain's length is out of range"),
    6: (AccessDenied, "no key covers it"),
    7: (JediError, "altered, or not made with this authority's keys"),
    8: (JediError, "too large"),
    9: (JediError, "the session is used up, so rotate"),
}

_TYPES = {
    "p": ctypes.c_void_p,
    "z": ctypes.c_size_t,
    "u": ctypes.c_uint32,
    "q": ctypes.c_uint64,
    "b": ctypes.c_bool,
    "s": ctypes.c_int,  # a status
    "-": None,
}
# The result's type, then the arguments'.
_SIGNATURES = {
    "chain_descend": "-ppuu",
    "decrypt": "spppp",
    "derive": "sppppqp",
    "disclose": "spqp",
    "encrypt": "-ppppp",
    "hash": "-pzupzpz",
    "key_check": "sppp",
    "key_read": "sppppz",
    "key_write": "zpp",
    "params_read": "sppz",
    "params_write": "zpp",
    "pattern_set_purpose": "-pu",
    "pattern_set_subtree": "-pp",
    "pattern_set_time": "spuu",
    "pattern_set_uri": "sppzb",
    "precompute": "-ppp",
    "qualify": "sppp",
    "revoke": "sppz",
    "seal": "sppqpzpp",
    "sensor_load": "sppzpzu",
    "sensor_load_signing_key": "sppz",
    "sensor_rotate": "sppppzp",
    "session_from_shared_key": "-pppu",
    "setup": "sppup",
    "sign": "sppppppzp",
    "verify": "spppzp",
}


@cache
def shared_library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(host_library()))
    for name, (result, *arguments) in ((name, list(letters)) for name, letters in _SIGNATURES.items()):
        function = getattr(library, f"jedi_{name}")
        function.restype, function.argtypes = _TYPES[result], [_TYPES[letter] for letter in arguments]
    return library


def call(name: str, *arguments: Any, about: str = "JEDI") -> int:
    """Calls `jedi_<name>`. A failure becomes an error that starts with `about`."""
    result: int | None = getattr(shared_library(), f"jedi_{name}")(*arguments)
    if _SIGNATURES[name][0] == "s" and result:
        kind, problem = _PROBLEMS[result]
        raise kind(f"{about}: {problem}")
    return result or 0


def size_constant(name: str) -> int:
    return ctypes.c_size_t.in_dll(shared_library(), name).value


def allocate(structure: str) -> Memory:
    """A zeroed `jedi_<structure>`."""
    return ctypes.create_string_buffer(size_constant(f"sizeof_jedi_{structure}"))


def random_stream(entropy: Entropy) -> Memory:
    stream = allocate("random")
    stream.raw = entropy(ENTROPY_BYTES)
    return stream


def keyed_hash(use: HashUse, key: bytes, data: bytes, size: int) -> bytes:
    out = ctypes.create_string_buffer(size)
    call("hash", out, size, use, key, len(key), data, len(data))
    return out.raw


def encode_uri(uri: str) -> bytes:
    if not uri.isprintable():
        raise JediError(f"{uri!r}: not a valid URI. It holds a character that cannot be printed")
    return uri.encode()
