"""Stand-ins for boards: their ELF in a real-time Renode of its own, each behind a pseudo-terminal."""

import csv
import os
import select
import termios
import threading
import time
import tty
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from testbed.basics import MILLISECOND, SECOND
from testbed.boards.line import BAUD_RATE
from testbed.errors import InputError
from testbed.scenario.model import Scenario
from testbed.scenario.syntax.spelling import unknown
from testbed.simulation.real_time import RealTimeSimulation
from testbed.wire import link

_SAMPLE_NS = 100 * MILLISECOND
_WAIT_S = 0.1
_ACTIONS = ("unplug", "plug", "reset")


class _Terminal:
    """Its name stays the same from one plugging to the next, as under /dev/serial/by-id."""

    def __init__(self, name: Path, simulation: RealTimeSimulation, number: int) -> None:
        self._name = name
        self._ours, self._theirs = os.openpty()  # ours would fail while nobody holds theirs
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        name.symlink_to(os.ttyname(self._theirs))
        self._stop = threading.Event()
        self._reader = threading.Thread(target=self._read, args=(simulation, number), daemon=True)
        self._reader.start()

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # nobody reads
            if self._has_right_rate:
                os.write(self._ours, data)

    def close(self) -> None:
        self._name.unlink()
        self._stop.set()
        self._reader.join()
        os.close(self._ours)
        os.close(self._theirs)

    @property
    def _has_right_rate(self) -> bool:
        return bool(termios.tcgetattr(self._theirs)[5] == getattr(termios, f"B{BAUD_RATE}"))

    def _read(self, simulation: RealTimeSimulation, number: int) -> None:
        while not self._stop.is_set():
            if select.select([self._ours], [], [], _WAIT_S)[0]:
                data = os.read(self._ours, 4096)
                if self._has_right_rate:
                    simulation.post(partial(simulation.send, number, link.ConsoleInput(data)))


class StandIns:
    """The folder gets a port for each node, `bench.yaml`, and the emulator's own counts in `usage.csv`."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._simulation = RealTimeSimulation(scenario)
        self._folder = folder.absolute()
        self._terminals: dict[int, _Terminal] = {}

    def order(self, line: str) -> None:
        """From any thread: such as "unplug c"."""
        action, _, name = line.strip().partition(" ")
        for kind, word, known in (("action", action, _ACTIONS), ("node", name, self._simulation.names)):
            if word not in known:
                raise InputError(unknown(kind, word, known))
        number = self._simulation.names.index(name)
        self._simulation.post(partial(self._carry_out, action, number))

    def serve(self, stop: threading.Event, ready: threading.Event) -> None:
        with closing(self), self._simulation as simulation, (self._folder / "usage.csv").open("w") as file:
            table = csv.writer(file)
            table.writerow(("unix_time_s", "time_s", "node", "radio_on_s", "cpu_on_s"))
            for number in range(len(simulation.names)):
                self._carry_out("plug", number)
            ports = "".join(f'  "{name}": "{self._folder / name}"\n' for name in simulation.names)
            (self._folder / "bench.yaml").write_text(f"boards:\n{ports}")
            self._run_until(SECOND)  # Renode is slow at first, while it translates the code
            simulation.follow_wall_clock()
            ready.set()
            while not stop.is_set():
                self._run_until(simulation.now_ns + _SAMPLE_NS)
                usage, now_s = simulation.usage(), time.time()
                for name, radio_ns, busy_ns in zip(
                    simulation.names, usage.rx_ns + usage.tx_ns, usage.busy_ns, strict=True
                ):
                    table.writerow((now_s, usage.time_ns / SECOND, name, radio_ns / SECOND, busy_ns / SECOND))
                file.flush()

    def close(self) -> None:
        while self._terminals:
            self._terminals.popitem()[1].close()

    def _run_until(self, time_ns: int) -> None:
        for number, _, message in self._simulation.run_until(time_ns):
            if isinstance(message, link.ConsoleOutput) and number in self._terminals:
                self._terminals[number].write(message.data)

    def _carry_out(self, action: str, number: int) -> None:
        if action == "plug" and number not in self._terminals:
            name = self._folder / self._simulation.names[number]
            self._terminals[number] = _Terminal(name, self._simulation, number)
            self._simulation.send(number, link.PowerOn())
        elif action == "unplug" and number in self._terminals:
            self._terminals.pop(number).close()
            self._simulation.send(number, link.PowerOff())
        elif action == "reset":
            self._simulation.send(number, link.Reset())
