"""`--realtime` with emulated nodes alone."""

import threading
import time

from support.runs import line, run, write_scenario

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.scenario import load_scenario
from testbed.simulation.real_time import RealTimeSimulation

SCENARIO = line(1, duration="2s") + "drain: 1s\ndefaults: {backend: native}\n"


def test_following_the_wall_clock_changes_no_frame(tmp_path):
    fast = run(tmp_path / "fast", SCENARIO)
    paced = run(tmp_path / "paced", SCENARIO, "--realtime")

    assert paced.capture == fast.capture
    assert paced.summary["flows"] == fast.summary["flows"]
    assert paced.summary["wall_s"] >= 2
    assert paced.summary["warmup_wall_s"] < paced.summary["warmup_s"]
    assert 0 < paced.summary["lag_ms"]["mean"] <= paced.summary["lag_ms"]["max"]
    assert fast.summary["lag_ms"] is None


def test_a_run_that_falls_behind_says_so(tmp_path):
    stalls_s = [0.5]

    def stall(mesh):
        if mesh.experiment.progress.phase == "measuring" and stalls_s:
            time.sleep(stalls_s.pop())

    scenario = load_scenario(write_scenario(tmp_path, SCENARIO))
    summary = run_scenario(scenario, tmp_path / "out", Options(realtime=True), on_second=[stall])

    assert summary.lag_ms.max >= 490
    assert any("could not keep up with real time" in warning for warning in summary.warnings)


def test_a_wait_that_runs_out_as_it_begins_comes_to_an_end(tmp_path):
    simulation = RealTimeSimulation(load_scenario(write_scenario(tmp_path, SCENARIO)))
    taken = []

    def wait_after_each_post():
        for _ in range(20_000):
            simulation.post(print)
            taken.extend(len(simulation._await_posted(simulation.wall_ns + 1)) for _ in range(2))

    waiter = threading.Thread(target=wait_after_each_post, daemon=True)
    waiter.start()
    waiter.join(timeout=60)
    assert taken == [1, 0] * 20_000
