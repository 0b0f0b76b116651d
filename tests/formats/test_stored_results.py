"""Results and sweeps as releases wrote them, one for each format. They must never be changed.

Each result lacks only its report.html, which needs no testbed to open.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support.forked import command
from support.runs import run

import testbed
from testbed.scenario import load_scenario
from testbed.scenario.limits import MAX_FILE_BYTES
from testbed.scenario.load import load_stored_scenario
from testbed.views.page.digest import Digest

FORMAT_1 = Path(__file__).with_name("1")
SWEEP_1 = Path(__file__).with_name("sweep-1")
ROWS = {
    "coap": 3,
    "deliveries": 9,
    "events": 11,
    "flows": 6,
    "frames": 167,
    "nodes": 6,
    "radio": 131,
    "tcp": 6,
}


def test_format_1_loads_whole():
    result = testbed.load(FORMAT_1)
    assert {name: len(table) for name, table in result.tables.items()} == ROWS
    assert result.passed
    assert result.figures["flows.stream.goodput_kbps"] == pytest.approx(6 * 82 * 8 / 3000)
    assert "leader" in result.log("gw")


def test_format_1_can_be_viewed_exported_and_compared(tmp_path):
    digest = Digest(FORMAT_1, load_scenario(FORMAT_1 / "scenario.yaml"))
    digest.catch_up()
    assert [mark["event"] for mark in digest.state(23)["marks"]] == ["frame_loss", "console"]
    assert command("export", FORMAT_1, "--format", "csv", "--out", tmp_path).returncode == 0
    assert {path.stem for path in tmp_path.glob("*.csv")} == ROWS.keys()
    assert "flows.readings.reliability" in command("compare", FORMAT_1, FORMAT_1).stdout


def test_the_scenario_of_format_1_runs(tmp_path):
    assert run(tmp_path, FORMAT_1 / "scenario.yaml").summary["flows"]["stream"]["delivered"] == 6


def test_format_1_opens_when_its_inputs_are_gone(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    yaml = YAML(typ="safe")
    stored = yaml.load(folder / "scenario.yaml")
    stored["links"] = {"trace": "/gone/site.k7"}
    stored["defaults"]["firmware"] = {"application": "/gone/app", "openthread": "/gone/tree"}
    stored["events"].append({"at": "0s", "noise": {"trace": "/gone/noise.csv", "sample": "1ms"}})
    yaml.dump(stored, folder / "scenario.yaml")
    digest = Digest(folder, load_stored_scenario(folder))
    digest.catch_up()
    assert [mark["event"] for mark in digest.state(23)["marks"]] == ["frame_loss", "console"]
    assert command("why", folder, "gw", "leaf").returncode == 0
    assert command("export", folder, "--out", tmp_path / "csv").returncode == 0
    assert command("compare", folder, FORMAT_1).returncode == 0


def test_a_time_of_day_in_a_stored_scenario_does_not_stop_the_export(tmp_path):
    """The C parser, which comes with ruamel.yaml 0.18, refuses such a colon inside braces."""
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    stored = folder / "scenario.yaml"
    wifi = "- {at: 0s, wifi: {position: [5, 5], channel: 6, load: {09:00: 30%}}}"
    stored.write_text(stored.read_text().replace("\nevents:\n", f"\nevents:\n{wifi}\n"))
    assert len(load_stored_scenario(folder).events) == len(load_stored_scenario(FORMAT_1).events) + 1
    done = command("export", folder, "--format", "influx", "--out", tmp_path / "run.lp")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "run.lp").read_text()


def test_a_result_opens_though_its_scenario_has_outgrown_the_limit_on_a_file(tmp_path):
    """Writing out each default can more than double a scenario."""
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    stored = folder / "scenario.yaml"
    gated = stored.read_text().replace("\nexpect:\n", "\nexpect:\n  flows.stream.delivered: {max_drop: 1%}\n")
    stored.write_text(gated + "#" * MAX_FILE_BYTES)
    assert load_stored_scenario(folder).nodes == load_stored_scenario(FORMAT_1).nodes
    assert command("export", folder, "--format", "influx", "--out", tmp_path / "run.lp").returncode == 0
    assert command("compare", "--check", FORMAT_1, folder).returncode == 0


def test_overwriting_format_1_takes_its_files_and_leaves_the_users(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "out")
    mine = [folder / name for name in ("tables/mine.parquet", "logs/mine.log", "inputs/mine.k7")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    result = run(tmp_path, "duration: 1s\nwarmup: 0s\nnodes: {a: {backend: native}}", "--overwrite")
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert {path.name for path in (folder / "logs").iterdir()} == {"a.log", "mine.log"}
    assert result.table("deliveries").empty


def test_a_sweep_of_format_1_loads_whole():
    sweep = testbed.load_sweep(SWEEP_1)
    written = pd.read_csv(SWEEP_1 / "sweep.csv")
    assert list(written["status"]) == ["completed", "completed", "failed", "failed"]
    pd.testing.assert_frame_equal(sweep.points, written, check_dtype=False)
    means = ["figure", "seeds", "mean"]
    pd.testing.assert_frame_equal(
        sweep.means[means], pd.read_csv(SWEEP_1 / "means.csv")[means], check_dtype=False
    )
    assert [point.passed for point in sweep] == [True, True, False, False]
    for point in sweep:
        assert point.tables.keys() == ROWS.keys()
        assert len(point.frames) > 0
        assert load_stored_scenario(point.folder).seed == point.summary["seed"]


def test_a_sweep_of_format_1_can_be_exported_and_compared(tmp_path):
    assert command("export", SWEEP_1, "--out", tmp_path).returncode == 0
    assert list(pd.read_csv(tmp_path / "deliveries.csv")["seed"]) == [1, 1, 2, 2]
    assert "passed: case=near: flows.f.reliability" in command("compare", SWEEP_1, SWEEP_1, "--check").stdout


def test_resuming_a_sweep_of_format_1_sets_its_points_aside(tmp_path):
    folder = shutil.copytree(SWEEP_1, tmp_path / "old")
    point = "case-near_seed-1"
    same = ("--set", "sweep.case={near: {}}", "--set", "sweep.seed=[1]")
    done = command("sweep", SWEEP_1 / point / "scenario.yaml", *same, "--out", folder)
    assert done.returncode == 0, done.stderr
    assert "4 earlier results" in done.stderr
    assert "0 already finished, 1 to run" in done.stderr
    assert testbed.load(folder / "superseded" / f"{point}.1").summary == testbed.load(SWEEP_1 / point).summary
