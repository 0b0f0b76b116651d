"""Builds the host for emulated chips, with the .NET SDK that comes with Renode."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from testbed.errors import SetupError
from testbed.toolchain import builds, packages, system
from testbed.toolchain.cache import cached, digest_files, run_tool

_FOLDERS = ("Core", "Hardware", "Chips", "Devices", "Tracing", "Host")
_RENODE_ASSEMBLIES = ("crypto",)
_TLIB_SHA256 = "95eef9c2fe9360e77cee9d5a5f0bb41fe49c1247dab1eb2a1a8776f90547ae29"


def sources() -> Path:
    return builds.source_root() / "emulators" / "renode"


def dotnet(*arguments: str | Path) -> builds.Program:
    root = _dotnet_root()
    env = {
        "DOTNET_ROOT": str(root),
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_EnableWriteXorExecute": "0",  # mapping each compiled method twice slows the start
        "DOTNET_TC_CallCountingDelayMs": "0",  # so that hot code is optimised while the rest still starts
        "DOTNET_TC_CallCountThreshold": "0x400",  # most methods that are called less often are never hot
        # The process can be forked once the compiler's thread has gone, and without those for debuggers.
        "DOTNET_TC_BackgroundWorkerTimeoutMs": "A",  # hexadecimal
        "DOTNET_EnableDiagnostics_Debugger": "0",
        "DOTNET_EnableDiagnostics_IPC": "0",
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
    """The library that the air loads, with its arguments."""
    folders = [sources() / name for name in _FOLDERS]
    settings = sources() / "RenodeHost.runtimeconfig.json"
    inputs = [packages.renode_prefix(), generated_messages(), digest_files(*folders)]

    def compile_host(output: Path) -> None:
        files = sorted(file for folder in folders for file in folder.rglob("*.cs"))
        files.append(generated_messages())
        compile_csharp(output / "RenodeHost.dll", files, renode_assemblies(), "-target:library")

    with ThreadPoolExecutor() as beside:
        translator = beside.submit(_translator)
        compiled = cached("renode-assembly", inputs, compile_host) / "RenodeHost.dll"
    parts = [compiled, translator.result(), _tlib()]

    def gather(output: Path) -> None:
        for file in (*parts, settings):
            shutil.copy(file, output)

    assembly = cached("renode-host", [*parts, settings.read_text()], gather) / compiled.name
    hostfxr = next(_dotnet_root().glob("host/fxr/*/libhostfxr.so"))
    arguments = (_loader(), hostfxr, _dotnet_root(), assembly, _renode_folder())
    return builds.Program(
        tuple(map(str, arguments)), {**dotnet().env, **builds.SANITIZER_SETTINGS_BESIDE_DOTNET}
    )


def _translator() -> Path:
    project = sources().parent / "translator"
    system.require(system.HOST_COMPILER)
    inputs = [digest_files(project), builds.compiler_version("g++")]
    return builds.cmake_build("translator", project, {}, inputs, ["*.so"]) / "libtranslator.so"


def _tlib() -> Path:
    """Renode keeps its translation libraries as resources of an assembly, each behind its length."""

    def extract(output: Path) -> None:
        assembly = (_renode_folder() / "Infrastructure.dll").read_bytes()
        starts = (found.start() for found in re.finditer(b"\x7fELF", assembly))
        libraries = (assembly[at : at + int.from_bytes(assembly[at - 4 : at], "little")] for at in starts)
        known = (each for each in libraries if hashlib.sha256(each).hexdigest() == _TLIB_SHA256)
        if not (library := next(known, None)):
            raise SetupError(
                "This Renode lacks the build of its translation library that emulators/translator/tlib "
                "describes. Check that folder against the new build, and then change _TLIB_SHA256."
            )
        (output / "tlib.so").write_bytes(library)

    return cached("tlib", [packages.renode_prefix(), _TLIB_SHA256], extract) / "tlib.so"


def _loader() -> Path:
    """What starts .NET inside the air's process."""
    source, common = sources() / "Loader" / "loader.c", sources().parent / "common"

    def build(output: Path) -> None:
        system.require(system.HOST_COMPILER)
        headers = next(_dotnet_root().glob("packs/Microsoft.NETCore.App.Host.*/*/runtimes/*/native"))
        options = ("-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread", f"-I{common}")
        run_tool(["gcc", *options, "-isystem", headers, source, "-o", output / "loader.so", "-ldl"])

    inputs = [packages.renode_prefix(), source.read_text(), (common / "host.h").read_text()]
    return cached("renode-loader", inputs, build) / "loader.so"


def _dotnet_root() -> Path:
    return packages.renode_prefix() / "lib" / "dotnet"


def _renode_folder() -> Path:
    return packages.renode_prefix() / "libexec" / "renode-cli"
