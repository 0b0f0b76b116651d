"""The cases in which this code is set beside the release, and beside OTNS."""

import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import layouts, otns
from benchmarks.measure import Effort, Measurement, Written, measure, measure_command
from benchmarks.release import RELEASE, Version, release, today
from benchmarks.shares import firmware_share
from testbed.toolchain.builds import source_root

_BACKENDS = ("native", "renode")
_STARTS = 5


class Row(NamedTuple):
    case: str
    today: str
    release: str = ""
    gain: str = ""
    firmware: str = ""
    note: str = ""


HEADINGS = Row("Case", "Today", RELEASE, "Gain", "Firmware's share", "Also")


@dataclass(frozen=True)
class Given:
    """What the user built, and the project does not."""

    otns: tuple[Path, Path] | None  # the simulator, and its node
    contiki: tuple[Path, Path] | None  # rpl-udp's server, and its client


@cache
def _versions() -> tuple[Version, Version]:
    """With all that they need built, so that no build is timed."""
    versions = today(), release()
    for version in versions:
        for backend in _BACKENDS:
            measure(layouts.first_second(), "--backend", backend, version=version)
    return versions


def _both(scenario: Written, *options: str) -> tuple[Measurement, Measurement]:
    ours, theirs = (measure(scenario, *options, version=version) for version in _versions())
    return ours, theirs


def _example(name: str) -> Path:
    """The release's own file, which both can read."""
    return release().root / "scenarios" / f"{name}.yaml"


def _share(scenario: Written, *options: str) -> str:
    return f"{100 * firmware_share(scenario, *options):.0f} %" if shutil.which("perf") else "needs perf"


def _speeds(case: str, ours: Measurement, theirs: Measurement) -> Row:
    speeds = [f"{each.speed:.1f} x real time" for each in (ours, theirs)]
    return Row(case, speeds[0], speeds[1], _gain(ours.speed / theirs.speed))


def _times(case: str, ours_s: float, theirs_s: float) -> Row:
    return Row(case, f"{ours_s:.2f} s", f"{theirs_s:.2f} s", _gain(theirs_s / ours_s))


def _gain(times: float) -> str:
    return f"{times:.1f} x"


def _memories(ours: Effort, theirs: Effort) -> str:
    return f"{ours.peak_mb:,.0f} MB, against {theirs.peak_mb:,.0f} MB"


def three_hops(given: Given) -> Iterator[Row]:
    peer = otns.three_hop_speed(*given.otns, duration_s=60) if given.otns else None
    for backend, duration_s in (("native", 600), ("renode", 120)):
        scenario = layouts.three_hops(duration_s, backend)
        ours, theirs = _both(scenario)
        note = "OTNS was not given"
        if peer:
            speed, goodput_kbps = peer
            note = f"{_gain(ours.speed / speed)} OTNS ({speed:.1f} x real time, at {goodput_kbps:.0f} kb/s)"
        row = _speeds(f"Three saturated hops, {backend}", ours, theirs)
        yield row._replace(firmware=_share(scenario), note=note)


def grid(given: Given) -> Iterator[Row]:
    timing = {"duration": "600s", "warmup": "0s", "join": "together"}  # as OTNS starts them
    scenario = timing | layouts.as_scenario(layouts.GRID, layouts.GRID_RANGE)
    ours, theirs = _both(scenario, "--backend", "native")
    note = "OTNS was not given"
    if given.otns:
        peer_s = otns.grid_cpu_s(*given.otns, duration_s=600)
        note = f"{_gain(peer_s / ours.cpu_s)} OTNS ({peer_s:.0f} s)"
    row = _times("100 routers forming for 600 s, native, CPU time", ours.cpu_s, theirs.cpu_s)
    yield row._replace(firmware=_share(scenario, "--backend", "native"), note=note)


def sense_and_send(_: Given) -> Iterator[Row]:
    example, options = _example("sense-and-send"), ("--backend", "renode", "--set", "duration=20min")
    row = _speeds("Sense-and-send, renode", *_both(example, *options))
    yield row._replace(firmware=_share(example, *options))


def day(_: Given) -> Iterator[Row]:
    example, options = _example("sense-and-send"), ("--backend", "native", "--set")
    ours, theirs = _both(example, *options, "duration=24h")
    row = _times("Sense-and-send, native, the whole command for a day", ours.wall_s, theirs.wall_s)
    yield row._replace(firmware=_share(example, *options, "duration=3h"), note=_memories(ours, theirs))


def contiki(given: Given) -> Iterator[Row]:
    for count, duration_s in ((10, 600), (50, 60)):
        case = f"Contiki-NG's rpl-udp on {count} CC2538s"
        if not given.contiki:
            yield Row(case, "its images were not given")
            continue
        scenario = layouts.rpl_udp(count, duration_s, *given.contiki)
        ours, theirs = _both(scenario)
        yield _speeds(case, ours, theirs)._replace(firmware=_share(scenario), note=_memories(ours, theirs))


def thousand(_: Given) -> Iterator[Row]:
    example = _example("thousand-nodes")
    ours, theirs = _both(example)
    row = _times("1,000 nodes, native, the whole command", ours.wall_s, theirs.wall_s)
    yield row._replace(firmware=_share(example), note=_memories(ours, theirs))
    yield _speeds("The same, once formed", ours, theirs)


def five_thousand(_: Given) -> Iterator[Row]:
    """The release has one network to a scenario."""
    ours = measure(source_root() / "scenarios" / "five-thousand-nodes.yaml")
    forming = ours.summary["warmup_s"] / ours.summary["warmup_wall_s"]
    note = f"{forming:.1f} x real time while forming; {ours.wall_s:.0f} s in all; {ours.peak_mb:,.0f} MB"
    yield Row("5,000 nodes in five meshes, native", f"{ours.speed:.1f} x real time", note=note)


def sweep(_: Given) -> Iterator[Row]:
    scenario: dict[str, Any] = layouts.hundred(duration_s=30) | {
        "events": [{"name": "loss", "packet_loss": {"node": "r4", "rate": "0%"}}],
        "sweep": {"events.loss.packet_loss.rate": [f"{percent}%" for percent in range(20)]},
    }

    def wall_s(backend: str, version: Version) -> float:
        with tempfile.TemporaryDirectory() as folder:
            options = ("--backend", backend, "--out", f"{folder}/out")
            return measure_command("sweep", scenario, *options, version=version).wall_s

    for backend in _BACKENDS:
        ours_s, theirs_s = (wall_s(backend, version) for version in _versions())
        yield _times(f"20 points of 30 s on one mesh of 100, {backend}", ours_s, theirs_s)


def start_up(_: Given) -> Iterator[Row]:
    def first_second_s(run: Measurement) -> float:
        return next(after_s for after_s, line in run.lines if "1 of 1 s simulated" in line)

    for backend in _BACKENDS:
        runs = list(
            zip(*(_both(layouts.first_second(), "--backend", backend) for _ in range(_STARTS)), strict=True)
        )
        firsts_s = (statistics.median(map(first_second_s, each)) for each in runs)
        ours_s, theirs_s = (statistics.median(run.wall_s for run in each) for each in runs)
        row = _times(f"From the command to the first simulated second, {backend}", *firsts_s)
        yield row._replace(note=f"the whole command takes {ours_s:.2f} s, against {theirs_s:.2f} s")


CASES: tuple[Callable[[Given], Iterator[Row]], ...] = (
    *(three_hops, grid, sense_and_send, day, contiki),
    *(thousand, five_thousand, sweep, start_up),
)
