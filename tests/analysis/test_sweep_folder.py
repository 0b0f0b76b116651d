"""What a resumed sweep keeps, with no run."""

import json
import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from testbed.compare.outcomes import read_outcomes
from testbed.errors import InputError
from testbed.results.inputs import digests_below, snapshot
from testbed.scenario import load_scenario, scenario_from_mapping
from testbed.scenario.sweep import Point
from testbed.sweep import jobs
from testbed.sweep.answers import Failure, Ran
from testbed.sweep.folder import SweepFolder
from testbed.sweep.jobs import make_jobs, name_points
from testbed.sweep.packing import keep_on_worker, pack


@pytest.fixture
def job_on():
    """Each job is of a sweep that has just started."""
    with ExitStack() as stack:

        def make(**firmware):
            scenario = scenario_from_mapping({"duration": "1s", "nodes": {"a": {"firmware": firmware}}})
            return make_jobs([Point({}, scenario)], stack.enter_context(snapshot()))[0]

        yield make


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_tree(folder):
    write(folder / "include" / "openthread" / "instance.h")
    write(folder / "src" / "mac.cpp", "one")
    return folder


def test_a_fingerprint_follows_the_content_of_a_tree_and_not_its_place(tmp_path, job_on):
    one, other = make_tree(tmp_path / "1" / "ot"), make_tree(tmp_path / "2" / "ot")
    write(other / "results" / "gate" / "sweep.json")
    write(other / "build" / "CMakeCache.txt")
    assert job_on(openthread=one).fingerprint == job_on(openthread=other).fingerprint
    write(other / "src" / "mac.cpp", "two")
    assert job_on(openthread=one).fingerprint != job_on(openthread=other).fingerprint


def test_a_fingerprint_follows_what_an_application_includes_and_nothing_else(tmp_path, job_on):
    write(tmp_path / "app" / "main.c", '#include "../common/period.h"')
    write(tmp_path / "common" / "period.h", "1")
    first = job_on(application=tmp_path / "app")
    with SweepFolder(tmp_path / "app" / "results" / "sweep").open([first]):
        write(tmp_path / "app" / "notes.txt")
    assert job_on(application=tmp_path / "app").fingerprint == first.fingerprint
    write(tmp_path / "common" / "period.h", "2")
    assert job_on(application=tmp_path / "app").fingerprint != first.fingerprint


@pytest.mark.parametrize(("part", "counts"), [("energy", True), ("mesh", True), (".", True), ("cli", False)])
def test_a_fingerprint_follows_the_code_behind_the_figures(tmp_path, monkeypatch, part, counts):
    package = shutil.copytree(Path(jobs.__file__).parents[1], tmp_path / "testbed")
    monkeypatch.setattr(jobs, "__file__", str(package / "sweep" / "jobs.py"))
    before = jobs.software.__wrapped__()
    write(package / part / "more.py", "SLEEP_UA = 3")
    assert (jobs.software.__wrapped__() != before) == counts


def test_a_tree_reaches_a_worker_whole_but_for_its_history(tmp_path, monkeypatch, job_on):
    monkeypatch.setenv("TESTBED_CACHE", str(tmp_path / "cache"))
    tree = make_tree(tmp_path / "ot")
    make_tree(tree / ".git")
    (tree / "script").touch(0o755)
    (tree / "linked").symlink_to(make_tree(tmp_path / "library"))
    (tree / "src" / "circle").symlink_to(tree)
    (sent,) = job_on(openthread=tree).inputs
    arrived = keep_on_worker(sent.key, pack(sent.folder))
    assert arrived.is_relative_to(tmp_path / "cache")
    assert digests_below(arrived) == sent.files
    assert os.access(arrived / "ot" / "script", os.X_OK)
    assert (arrived / "ot" / "linked" / "src" / "mac.cpp").read_text() == "one"
    assert not (arrived / "ot" / ".git").exists()


def test_a_point_that_is_set_aside_keeps_its_inputs_and_comes_back_when_it_fits_again(tmp_path, job_on):
    folder = SweepFolder(tmp_path / "out")
    first = job_on(openthread=make_tree(tmp_path / "ot"))
    changed = replace(first, fingerprint="another")
    write(tmp_path / "point" / "summary.json", json.dumps({"format": 1, "status": "completed", "seed": 1}))
    with folder.open([first]):
        folder.store(first, Ran(pack(tmp_path / "point")))
    with folder.open([changed]):
        assert (folder.is_finished(changed), folder.superseded) == (False, 1)
        folder.store(changed, Failure("no compiler"))
    (outcome,) = read_outcomes(folder.path)
    assert (outcome.summary.exit_status, outcome.summary.error) == (3, "no compiler")
    with folder.open([first]):
        assert folder.is_finished(first)
    shutil.rmtree(tmp_path / "ot")
    set_aside = load_scenario(folder.path / "superseded" / "point.2" / "scenario.yaml")
    assert (set_aside.nodes["a"].firmware.tree / "src" / "mac.cpp").read_text() == "one"


def test_an_edited_copy_is_set_aside_and_made_again(tmp_path, job_on):
    folder, job = SweepFolder(tmp_path / "out"), job_on(openthread=make_tree(tmp_path / "ot"))
    with folder.open([job]):
        (copy,) = folder.path.glob("inputs/*/ot/src/mac.cpp")
        copy.write_text("edited")
    with folder.open([job]):
        assert copy.read_text() == "one"
    assert [path.read_text() for path in folder.path.glob("superseded/*/ot/src/mac.cpp")] == ["edited"]


def test_no_point_takes_the_name_of_the_sweeps_own_folders():
    assert not {"inputs", "superseded"} & set(name_points([{"inputs": "é"}, {"superseded": "é"}]))


@pytest.mark.parametrize("name", ["thesis.tex", "sweep.json"])
def test_a_folder_of_other_things_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"method": "grid"}')
    with pytest.raises(InputError, match="something other than a sweep"):
        SweepFolder(tmp_path)


def test_two_sweeps_cannot_share_a_folder(tmp_path):
    with (
        SweepFolder(tmp_path).open([]),
        pytest.raises(InputError, match="another sweep"),
        SweepFolder(tmp_path).open([]),
    ):
        pass
