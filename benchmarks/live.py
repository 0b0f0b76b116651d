"""What the open page costs a run, in time and in memory: `python -m benchmarks.live`."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
import psutil
from playwright.sync_api import Page, sync_playwright

from testbed.toolchain.builds import source_root

_THREE_HOPS = str(source_root() / "scenarios/three-hops.yaml")
_OFFICE = str(source_root() / "scenarios/office.yaml")
_CASES = {
    "three hops, Renode": [_THREE_HOPS, "--set", "duration=15min"],
    "three hops, native": [_THREE_HOPS, "--set", "duration=2h", "--backend", "native"],
}
_QUIET = ("duration=168h", "groups.sensors.poll=1min", "flows.pings.traffic.every=5min")
_WEEK = [_OFFICE, "--backend", "native", *(word for each in _QUIET for word in ("--set", each))]
_TENTH = re.compile("measuring: (?!1 of)")  # the progress lines after the first


@contextmanager
def _running(arguments: list[str], page: Page | None) -> Iterator[tuple[subprocess.Popen[str], Path]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "testbed", "run", *arguments, "--out", folder]
        command += ["--live", "--paused"] if page else []
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True) as run:
            try:
                if page and run.stderr:
                    page.goto(re.findall(r"http://\S+", run.stderr.readline())[0])
                    page.wait_for_function("() => page.state?.run.phase === 'measuring' && !page.isBusy")
                yield run, Path(folder)
            finally:
                run.terminate()


class _Cost(NamedTuple):
    """Of the middle of the measured time, which leaves the start and the pause out."""

    wall_s: float
    run_cpu_s: float  # of the controller's first thread and the simulators
    server_cpu_s: float  # of its other threads


def _clocks_s(controller: psutil.Process) -> _Cost:
    threads = {thread.id: thread.user_time + thread.system_time for thread in controller.threads()}
    simulators_s = sum(sum(child.cpu_times()[:2]) for child in controller.children(recursive=True))
    run_s = threads.pop(controller.pid) + simulators_s
    return _Cost(time.monotonic(), run_s, sum(threads.values()))


def _tenths(arguments: list[str], page: Page | None) -> Iterator[psutil.Process]:
    """The controller, at each tenth of the measured time but the last, when the simulators may have gone."""
    with _running(arguments, page) as (run, folder):
        assert run.stderr
        if page:
            page.click("#pause")
        for _ in islice(filter(_TENTH.match, run.stderr), 9):
            yield psutil.Process(run.pid)
        run.stderr.read()
        summary: dict[str, Any] = json.loads((folder / "summary.json").read_text())
        if summary["status"] != "completed":
            raise RuntimeError(summary["error"])


def _cost(arguments: list[str], page: Page | None) -> _Cost:
    first, *_, last = map(_clocks_s, _tenths(arguments, page))
    return _Cost(*(after - before for before, after in zip(first, last, strict=True)))


def _print_overhead(page: Page, repeats: int) -> None:
    for title, arguments in _CASES.items():
        pairs = []
        for _ in range(repeats):
            page.goto("about:blank")
            pairs.append((_cost(arguments, None), _cost(arguments, page)))
        slower = [watched.wall_s / plain.wall_s - 1 for plain, watched in pairs]
        busier = median(watched.run_cpu_s / plain.run_cpu_s - 1 for plain, watched in pairs)
        serving = median(
            (watched.server_cpu_s - plain.server_cpu_s) / plain.run_cpu_s for plain, watched in pairs
        )
        print(
            f"{title}: {median(plain.wall_s for plain, _ in pairs):.1f} s alone, "
            f"{median(slower):+.1%} with the page (from {min(slower):+.1%} to {max(slower):+.1%}); "
            f"the run's CPU time {busier:+.1%}, and {serving:.1%} of it more in the server's thread"
        )


def _print_memory(page: Page | None) -> None:
    controller_mb, simulators_mb, heap_mb = [], [], []
    for controller in _tenths(_WEEK, page):
        controller_mb.append(round(controller.memory_info().rss / 1e6))
        simulators_mb.append(round(sum(each.memory_info().rss for each in controller.children()) / 1e6))
        if page:
            devtools = page.context.new_cdp_session(page)
            devtools.send("HeapProfiler.collectGarbage")
            heap_mb.append(round(devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6))
    print(f"MB at each tenth of a week, {'with' if page else 'without'} the page: controller {controller_mb}")
    print(f"  the air and the nodes {simulators_mb}")
    if page:
        print(f"  the page's heap {heap_mb}")


@click.command()
@click.option("--repeats", default=3, help="Pairs of runs, without and with the page.")
@click.option("--only", type=click.Choice(["time", "memory"]))
def main(repeats: int, only: str | None) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(30 * 60_000)
        if only != "memory":
            _print_overhead(page, repeats)
        if only != "time":
            _print_memory(page)
            _print_memory(None)


if __name__ == "__main__":
    main()
