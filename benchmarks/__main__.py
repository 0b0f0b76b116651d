"""Prints the table of docs/performance.md."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click

from benchmarks import layouts, main_loop, otns, scripts
from benchmarks.lockstep import lockstep_speed
from benchmarks.measure import Measurement, measure, measure_command
from testbed.toolchain.builds import source_root

Row = tuple[str, str, str]  # the case, what was measured, and what it is compared with
Peer = tuple[Path, Path] | None

_NO_PEER = "OTNS was not given"


def _three_hops(backend: str, duration_s: int) -> Measurement:
    flows = {"upload": {"from": "n3", "to": "n0", "protocol": "tcp"}}
    scenario = {
        "duration": f"{duration_s}s",
        "flows": flows,
        **layouts.as_scenario(layouts.LINE, layouts.LINE_RANGE),
    }
    return measure(scenario, "--backend", backend)


@cache
def _otns_three_hops(peer: tuple[Path, Path]) -> tuple[float, float]:
    return otns.three_hop_speed(*peer, duration_s=60)


def three_hops(peer: Peer) -> Iterator[Row]:
    for backend, duration_s in (("renode", 120), ("native", 600)):
        speed = _three_hops(backend, duration_s).speed
        beside = _NO_PEER
        if peer:
            theirs, goodput_kbps = _otns_three_hops(peer)
            beside = f"{speed / theirs:.1f} x OTNS ({theirs:.1f} x real time, at {goodput_kbps:.0f} kb/s)"
        yield f"Three hops, saturated TCP, {backend}", f"{speed:.1f} x real time", beside


def idle(_: Peer) -> Iterator[Row]:
    ours = measure({"duration": "30min", "topology": {"grid": [5, 3], "spacing": 30}})
    with tempfile.TemporaryDirectory() as folder:
        stock = lockstep_speed(Path(folder), machines=15)
    beside = f"{ours.speed / stock:.0f} x stock Renode's lockstep ({stock:.2f} x real time)"
    yield "15 idle routers, renode", f"{ours.speed:.0f} x real time, {ours.peak_mb:.0f} MB", beside


def polling(_: Peer) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        image = main_loop.build(Path(folder))
        skipped, whole = main_loop.speed(image, duration_s=600), main_loop.speed(image, 2, runs_spins=True)
    beside = f"{skipped / whole:.0f} x the speed with every round run ({whole:.2f} x real time)"
    yield f"{main_loop.NODES} nodes that never sleep, renode", f"{skipped:.0f} x real time", beside


def start_up(_: Peer) -> Iterator[Row]:
    scenario = {"duration": "1ms", "warmup": "0s", "topology": {"line": 4, "spacing": 30}}
    yield "Start-up of four nodes, renode", f"{measure(scenario).wall_s:.1f} s for the whole command", ""


def grid(peer: Peer) -> Iterator[Row]:
    timing = {"duration": "600s", "warmup": "0s", "join": "together"}  # as OTNS starts them
    ours = measure({**timing, **layouts.as_scenario(layouts.GRID, layouts.GRID_RANGE)}, "--backend", "native")
    beside = _NO_PEER
    if peer:
        theirs_s = otns.grid_cpu_s(*peer, duration_s=600)
        beside = f"{theirs_s / ours.cpu_s:.1f} x OTNS ({theirs_s:.0f} CPU s)"
    yield "A grid of 100 routers forming for 600 s, native", f"{ours.cpu_s:.1f} CPU s", beside


def hundred(_: Peer) -> Iterator[Row]:
    scenario: dict[str, Any] = {
        "duration": "120s",
        "topology": [
            {"grid": [3, 3], "spacing": 30, "prefix": "r"},
            {"random": 91, "area": [60, 60], "group": "sensors"},
        ],
        "groups": {"sensors": {"role": "sleepy"}},
        "flows": {"pings": {"from": "sensors", "to": "r4", "protocol": "ping", "traffic": {"every": "1min"}}},
    }
    ours = measure(scenario)
    yield (
        "100 nodes, 91 polling each second, renode",
        f"{ours.speed:.1f} x real time, {ours.peak_mb:.0f} MB",
        "",
    )


def thousand(_: Peer) -> Iterator[Row]:
    ours = measure(source_root() / "scenarios" / "thousand-nodes.yaml")
    settled_s = ours.summary["startup_s"] + ours.summary["warmup_wall_s"]
    result = f"settled in {settled_s:.0f} s, then {ours.speed:.0f} x real time, {ours.peak_mb:.0f} MB"
    yield "1,000 nodes, 975 sleepy, native", result, ""


def sense_and_send(_: Peer) -> Iterator[Row]:
    for backend, duration in (("renode", "20min"), ("native", "6h")):
        example = source_root() / "scenarios" / "sense-and-send.yaml"
        ours = measure(example, "--backend", backend, "--set", f"duration={duration}")
        yield f"Sense-and-send, 15 nodes, {backend}", f"{ours.speed:.0f} x real time", ""


def scaling(_: Peer) -> Iterator[Row]:
    for backend, duration_s in (("renode", 100), ("native", 1000)):
        short, long = _three_hops(backend, duration_s), _three_hops(backend, 10 * duration_s)
        result = f"{long.summary['wall_s'] / short.summary['wall_s']:.1f} x the host time"
        yield (
            f"Ten times {duration_s} s, {backend}",
            result,
            f"{short.peak_mb:.0f} MB, then {long.peak_mb:.0f} MB",
        )


def check(_: Peer) -> Iterator[Row]:
    for title, layout in (
        ("25 of them routers", layouts.sensors),
        ("all routers, spread out", layouts.spread_routers),
        ("all routers, in one another's range", layouts.packed_routers),
    ):
        small, large = (measure_command("check", layout(count), look_every_s=0.02) for count in (500, 5000))
        yield (
            f"`check` of 5,000 nodes, {title}",
            f"{large.wall_s:.1f} s, {large.cpu_s:.1f} CPU s, {large.peak_mb:.0f} MB",
            f"{large.wall_s / small.wall_s:.1f} x the time of 500, "
            f"{large.cpu_s / small.cpu_s:.1f} x its CPU time",
        )


def tests(_: Peer) -> Iterator[Row]:
    scripts.quiet_walls_s()  # so that no build is timed
    tests_s, commands_s = scripts.tests_wall_s(), scripts.commands_wall_s()
    beside = f"{tests_s / commands_s:.2f} x the time of {scripts.TESTS} `testbed run`s ({commands_s:.1f} s)"
    yield f"{scripts.TESTS} pytest tests of four nodes, native", f"{tests_s:.1f} s", beside
    walls_s = scripts.quiet_walls_s()
    result = f"`until` {walls_s['until']:.2f} s, `wait_for` {walls_s['wait_for']:.2f} s"
    yield (
        f"A quiet wait of {scripts.QUIET_S} s, nine nodes, native",
        result,
        f"`advance` {walls_s['advance']:.2f} s",
    )


_CASES: dict[str, Callable[[Peer], Iterator[Row]]] = {
    case.__name__.replace("_", "-"): case
    for case in (
        *(three_hops, idle, polling, start_up, grid, hundred, thousand),
        *(sense_and_send, scaling, check, tests),
    )
}
_PROGRAM = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(list(_CASES)))
@click.option("--otns", "peer", nargs=2, type=_PROGRAM, metavar="OTNS OT_CLI_FTD", help="Time this OTNS too.")
def main(cases: tuple[str, ...], peer: Peer) -> None:
    """Runs the named cases, or all. Keep the machine otherwise idle."""
    click.echo("| Case | Result | Compared |\n|---|---|---|")
    for name in cases or _CASES:
        for row in _CASES[name](peer):
            click.echo(f"| {' | '.join(row)} |")


main()
