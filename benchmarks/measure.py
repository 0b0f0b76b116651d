"""Runs a scenario through the command line, and measures all of its processes."""

import json
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.release import Version, today

Written = dict[str, Any] | Path  # a scenario


@dataclass(frozen=True)
class Effort:
    wall_s: float  # of the whole command
    cpu_s: float
    peak_mb: float  # the sum of the processes' resident memory
    lines: list[tuple[float, str]]  # of its progress, each with the seconds until it came


@dataclass(frozen=True)
class Measurement(Effort):
    summary: dict[str, Any]

    @property
    def speed(self) -> float:
        """Without start-up and warm-up."""
        return float(self.summary["simulated_s"] / self.summary["wall_s"])


def measure(scenario: Written, *options: str, version: Version | None = None) -> Measurement:
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "out"
        effort = measure_command("run", scenario, "--out", str(out), *options, version=version)
        return Measurement(**asdict(effort), summary=json.loads((out / "summary.json").read_text()))


def measure_command(
    command: str,
    scenario: Written,
    *options: str,
    version: Version | None = None,
    look_every_s: float = 0.2,
) -> Effort:
    with as_file(scenario) as file:
        return _effort((version or today()).command(command, str(file), *options), look_every_s)


@contextmanager
def as_file(scenario: Written) -> Iterator[Path]:
    if isinstance(scenario, Path):
        yield scenario
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scenario.yaml")
        file.write_text(json.dumps(scenario))
        yield file


def _effort(arguments: Sequence[str], look_every_s: float) -> Effort:
    began_s, cpu_before_s, has_ended = time.monotonic(), _children_cpu_s(), threading.Event()
    with (
        ThreadPoolExecutor() as beside,
        subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process,
    ):
        assert process.stderr
        peak_bytes = beside.submit(_peak_bytes, process.pid, look_every_s, has_ended)
        try:
            lines = [(time.monotonic() - began_s, line) for line in process.stderr]
            process.wait()
            wall_s = time.monotonic() - began_s
        finally:
            has_ended.set()
    if process.returncode:
        raise RuntimeError("".join(line for _, line in lines))
    return Effort(wall_s, _children_cpu_s() - cpu_before_s, peak_bytes.result() / 1e6, lines)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peak_bytes(pid: int, look_every_s: float, has_ended: threading.Event) -> int:
    peak_bytes = 0
    while not has_ended.wait(look_every_s):
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(pid)
            family = (root, *root.children(recursive=True))
            peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in family))
    return peak_bytes
