"""Downloads pinned crates for the C sources and SVD files in them. No Rust is compiled."""

import hashlib
import os
import re
import shutil
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from testbed.errors import SetupError
from testbed.toolchain import conda
from testbed.toolchain.cache import cached, run_tool

OLDEST_CARGO = (1, 82)  # the first with `cargo info`


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    sha256: str
    folders: tuple[str, ...]  # or single files; nothing else is unpacked

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.version}"


def unpacked(crate: Crate) -> Path:
    def unpack(folder: Path) -> None:
        wanted = tuple(f"{crate.stem}/{name}/" for name in crate.folders)
        # The digest vouches for the names. `extractall` has no filter before Python 3.11.4.
        with tarfile.open(_download(crate)) as archive:
            for member in archive:
                if f"{member.name}/".startswith(wanted) and (content := archive.extractfile(member)):
                    path = folder / member.name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch(member.mode)
                    path.write_bytes(content.read())

    return cached(crate.name, [crate], unpack) / crate.stem


def cargo() -> Path:
    """The user's cargo if it can download a crate, and else conda-forge's."""
    if (own := shutil.which("cargo")) and cargo_version(Path(own)) >= OLDEST_CARGO:
        return Path(own).absolute()
    return pinned_cargo()


def pinned_cargo() -> Path:
    return conda.prefix(conda.PINS / "cargo.sha256") / "bin" / "cargo"


def cargo_version(program: Path) -> tuple[int, ...]:
    """Empty for one that does not run, such as rustup's without a toolchain."""
    try:
        found = re.search(r"^cargo (\d+)\.(\d+)", _run_cargo(program.absolute(), "--version"), re.MULTILINE)
    except (SetupError, OSError):
        return ()
    return tuple(map(int, found.groups())) if found else ()


def _download(crate: Crate) -> Path:
    """Cargo does the download, so that the user's registry settings apply."""
    _run_cargo(cargo(), "info", "--registry", "crates-io", f"{crate.name}@{crate.version}")
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for archive in home.glob(f"registry/cache/*/{crate.stem}.crate"):
        if hashlib.sha256(archive.read_bytes()).hexdigest() == crate.sha256:
            return archive
    raise SetupError(f"cargo brought no {crate.name} {crate.version} with the pinned checksum")


def _run_cargo(program: Path, *arguments: str) -> str:
    # Cargo asks the rustc on the PATH for its version, and rustup would install a toolchain that it lacks.
    path = os.pathsep.join([str(program.parent), os.environ.get("PATH", "")])
    env = {"PATH": path, "RUSTUP_AUTO_INSTALL": "0"}
    with tempfile.TemporaryDirectory() as outside_any_project:
        return run_tool([program, *arguments], env=env, cwd=Path(outside_any_project))
