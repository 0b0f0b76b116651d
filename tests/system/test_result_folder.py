"""A result folder is an archive of its run, and a run takes nothing in it that is the user's."""

import hashlib
import os
import shutil
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.forked import command
from support.names import AWKWARD
from support.pages import serving
from support.runs import ROOT, run

import testbed
from testbed.batch import run_scenario
from testbed.results.folder import chosen_folder
from testbed.results.ownership import Owned
from testbed.scenario import scenario_from_mapping

EVERY_KIND = {
    "scenario.yaml": """
duration: 2s
warmup: 20s
links: {trace: site.k7}
defaults: {backend: native}
nodes:
  1: {firmware: {application: app}}
  2: {role: end-device}
  3: {backend: renode, firmware: {image: idle.elf, chip: board.yaml}}
flows: {f: {from: 2, to: 1, protocol: ping, traffic: {every: 100ms}}}
events: [{noise: {trace: noise.csv}}]
""",
    "site.k7": "datetime,src,dst,channel,mean_rssi,pdr\n"
    + "".join(f"2020-03-01T10:00:00,{ends},26,-70,0.9\n" for ends in ("1,2", "2,1", "1,3", "3,1")),
    "noise.csv": "-98\n-85\n-101\n-97\n",
    "board.yaml": "base: nrf52840\nflash: 256KiB\n",
    "common/words.h": '#define WORD "hello"\n',
    "app/main.c": """
#include <application.h>
#include "../common/words.h"
void application_start(otInstance *) { otCliOutputFormat(WORD " from " __FILE__ "\\r\\n"); }
""",
    "idle.c": """
void start(void) { for (;;) __asm__("wfi"); }
__attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20001000, start};
""",
}
ALONE = {"duration": "1s", "warmup": "0s", "nodes": {"a": {"backend": "native"}}}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_noise(*traces):
    return ALONE | {"events": [{"noise": {"trace": trace}} for trace in traces]}


def test_a_result_repeats_its_capture_in_another_folder_with_the_originals_deleted(tmp_path):
    project = tmp_path / "project"
    write(project, EVERY_KIND)
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-nostdlib", "idle.c", "-o", "idle.elf"]
    layout = "-Wl,--section-start=.vectors=0,-Ttext=0x100,-e,start"
    subprocess.run([*compiler, layout], cwd=project, check=True)
    first = run(project, project / "scenario.yaml")
    capture, digests = first.capture, first.summary["inputs"]
    assert first.summary["flows"]["f"]["delivered"] > 10
    moved = first.folder.rename(tmp_path / "moved")
    shutil.rmtree(project)

    kept = read(moved / "inputs")
    assert kept.keys() == {
        *("site.k7", "noise.csv", "idle.elf", "board.yaml"),
        *("app/app/main.c", "app/common/words.h"),
    }
    assert digests == {f"inputs/{name}": hashlib.sha256(data).hexdigest() for name, data in kept.items()}
    assert str(tmp_path) not in (moved / "scenario.yaml").read_text()
    again = run(tmp_path, moved / "scenario.yaml")
    assert (again.capture, again.summary["inputs"]) == (capture, digests)
    assert "hello from main.c" in again.log("1")

    shutil.rmtree(moved / "inputs")
    with serving("view", moved) as (_, url), urllib.request.urlopen(url) as page:
        assert page.status == 200


def test_a_run_that_overwrites_its_own_folder_keeps_its_inputs(tmp_path):
    write(tmp_path, {name: EVERY_KIND[name] for name in ("app/main.c", "common/words.h", "noise.csv")})
    write(tmp_path, {"other/noise.csv": "-90\n"})
    scenario = with_noise(tmp_path / "noise.csv", tmp_path / "other/noise.csv")
    out = tmp_path / "app" / "results" / "first"
    first = testbed.run(scenario | {"defaults": {"firmware": {"application": tmp_path / "app"}}}, out)
    write(out, {"inputs/app/app/notes.txt": "mine"})
    before = read(out / "inputs"), (out / "scenario.yaml").read_text()
    assert len(before[0]) == 5
    again = testbed.run(out / "scenario.yaml", out, overwrite=True)
    assert (read(out / "inputs"), (out / "scenario.yaml").read_text()) == before
    assert again.summary["inputs"] == first.summary["inputs"]


def test_overwriting_takes_all_of_the_earlier_run_and_nothing_of_the_users(tmp_path):
    out = tmp_path / "out"
    write(tmp_path, {"old.csv": "-90\n", "edited.csv": "-91\n", "same.csv": "-92\n", "clash.csv": "-93\n"})
    earlier = with_noise(*(tmp_path / name for name in ("old.csv", "edited.csv", "same.csv")))
    testbed.run(earlier | {"nodes": {"gone": {"backend": "native"}}}, out)
    owned = Owned.read(out)
    assert set(map(Path, read(out))) - {*owned.results, *owned.inputs} <= {
        Path(".lock"),
        Path(".manifest.json"),
    }

    names = ("notes.txt", "tables/mine.parquet", "logs/b.log", "logs/old/a.log", "inputs/clash.csv")
    mine = dict.fromkeys(names, "mine") | {"inputs/edited.csv": "-80\n", "inputs/own.csv": "-81\n"}
    write(out, mine)
    write(tmp_path, {"same.csv": "-70\n"})
    later = with_noise(tmp_path / "same.csv", tmp_path / "clash.csv", out / "inputs/own.csv")
    result = testbed.run(later, out, overwrite=True)
    assert list(result.summary["inputs"]) == ["inputs/same.csv", "inputs/2/clash.csv", "inputs/own.csv"]
    assert (out / "inputs/same.csv").read_text() == "-70\n"
    assert not {"inputs/old.csv", "logs/gone.log"} & read(out).keys()

    testbed.run(ALONE, out, overwrite=True)
    assert {name: (out / name).read_text() for name in mine} == mine
    assert read(out / "inputs").keys() == {"clash.csv", "edited.csv", "own.csv"}

    before = read(out)
    with pytest.raises(testbed.InputError, match=r"b\.log is not from the earlier run"):
        testbed.run(ALONE | {"nodes": {"b": {"backend": "native"}}}, out, overwrite=True)
    assert read(out) == before


def test_a_run_that_was_killed_is_overwritten(tmp_path, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("left")
    script = f"import os, testbed; mesh = testbed.start({ALONE!r}, {str(tmp_path)!r}); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"TMPDIR": str(scratch)})
    assert (tmp_path / "tables" / "frames.parquet").is_dir()
    assert testbed.run(ALONE, tmp_path, overwrite=True).passed


@pytest.mark.parametrize("summary", ['{"accuracy": 0.9}', '{"format": 1, "nodes": {}}', "[]", "text"])
def test_another_programs_summary_does_not_make_a_folder_a_run(tmp_path, summary):
    write(tmp_path, {"summary.json": summary, "report.html": "mine"})
    before = read(tmp_path)
    with pytest.raises(testbed.InputError, match="something other than a run's results"):
        testbed.run(ALONE, tmp_path, overwrite=True)
    assert read(tmp_path) == before
    with pytest.raises(testbed.InputError, match=r"not a result folder|no readable summary"):
        testbed.load(tmp_path)


def test_a_point_of_a_sweep_is_not_overwritten(tmp_path):
    point = shutil.copytree(ROOT / "tests/formats/sweep-1", tmp_path / "sweep") / "case-near_seed-1"
    before = read(point)
    with pytest.raises(testbed.InputError, match="holds a point of a sweep"):
        testbed.run(ALONE, point, overwrite=True)
    assert read(point) == before


def test_a_copy_of_a_runs_summary_does_not_make_a_folder_a_run(tmp_path):
    shutil.copy(ROOT / "tests/formats/1/summary.json", tmp_path)
    write(tmp_path, {"scenario.yaml": "# mine", "report.html": "mine", "tables/flows.parquet": "mine"})
    before = read(tmp_path)
    with pytest.raises(testbed.InputError, match="something other than a run's results"):
        testbed.run(ALONE, tmp_path, overwrite=True)
    assert read(tmp_path) == before


def test_a_run_that_is_going_is_not_overwritten_and_does_not_see_an_edit(tmp_path):
    write(tmp_path, {"noise.csv": "-90\n", "second.yaml": "duration: 1s\nnodes: {b: {backend: native}}"})
    out, second = tmp_path / "out", []

    def meddle(_):
        write(tmp_path, {"noise.csv": "not a trace\n"})
        second.append(command("run", tmp_path / "second.yaml", "--out", out, "--overwrite"))

    summary = run_scenario(scenario_from_mapping(with_noise(tmp_path / "noise.csv")), out, on_start=meddle)
    assert (second[0].returncode, "another run is writing" in second[0].stderr) == (2, True)
    assert (summary.status, list(testbed.load(out).summary["nodes"])) == ("completed", ["a"])
    assert (out / "inputs" / "noise.csv").read_text() == "-90\n"


def test_runs_that_start_at_once_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with chosen_folder(None, "a") as one, chosen_folder(None, "a") as other:
        assert (one, other) == (Path("results/a-1"), Path("results/a-2"))
    assert not list(tmp_path.iterdir())  # since nothing ran
    write(tmp_path, {"a.yaml": "duration: 1s\nwarmup: 0s\nnodes: {a: {backend: native}}"})
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda seed: command("run", "a.yaml", "--seed", seed), (1, 2)))
    assert [each.returncode for each in done] == [0, 0]
    assert {testbed.load(folder).summary["seed"] for folder in Path("results").iterdir()} == {1, 2}


@pytest.mark.parametrize("name", [AWKWARD, "file:b", "~root", "seed=2"])
def test_any_character_may_be_in_a_results_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {f"{AWKWARD}.csv": "-99\n"})
    nodes = {"a": {"position": [0, 0]}, "b": {"position": [5, 0], "role": "end-device"}}
    flows = {"f": {"from": "b", "to": "a", "protocol": "ping"}}
    rest = {"warmup": "20s", "defaults": {"backend": "native"}, "nodes": nodes, "flows": flows}
    testbed.run(with_noise(f"{AWKWARD}.csv") | rest, name)
    result = testbed.run(Path(name, "scenario.yaml"), name, overwrite=True)
    assert (result.figures["flows.f.reliability"], result.summary["warnings"]) == (1, [])
    assert list(result.radio.columns) == ["time_s", "node", "is_on"]
    assert command("why", name, "a", "b").returncode == 0
    for kind in ("csv", "parquet"):
        assert command("export", name, "--format", kind, "--out", f"{name}/{name}").returncode == 0
        assert Path(name, name, f"frames.{kind}").is_file()
