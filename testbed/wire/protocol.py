"""All the messages, numbered: those between the processes, those on a node's console, and the notes."""

from testbed.wire import (
    board,
    border,
    charge,
    console,
    debugging,
    drops,
    emulated,
    forks,
    journeys,
    life_cycle,
    link,
    networks,
    rcp,
    reports,
    routes,
    secure,
    services,
    trace,
)
from testbed.wire.layout import Protocol

LINK = Protocol(
    [
        message
        for module in (link, emulated, debugging, charge, drops, journeys, trace, reports, forks)
        for message in link.Message.__subclasses__()
        if message.__module__ == module.__name__
    ],
    parts=[
        link.Header,
        link.LinkState,
        link.Budget,
        link.Arrival,
        link.Switch,
        link.RadioTime,
        link.SendingTime,
        emulated.CpuTime,
        emulated.LoadTime,
        emulated.Reading,
        journeys.Hop,
        journeys.Verdict,
        journeys.HopCount,
        charge.PurposeTime,
        trace.NoteHeader,
        reports.RecordKind,
        reports.RecordRow,
    ],
    enums=[emulated.Load],
)

CONSOLE = Protocol(
    [
        message
        for module in (board, border, console, life_cycle, rcp, secure, services, networks)
        for message in (*console.Message.__subclasses__(), *console.FlowRecord.__subclasses__())
        if message.__module__ == module.__name__ and message is not console.FlowRecord
    ],
    parts=[console.Header, board.PendingAddress],
)

NOTES = Protocol[trace.Note](
    [
        note
        for module in (
            trace,
            charge,
            routes,
            journeys,
        )
        for note in (*trace.Note.__subclasses__(), *trace.ControllerNote.__subclasses__())
        if note.__module__ == module.__name__ and note is not trace.ControllerNote
    ],
    parts=[routes.RouterRoute],
)
