"""Runs small bare-metal programs as nodes, on Renode and the real air.

One ELF holds many programs. A node finds the address of its own, and an argument, in its device ID.
"""

import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from testbed.basics import MILLISECOND, SECOND
from testbed.chips.catalogue import CHIPS
from testbed.energy.charge import ChargeMeter, current_ua
from testbed.scenario.model import ImageFirmware, Link, Node, Scenario
from testbed.simulation.simulation import Simulation
from testbed.toolchain import builds, packages, system
from testbed.wire import debugging, emulated, generate, link

FIRMWARE = Path(__file__).parent / "firmware"
NODES = builds.source_root() / "nodes"
TICKS_PER_US = 16
BOOT_US = 0.5  # the bench's timers start after some 20 instructions
HARMLESS = emulated.NoticeCause.HARMLESS_REGISTER
NOT_THE_CHIPS = (link.Arrivals, link.Switches, link.PowerOn, link.PowerOff, link.Reset)


def about_us(expected):
    """Allows for the few instructions between a program's look at the time and its next write."""
    return pytest.approx(expected, abs=0.75)


class Image:
    def __init__(self, folder, sources, script=FIRMWARE / "bench.ld", options=(), chip="nrf52840"):
        self.chip = chip
        system.require(system.ARM_COMPILER)
        for name, text in generate.sources().items():
            (folder / name).write_text(text)
        mdk = packages.nrf_headers() / "nordic/nrfx/bsp/stable/mdk"
        headers = [packages.nrf_headers() / "arm/CMSIS_5/CMSIS/Core/Include", mdk, mdk / "nrf52/nrf52840"]
        self.path = folder / "programs.elf"
        command = [
            *(
                "arm-none-eabi-gcc",
                f"-mcpu={CHIPS[chip].core.lower()}",
                "-std=c2x",
                "-Os",
                "-Wall",
                "-Wextra",
                "-Werror",
            ),
            *("--specs=nano.specs", "-nostartfiles", f"-T{script}", f"-I{NODES}", f"-I{folder}", *options),
            *(f"-isystem{header}" for header in headers),
        ]
        subprocess.run([*command, *(FIRMWARE / source for source in sources), "-o", self.path], check=True)
        with self.path.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            self._symbols = {symbol.name: (symbol["st_value"], symbol["st_size"]) for symbol in symbols}

    def span(self, name):
        start, size = self._symbols[name]
        return range(start & ~1, (start & ~1) + size)

    def address(self, name):
        return self.span(name).start


@dataclass
class Program:
    function: str
    argument: int = 0  # 24 bits
    inputs: list[tuple[int, link.Message]] = field(default_factory=list)  # with their times in ns
    busy_limit_ns: int = SECOND
    image: Image | None = None  # None: the run's


@dataclass
class Outcome:
    device_id: int
    messages: list[tuple[int, link.Message]] = field(default_factory=list)
    busy_ns: float = 0
    rx_ns: float = 0
    tx_ns: float = 0
    current_ua: float = 0
    notice_counts: dict[int, int] = field(default_factory=dict)  # by address
    harmless: set[int] = field(default_factory=set)  # addresses that are not modelled, and cannot matter

    def sent(self, kind):
        return [(time_ns, message) for time_ns, message in self.messages if isinstance(message, kind)]

    @property
    def reports(self):
        """The values that the program gave to `report`, by name."""
        reports = defaultdict(list)
        for line in b"".join(output.data for _, output in self.sent(link.ConsoleOutput)).splitlines():
            name, is_report, value = line.decode().partition("=")
            if is_report:
                reports[name].append(int(value, 16))
        return dict(reports)

    def __getitem__(self, name):
        (value,) = self.reports[name]
        return value

    def us(self, name):
        """A reported time; None for an event that never came."""
        return self[name] / TICKS_PER_US if self[name] else None


def run(image, programs, *, losses_db=None, until_ns=30 * MILLISECOND, seed=1, on_halt=None):
    """Powers all nodes at time zero. A node hears only those that `losses_db` names: {(from, to): dB}."""
    nodes = {
        name: Node(
            firmware=ImageFirmware((program.image or image).path, (program.image or image).chip),
            eui64=index << 56
            | program.argument << 32
            | (program.image or image).address(program.function)
            | 1,
            busy_limit_ns=program.busy_limit_ns,
            drift_ppm=0,
        )
        for index, (name, program) in enumerate(programs.items())
    }
    links = tuple(Link(*ends, loss_db) for ends, loss_db in (losses_db or {}).items())
    scenario = Scenario(duration_ns=until_ns, sample_every_ns=SECOND, nodes=nodes, links=links, seed=seed)
    with Simulation(scenario) as simulation:
        outcomes = {name: Outcome(nodes[name].eui64) for name in simulation.names}
        for number, name in enumerate(simulation.names):
            for time_ns, message in [(0, link.PowerOn()), *programs[name].inputs]:
                simulation.send(number, message, time_ns)
        while simulation.now_ns < until_ns:  # a fault ends a step early
            for number, time_ns, message in simulation.run_until(until_ns):
                if isinstance(message, emulated.Notice) and message.cause == HARMLESS:
                    outcomes[simulation.names[number]].harmless.add(message.address)
                elif not isinstance(message, NOT_THE_CHIPS):
                    outcomes[simulation.names[number]].messages.append((time_ns, message))
                if isinstance(message, debugging.Halted):
                    on_halt(simulation)
                    simulation.send(number, debugging.Resume())
        usage = simulation.usage()
    for (cause, address, number), count in simulation.notice_counts.items():
        if cause != HARMLESS:
            outcomes[simulation.names[number]].notice_counts[address] = count
    currents_ua = current_ua(ChargeMeter([nodes[name] for name in outcomes]).totals(usage))
    for outcome, *spent in zip(
        outcomes.values(), usage.busy_ns, usage.rx_ns, usage.tx_ns, currents_ua, strict=True
    ):
        outcome.busy_ns, outcome.rx_ns, outcome.tx_ns, outcome.current_ua = spent
    return outcomes


def complaints(outcomes):
    """The faults and notices, by node."""
    found = {name: outcome.sent((link.Fault, emulated.Notice)) for name, outcome in outcomes.items()}
    return {name: messages for name, messages in found.items() if messages}
