"""The testbeds that are timed: this one, and the last release."""

import sys
from dataclasses import dataclass
from pathlib import Path

from testbed.toolchain.builds import source_root
from testbed.toolchain.cache import cached, run_tool

RELEASE = "ea168d5"


@dataclass(frozen=True)
class Version:
    python: Path
    root: Path

    def command(self, *arguments: str) -> list[str]:
        """Isolated, so that neither PYTHONPATH nor the working directory leads to the other version."""
        return [str(self.python), "-I", "-m", "testbed", *arguments]


def today() -> Version:
    return Version(Path(sys.executable), source_root())


def release() -> Version:
    """From git's history, in an environment of its own."""

    def install(folder: Path) -> None:
        archive = folder / "release.tar"
        run_tool(["git", "archive", "--output", archive, RELEASE], cwd=source_root())
        run_tool(["tar", "--extract", "--file", archive], cwd=folder)
        run_tool(["make", ".venv/installed", f"PYTHON={sys.executable}"], cwd=folder)

    folder = cached("release", [RELEASE, sys.version], install)
    return Version(folder / ".venv" / "bin" / "python", folder)
