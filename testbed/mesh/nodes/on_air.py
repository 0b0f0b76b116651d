"""Follows the frames of nodes whose firmware is not ours, and learns the addresses that they send with."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from testbed.basics import SECOND
from testbed.results.capture import LATEST_ROW_S, Decrypter, GrowingCapture, source_address
from testbed.scenario.model import ImageFirmware, OpenThreadFirmware, RcpFirmware
from testbed.simulation.identity import eui64, network_keys
from testbed.simulation.simulation import Simulation
from testbed.wire import link
from testbed.wire.layout import Rows

EXTENDED, SHORT = 8, 2  # an address's bytes
_DATA = 1
_BARE_ACK_BYTES = 5  # so short a frame has no address
_UNASSIGNED_SHORT = 0xFFFE

_Row = tuple[int, int, int, int]  # the frame's number, its time, its sender and its receiver


class Frame(NamedTuple):
    time_ns: int
    sender: str
    psdu: bytes


class OnAir:
    def __init__(self, simulation: Simulation, capture: Path) -> None:
        self.on_sent: list[Callable[[Frame], None]] = []
        self.later_network_keys: list[bytes] = []  # in the order in which the mesh got them
        self._on_data: dict[str, list[Callable[[Frame], None]]] = {}  # by the node that it is delivered to
        self._simulation = simulation
        self._capture = GrowingCapture(capture)
        self._numbers = {name: number for number, name in enumerate(simulation.names)}
        self._is_sender_followed, self._is_receiver_followed = np.zeros((2, link.NO_NODE + 1), bool)
        self.follows_any = False
        self._sent: list[_Row] = []  # whose frames are still to be read
        self._heard: list[_Row] = []
        self._history: defaultdict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
        self._owners: dict[tuple[int, int], tuple[int, str]] = {}  # with the time of the last use
        for name, node in simulation.scenario.nodes.items():
            own = node.firmware
            if isinstance(own, (ImageFirmware, RcpFirmware)) or (
                isinstance(own, OpenThreadFirmware) and own.application
            ):
                self.follow(name)

    def decrypter(self) -> Decrypter:
        """For the frames of every network, also under the keys that are yet to come."""
        return Decrypter(*network_keys(self._simulation.scenario), later_keys=self.later_network_keys)

    def follow(self, name: str) -> None:
        self._is_sender_followed[self._numbers[name]] = self.follows_any = True

    def listen(self, name: str, on_data: Callable[[Frame], None]) -> None:
        self._is_receiver_followed[self._numbers[name]] = self.follows_any = True
        self._on_data.setdefault(name, []).append(on_data)

    def note_address(self, name: str, time_ns: int, address: int) -> None:
        """The node has been given another extended address."""
        history = self._history[name, EXTENDED]
        if not history:
            history.append((0, eui64(self._simulation.scenario, name)))
        insort(history, (time_ns, address))

    def eui64(self, name: str, time_ns: int = link.NEVER_NS) -> int:
        """The extended address that it sent with then, or the one that it was given if it never used any."""
        if not (history := self._history.get((name, EXTENDED))):
            return eui64(self._simulation.scenario, name)
        return history[max(0, bisect(history, (time_ns + 1, 0)) - 1)][1]

    def short_address(self, name: str) -> int | None:
        """The last that it sent with."""
        return history[-1][1] if (history := self._history.get((name, SHORT))) else None

    def owner(self, size_bytes: int, address: int) -> str | None:
        """The node that last sent with it."""
        return found[1] if (found := self._owners.get((size_bytes, address))) else None

    def take(self, packed: bytes) -> None:
        """Rows of arrivals. A frame whose receiver was in doubt comes later than those that followed it."""
        if not self.follows_any:
            return
        rows = link.Arrival.array(packed)
        is_sent = self._is_sender_followed[rows["sender"]] & (rows["size_bytes"] > _BARE_ACK_BYTES)
        is_sent[1:] &= rows["frame"][1:] != rows["frame"][:-1]  # a broadcast has a row for each hearer
        self._sent += _listed(rows, is_sent)
        if self._on_data:
            is_data = (rows["frame_type"] == _DATA) & (rows["fate"] == link.Fate.DELIVERED)
            self._heard += _listed(rows, is_data & self._is_receiver_followed[rows["receiver"]])

    def catch_up(self, captured_frames: int | None) -> None:
        """Reads the frames of those rows, as far as the capture has them, or had that many."""
        if not (rows := self._sent + self._heard):
            return
        most = max(rows)[0] if captured_frames is None else min(max(rows)[0], captured_frames)
        self._capture.read_up_to(most, min(rows)[1] // SECOND - LATEST_ROW_S)
        psdus, names = self._capture.psdus, self._simulation.names
        sent, self._sent = self._sent, [row for row in self._sent if row[0] > self._capture.count]
        heard, self._heard = self._heard, [row for row in self._heard if row[0] > self._capture.count]
        for number, time_ns, sender, _ in sent:
            if number in psdus:
                self._learn(frame := Frame(time_ns, names[sender], psdus[number]))
                for on_sent in self.on_sent:
                    on_sent(frame)
        for number, time_ns, sender, receiver in heard:
            for on_data in self._on_data[names[receiver]] if number in psdus else ():
                on_data(Frame(time_ns, names[sender], psdus[number]))

    def _learn(self, frame: Frame) -> None:
        size_bytes, address = source = source_address(frame.psdu)
        if not size_bytes or (size_bytes == SHORT and address >= _UNASSIGNED_SHORT):
            return
        self._owners[source] = max(self._owners.get(source, (0, "")), (frame.time_ns, frame.sender))
        history = self._history[frame.sender, size_bytes]
        place = bisect(history, (frame.time_ns, address))
        if not history or history[max(0, place - 1)][1] != address:
            insort(history, (frame.time_ns, address))


def _listed(rows: Rows, is_wanted: NDArray[np.bool_]) -> Iterator[_Row]:
    columns = (rows[name][is_wanted].tolist() for name in ("frame", "time_ns", "sender", "receiver"))
    return zip(*columns, strict=True)
