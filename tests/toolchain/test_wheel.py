import json
import subprocess
import sys
import tarfile
import zipfile
from collections import defaultdict
from importlib.metadata import Distribution

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from support.runs import ROOT
from toolchain import oldest

from testbed.toolchain.cache import files_below

pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def wheel(site):
    return Distribution.at(next(site.glob("*.dist-info")))


def requirements(wheel, extra=""):
    bounds = defaultdict(SpecifierSet)
    for r in map(Requirement, wheel.requires):
        if not r.marker or r.marker.evaluate({"extra": extra, "python_version": "3.11"}):
            bounds[canonicalize_name(r.name)] &= r.specifier
    return dict(bounds)


def test_the_wheels_bounds_admit_old_libraries_and_cap_only_two(wheel):
    needed = requirements(wheel)
    for name, version in {"pandas": "2.2.0", "numpy": "1.26.4", "pip": "23.0.1"}.items():
        assert version in needed[name]
    capped = [name for name, bounds in needed.items() if [bound.operator for bound in bounds] != [">="]]
    assert capped == ["py-rattler", "pyarrow"]


def test_the_constraints_pin_every_requirement(wheel):
    pinned = {canonicalize_name(name): version for name, version in oldest.constraints().items()}
    needed = requirements(wheel, "dev")
    assert [name for name in needed if name not in pinned or pinned[name] not in needed[name]] == ["pip"]


def test_pyocd_is_an_extra(wheel):
    assert requirements(wheel, "boards").keys() - requirements(wheel).keys() == {"pyocd"}


def test_the_wheel_carries_the_readme(wheel):
    assert wheel.metadata["Description-Content-Type"] == "text/markdown"
    assert (ROOT / "README.md").read_text() in wheel.read_text("METADATA")


def test_neither_package_holds_anything_built(site):
    """So none can combine firmware with ns-3."""
    with tarfile.open(next(site.parent.glob("*.tar.gz"))) as sdist:
        starts = {file.name: sdist.extractfile(file).read(8) for file in sdist if file.isfile()}
    starts |= {path: path.read_bytes()[:8] for path in files_below(site)}
    assert len(starts) > 1000
    assert [name for name, start in starts.items() if start.startswith((b"\x7fELF", b"!<arch>", b"MZ"))] == []


def test_the_wheel_holds_every_source(site):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in files_below(folder)}

    expected = contents(ROOT / "testbed")
    for name in ("nodes", "emulators", "scenarios", "topologies", "dashboards"):
        expected |= {"_sources" / (name / path): data for path, data in contents(ROOT / name).items()}
    packed = contents(site / "testbed")
    assert sorted(str(path) for path in expected | packed if expected.get(path) != packed.get(path)) == []


def test_the_wheel_builds_and_runs_without_the_checkout(site, tmp_path):
    """Builds are kept under the digest of their sources, so the checkout's serve only an equal wheel."""
    # -S leaves out the .pth file of an editable install, and -I the environment's and the folder's paths.
    libraries = [str(site), *(path for path in sys.path if path.endswith("-packages"))]
    script = f"import sys; sys.path += {libraries!r}; from testbed.cli import main; main()"

    def testbed(*arguments):
        argv = [sys.executable, "-I", "-S", "-c", script, *arguments]
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "ready: the JEDI library" in testbed("doctor")
    testbed("init")
    short = ["--set", "duration=20s", "--set", "events=[]", "--set", "nodes.n2.poll=1s"]
    testbed("run", "scenarios/jedi-building.yaml", "--backend", "native", *short, "--out", "out")
    flow = json.loads((tmp_path / "out" / "summary.json").read_text())["flows"]["temperature"]
    assert flow["readers"]["manager"]["decrypted"] == 2
