"""The example scheme, installed with pip into a folder of its own."""

import json
import os
import shutil
import subprocess
import sys
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from support.runs import ROOT, TESTBED, Run, run

from testbed.simulation.identity import derive

pytestmark = pytest.mark.xdist_group("scheme package")

DOORS = ROOT / "examples" / "groupkey" / "doors.yaml"
NATIVE = ("--backend", "native")
UNSEALED = ("--set", "flows.opened.groupkey=null", "--set", "groupkey=null", "--set", "expect=null")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    source = shutil.copytree(DOORS.parent, folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", folder / "site", source]
    subprocess.run(pip, check=True)
    shutil.rmtree(source)
    return folder / "site"


@pytest.fixture
def own_site(site, tmp_path):
    return shutil.copytree(site, tmp_path / "site")


def with_package(site, *arguments, expect=0):
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path}
    done = subprocess.run([*TESTBED, *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr
    return done


def doors(site, folder, *options, scenario=DOORS):
    done = with_package(site, "run", scenario, *NATIVE, "--out", folder / "out", *options)
    return Run(folder / "out", 0, done.stdout, done.stderr)


def payloads(result):
    return [bytes.fromhex(row[0]) for row in result.tshark("tcp.len > 0", "tcp.payload")]


@pytest.fixture(scope="module")
def sealed(site, tmp_path_factory):
    return doors(site, tmp_path_factory.mktemp("sealed"))


@pytest.fixture(scope="module")
def unsealed(site, tmp_path_factory):
    return doors(site, tmp_path_factory.mktemp("unsealed"), *UNSEALED)


def test_only_the_groups_members_read(sealed):
    flow = sealed.summary["flows"]["opened"]
    assert (flow["sent"], flow["delivered"]) == (10, 10)
    counts = {name: (reader["decrypted"], reader["refused"]) for name, reader in flow["readers"].items()}
    assert counts == {"alice": (10, 0), "bob": (10, 0), "carol": (0, 10)}
    assert sealed.summary["versions"]["testbed-groupkey"] == "1.0"


def test_the_air_carries_what_the_packages_c_sealed(sealed, unsealed):
    cipher = AESCCM(Random(derive(1, "groupkey", "staff", "door")).randbytes(16), tag_length=8)
    expected = []
    for number, reading in enumerate(payloads(unsealed)):
        header = (1).to_bytes(4, "little") + number.to_bytes(4, "little")
        expected.append(header + cipher.encrypt(header + bytes(5), reading, None))
    assert len(expected) == 10
    assert payloads(sealed) == expected


def test_the_stored_scenario_repeats_the_run(site, sealed, tmp_path):
    assert doors(site, tmp_path, scenario=sealed.folder / "scenario.yaml").capture == sealed.capture


def test_a_run_that_does_not_name_it_is_as_without_it(unsealed, tmp_path):
    without = run(tmp_path, unsealed.folder / "scenario.yaml")
    assert without.capture == unsealed.capture
    assert without.summary["versions"] == unsealed.summary["versions"]


def test_firmware_that_does_not_build_is_laid_at_its_package(own_site, tmp_path):
    source = own_site / "groupkey" / "firmware" / "groupkey.c"
    source.write_text("#error unfinished\n")
    said = with_package(own_site, "run", DOORS, *NATIVE, "--out", tmp_path / "out", expect=2).stderr
    assert "the scheme groupkey of the package testbed-groupkey 1.0 does not build for native" in said
    assert f"{source}:1:" in said
    doors(own_site, tmp_path, *UNSEALED)


def test_a_sweep_runs_it_on_workers_and_again_when_the_package_has_changed(own_site, tmp_path):
    def sweep(expect):
        options = ["--set", "sweep.seed=[1]", "--jobs", "1", "--out", tmp_path / "sweep"]
        with_package(own_site, "sweep", DOORS, *NATIVE, *options, expect=expect)
        summary = json.loads((tmp_path / "sweep" / "seed-1" / "summary.json").read_text())
        return summary["flows"]["opened"]["readers"]["carol"]

    assert sweep(expect=0)["refused"] == 10
    module = own_site / "groupkey" / "__init__.py"
    module.write_text(
        module.read_text().replace("self._keys[name]) is not None", "self._keys[name]) is None")
    )
    assert sweep(expect=1)["decrypted"] == 10
