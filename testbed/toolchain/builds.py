"""Builds the air, the native host and the firmware from the project's sources."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import cmake
import ninja

from testbed.toolchain import added_schemes, applications, packages, system, trees
from testbed.toolchain.cache import cached, digest_files, run_tool
from testbed.wire import generate

Target = Literal["nrf52840", "native"]

_SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
# The processes free nothing at their end, and each native node has its own copy of the same globals.
_SANITIZER_SETTINGS = {"ASAN_OPTIONS": "detect_leaks=0:detect_odr_violation=0"}


@dataclass(frozen=True)
class Program:
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)


def source_root() -> Path:
    """Where nodes/, emulators/ and the examples are: inside an installed package, or beside a checkout's."""
    package = Path(__file__).resolve().parents[1]
    return package / "_sources" if (package / "_sources").is_dir() else package.parent


def host_flags() -> str:
    """For our own code that runs on the host. ns-3 and OpenThread are left as they are."""
    return _SANITIZERS if os.environ.get("TESTBED_SANITIZE") else ""


def air() -> Program:
    return _air(host_flags())


def native_host() -> Program:
    return _native_host(host_flags())


@cache
def _air(flags: str) -> Program:
    system.require(system.HOST_COMPILER)
    emulators = source_root() / "emulators"
    nodes = source_root() / "nodes"
    shared = (nodes / name for name in ("workloads", "console", "support"))
    sources = digest_files(emulators / "ns3", emulators / "common", *shared)
    folder = cmake_build(
        "air",
        emulators / "ns3",
        {"NS3_ROOT": packages.ns3_root(), "WIRE_DIR": wire_folder()},
        inputs=[sources, (nodes / "platforms" / "platform.h").read_text(), compiler_version("g++")],
        products=["air"],
        flags=flags,
    )
    return Program((str(folder / "air"),), _SANITIZER_SETTINGS)


@cache
def _native_host(flags: str) -> Program:
    system.require(system.HOST_COMPILER)
    root = source_root()
    sources = (
        root / "emulators" / "native",
        root / "emulators" / "common",
        root / "nodes" / "platforms" / "native",
    )
    inputs = [digest_files(*sources), compiler_version("g++")]
    folder = cmake_build(
        "native-host", sources[0], {"WIRE_DIR": wire_folder()}, inputs, ["native-host"], flags
    )
    return Program((str(folder / "native-host"),), _SANITIZER_SETTINGS)


def firmware(
    openthread_tree: Path | None = None,
    target: Target = "nrf52840",
    application: Path | None = None,
    schemes: Sequence[added_schemes.AddedScheme] = (),
) -> Path:
    """The project's firmware, on the pinned OpenThread or on the user's tree, with the user's additions."""
    flags = host_flags() if target == "native" else ""
    tree = trees.stage(openthread_tree) if openthread_tree else None
    staged = applications.stage(application) if application else None
    folder, definitions = _built_in(tree, target, flags)
    definitions = definitions | {"NODE_ARCHIVE": folder / "libnode.a"}
    nodes = source_root() / "nodes"
    if schemes:  # first without the application, so that a failure is laid at the right door
        definitions["ADDED_SCHEMES"] = added_schemes.stage(schemes)
        with added_schemes.blamed(schemes, definitions["ADDED_SCHEMES"], target):
            folder = cmake_build(f"schemes-{target}", nodes, definitions, [], ["*.elf"], flags)
    if application and staged:
        definitions["APPLICATION"] = staged
        with applications.blamed(application, staged, target):
            folder = cmake_build(f"application-{target}", nodes, definitions, [], ["*.elf"], flags)
    return folder / "firmware.elf"


@cache
def _built_in(openthread_tree: Path | None, target: Target, flags: str) -> tuple[Path, dict[str, Path]]:
    """The folder of the firmware without an application, and the definitions that it was built with."""
    is_native = target == "native"
    system.require(system.HOST_COMPILER if is_native else system.ARM_COMPILER)
    nodes = source_root() / "nodes"
    tree = openthread_tree or packages.openthread_source()
    toolchain = nodes / "platforms" / target / "toolchain.cmake"
    definitions = {"CMAKE_TOOLCHAIN_FILE": toolchain, "OPENTHREAD_SOURCE": tree}

    # OpenThread's libraries are an entry of their own, so a change to our firmware does not rebuild them.
    project = nodes / "openthread" / "libraries"
    inputs = [
        digest_files(project),
        toolchain.read_text(),
        compiler_version("gcc" if is_native else "arm-none-eabi-gcc"),
    ]
    inputs.append(digest_files(tree) if openthread_tree else "")
    libraries = cmake_build(f"openthread-{target}", project, definitions, inputs, products=["lib/*.a"])

    definitions |= {
        "OPENTHREAD_LIBRARIES": libraries,
        "WIRE_DIR": wire_folder("console_messages.h"),
        "BLST_SOURCE": packages.blst_source(),
    }
    if not is_native:
        definitions["NRF_HEADERS"] = packages.nrf_headers()
    folder = cmake_build(
        f"firmware-{target}", nodes, definitions, [digest_files(nodes)], ["*.elf", "*.a"], flags
    )
    return folder, definitions


def versions() -> dict[str, str]:
    return {
        "mesh-testbed": version("mesh-testbed"),
        "renode": packages.RENODE_VERSION,
        "ns-3": packages.NS3_VERSION,
        "openthread": f"{packages.OPENTHREAD.name} {packages.OPENTHREAD.version}",
    }


@cache
def wire_folder(*only: str) -> Path:
    """The generated sources, or those named: a build is then spared when the others change."""
    sources = {name: text for name, text in generate.sources().items() if name in only or not only}

    def write(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text)

    return cached("wire", [sources], write)


@cache
def compiler_version(name: str) -> str:
    return run_tool([name, "--version"])


def cmake_build(
    name: str,
    project: Path,
    definitions: Mapping[str, Path],
    inputs: Sequence[str],
    products: Sequence[str],
    flags: str = "",
) -> Path:
    def build(folder: Path) -> None:
        program = Path(cmake.CMAKE_BIN_DIR, "cmake")
        work = folder / "build"
        options = [f"-D{key}={value}" for key, value in definitions.items()]
        generator = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={Path(ninja.BIN_DIR, 'ninja')}"]
        # The user's flags are meant for other programs, and are no part of the key.
        env = dict.fromkeys(("CFLAGS", "CXXFLAGS", "LDFLAGS"), flags) | {"SOURCE_DATE_EPOCH": "0"}
        run_tool([program, "-S", project, "-B", work, *generator, *options], env=env)
        run_tool([program, "--build", work, "--parallel", str(len(os.sched_getaffinity(0)))], env=env)
        for pattern in products:
            for product in work.glob(pattern):
                shutil.move(product, folder)
        shutil.rmtree(work)

    # The project's own files count by content, so that a checkout and a wheel share their builds.
    outside = [value for value in definitions.values() if not value.is_relative_to(source_root() / "nodes")]
    return cached(name, [*inputs, *outside, *flags.split()], build)
