"""System packages: the only part of the set-up that needs root.

`make` runs this file before the environment exists, so it uses the standard library alone.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from testbed.errors import SetupError

HOST_COMPILER = ("g++",)
ARM_COMPILER = ("gcc-arm-none-eabi", "libnewlib-arm-none-eabi", "libstdc++-arm-none-eabi-newlib")


def missing_packages() -> list[str]:
    return [name for compiler in (HOST_COMPILER, ARM_COMPILER) if not _has(compiler) for name in compiler]


def require(compiler: Sequence[str]) -> None:
    if not _has(compiler):
        raise SetupError(
            f"a compiler is missing. Run `testbed doctor --install`, or: apt-get install {' '.join(compiler)}"
        )


def install(packages: Sequence[str]) -> None:
    names = " ".join(packages)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(shutil.which(tool) for tool in (*sudo, "apt-get")):
        raise SetupError(f"install these Debian packages as root, or your system's equivalents: {names}")
    print(f"Installing {names}", file=sys.stderr)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
    subprocess.run([*apt, "update"], check=False)  # one stale source must not stop the others
    command = [*apt, "install", "--yes", "--no-install-recommends", *packages]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
        raise SetupError(f"apt-get could not install {names}")


def _has(compiler: Sequence[str]) -> bool:
    if compiler == HOST_COMPILER:
        return bool(shutil.which("g++"))
    if not shutil.which("arm-none-eabi-g++"):
        return False
    # The compiler prints a bare name for a library that it cannot find.
    return all(
        Path(
            subprocess.check_output(["arm-none-eabi-g++", f"-print-file-name={library}"], text=True)
        ).is_absolute()
        for library in ("libc_nano.a", "libstdc++_nano.a")
    )


if __name__ == "__main__":
    try:
        if wanted := [*missing_packages(), *sys.argv[1:]]:
            install(wanted)
    except SetupError as error:
        sys.exit(f"error: {error}")
