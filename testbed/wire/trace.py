"""What the built-in firmware's observers note (nodes/trace/trace.h), and how that travels."""

from dataclasses import dataclass

from testbed.wire.layout import U8, U16, U64, Packed
from testbed.wire.link import Message


class Note(Packed):
    """For whoever listens in the air."""


class ControllerNote(Note):
    """The air also passes it on."""


@dataclass(frozen=True)
class NodeStopped(ControllerNote):
    """From the node's host: it has lost its power, or is about to boot again."""


@dataclass(frozen=True)
class StartTracing(Message):
    """From the controller to a host, before the node has power. Without it, no observer runs."""


@dataclass(frozen=True)
class Noted(Message):
    """From a host to the air. It waits for the next hand-over."""

    note: U8  # its kind
    body: bytes


@dataclass(frozen=True)
class TraceBroken(Message):
    """From a host to the air, which makes a `NodeStopped` of it."""


@dataclass(frozen=True)
class NoteHeader(Packed):
    time_ns: U64
    node: U16
    kind: U8
    size: U16


@dataclass(frozen=True)
class Notes(Message):
    """From the air to the controller."""

    rows: bytes  # each behind a `NoteHeader`, in the order of their times
