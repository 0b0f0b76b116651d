"""What it costs a native run to record its journeys, routes and charge."""

import tempfile
import time
from pathlib import Path
from statistics import median

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.scenario import load_scenario
from testbed.simulation.simulation import Stepping

_PAIRS = 5


def cost(example: Path) -> float:
    """The median share by which a run takes longer with its observers than without."""
    _wall_s(example, traces=True)  # so that no build or import is timed
    return median(_wall_s(example, traces=True) / _wall_s(example, traces=False) for _ in range(_PAIRS)) - 1


def _wall_s(example: Path, *, traces: bool) -> float:
    scenario = load_scenario(example, overrides=["defaults.backend=native"])
    with tempfile.TemporaryDirectory() as folder:
        began_s = time.perf_counter()
        run_scenario(scenario, Path(folder, "out"), Options(stepping=Stepping(traces=traces)))
        return time.perf_counter() - began_s
