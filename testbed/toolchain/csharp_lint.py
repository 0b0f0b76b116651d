"""Checks or formats the C# with .NET's own tools: python -m testbed.toolchain.csharp_lint [--fix]"""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from testbed.toolchain import builds, renode_host
from testbed.toolchain.cache import cached, digest_files

# No greeting, no certificate, nothing sent or fetched, and no server that stays behind.
_SETTINGS = {
    "DOTNET_NOLOGO": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK": "1",
    "MSBUILDDISABLENODEREUSE": "1",
    "UseSharedCompilation": "false",
}


def own_analyzers() -> Path:
    """The checks that .NET lacks: for circles, and for long lines."""
    sources = renode_host.sources() / "Lint"

    def build(folder: Path) -> None:
        files = sorted(sources.glob("*.cs"))
        renode_host.compile_csharp(folder / "Lint.dll", files, _roslyn_assemblies(), "-target:library")

    return cached("csharp-lint", [renode_host.compiler_folder(), digest_files(sources)], build) / "Lint.dll"


def _roslyn_assemblies() -> list[Path]:
    return [renode_host.compiler_folder() / f"Microsoft.CodeAnalysis{part}.dll" for part in ("", ".CSharp")]


def _write_properties(file: Path) -> None:
    values = {
        "GeneratedMessages": [renode_host.generated_messages()],
        "Assemblies": [*renode_host.renode_assemblies(), *_roslyn_assemblies()],
        "OwnAnalyzers": [own_analyzers()],
    }
    project = ElementTree.Element("Project")
    group = ElementTree.SubElement(project, "PropertyGroup")
    for name, paths in values.items():
        ElementTree.SubElement(group, name).text = ";".join(map(str, paths))
    file.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(project).write(file)


def main(*, fix: bool) -> int:
    products = builds.source_root() / "build" / "dotnet"
    _write_properties(products / "Toolchain.props")
    if fix:
        tool = renode_host.dotnet("format", "whitespace", renode_host.sources(), "--folder")
    else:  # the build holds the code to the formatter's rules too
        tool = renode_host.dotnet("build", renode_host.sources() / "RenodeHost.csproj", "--verbosity=quiet")
    env = {**os.environ, **tool.env, **_SETTINGS, "DOTNET_CLI_HOME": str(products)}
    env["PATH"] = os.pathsep.join([tool.env["DOTNET_ROOT"], *os.get_exec_path()])  # `format` starts `dotnet`
    return subprocess.run(tool.argv, env=env, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(fix="--fix" in sys.argv))
