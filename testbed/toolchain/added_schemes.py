"""The firmware of schemes from other packages: the copy that is built, and what its failed build says."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from testbed.errors import SetupError
from testbed.toolchain.applications import complaints
from testbed.toolchain.cache import cached, digest_files


@dataclass(frozen=True)
class AddedScheme:
    name: str
    folder: Path
    title: str  # for messages, with its package


def stage(schemes: Sequence[AddedScheme]) -> Path:
    """A folder with a copy of each. Its path follows from the content, wherever the packages lie."""
    for scheme in schemes:
        if not (scheme.folder / "CMakeLists.txt").is_file():
            raise SetupError(f"{scheme.title} has no firmware: {scheme.folder} holds no CMakeLists.txt")

    def copy(entry: Path) -> None:
        for scheme in schemes:
            shutil.copytree(scheme.folder, entry / scheme.name, copy_function=shutil.copyfile)

    return cached("schemes", sorted((scheme.name, digest_files(scheme.folder)) for scheme in schemes), copy)


@contextmanager
def blamed(schemes: Sequence[AddedScheme], staged: Path, target: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        said = complaints(error)
        named = [s for s in schemes if f"{staged / s.name}/" in said or f"`{s.name}_scheme'" in said]
        for scheme in schemes:
            said = said.replace(f"{staged / scheme.name}/", f"{scheme.folder}/")
        titles = " or ".join(scheme.title for scheme in named or schemes)
        raise SetupError(f"{titles} does not build for {target}:\n{said}") from error
