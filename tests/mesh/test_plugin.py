"""pytest finds the plugin by itself, in a project that is not ours."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.forked import command
from support.meshes import PAIR

import testbed


def run_pytest(*options):
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", "temp", *options]
    return subprocess.run(argv, capture_output=True, text=True)


def test_the_suite_of_init_passes(tmp_path):
    assert command("init", tmp_path).returncode == 0
    done = run_pytest()
    assert "4 passed" in done.stdout, done.stdout


def test_seeds_and_back_ends_reach_each_mesh_under_xdist_and_a_failure_says_where_to_look():
    Path("test_own.py").write_text(f"""
def test_mesh(start_mesh, mesh_seed):
    mesh = start_mesh({{"nodes": {PAIR["nodes"]!r}}})
    assert mesh.nodes["b"].command("channel") == ["26"]
    assert mesh_seed != 4

def test_other():
    assert True
""")
    done = run_pytest("-n", "2", "--mesh-seeds", "3-4, 9", "--mesh-backend", "native")

    assert "1 failed, 3 passed" in done.stdout, done.stdout
    assert "test_mesh[seed4]" in done.stdout
    assert "\nseed: 4\n" in done.stdout
    assert re.search(r"the log of b ends with:\n(  .*\n)*  [0-9.]+ 26\n  [0-9.]+ Done\n", done.stdout)
    assert all(Path(re.search(f"{name}: (.*)", done.stdout)[1]).is_file() for name in ("report", "capture"))
    results = [testbed.load(folder) for folder in Path("temp").glob("*/*[0-9]/mesh-1")]
    assert sorted(result.summary["seed"] for result in results) == [3, 4, 9]
    assert all(result.passed and result.node_summary.cpu_duty_cycle.isna().all() for result in results)


def test_a_mesh_that_never_forms_is_described_too():
    nodes = {"a": {"position": [0, 0]}, "b": {"position": [5000, 0]}}
    scenario = PAIR | {
        "nodes": nodes,
        "seed": 7,
        "flows": {"up": {"from": "a", "to": "b", "protocol": "tcp"}},
    }
    Path("test_own.py").write_text(f"def test_mesh(start_mesh):\n    start_mesh({scenario!r})\n")
    printed = run_pytest().stdout
    assert all(text in printed for text in ("never formed", "seed: 7", "[role: leader]", "report: ")), printed


def test_a_failure_shows_the_tests_own_line_and_never_ends_the_session():
    Path("test_own.py").write_text(f"""
import shutil, pytest

@pytest.mark.parametrize("mesh_seed", [5])
def test_odd_log(start_mesh):
    mesh = start_mesh({PAIR!r})
    mesh.experiment.folder.logs.write("a", mesh.control.now_ns, b"10%\\rdone\\n")
    mesh.until(lambda: False, timeout=1)

def test_tidy(start_mesh):
    with start_mesh({PAIR!r}) as mesh:
        pass
    shutil.rmtree(mesh.folder)
    assert False
""")
    printed = run_pytest("--mesh-seeds", "1").stdout
    assert all(text in printed for text in ("2 failed", "seed: 5", "10%", "cannot be shown")), printed
    assert "waiting.py" not in printed


@pytest.mark.parametrize(("seeds", "cause"), [("9-3", "such as 7"), ("1-99999", "at most 10,000")])
def test_wrong_seeds_are_refused(seeds, cause):
    done = run_pytest("--mesh-seeds", seeds)
    assert (done.returncode, cause in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


def test_a_finished_test_holds_no_mesh():
    Path("test_own.py").write_text(f"""
import gc, weakref

meshes = weakref.WeakSet()

def test_mesh(start_mesh):
    meshes.add(start_mesh({PAIR!r}))
    assert meshes

def test_next():
    gc.collect()
    assert not meshes
""")
    done = run_pytest()
    assert "2 passed" in done.stdout, done.stdout
