"""Joins Parquet files of one schema by copying their pages, which no Arrow function can do.

Only the footer is written anew. It is a Thrift structure in the compact protocol, of which this reads just
enough to move the row groups' offsets. The field numbers are those of Apache's parquet.thrift.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

_MAGIC = b"PAR1"
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_LONG_LIST = 15

_ROW_COUNT, _ROW_GROUPS = 3, 4  # of the file
_COLUMNS, _GROUP_OFFSET, _ORDINAL = 1, 5, 7  # of a row group
_CHUNK_OFFSET, _CHUNK_DETAILS = 2, 3  # of a column's chunk
_PAGE_OFFSETS = (9, 10, 11)  # of its details

Struct = dict[int, tuple[int, Any]]  # each field's type and value, by its number


def join(parts: Sequence[Path], whole: Path) -> None:
    """The parts must have no page index and no Bloom filter."""
    groups: list[bytes] = []
    row_count = 0
    with whole.open("wb") as file:
        file.write(_MAGIC)
        for part in parts:
            content = memoryview(part.read_bytes())
            footer_at = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
            footer = _Reader(bytes(content[footer_at:-8])).struct()
            row_count += footer[_ROW_COUNT][1]
            groups += (_moved(group, file.tell() - len(_MAGIC)) for group in footer[_ROW_GROUPS][1][1])
            file.write(content[len(_MAGIC) : footer_at])
        footer |= {_ROW_COUNT: (_I64, row_count), _ROW_GROUPS: (_LIST, (_STRUCT, groups))}
        encoded = _encode(_STRUCT, footer)
        file.write(encoded + len(encoded).to_bytes(4, "little") + _MAGIC)


def _moved(group: Struct, by_bytes: int) -> bytes:
    def move(struct: Struct, *numbers: int) -> None:
        for number in numbers:
            if number in struct and struct[number][1]:  # 0 stands for none
                struct[number] = (_I64, struct[number][1] + by_bytes)

    group.pop(_ORDINAL, None)  # only encryption needs it
    move(group, _GROUP_OFFSET)
    for chunk in group[_COLUMNS][1][1]:
        move(chunk, _CHUNK_OFFSET)
        move(chunk[_CHUNK_DETAILS][1], *_PAGE_OFFSETS)
    return _encode(_STRUCT, group)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def struct(self) -> Struct:
        fields: Struct = {}
        number = 0
        while head := self._take(1)[0]:
            step, kind = divmod(head, 16)
            number = number + step if step else self._value(_I16)
            fields[number] = (kind, b"" if kind in (_TRUE, _FALSE) else self._value(kind))
        return fields

    def _value(self, kind: int) -> Any:
        if kind in (_I16, _I32, _I64):
            zigzag = self._varint()
            return zigzag >> 1 ^ -(zigzag & 1)
        if kind == _STRUCT:
            return self.struct()
        if kind in (_LIST, _SET):
            count, item_kind = divmod(self._take(1)[0], 16)
            count = self._varint() if count == _LONG_LIST else count
            return item_kind, [self._value(item_kind) for _ in range(count)]
        assert kind != _MAP, "Parquet's footer has none"
        return self._take(self._varint() if kind == _BINARY else 8 if kind == _DOUBLE else 1)

    def _varint(self) -> int:
        value = shift = 0
        while (byte := self._take(1)[0]) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def _take(self, count: int) -> bytes:
        self._at += count
        return self._data[self._at - count : self._at]


def _encode(kind: int, value: Any) -> bytes:
    """Bytes in place of a structure are encoded already."""
    if isinstance(value, bytes):
        return _varint(len(value)) + value if kind == _BINARY else value
    if isinstance(value, int):
        return _varint(value << 1 ^ value >> 63)
    if kind != _STRUCT:
        item_kind, items = value
        head = bytes([min(len(items), _LONG_LIST) << 4 | item_kind])
        head += _varint(len(items)) if len(items) >= _LONG_LIST else b""
        return head + b"".join(_encode(item_kind, item) for item in items)
    encoded, last = bytearray(), 0
    for number, (field_kind, field) in value.items():
        if 0 < number - last < 16:
            encoded.append(number - last << 4 | field_kind)
        else:
            encoded += bytes([field_kind]) + _encode(_I16, number)
        encoded += _encode(field_kind, field)
        last = number
    return bytes(encoded) + b"\0"


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
