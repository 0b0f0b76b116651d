"""The `start_mesh` fixture. pytest loads this for every project, so it imports the rest only when asked."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import testbed

if TYPE_CHECKING:
    from pluggy import Result

_MOST_SEEDS = 10_000
_LINES_SHOWN = 10
_NODES_SHOWN = 12

_SEEDS = pytest.StashKey[list[int]]()
_STARTED = pytest.StashKey[dict[Path, "testbed.Mesh | None"]]()  # None: it broke in the warm-up


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mesh-testbed")
    group.addoption(
        "--mesh-backend",
        choices=("renode", "native", "board"),
        help="Run every node on this back end, unless the test gives start_mesh one.",
    )
    group.addoption(
        "--mesh-seeds", metavar="1-20", help="Run each test that starts a mesh once with each of these seeds."
    )


def pytest_configure(config: pytest.Config) -> None:
    if (text := config.getoption("--mesh-seeds")) is not None:
        config.stash[_SEEDS] = _read_seeds(text)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = metafunc.definition.iter_markers("parametrize")
    has_own_seeds = any(
        "mesh_seed" in re.findall(r"\w+", str(m.kwargs.get("argnames") or m.args[0])) for m in marks
    )
    if "mesh_seed" in metafunc.fixturenames and _SEEDS in metafunc.config.stash and not has_own_seeds:
        metafunc.parametrize("mesh_seed", metafunc.config.stash[_SEEDS], ids="seed{}".format)


@pytest.fixture
def mesh_seed() -> int | None:
    """This test's seed from --mesh-seeds; None without that option."""
    return None


@pytest.fixture
def start_mesh(
    request: pytest.FixtureRequest, tmp_path: Path, mesh_seed: int | None
) -> Iterator[Callable[..., "testbed.Mesh"]]:
    """Takes the arguments of `testbed.start`. Each mesh is closed after the test."""
    from testbed.simulation.reuse import kept

    kept.expect_repeats()
    started = request.node.stash.setdefault(_STARTED, {})
    folders = (tmp_path / f"mesh-{number}" for number in itertools.count(1))

    def start(scenario: Any, out: str | Path | None = None, **options: Any) -> "testbed.Mesh":
        __tracebackhide__ = True
        defaults = {"seed": mesh_seed, "backend": request.config.getoption("--mesh-backend")}
        options |= {key: value for key, value in defaults.items() if options.get(key) is None}
        folder = Path(out or next(folders)).absolute()
        try:
            started[folder] = mesh = testbed.start(scenario, folder, **options)
        except testbed.RunError:
            started[folder] = None
            raise
        return meshes.enter_context(mesh)

    with ExitStack() as meshes:
        yield start


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, "Result[pytest.TestReport]", None]:
    report = (yield).get_result()
    if report.failed:
        for folder, mesh in item.stash.get(_STARTED, {}).items():
            try:
                if mesh:
                    mesh.save()
                text = _describe(folder)
            except (testbed.TestbedError, OSError) as error:  # or it would end the whole session
                text = f"its result cannot be shown: {error}"
            report.sections.append(("mesh", text))
    if report.when == "teardown":  # pytest holds each item to the end of the session
        item.stash.get(_STARTED, {}).clear()


def _describe(folder: Path) -> str:
    from testbed.results.reading import read_summary

    summary = read_summary(folder)
    tails = {name: tail for name in summary.nodes if (tail := _last_lines(folder / "logs" / f"{name}.log"))}
    latest = sorted(tails, key=lambda name: -float(tails[name][-1].partition(" ")[0]))[:_NODES_SHOWN]
    lines = [f"seed: {summary.seed}"]
    if summary.warmup_s is not None:
        lines.append(f"the logs count from power-on; the measured time began at {summary.warmup_s:g} s")
    for name in sorted(latest):
        lines += [f"the log of {name} ends with:", *(f"  {line}" for line in tails[name])]
    if len(tails) > len(latest):
        lines.append(f"{len(tails) - len(latest)} nodes that have been quiet for longer: {folder / 'logs'}")
    lines += [f"expectation failed: {expectation.describe()}" for expectation in summary.missed]
    lines += [f"warning: {warning}" for warning in summary.warnings]
    lines += [f"report: {folder / 'report.html'}", f"capture: {folder / 'capture.pcap'}"]
    lines.append(f"to see why messages were lost or late: testbed why {folder}")
    return "\n".join([*lines, f"to repeat it without the test: testbed run {folder / 'scenario.yaml'}"])


def _last_lines(log: Path) -> list[str]:
    """Only a line feed ends one. What follows a node's other control characters has no time in front."""
    with log.open(encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in deque(file, _LINES_SHOWN)]


def _read_seeds(text: str) -> list[int]:
    spans = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:-\s*([0-9]{1,18})\s*)?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise pytest.UsageError(f"--mesh-seeds takes seeds such as 7, 1-20 or 1-5,9, and not {text!r}")
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    if sum(map(len, spans)) > _MOST_SEEDS:
        raise pytest.UsageError(f"--mesh-seeds takes at most {_MOST_SEEDS:,} seeds")
    return list(dict.fromkeys(itertools.chain(*spans)))
