"""Arrow arrays straight from their buffers. `pyarrow.array` is slower, and loads pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_NUMPY_TYPES = {pa.float64(): "f8", pa.float32(): "f4", pa.int64(): "i8", pa.int32(): "i4"}

Mask = NDArray[np.bool_]


def numbers(values: NDArray[Any], kind: pa.DataType, is_null: Mask | None = None) -> pa.Array:
    """Or truth values. Without `is_null`, NaN becomes null."""
    if is_null is None and values.dtype.kind == "f":
        is_null = np.isnan(values)
    if kind == pa.bool_():
        data = _bits(values)
    else:
        with np.errstate(invalid="ignore"):  # a NaN's place holds any integer
            data = pa.py_buffer(np.ascontiguousarray(values, _NUMPY_TYPES[kind]))
    validity = _bits(~is_null) if is_null is not None and is_null.any() else None
    return pa.Array.from_buffers(kind, len(values), [validity, data])


def labels(codes: NDArray[Any], texts: Sequence[str | None]) -> pa.Array:
    """The texts at those places. A place beyond them is null. Parquet takes this form as it is."""
    distinct = {text: place for place, text in enumerate(dict.fromkeys(t for t in texts if t is not None))}
    places = np.array([*(distinct.get(text, -1) for text in texts), -1], np.int32)  # type: ignore[arg-type]
    indices = places.take(codes, mode="clip")
    encoded = [text.encode() for text in distinct]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    dictionary = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
    return pa.DictionaryArray.from_arrays(numbers(indices, pa.int32(), indices < 0), dictionary, safe=False)


def from_objects(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """None and NaN become null."""
    if kind == pa.string():
        places = {text: place for place, text in enumerate(dict.fromkeys(values))}
        return labels(np.fromiter(map(places.__getitem__, values), np.intp, len(values)), list(places))
    if kind != pa.int64():
        return numbers(np.array(values, float), kind)
    try:  # a float would round the largest
        return numbers(np.array(values, np.int64), kind)
    except TypeError:
        objects = np.array(values, object)
        is_null = np.equal(objects, np.array(None))
        return numbers(np.where(is_null, 0, objects).astype(np.int64), kind, is_null)


def _bits(values: NDArray[Any]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(values != 0, bitorder="little"))
