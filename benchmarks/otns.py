"""Times a user's own build of OTNS, through its command line and with its logs off."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks import layouts


class _Otns:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, command: str) -> str:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(command + "\n")
        self._process.stdin.flush()
        lines: list[str] = []
        for line in self._process.stdout:
            if line.rstrip().endswith("Done"):
                return "".join(lines)
            if line.startswith("Error"):
                raise RuntimeError(f"OTNS refused `{command}`: {line}")
            lines.append(line)
        raise RuntimeError(f"OTNS ended during `{command}`")

    def cpu_s(self) -> float:
        root = psutil.Process(self._process.pid)
        return sum(sum(process.cpu_times()[:2]) for process in (root, *root.children(recursive=True)))


@contextmanager
def _mesh(otns: Path, node: Path, points: list[layouts.Point], radio_range: int) -> Iterator[_Otns]:
    options = ["-web=false", "-autogo=false", "-speed", "max", "-seed", "1", "-ot-cli", str(node)]
    options += ["-logfile", "off", "-no-replay"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [otns, *options],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process,
    ):
        try:
            simulator = _Otns(process)
            simulator.ask("radiomodel MIDisc")  # its default model lets signals leak past the range
            for x, y in points:
                simulator.ask(f"add router x {x} y {y} rr {radio_range}")
            yield simulator
        finally:
            process.terminate()


def three_hop_speed(otns: Path, node: Path, duration_s: int) -> tuple[float, float]:
    """Its speed, and the goodput in kb/s that shows that the path was saturated."""
    with _mesh(otns, node, layouts.LINE, layouts.LINE_RANGE) as simulator:
        simulator.ask("go 400")
        address = re.findall(r"fd[0-9a-f:]+", simulator.ask('node 1 "ipaddr mleid"'))[-1]
        for number, command in (
            (1, "init"),
            (1, "listen :: 41000"),
            (4, "init"),
            (4, f"connect {address} 41000"),
        ):
            simulator.ask(f'node {number} "tcp {command}"')
        simulator.ask("go 5")
        size_bytes = duration_s * 3000  # about what three hops carry in that time
        simulator.ask(f'node 4 "tcp benchmark run {size_bytes}"')
        began_s, passed_s = time.monotonic(), 0
        while "Ongoing" in simulator.ask('node 4 "tcp benchmark result"'):
            simulator.ask("go 2")
            passed_s += 2
        return passed_s / (time.monotonic() - began_s), size_bytes * 8 / 1000 / passed_s


def grid_cpu_s(otns: Path, node: Path, duration_s: int) -> float:
    with _mesh(otns, node, layouts.GRID, layouts.GRID_RANGE) as simulator:
        before_s = simulator.cpu_s()
        simulator.ask(f"go {duration_s}")
        return simulator.cpu_s() - before_s
