"""The running air and hosts of one scenario."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from testbed.basics import list_names
from testbed.chips.catalogue import CHIPS, DEFAULT_CHIP
from testbed.errors import InputError, RunError
from testbed.plugins import SCHEMES
from testbed.scenario.model import (
    SERVER,
    ImageFirmware,
    Node,
    OpenThreadFirmware,
    ProbeFirmware,
    RcpFirmware,
    Scenario,
)
from testbed.scenario.model.extensions import scheme_named
from testbed.scenario.schema.thread.ram import check_ram
from testbed.simulation import air, images
from testbed.simulation.clocks import crystals
from testbed.simulation.connection import Connection, Envelope
from testbed.simulation.devices import Attachments
from testbed.simulation.footprint import footprint
from testbed.simulation.identity import derive, eui64, routable_address
from testbed.simulation.line import Line
from testbed.simulation.reuse.kept import Repeats
from testbed.simulation.usage import ANSWERS, Samples, Usage, read_samples, read_usage
from testbed.summary.moments import describe_moment
from testbed.toolchain import builds, rcp, renode_host, server_tls
from testbed.toolchain.added_schemes import AddedScheme
from testbed.wire import console, debugging, emulated, framing, link, reports, trace
from testbed.wire.layout import Rows
from testbed.wire.protocol import LINK

_MOST_CORES = 256

Numbers = NDArray[np.intp]  # of nodes
Answer = TypeVar("Answer", bound=link.Message)


@dataclass(frozen=True)
class Stepping:
    """How the work is split up. No result depends on it, and the tests vary it to show that."""

    cores: int | None = None  # that it may count on; or else it uses those that are idle
    renode_hosts: int = 1
    longest_advance_ns: int | None = None
    runs_on: bool = True  # or else the air stops for the controller on every second, and for every sample
    traces: bool = True  # without the observers' notes, only what is made of them is missing

    def __post_init__(self) -> None:
        if self.cores is not None and not (type(self.cores) is int and 1 <= self.cores <= _MOST_CORES):
            raise InputError(f"cores must be a whole number from 1 to {_MOST_CORES}, and not {self.cores!r}")


@dataclass(frozen=True)
class _Host:
    title: str
    program: builds.Program
    names: list[str]


def added_schemes(names: Iterable[str]) -> list[AddedScheme]:
    """Those of the named schemes that the built-in firmware lacks."""
    folders = {name: scheme_named(name).firmware for name in names}
    return [AddedScheme(name, folder, str(SCHEMES[name])) for name, folder in folders.items() if folder]


def built_image(node: Node, schemes: Iterable[str] = ()) -> Path:
    """Every node gets the scenario's schemes, because a flow may be added to any."""
    assert not isinstance(node.firmware, ImageFirmware)
    target: builds.Target = "native" if node.backend == "native" else DEFAULT_CHIP
    if isinstance(node.firmware, RcpFirmware):
        return rcp.firmware(target)
    if isinstance(node.firmware, ProbeFirmware):
        return builds.firmware(None, target).with_name("probe.elf")
    own = node.firmware
    return builds.firmware(
        own.tree,
        target,
        own.application,
        added_schemes(schemes),
        device=node.stack_device,
        config=own.config,
        defines=own.defines,
    )


def _files_of(node: Node, schemes: Iterable[str]) -> images.Files:
    if isinstance(node.firmware, ImageFirmware):
        return images.Files(tuple(file.path for file in node.firmware.files))
    return images.Files((built_image(node, schemes),))


def _images(scenario: Scenario, names: Iterable[str]) -> dict[str, images.Files]:
    """Each build is looked for once, however many nodes run it."""
    by_build: dict[object, images.Files] = {}
    by_node = {}
    for name in names:
        node = scenario.nodes[name]
        if (build := (node.firmware, node.backend, node.stack_device)) not in by_build:
            by_build[build] = _files_of(node, scenario.schemes)
        by_node[name] = by_build[build]
    return by_node


def _renode_program(cores: int | None) -> builds.Program:
    program = renode_host.program()
    return builds.Program(program.argv, {**program.env, "TESTBED_HOST_CORES": str(cores or 0)})


class Simulation:
    """Making one builds and checks all that it needs; entering it starts the process, with no node on."""

    def __init__(
        self, scenario: Scenario, stepping: Stepping | None = None, *, runs_nodes: bool = True
    ) -> None:
        self.scenario = scenario
        self.names = air.node_order(scenario)
        self.subnets: dict[str, int] = {}  # by node, where there are several border routers
        self.now_ns = 0
        self.start_ns: int | None = None  # of measuring; known a little before it
        self.next_event_ns = 0  # nothing happens sooner
        self.capture: Path | None = None
        self.repeats = Repeats.NONE
        self.is_answering = False  # its process runs, and no answer was left half read
        self.notice_counts: dict[tuple[emulated.NoticeCause, int, int], int] = {}  # by address and node
        self._new_addresses: dict[int, int] = {}
        self._stepping = stepping or Stepping()
        self.traces = self._stepping.traces
        self.can_run_on = self._stepping.runs_on
        self.attachments = Attachments(scenario)
        self._air_program = builds.air()
        self._server_is_secure = False
        self.images = _images(scenario, self.names if runs_nodes else [])
        self.footprints = {
            name: footprint(files.paths[0])
            for name, files in self.images.items()
            if isinstance((node := scenario.nodes[name]).firmware, OpenThreadFirmware)
            and node.backend != "native"
        }
        check_ram(scenario, {name: own.ram_bytes for name, own in self.footprints.items()})
        in_renode = [name for name in self.images if scenario.nodes[name].backend == "renode"]
        native = [name for name in self.images if name not in in_renode]  # a board's modem is one
        self._chips = {name: self._chip(name) for name in self.images}
        self._flash = {
            own: images.program(own) for own in dict.fromkeys(map(self._chips.__getitem__, in_renode))
        }
        count = min(self._stepping.renode_hosts, len(in_renode))
        self._hosts = [
            _Host("Renode", _renode_program(self._stepping.cores), in_renode[index::count])
            for index in range(count)
        ]
        if native:
            self._hosts.append(_Host("the native host", builds.native_host(), native))
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.is_answering = False
        self._cleanup.close()

    @property
    def soonest_ns(self) -> int:
        return self.now_ns + link.LOOKAHEAD_NS if self.now_ns else 0

    def send(self, node: int, message: link.Message, at_ns: int | None = None) -> None:
        """Without a time it happens as soon as it can: the nodes have run a little ahead."""
        soonest_ns = self.soonest_ns
        if at_ns is not None and at_ns < soonest_ns:
            raise ValueError(f"{message} comes too late for {at_ns} ns")
        at_ns = soonest_ns if at_ns is None else at_ns
        if isinstance(message, (debugging.Halt, debugging.SetTrap)):  # they hold at once
            at_ns = self.now_ns
        self.next_event_ns = min(self.next_event_ns, at_ns)
        self._air.send(message, node, at_ns)

    def send_to_wire(self, node: int, message: console.Message) -> None:
        """From a border router whose console the air does not read."""
        self.send(node, link.WireFrame(framing.encode(message)))

    def routable_address(self, name: str) -> bytes:
        return routable_address(self.scenario, name, self.subnets.get(name, 0))

    def is_wire_between(self, one: str, other: str) -> bool:
        return SERVER in (one, other) or self.subnets.get(one, 0) != self.subnets.get(other, 0)

    def run_until(self, time_ns: int, *, stops_at_news: bool = False) -> Iterator[Envelope]:
        """All that happens on the way. A fault stops it sooner; after `Halted`, send `Resume`."""
        self._air.send(link.RunUntil(stops_at_news), time_ns=time_ns)
        yield from self._until_reached()

    def run_on(
        self, time_ns: int, plan: reports.RunOn, take_samples: Callable[[Usage | Samples], None]
    ) -> Iterator[Envelope]:
        """As `run_until`, but news stops it at the next waypoint. `now_ns` follows those that it passes."""
        self._air.send(plan, time_ns=time_ns)
        answers: list[link.Message] = []
        for envelope in self._until_reached():
            if type(message := envelope.message) in ANSWERS:
                answers.append(message)
            elif type(message) is reports.Sampled:
                take_samples(read_samples(message, len(self.names), answers))
                answers = []
            elif type(message) is reports.SampledWhole:
                take_samples(read_usage(envelope.time_ns, len(self.names), answers))
                answers = []
            else:
                if type(message) is reports.Passed:
                    self.now_ns = envelope.time_ns
                yield envelope

    def usage(self, *, counts_ram: bool = False) -> Usage:
        self._air.send(link.Sample(counts_ram))
        answers = [answer.message for answer in self._until_reached()]
        return read_usage(self.now_ns, len(self.names), answers)

    def note_short_address(self, node: int, short_address: int) -> None:
        self._new_addresses[node] = short_address

    def tell_short_addresses(self) -> None:
        """Call it at set times: they decide whom a frame counts as meant for."""
        while self._new_addresses:
            node, short_address = self._new_addresses.popitem()
            self._air.send(link.UsesAddress(short_address), node)

    def last_arrivals(self) -> bytes:
        """Call it when the run is over: the air holds frames back while their receiver is in doubt."""
        self._air.send(link.LastArrivals())
        arrivals = self._receive().message
        assert isinstance(arrivals, link.Arrivals)
        return arrivals.rows

    def tell(self, message: link.Message) -> None:
        """For the air itself."""
        self._air.send(message)

    def ask(self, question: link.Message, kind: type[Answer]) -> Answer:
        """Of the air, while it stands."""
        was_answering, self.is_answering = self.is_answering, False
        self._air.send(question)
        answer = self._receive().message
        self.is_answering = was_answering
        assert isinstance(answer, kind)
        return answer

    def survey(self, least_snr_db: float, sources: Numbers, targets: Numbers) -> Rows:
        """The budgets between those nodes, in the order of their numbers."""
        sides = np.zeros(len(self.names), np.uint8)
        sides[sources] = 1
        sides[targets] |= 2
        self._air.send(link.Survey(least_snr_db, sides.tobytes()))
        budgets = self._receive().message
        assert isinstance(budgets, link.Budgets)
        return link.Budget.array(budgets.rows)

    def peek(self, node: int, address: int, count: int) -> bytes:
        """A node's memory. Looking changes nothing in the run."""
        was_answering, self.is_answering = self.is_answering, False
        self._air.send(debugging.Peek(address, count), node, self.now_ns)
        answer = self._receive().message
        self.is_answering = was_answering
        assert isinstance(answer, debugging.Peeked)
        return answer.data

    def _chip(self, name: str) -> ImageFirmware:
        """What its host runs."""
        if self.scenario.nodes[name].backend == "board":
            return ImageFirmware(builds.firmware(None, "native").with_name("modem.elf"), DEFAULT_CHIP)
        firmware = self.scenario.nodes[name].firmware
        if isinstance(firmware, ImageFirmware):
            return firmware
        return ImageFirmware(self.images[name].paths[0], DEFAULT_CHIP)

    def _start(self) -> None:
        scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="testbed-")))
        self.line = Line(
            self._air_program, [host.program for host in self._hosts], scratch, self.capture, self.repeats
        )
        self._air = Connection(self.line)
        self._cleanup.callback(self._air.close)
        if self._receive().message != link.Hello(LINK.version):
            raise RunError("the air speaks another version of the messages")
        hosts = {name: index for index, host in enumerate(self._hosts) for name in host.names}
        capture = self.line.capture
        air.describe_channel(self._air, self.scenario, hosts, capture, self._stepping.longest_advance_ns)
        self._add_nodes(scratch)

    def _add_nodes(self, scratch: Path) -> None:
        flash_files = {image: scratch / f"flash-{index}.bin" for index, image in enumerate(self._flash)}
        for image, file in flash_files.items():
            file.write_bytes(self._flash[image].flash)
        for number, (name, own) in enumerate(self._chips.items()):
            facts, changes = CHIPS[own.chip], own.changes
            node = link.AddNode(
                eui64=eui64(self.scenario, name),
                seed=derive(self.scenario.seed, "chip", name),
                is_modem=self.scenario.nodes[name].backend == "board",
                busy_limit_ns=self.scenario.nodes[name].busy_limit_ns,
                must_sleep=not isinstance(self.scenario.nodes[name].firmware, ImageFirmware),
                chip=own.chip.encode(),
                flash_bytes=changes.flash_bytes or len(facts.flash),
                instruction_sixteenths_ns=facts.instruction_sixteenths_ns(changes.cycles_per_instruction),
                path=bytes(flash_files.get(own, own.files[0].path)),
            )
            self._air.send(node, number)
            sleep, fast = crystals(self.scenario, name)
            self._air.send(emulated.SetDrift(sleep.error_ppm, fast.error_ppm), number)
            if own in self._flash and (settings := self._flash[own].settings):
                self._air.send(emulated.ProgramSettings(settings), number)
            if isinstance(self.scenario.nodes[name].firmware, ImageFirmware):
                port = emulated.ConsolePort[(own.console or "any").upper()]
                self._air.send(emulated.WatchConsoles(port), number)
            elif self.traces:
                self._air.send(trace.StartTracing(), number)
            for memory in changes.memories:
                self._air.send(emulated.AddMemory(memory.start, len(memory)), number)
            for register in changes.registers:
                self._air.send(emulated.FixRegister(*register), number)
            for device in self.attachments.messages(name, scratch):
                self._air.send(device, number)
        self.usage()  # returns once the hosts have made their nodes

    def flash_bytes(self, name: str) -> int | None:
        return flash.occupied_bytes if (flash := self._flash.get(self._chips[name])) else None

    def describe_address(self, name: str, address: int) -> str:
        """As "main (0x1a4)"."""
        return images.describe_address(self.images[name], address)

    def start_server(self, *, is_outside: bool = False) -> None:
        scenario = self.scenario
        rtt_ns = 0 if is_outside else scenario.server.rtt_ns
        seed = derive(scenario.seed, "wired network")
        self.send(0, link.AddServer(rtt_ns, self.routable_address(SERVER), seed, is_outside))
        for name in scenario.border_routers:
            self.send(self.names.index(name), link.AddBorderRouter(name in scenario.boards))

    def secure_server(self) -> None:
        """Gives it DTLS and TLS, which may have to be built first."""
        if not self._server_is_secure:
            self._server_is_secure = True
            self._air.send(link.LoadLibrary(bytes(server_tls.library())))

    def when(self, time_ns: int, *, for_logs: bool = False) -> str:
        """For messages: "at 12.500 s", from the start of measuring, or "in the warm-up, ..."."""
        return describe_moment(time_ns, self.start_ns, for_logs=for_logs)

    def _until_reached(self) -> Iterator[Envelope]:
        self.is_answering = False
        with self.line.streaming():
            while not isinstance((envelope := self._receive()).message, link.Reached):
                if isinstance(notice := envelope.message, emulated.NoticeCount):
                    self.notice_counts[notice.cause, notice.address, envelope.node] = notice.count
                else:
                    yield envelope
        self.now_ns, self.next_event_ns = envelope.time_ns, envelope.message.next_event_ns
        self.is_answering = True

    def _receive(self) -> Envelope:
        try:
            return self._air.receive()
        except OSError as error:
            raise self._lost(error) from error

    def _lost(self, error: OSError) -> RunError:
        self.is_answering = False
        if not (process := self.line.process):
            return RunError(f"the air process could not start: {error}")
        ending = process.describe_end()
        time_ns, host, node = process.whereabouts()
        moment = self.when(max(time_ns, self.now_ns), for_logs=True)
        if host is not None:
            work = "had its turn" if node is None else f"ran node {self.names[node]}"
            moment += f", while {self._hosts[host].title} {work}"
        return RunError(f"{moment}, the air process, which served {list_names(self.names)}, {ending}")
