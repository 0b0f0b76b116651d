"""InfluxDB's line protocol, a column at a time: a day's run has millions of rows."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc


def to_lines(measurement: str, rows: pa.Table, tags: Collection[str], times_ns: pa.Array) -> list[str]:
    """Columns that are not tags are fields. Nulls are left out, and so is a row with no field."""
    names = sorted(rows.column_names)
    series = [_pair(name, _tag(rows[name])) for name in names if name in tags]
    fields = [_pair(name, _field(rows[name])) for name in names if name not in tags]
    if not fields:
        return []
    head = pc.binary_join_element_wise(measurement, *series, "")
    body = pc.utf8_slice_codeunits(pc.binary_join_element_wise(*fields, ""), 1)
    lines = pc.binary_join_element_wise(head, body, times_ns.cast(pa.string()), " ")
    return list(lines.filter(pc.not_equal(body, "")).to_pylist())


def _pair(name: str, values: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(f",{name}=", values, "").fill_null("")


def _tag(values: pa.Array) -> pa.Array:
    # A tag can be neither empty nor hold a line break, and InfluxDB 1 cannot escape a backslash in one.
    text = pc.replace_substring_regex(values, r"[[:cntrl:]\\]", "_")
    return pc.if_else(pc.equal(text, ""), None, pc.replace_substring_regex(text, "([, =])", r"\\\1"))


def _field(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), values, None).cast(pa.string())
    text = values.cast(pa.string())
    if pa.types.is_integer(values.type):
        return pc.binary_join_element_wise(text, "i", "")
    if pa.types.is_boolean(values.type):
        return text
    text = pc.replace_substring_regex(pc.replace_substring_regex(text, r"[\r\n]", " "), r'(["\\])', r"\\\1")
    return pc.binary_join_element_wise('"', text, '"', "")
