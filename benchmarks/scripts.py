"""What scripts and tests cost, beside the batch run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import testbed
from benchmarks.measure import measure_command

TESTS = 20
QUIET_S = 3600

_MEASURED_S = 30
_SCENARIO = {
    "duration": f"{_MEASURED_S}s",
    "defaults": {"backend": "native"},
    "topology": {"line": 4, "spacing": 30},
    "flows": {"pings": {"from": "n3", "to": "n0", "protocol": "ping"}},
}
_TEST = f"""
def test_pings_arrive(start_mesh):
    mesh = start_mesh({_SCENARIO!r})
    mesh.advance({_MEASURED_S})
    assert mesh.figures["flows.pings.delivered"] > 0
"""


def tests_wall_s() -> float:
    """One pytest command, with its start-up, in one process."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_pings.py").write_text(_TEST)
        options = ["--mesh-seeds", f"1-{TESTS}", "--basetemp", "results"]
        began_s = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "pytest", *options], cwd=folder, check=True, capture_output=True
        )
        return time.monotonic() - began_s


def commands_wall_s() -> float:
    with tempfile.TemporaryDirectory() as folder:
        runs = (("--seed", str(seed), "--out", f"{folder}/{seed}") for seed in range(1, TESTS + 1))
        return sum(measure_command("run", _SCENARIO, *run, look_every_s=0.01).wall_s for run in runs)


def quiet_walls_s() -> dict[str, float]:
    """Each way of passing the same time in a mesh in which nothing happens."""
    ways: dict[str, Callable[[testbed.Mesh], object]] = {
        "advance": lambda mesh: mesh.advance(QUIET_S),
        "until": lambda mesh: mesh.until(lambda: mesh.leader is None, QUIET_S),
        "wait_for": lambda mesh: mesh.nodes["n0"].wait_for("never", QUIET_S),
    }
    scenario = {"topology": {"grid": [3, 3], "spacing": 30}}
    walls_s = {}
    for name, wait in ways.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            testbed.start(scenario, folder, backend="native") as mesh,
        ):
            began_s = time.monotonic()
            with suppress(testbed.Timeout):
                wait(mesh)
            walls_s[name] = time.monotonic() - began_s
    return walls_s
