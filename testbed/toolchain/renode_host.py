"""Builds the host for emulated chips, with the .NET SDK that comes with Renode."""

import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from testbed.toolchain import builds, packages
from testbed.toolchain.cache import cached, digest_files, run_tool

_FOLDERS = ("Core", "Hardware", "Chips", "Devices", "Tracing", "Host")
_RENODE_ASSEMBLIES = ("Infrastructure", "Migrant", "ELFSharp", "crypto")


def sources() -> Path:
    return builds.source_root() / "emulators" / "renode"


def dotnet(*arguments: str | Path) -> builds.Program:
    root = _dotnet_root()
    env = {
        "DOTNET_ROOT": str(root),
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_EnableWriteXorExecute": "0",  # mapping each compiled method twice slows the start
        "DOTNET_TC_CallCountingDelayMs": "0",  # so that hot code is optimised while the rest still starts
    }
    return builds.Program((str(root / "dotnet"), *map(str, arguments)), env)


def compiler_folder() -> Path:
    return next(_dotnet_root().glob("sdk/*/Roslyn/bincore"))


def renode_assemblies() -> list[Path]:
    return [_renode_folder() / f"{name}.dll" for name in _RENODE_ASSEMBLIES]


def generated_messages() -> Path:
    return builds.wire_folder() / "LinkMessages.cs"


def compile_csharp(output: Path, files: Iterable[Path], references: Iterable[Path], *options: str) -> None:
    """Calling the compiler itself spares MSBuild's start-up. RenodeHost.csproj has the same settings."""
    framework = _dotnet_root().glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")
    compiler = dotnet(
        compiler_folder() / "csc.dll",
        *("-nologo", "-optimize", "-unsafe", "-nullable:enable", "-warnaserror", "-debug:embedded"),
        "-nowarn:CS1701",  # Renode was built against an older .NET
        *options,
        f"-out:{output}",
        *(f"-r:{reference}" for reference in (*framework, *references)),
        *files,
    )
    run_tool(compiler.argv, env=compiler.env)


@cache
def program() -> builds.Program:
    folders = [sources() / name for name in _FOLDERS]
    settings = sources() / "RenodeHost.runtimeconfig.json"

    def build(output: Path) -> None:
        files = sorted(file for folder in folders for file in folder.rglob("*.cs"))
        compile_csharp(output / "RenodeHost.dll", [*files, generated_messages()], renode_assemblies())
        shutil.copy(settings, output)

    inputs = [packages.renode_prefix(), generated_messages(), digest_files(*folders), settings.read_text()]
    return dotnet(cached("renode-host", inputs, build) / "RenodeHost.dll", _renode_folder())


def _dotnet_root() -> Path:
    return packages.renode_prefix() / "lib" / "dotnet"


def _renode_folder() -> Path:
    return packages.renode_prefix() / "libexec" / "renode-cli"
