"""A key store as JSON. One with no keys is an authority's public file."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from testbed.schemes.jedi.crypto.errors import JediError
from testbed.schemes.jedi.crypto.keystore import MAX_KEYS, KeyStore
from testbed.schemes.jedi.crypto.periods import HOUR_DEPTH, Period
from testbed.schemes.jedi.crypto.subtrees import Subtree
from testbed.schemes.jedi.crypto.wkdibe import Key, Params, Pattern, Purpose, uri_slots

FORMAT = 1
MAX_FILE_BYTES = 32 << 20

_DAMAGED = "not a JEDI key file, or a truncated or altered one"


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, ser_json_bytes="base64", val_json_bytes="base64")


class _Version(BaseModel):
    jedi_format: int


class _StoredKey(_Model):
    uri: str
    purpose: Literal["any", "read", "sign"]
    time_depth: Annotated[int, Field(ge=0, le=HOUR_DEPTH)]
    start_hour: int
    subtree: tuple[int, int]
    key: bytes


class _File(_Model):
    jedi_format: int
    params: bytes
    keys: Annotated[list[_StoredKey], Field(max_length=MAX_KEYS)]
    sha256: str = ""

    def digest(self) -> str:
        content = self.model_dump(mode="json", exclude={"sha256"})
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def encode(store: KeyStore) -> bytes:
    keys = [
        _StoredKey.model_validate(
            {
                "uri": key.pattern.uri,
                "purpose": key.pattern.purpose.name.lower(),
                "time_depth": key.pattern.period.depth,
                "start_hour": key.pattern.period.start,
                "subtree": tuple(key.pattern.subtree),
                "key": key.encoded,
            }
        )
        for key in store.keys
    ]
    file = _File(jedi_format=FORMAT, params=store.params.encoded, keys=keys)
    file.sha256 = file.digest()
    return file.model_dump_json(indent=1).encode() + b"\n"


def decode(data: bytes) -> KeyStore:
    try:
        if (version := _Version.model_validate_json(data).jedi_format) != FORMAT:
            raise JediError(f"it has format {version}, and this testbed reads format {FORMAT}")
        file = _File.model_validate_json(data)
    except ValidationError:
        raise JediError(_DAMAGED) from None  # pydantic's message would quote the keys
    if file.sha256 != file.digest():
        raise JediError(_DAMAGED)
    params = Params(file.params)
    return KeyStore(params, tuple(_key(stored, params) for stored in file.keys))


def _key(stored: _StoredKey, params: Params) -> Key:
    uri_slots(stored.uri)
    period, subtree = Period.around(stored.start_hour, stored.time_depth), Subtree(*stored.subtree)
    if period.start != stored.start_hour or not subtree.fits(params.tree_depth):
        raise JediError(_DAMAGED)
    return Key(params, Pattern(stored.uri, period, Purpose[stored.purpose.upper()], subtree), stored.key)
