"""A point as it is run: its folder's name, the copies of its inputs, and what tells it from any other run."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from testbed.plugins import Extension, Plugin
from testbed.results.inputs import INPUTS, Archive, Input, Snapshot
from testbed.scenario import Scenario, dump_scenario
from testbed.scenario.model.extensions import SchemeDefinition
from testbed.scenario.sweep import Point
from testbed.toolchain import builds
from testbed.toolchain.cache import digest_files

SUPERSEDED = "superseded"

_LONGEST_NAME = 100
_PACKAGES_AFTER_FIGURES = ("api", "cli", "compare", "sweep", "views")


@dataclass(frozen=True)
class Job:
    name: str  # of its folder
    labels: Mapping[str, str]
    scenario: Scenario  # on the copies
    inputs: Sequence[Input]
    archive: Archive
    fingerprint: str  # equal for two points that give the same run, wherever their files lie


def make_jobs(points: Sequence[Point], copies: Snapshot) -> list[Job]:
    jobs = []
    for name, point in zip(name_points([point.labels for point in points]), points, strict=True):
        scenario, inputs = copies.take(point.scenario)
        archive = Archive.of({copy: Path("..", INPUTS, copy.key) for copy in inputs})
        described = f"{dump_scenario(archive.stored(scenario))}{software()}{plugin_software(scenario) or ''}"
        fingerprint = hashlib.sha256(described.encode()).hexdigest()
        jobs.append(Job(name, point.labels, scenario, inputs, archive, fingerprint))
    return jobs


@cache
def software() -> dict[str, str]:
    """With the testbed's own source, which changes in a checkout while its version stays."""
    root, package = builds.source_root(), Path(__file__).parents[1]
    parts = sorted(file.parent for file in package.glob("*/__init__.py"))
    folders = (
        root / "nodes",
        root / "emulators",
        *(p for p in parts if p.name not in _PACKAGES_AFTER_FIGURES),
    )
    digest = hashlib.sha256(digest_files(*folders).encode())
    for module in sorted(package.glob("*.py")):
        digest.update(module.read_bytes())
    return builds.versions() | {"source": digest.hexdigest()[:16]}


def plugin_software(scenario: Scenario) -> dict[str, str]:
    """The version and the source of each plug-in of another package that the scenario names."""
    return {str(plugin): _source_digest(plugin) for plugin in scenario.plugins if not plugin.is_built_in}


@cache
def _source_digest(plugin: Plugin) -> str:
    extension, source = plugin.load(Extension), plugin.source
    firmware = [extension.firmware] if isinstance(extension, SchemeDefinition) and extension.firmware else []
    python = digest_files(source) if source.is_dir() else hashlib.sha256(source.read_bytes()).hexdigest()
    return python[:16] + digest_files(*firmware)[:16]


def name_points(all_labels: Sequence[Mapping[str, str]]) -> list[str]:
    """From the labels, so that a point keeps its folder when the sweep grows."""
    names = [
        "_".join(_slug(f"{key.rpartition('.')[2]}-{label}") for key, label in labels.items()) or "point"
        for labels in all_labels
    ]
    counts = Counter(name.casefold() for name in (*names, INPUTS, SUPERSEDED))
    return [
        name
        if counts[name.casefold()] == 1 and len(name) <= _LONGEST_NAME
        else f"{name[:_LONGEST_NAME]}_{hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:8]}"
        for name, labels in zip(names, all_labels, strict=True)
    ]


def _slug(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text.replace("%", "pct"), flags=re.ASCII).strip(".-")
