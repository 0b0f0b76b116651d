"""Reads the notes that the air passes on."""

from collections.abc import Iterator

from testbed.wire.layout import fixed_size
from testbed.wire.protocol import NOTES
from testbed.wire.trace import Note, NoteHeader

_HEADER_BYTES = fixed_size(NoteHeader)


def read_notes(rows: bytes) -> Iterator[tuple[int, int, Note]]:
    """Each with its node's number and its time."""
    end = 0
    while end < len(rows):
        start = end + _HEADER_BYTES
        header = NoteHeader.unpack(rows[end:start])
        end = start + header.size
        yield header.node, header.time_ns, NOTES.messages[header.kind].unpack(rows[start:end])
