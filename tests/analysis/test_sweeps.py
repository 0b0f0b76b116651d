"""Real sweeps, in local processes and on a real Dask cluster."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from xml.etree import ElementTree

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from support.forked import command
from support.runs import TESTBED, write_scenario

import testbed

PAIR = """
duration: 3s
defaults: {backend: native}
topology: pair.yaml
flows: {up: {from: b, to: a, protocol: tcp}}
"""
TOPOLOGY = "nodes: {a: {}, b: {}}\nlinks: [{between: [a, b], path_loss: 70dB, name: ab}]\n"
HOST_TIMES = ["wall_s", "warmup_wall_s", "startup_s"]
PATIENCE_S = 600  # only so that a hang ends; a cold cache builds first


def write_inputs(folder, rest):
    scenario = write_scenario(folder, PAIR + rest)
    (folder / "pair.yaml").write_text(TOPOLOGY)
    return scenario


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return found


def airs_of(process):
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children(recursive=True) if child.name() == "air"]


def have_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@pytest.fixture
def start():
    started = []

    def start_process(*arguments, **options):
        started.append(psutil.Popen(list(map(str, arguments)), start_new_session=True, text=True, **options))
        return started[-1]

    yield start_process
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def freeze_a_run(worker):
    """Holds the worker in the middle of a point, if it is in one."""
    for air in airs_of(worker) or ():
        with suppress(psutil.NoSuchProcess):
            air.suspend()
            until(lambda air=air: air.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
            return air.status() == psutil.STATUS_STOPPED
    return False


def test_a_cluster_that_loses_a_worker_gives_the_figures_of_single_runs(tmp_path, start):
    inputs, out = tmp_path / "inputs", tmp_path / "out"
    noise = "events: [{noise: {trace: noise.csv}}]\n"
    scenario = write_inputs(inputs, noise + "sweep: {defaults.retry_delay: [0ms, 40ms], seed: [1, 2]}")
    (inputs / "noise.csv").write_text("time_ms,rssi_dbm\n0,-98\n5,-60\n10,-101\n15,-97\n")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback) as cluster:
        address = cluster.scheduler_address
        sweep = start(*TESTBED, "sweep", scenario, "--out", out, "--scheduler", address)
        until(lambda: len(cluster.scheduler.tasks) == 5 or sweep.poll() is not None)  # 4 points and a trace
        inputs.rename(tmp_path / "hidden")  # the workers must do without these files
        worker = [sys.executable, "-m", "dask", "worker", address, "--no-nanny", "--nthreads=1"]
        worker += ["--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        doomed = start(*worker, "--local-directory", tmp_path / "doomed")
        until(lambda: freeze_a_run(doomed) or sweep.poll() is not None)
        start(*worker, "--local-directory", tmp_path / "survivor")
        until(lambda: len(cluster.scheduler.workers) == 2)
        orphans = doomed.children(recursive=True)
        assert sweep.poll() is None
        doomed.kill()
        assert sweep.wait(PATIENCE_S) == 0
    for orphan in orphans:
        with suppress(psutil.NoSuchProcess):
            orphan.resume()  # one that was frozen as it started has yet to notice
    until(lambda: have_ended(orphans))
    (tmp_path / "hidden").rename(inputs)
    rows = pd.read_csv(out / "sweep.csv")
    assert list(rows.columns[:3]) == ["defaults.retry_delay", "seed", "flows.up.goodput_kbps"]
    assert len(rows) == 4
    assert rows["flows.up.goodput_kbps"].nunique() > 1
    for row in rows.to_dict("records"):
        overrides = {"defaults.retry_delay": row["defaults.retry_delay"]}
        single = testbed.run(scenario, tmp_path / row["folder"], seed=row["seed"], overrides=overrides)
        figures = single.figures.drop(HOST_TIMES).dropna().to_dict()
        assert {name: row[name] for name in figures} == pytest.approx(figures, rel=1e-12, abs=1e-15)
        point = out / row["folder"]
        assert (point / "capture.pcap").read_bytes() == (single.folder / "capture.pcap").read_bytes()
        stored = re.sub(r"\.\./inputs/\w+", "inputs", (point / "scenario.yaml").read_text())
        assert stored.split() == (single.folder / "scenario.yaml").read_text().split()


def test_a_sweep_runs_all_points_on_its_one_copy_of_a_trace_that_is_edited_meanwhile(tmp_path):
    noise = "events: [{noise: {trace: noise.csv}}]\nsweep: {drain: [1s, 2s]}"
    scenario, trace, out = write_inputs(tmp_path, noise), tmp_path / "noise.csv", tmp_path / "out"
    trace.write_text("-100\n")
    sweep = testbed.run_sweep(scenario, out, jobs=1, on_progress=lambda *_: trace.write_text("-30\n"))
    assert (sweep.points["flows.up.goodput_kbps"] > 50).all()
    (copy,) = out.rglob("noise.csv")
    assert copy.read_text() == "-100\n"
    digests = {f"../{copy.relative_to(out)}": hashlib.sha256(b"-100\n").hexdigest()}
    assert [point.summary["inputs"] for point in sweep] == [digests, digests]
    trace.unlink()
    point = out.rename(tmp_path / "moved") / "drain-2s"
    again = testbed.run(point / "scenario.yaml", tmp_path / "again")
    assert (again.folder / "capture.pcap").read_bytes() == (point / "capture.pcap").read_bytes()


def test_a_sweep_goes_past_a_failed_point_and_resumes_only_what_it_must(tmp_path):
    cases = "sweep:\n  case: {cut: {links.ab.path_loss: 130dB}, '=near': {}, edited: {duration: 2s}}\n"
    scenario = write_inputs(tmp_path, "expect: {flows.up.goodput_kbps: {min: 1}}\n" + cases)
    out, junit = tmp_path / "out", tmp_path / "junit.xml"
    first = command("sweep", scenario, "--out", out, "--jobs", 1, "--junit", junit)
    assert first.returncode == 3, first.stderr
    assert "error: case=cut: the mesh never formed" in first.stderr
    rows = pd.read_csv(out / "sweep.csv")
    assert list(rows["case"]) == ["cut", "'=near", "edited"]
    assert list(rows["status"]) == ["failed", "completed", "completed"]
    assert list(pd.read_csv(out / "means.csv")["case"].unique()) == ["'=near", "edited"]
    assert [suite.get("errors") for suite in ElementTree.parse(junit).getroot()] == ["1", "0", "0"]
    assert (out / "sweep.png").read_bytes().startswith(b"\x89PNG")
    before = [run.summary for run in testbed.load_sweep(out)]

    edit = "duration: 1s, expect.flows.up.goodput_kbps.min: 999"
    scenario.write_text(scenario.read_text().replace("duration: 2s", edit).replace("130dB", "75dB"))
    second = command("sweep", scenario, "--out", out, "--jobs", 1)
    assert second.returncode == 1, second.stderr
    assert "3 points: 1 already finished, 2 to run" in second.stderr
    assert "expectation failed: case=edited: flows.up.goodput_kbps is" in second.stderr
    resumed = testbed.load_sweep(out)
    assert list(resumed.points["simulated_s"]) == [3, 3, 1]
    assert resumed[1].summary == before[1]  # its host times too, so it did not run again
    assert testbed.load(out / "superseded" / "case-edited.1").summary == before[2]


def test_a_local_sweep_opens_no_port_and_ctrl_c_leaves_nothing_running(tmp_path, start):
    scenario, out = write_inputs(tmp_path, "sweep: {duration: [1s, 300d]}"), tmp_path / "out"
    sweep = start(*TESTBED, "sweep", scenario, "--out", out, "--jobs", 2, stderr=subprocess.PIPE)
    until(lambda: ((out / "duration-1s").exists() and airs_of(sweep)) or sweep.poll() is not None)
    family = [sweep, *sweep.children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):  # the worker of the short point
            assert process.net_connections() == []
    os.killpg(sweep.pid, signal.SIGINT)
    _, said = sweep.communicate(timeout=PATIENCE_S)
    assert sweep.returncode == 130, said
    assert "Traceback" not in said
    until(lambda: have_ended(family))
    assert list(pd.read_csv(out / "sweep.csv")["status"]) == ["completed", "pending"]


@pytest.mark.parametrize(
    ("rest", "message"), [("sweep: {duration: [1s, 2]}", "scenario.yaml:6"), ("", "has no `sweep`")]
)
def test_nothing_runs_unless_every_point_is_valid(tmp_path, rest, message):
    done = command("sweep", write_inputs(tmp_path, rest), "--out", tmp_path / "out")
    assert (done.returncode, (tmp_path / "out").exists()) == (2, False)
    assert message in done.stderr


def test_python_runs_a_sweep_and_raises_for_a_point_that_broke(tmp_path):
    scenario = write_inputs(tmp_path, "sweep: {links.ab.path_loss: [70dB, 150dB]}")
    progress = []
    with pytest.raises(testbed.RunError, match=r"(?s)150dB.*never formed"):
        testbed.run_sweep(scenario, tmp_path / "out", jobs=1, on_progress=lambda *done: progress.append(done))
    assert progress == [(0, 2), (1, 2), (2, 2)]
    assert testbed.load_sweep(tmp_path / "out").points["status"].tolist() == ["completed", "failed"]

    kept = testbed.run_sweep(scenario, tmp_path / "out", overrides={"sweep.links.ab.path_loss": ["70dB"]})
    assert len(kept) == 1
    assert kept[0].figures["flows.up.goodput_kbps"] > 50
    with pytest.raises(testbed.InputError, match="has no `sweep`"):
        testbed.run_sweep(scenario, overrides={"sweep": None})
