"""Hands each message of the air to what it concerns."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from testbed.basics import SECOND
from testbed.boards.board import BoardNews
from testbed.mesh.network.commands import Commands
from testbed.mesh.network.parts import Parts
from testbed.mesh.network.records import Records
from testbed.mesh.nodes import faults
from testbed.mesh.nodes.core_faults import HandledFaults
from testbed.mesh.nodes.image_consoles import ImageConsoles
from testbed.scenario.model import SERVER
from testbed.wire import debugging, drops, emulated, journeys, link, reports, trace

_SHELL_READY_NS = SECOND
_POWER_WORDS = {link.PowerOn: "power on", link.PowerOff: "power off", link.Reset: "reset"}

Handler = Callable[[str, int, Any], None]  # takes the node's name, the time and the message


class Messages:
    def __init__(self, parts: Parts, records: Records, commands: Commands) -> None:
        self._parts = parts
        self._records = records
        self._commands = commands
        self._names = dict(enumerate(parts.simulation.names)) | {link.SERVER_NODE: SERVER}
        self._numbers = {name: number for number, name in self._names.items()}
        self.image_consoles = images = ImageConsoles(parts.scenario, parts.folder.logs)
        self.handled_faults = HandledFaults(parts.simulation)
        self._board_news: Counter[tuple[str, str]] = Counter()
        tables, followed = parts.folder.tables, parts.flows.journeys
        self._handlers: dict[type, Handler] = {
            link.Arrivals: lambda _, __, message: self.take_arrivals(message.rows),
            link.Switches: lambda _, __, message: tables.radio.add_packed(message.rows),
            trace.Notes: lambda _, __, message: parts.routes.take_notes(message.rows),
            reports.Records: lambda _, __, message: records.take_rows(message.rows),
            journeys.Hops: lambda _, time_ns, message: followed.take(message, time_ns),
            journeys.Verdicts: lambda _, time_ns, message: followed.take(message, time_ns),
            drops.StackDropped: lambda name, _, message: parts.stack_drops.take(name, message),
            link.ConsoleOutput: self._on_output,
            emulated.ConsoleSource: lambda name, _, message: images.expect_port(name, message.port),
            emulated.UsbAwaited: lambda name, _, __: images.note_wait_for_usb(name),
            emulated.UnheardInput: self._on_unheard,
            **dict.fromkeys(_POWER_WORDS, self._on_power),
            emulated.OwnReset: self._on_own_reset,
            link.Fault: self._on_fault,
            emulated.CoreFault: lambda name, _, message: self.handled_faults.add(name, message),
            emulated.DeviceChanged: parts.devices.take,
            emulated.Notice: lambda name, _, message: parts.notices.add(self._numbers[name], message),
            BoardNews: self._on_board_news,
            debugging.Halted: self._on_halted,
        }

    def take(self, number: int, time_ns: int, message: link.Message) -> None:
        if handle := self._handlers.get(type(message)):
            handle(self._names[number], time_ns, message)

    def take_arrivals(self, rows: bytes) -> None:
        self._parts.folder.tables.frames.add_packed(rows)
        self._parts.air.take(rows)

    def board_warnings(self) -> list[str]:
        return [
            f"the board {name} {what}{f', {count} times' if count > 1 else ''}"
            for (name, what), count in self._board_news.items()
        ]

    def _on_output(self, name: str, time_ns: int, output: link.ConsoleOutput) -> None:
        parts = self._parts
        if node := parts.nodes.get(name):
            self._records.read_console(node, time_ns, output.data)
            return
        lines = self.image_consoles.sift(name, time_ns, output.data)
        parts.notices.on_output(self._numbers[name])
        shown = parts.clis[name].terminal.read(lines, time_ns) if name in parts.clis else lines
        parts.log_reader.write(name, time_ns, shown)

    def _on_unheard(self, name: str, _: int, unheard: emulated.UnheardInput) -> None:
        cli = self._parts.clis.get(name)
        if not cli or cli.has_booted:  # else it is greeted until it answers
            self.image_consoles.note_unheard(name, unheard.data)

    def _on_own_reset(self, name: str, time_ns: int, _: emulated.OwnReset) -> None:
        if name in self._parts.clis:
            self._on_power(name, time_ns, link.Reset())
        else:
            self._parts.outages.note_stop(name, time_ns)

    def _on_power(self, name: str, time_ns: int, change: link.Message) -> None:
        parts, is_on = self._parts, not isinstance(change, link.PowerOff)
        parts.changed.add(name)
        if cli := parts.clis.get(name):
            parts.log_reader.write(name, time_ns, cli.clear_terminal())
            cli.on_down(time_ns)
            cli.booting_since_ns = time_ns if is_on else None
        if time_ns:
            parts.log_reader.note(name, time_ns, _POWER_WORDS[type(change)])
        parts.rpl.on_power(name, time_ns)
        parts.routes.on_power(name, time_ns, is_on=is_on)
        self._commands.on_power(name)
        parts.typed.on_boot(name)
        parts.replies.on_down(name, time_ns)
        if not isinstance(change, link.PowerOn):
            parts.outages.note_stop(name, time_ns)
        (parts.outages.end if is_on else parts.outages.begin)(name, time_ns)
        if node := parts.nodes.get(name):
            node.on_down(time_ns)
            node.booting_since_ns = None
            if is_on and not node.console.is_on_board:
                self._commands.await_boot(node, time_ns)
        elif is_on and not cli:
            self._commands.await_shell(name, time_ns + _SHELL_READY_NS)

    def _on_fault(self, name: str, time_ns: int, fault: link.Fault) -> None:
        parts = self._parts
        image, chip = parts.simulation.images[name], parts.notices.chip_of(self._numbers[name])
        what = faults.describe_fault(fault, image, parts.scenario.nodes[name].busy_limit_ns, chip)
        parts.fail(name, time_ns, what)

    def _on_board_news(self, name: str, time_ns: int, news: BoardNews) -> None:
        self._parts.note(name, time_ns, news.event, news.what)
        self._board_news[name, news.what] += 1

    def _on_halted(self, _: str, __: int, halted: debugging.Halted) -> None:
        if self._parts.gdb:
            self._parts.gdb.on_halted(halted)
