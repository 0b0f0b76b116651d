"""Finds the text among what images send, and tells of a console that cannot be reached."""

from collections import defaultdict

from testbed.basics import list_names
from testbed.results.logs import Logs
from testbed.scenario.model import ImageFirmware, Scenario
from testbed.wire import emulated

_OTHER_BUILDS = (
    "Build it with the console on a UART or on RTT: ot-nrf528xx with UART_trans, Zephyr with "
    "`zephyr,console` on a UART, RIOT with stdio_uart, Contiki-NG for a board with a UART console"
)
_SHOWN_LINES = 3


class ImageConsoles:
    def __init__(self, scenario: Scenario, logs: Logs) -> None:
        self._logs = logs
        self._chosen = {
            name: node.firmware.console
            for name, node in scenario.nodes.items()
            if isinstance(node.firmware, ImageFirmware)
        }
        self._next_port: dict[str, int] = {}
        self._await_usb: list[str] = []
        self._unheard: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def expect_port(self, name: str, port: int) -> None:
        self._next_port[name] = port

    def sift(self, name: str, time_ns: int, data: bytes) -> bytes:
        """The whole lines of text in an image's output."""
        port = _port_name(self._next_port.pop(name, emulated.ConsolePort.UART0))
        return self._logs.sift(name, port, time_ns, data, is_logged=port.startswith(self._chosen[name] or ""))

    def note_wait_for_usb(self, name: str) -> None:
        self._await_usb.append(name)

    def note_unheard(self, name: str, data: bytes) -> None:
        self._unheard[name] |= dict.fromkeys(filter(None, data.decode(errors="replace").splitlines()))

    def warnings(self) -> list[str]:
        found = []
        if on_usb := sorted(filter(self._may_be_on_usb, self._await_usb)):
            found.append(
                f"{list_names(on_usb)} waited for USB, which is not modelled: a console on USB shows "
                f"nothing and takes no lines. {_OTHER_BUILDS}"
            )
        alike = defaultdict(list)
        for name, lines in sorted(self._unheard.items()):
            alike[tuple(lines), self._chosen.get(name)].append(name)
        for (texts, chosen), names in alike.items():
            more = f" and {len(texts) - _SHOWN_LINES} more" if len(texts) > _SHOWN_LINES else ""
            found.append(
                f"{list_names(names)} had no console open on {chosen or 'a UART or RTT'} when these lines "
                f"were typed: {', '.join(map(repr, texts[:_SHOWN_LINES]))}{more}"
            )
        return found

    def _may_be_on_usb(self, name: str) -> bool:
        """Many images look for a cable only to charge a battery. A debug log on RTT is no console."""
        spoken = self._logs.ports_with_text(name)
        is_elsewhere = any(port.startswith(self._chosen.get(name) or "uart") for port in spoken)
        return name in self._unheard or not is_elsewhere


def _port_name(number: int) -> str:
    channel = number - emulated.ConsolePort.RTT
    return f"rtt{channel}" if channel >= 0 else f"uart{number}"
