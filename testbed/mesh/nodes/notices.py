"""Gathers what the nodes did that their models cannot vouch for: one warning for each register."""

from collections import defaultdict

from testbed.basics import list_names
from testbed.simulation.images import describe_address
from testbed.simulation.simulation import Simulation
from testbed.wire.emulated import Notice, NoticeCause

_WORDINGS = {
    NoticeCause.UNMODELLED_REGISTER: "used the register at {address:#010x}, which is not modelled",
    NoticeCause.UNMODELLED_RADIO_MODE: (
        "set the radio register at {address:#010x} to other than IEEE 802.15.4"
    ),
    NoticeCause.RADIO_WITHOUT_CRYSTAL: (
        "used the radio without the crystal oscillator, which a real chip needs"
    ),
    NoticeCause.WATCHDOG_RESET: "let the watchdog reset the chip",
    NoticeCause.UNMODELLED_DEVICE_COMMAND: "sent a device the command {address:#04x}, which is not modelled",
}


class Notices:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._numbers: defaultdict[tuple[NoticeCause, int], list[int]] = defaultdict(list)
        self._places: dict[tuple[NoticeCause, int], str] = {}

    def add(self, number: int, notice: Notice) -> None:
        if notice.cause == NoticeCause.HARMLESS_REGISTER:
            return
        key = (notice.cause, notice.address)
        self._numbers[key].append(number)
        if key not in self._places:
            image = self._simulation.images[self._simulation.names[number]]
            self._places[key] = describe_address(image, notice.pc)

    def warnings(self) -> list[str]:
        found = []
        for (cause, address), numbers in self._numbers.items():
            names = list_names([self._simulation.names[number] for number in sorted(numbers)])
            count = sum(self._simulation.notice_counts.get((cause, address, n), 1) for n in numbers)
            times = "once" if count == 1 else f"{count} times"
            what = _WORDINGS[cause].format(address=address)
            found.append(f"{names} {what}, in {self._places[cause, address]}, {times}")
        return found
