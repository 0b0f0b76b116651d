"""The cases in which only this code is timed."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import layouts, main_loop, scripts
from benchmarks.lockstep import lockstep_speed
from benchmarks.measure import measure, measure_command

Row = tuple[str, str, str]

HEADINGS = ("Case", "Result", "Compared")


def idle() -> Iterator[Row]:
    ours = measure({"duration": "30min", "topology": {"grid": [5, 3], "spacing": 30}})
    with tempfile.TemporaryDirectory() as folder:
        stock = lockstep_speed(Path(folder), machines=15)
    beside = f"{ours.speed / stock:.0f} x stock Renode's lockstep ({stock:.2f} x real time)"
    yield "15 idle routers, renode", f"{ours.speed:.0f} x real time, {ours.peak_mb:.0f} MB", beside


def polling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        image = main_loop.build(Path(folder))
        skipped, whole = main_loop.speed(image, duration_s=600), main_loop.speed(image, 2, runs_spins=True)
    beside = f"{skipped / whole:.0f} x the speed with every round run ({whole:.2f} x real time)"
    yield f"{main_loop.NODES} nodes that never sleep, renode", f"{skipped:.0f} x real time", beside


def hundred() -> Iterator[Row]:
    ours = measure(layouts.hundred(duration_s=120))
    result = f"{ours.speed:.1f} x real time, {ours.peak_mb:.0f} MB"
    yield "100 nodes, 91 polling each second, renode", result, ""


def scaling() -> Iterator[Row]:
    for backend, duration_s in (("renode", 100), ("native", 1000)):
        short, long = (measure(layouts.three_hops(times * duration_s, backend)) for times in (1, 10))
        result = f"{long.summary['wall_s'] / short.summary['wall_s']:.1f} x the host time"
        yield (
            f"Ten times {duration_s} s, {backend}",
            result,
            f"{short.peak_mb:.0f} MB, then {long.peak_mb:.0f} MB",
        )


def check() -> Iterator[Row]:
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


def tests() -> Iterator[Row]:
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


CASES: tuple[Callable[[], Iterator[Row]], ...] = (idle, polling, hundred, scaling, check, tests)
