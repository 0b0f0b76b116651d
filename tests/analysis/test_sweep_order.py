"""A sweep's points share their warm-ups, whichever workers run them."""

import logging
import multiprocessing
import subprocess
import sys
from dataclasses import replace

import pytest
from distributed import LocalCluster
from support.meshes import assert_same
from support.runs import write_scenario

import testbed
from testbed.results.inputs import snapshot
from testbed.scenario.sweep import load_points
from testbed.sweep.jobs import make_jobs
from testbed.sweep.order import Order

# The seed changes fastest, so no point follows one of the same mesh.
SCENARIO = """
duration: 1s
warmup: 15s
drain: 1s
defaults: {backend: native}
nodes: {a: {position: [0, 0]}, b: {position: [20, 0]}}
flows: {up: {from: b, to: a, protocol: tcp}}
events: [{name: loss, frame_loss: {between: [a, b], rate: 0%}}]
sweep:
  events.loss.frame_loss.rate: [10%, 20%, 30%]
  seed: [1, 2]
"""


@pytest.fixture
def scenario(tmp_path, caplog, monkeypatch):
    monkeypatch.delenv("TESTBED_REUSE", raising=False)
    caplog.set_level(logging.INFO, "testbed")
    return write_scenario(tmp_path, SCENARIO)


def test_each_seed_is_formed_once_and_each_point_is_the_run_that_it_would_be_alone(
    scenario, tmp_path, caplog, monkeypatch
):
    sweep = testbed.run_sweep(scenario, tmp_path / "out", jobs=1)
    assert "Warm-ups run: 2, for 6 points" in caplog.messages
    assert sweep.points["flows.up.goodput_kbps"].nunique() > 2
    monkeypatch.setenv("TESTBED_REUSE", "0")
    for point in (sweep[3], sweep[4]):
        assert_same(point, testbed.run(point.folder / "scenario.yaml", tmp_path / point.folder.name))


def test_a_clusters_worker_forms_each_seed_once(scenario, tmp_path, caplog):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    loopback |= {"scheduler_kwargs": {"dashboard": False}, "worker_dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        testbed.run_sweep(scenario, tmp_path / "out", scheduler=cluster.scheduler_address)
    assert "Warm-ups run: 2, for 6 points" in caplog.messages


def test_the_point_of_a_local_worker_that_dies_runs_again(scenario, tmp_path):
    before = set(multiprocessing.active_children())
    killed = []

    def kill_first_worker(done, _):
        if not done:
            killed.extend(set(multiprocessing.active_children()) - before)
            killed[0].kill()

    sweep = testbed.run_sweep(scenario, tmp_path / "out", seed=1, jobs=1, on_progress=kill_first_worker)
    assert len(killed) == 1
    assert sweep.points["status"].tolist() == ["completed"] * 3


def test_a_worker_holds_no_mesh_of_an_earlier_point(scenario, tmp_path):
    script = f"""
import gc, testbed
from testbed.mesh.network import Network
from testbed.sweep import local

def run_point(*point, run=local.run_point):
    gc.unfreeze()  # or those that are frozen would not be listed
    print(sum(type(each) is Network for each in gc.get_objects()), flush=True)
    return run(*point)

local.run_point = run_point
testbed.run_sweep({str(scenario)!r}, "out", seed=1, jobs=1)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == [b"0"] * 3


@pytest.mark.parametrize("is_file", [False, True], ids=["notebook", "script"])
def test_a_program_with_threads_needs_a_guard_only_if_it_is_a_file(scenario, tmp_path, is_file):
    one_point = {"overrides": {"sweep.seed": [1], "events.loss.frame_loss.rate": "0%"}}
    (script := tmp_path / "script.py").write_text(f"""
import threading, testbed
threading.Thread(target=threading.Event().wait, daemon=True).start()
testbed.run_sweep({str(scenario)!r}, "out", **{one_point})
""")
    argv = [script] if is_file else ["-c", script.read_text()]
    done = subprocess.run([sys.executable, *argv], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == is_file, done.stderr
    assert ("must start a sweep under `if __name__" in done.stderr) == is_file


def test_a_free_worker_takes_a_mesh_of_its_own_first_and_joins_another_only_where_that_pays(scenario):
    with snapshot() as copies:
        jobs = make_jobs(load_points(scenario), copies)
    order = Order([*jobs, replace(jobs[1], name="more")])
    first, second = order.next_group(None), order.next_group(None)
    assert [[job.scenario.seed for job in group.waiting] for group in (first, second)] == [[1] * 3, [2] * 4]
    assert order.next_group(first) is first
    first.waiting.clear()
    second.took_s = {False: 60, True: 1}
    assert order.next_group(first) is None
    second.took_s = {False: 2, True: 1}
    assert order.next_group(first) is second
