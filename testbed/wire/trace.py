"""What the built-in firmware's observers note (nodes/trace/trace.h), and how that travels."""

from testbed.wire.layout import U8, U16, U64, Packed
from testbed.wire.link import Message


class Note(Packed, frozen=True):
    """For whoever listens in the air."""


class ControllerNote(Note, frozen=True):
    """The air also passes it on."""


class NodeStopped(ControllerNote, frozen=True):
    """From the node's host: it has lost its power, or is about to boot again."""


class StartTracing(Message, frozen=True):
    """From the controller to a host, before the node has power. Without it, no observer runs."""


class Noted(Message, frozen=True):
    """From a host to the air. It waits for the next hand-over."""

    note: U8  # its kind
    body: bytes


class TraceBroken(Message, frozen=True):
    """From a host to the air, which makes a `NodeStopped` of it."""


class NoteHeader(Packed, frozen=True):
    time_ns: U64
    node: U16
    kind: U8
    size: U16


class Notes(Message, frozen=True):
    """From the air to the controller."""

    rows: bytes  # each behind a `NoteHeader`, in the order of their times
