"""Turns annotated classes into packed little-endian layouts."""

import dataclasses
import hashlib
import struct
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from typing import Annotated, Any, Generic, Self, TypeVar, get_args

import msgspec
import numpy as np

U8 = Annotated[int, "B"]
I8 = Annotated[int, "b"]
U16 = Annotated[int, "H"]
U32 = Annotated[int, "I"]
U64 = Annotated[int, "Q"]
F32 = Annotated[float, "f"]
F64 = Annotated[float, "d"]
Rows = np.ndarray[Any, np.dtype[np.void]]
Bytes8 = Annotated[bytes, "8s"]
Bytes16 = Annotated[bytes, "16s"]


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    code: str  # as for `struct`
    enum: type[IntEnum] | None = None


class Packed(msgspec.Struct, frozen=True):
    """Fixed fields, in order. A last field of plain `bytes` takes the rest of the message.

    There are hundreds, and as dataclasses they would take a fifth of a run's start to define.
    """

    def pack(self) -> bytes:
        values = msgspec.structs.astuple(self)
        if layout(type(self))[1]:
            return packer(type(self)).pack(*values[:-1]) + bytes(values[-1])
        return packer(type(self)).pack(*values)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        message: Self = reader(cls)(data)
        return message

    @classmethod
    def zeroed(cls) -> Self:
        return cls.unpack(bytes(fixed_size(cls)))

    @classmethod
    def array(cls, data: bytes) -> Rows:
        """Many of them, back to back, without a Python object for each."""
        return np.frombuffer(data, _dtype(cls))


def _layout(packed: type) -> tuple[tuple[Field, ...], str | None]:
    """The fixed fields, and the name of the field that takes the rest."""
    fixed = []
    tail = None
    for field in msgspec.structs.fields(packed):
        if field.type is bytes:
            tail = field.name
        elif field.type is bool:
            fixed.append(Field(field.name, "?"))
        elif isinstance(field.type, type) and issubclass(field.type, IntEnum):
            fixed.append(Field(field.name, "B", field.type))
        else:
            fixed.append(Field(field.name, get_args(field.type)[1]))
    return tuple(fixed), tail


def constant(choice: str) -> str:
    """The name that a scenario's choice has in an enum."""
    return choice.upper().replace("-", "_")


def fixed_size(packed: type) -> int:
    return packer(packed).size


def _make_struct(packed: type) -> struct.Struct:
    return struct.Struct("<" + "".join(field.code for field in layout(packed)[0]))


def _make_dtype(packed: type) -> np.dtype[np.void]:
    return np.dtype([(field.name, "<" + field.code) for field in layout(packed)[0]])


def _make_reader(packed: type) -> Callable[[bytes], Any]:
    fixed, tail = layout(packed)
    unpack, size = packer(packed).unpack_from, packer(packed).size
    enums = [(place, field.enum) for place, field in enumerate(fixed) if field.enum]

    def read_with_enums(data: bytes) -> Any:
        values = list(unpack(data))
        for place, enum in enums:
            values[place] = enum(values[place])
        return packed(*values, data[size:]) if tail else packed(*values)

    if enums:
        return read_with_enums
    return (lambda data: packed(*unpack(data), data[size:])) if tail else lambda data: packed(*unpack(data))


layout: Callable[[type], tuple[tuple[Field, ...], str | None]] = cache(_layout)
packer: Callable[[type], struct.Struct] = cache(_make_struct)  # of the fixed fields
reader: Callable[[type], Callable[[bytes], Any]] = cache(_make_reader)
_dtype: Callable[[type], np.dtype[np.void]] = cache(_make_dtype)

M = TypeVar("M", bound=Packed)


class Protocol(Generic[M]):
    """A set of messages, numbered in order. Its version changes whenever any layout does."""

    def __init__(
        self, messages: Sequence[type[M]], parts: Sequence[type[Packed]], enums: Sequence[type[IntEnum]] = ()
    ) -> None:
        self.messages = tuple(messages)
        self.layouts: tuple[type, ...] = (*parts, *messages)
        self.kinds: dict[type, int] = {message: kind for kind, message in enumerate(messages)}
        self.enums = (*dict.fromkeys(f.enum for p in self.layouts for f in layout(p)[0] if f.enum), *enums)
        described = repr([[(p.__name__, layout(p)) for p in self.layouts], [list(e) for e in self.enums]])
        self.version = int.from_bytes(hashlib.sha256(described.encode()).digest()[:4])
