"""Builds the air, the native host and the firmware from the project's sources."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from testbed.errors import SetupError
from testbed.toolchain import added_schemes, applications, options, packages, system, trees
from testbed.toolchain.cache import cached, digest_files, run_tool
from testbed.wire import generate

Target = Literal["nrf52840", "native"]
Device = Literal["ftd", "mtd"]
Definitions = dict[str, Path | str]  # for CMake

_COMPILERS = {"nrf52840": "arm-none-eabi-gcc", "native": "gcc"}

_SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
# The processes free nothing at their end, and each native node has its own copy of the same globals.
_SANITIZER_SETTINGS = {"ASAN_OPTIONS": "detect_leaks=0:detect_odr_violation=0"}
# .NET, which runs in the air's process, mixes the kinds of `new` and `delete`.
SANITIZER_SETTINGS_BESIDE_DOTNET = {
    "ASAN_OPTIONS": _SANITIZER_SETTINGS["ASAN_OPTIONS"]
    + ":alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"
}
# Frames and packets are freed in bursts, which overflow malloc's usual cache of seven blocks of each size.
_MALLOC_SETTINGS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=256"}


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
    """The library that the air loads."""
    return _native_host(host_flags())


@cache
def _air(flags: str) -> Program:
    system.require(system.HOST_COMPILER)
    emulators = source_root() / "emulators"
    nodes = source_root() / "nodes"
    shared = (nodes / name for name in ("workloads", "console", "support", "trace"))
    sources = digest_files(emulators / "ns3", emulators / "common", *shared)
    folder = cmake_build(
        "air",
        emulators / "ns3",
        {"NS3_ROOT": packages.ns3_root(), "WIRE_DIR": wire_folder()},
        inputs=[sources, (nodes / "platforms" / "platform.h").read_text(), compiler_version("g++")],
        products=["air"],
        flags=flags,
    )
    return Program((str(folder / "air"),), _SANITIZER_SETTINGS | _MALLOC_SETTINGS)


@cache
def _native_host(flags: str) -> Program:
    system.require(system.HOST_COMPILER)
    root = source_root()
    sources = (
        root / "emulators" / "native",
        root / "emulators" / "common",
        root / "nodes" / "platforms" / "native",
    )
    phy = (root / "nodes" / "platforms" / "phy.h").read_text()
    inputs = [digest_files(*sources), phy, compiler_version("g++")]
    folder = cmake_build(
        "native-host", sources[0], {"WIRE_DIR": wire_folder()}, inputs, ["native-host.so"], flags
    )
    return Program((str(folder / "native-host.so"),))


def firmware(
    openthread_tree: Path | None = None,
    target: Target = "nrf52840",
    application: Path | None = None,
    schemes: Sequence[added_schemes.AddedScheme] = (),
    *,
    device: Device = "ftd",
    config: options.Macros = (),
    defines: options.Macros = (),
) -> Path:
    """The project's firmware, on the pinned OpenThread or on the user's tree, with the user's additions."""
    flags = host_flags() if target == "native" else ""
    tree = trees.stage(openthread_tree) if openthread_tree else packages.openthread_source()
    staged = applications.stage(application) if application else None
    nodes = source_root() / "nodes"
    system.require(system.HOST_COMPILER if target == "native" else system.ARM_COMPILER)
    config = options.changes(config, tree, nodes, device, _COMPILERS[target])
    with options.blamed(config, target):
        folder, definitions = _built_in(tree, target, device, config, flags)
    definitions = definitions | {"NODE_ARCHIVES": folder}
    if schemes:  # first without the application, so that a failure is laid at the right door
        definitions["ADDED_SCHEMES"] = added = added_schemes.stage(schemes)
        with added_schemes.blamed(schemes, added, target):
            folder = cmake_build(f"schemes-{target}", nodes, definitions, [], ["*.elf"], flags)
    if application and staged:
        definitions["APPLICATION"] = staged
        if defines:
            definitions["DEFINES"] = options.header("defines.h", defines)
        with applications.blamed(application, staged, target, is_minimal=device == "mtd"):
            folder = cmake_build(f"application-{target}", nodes, definitions, [], ["*.elf"], flags)
    return folder / "firmware.elf"


@cache
def _built_in(
    tree: Path, target: Target, device: Device, config: options.Macros, flags: str
) -> tuple[Path, Definitions]:
    """The folder of the firmware without an application, and the definitions that it was built with."""
    nodes = source_root() / "nodes"
    toolchain = nodes / "platforms" / target / "toolchain.cmake"
    compiler = [toolchain.read_text(), compiler_version(_COMPILERS[target])]
    ours: Definitions = {
        "CMAKE_TOOLCHAIN_FILE": toolchain,
        "OPENTHREAD_SOURCE": packages.openthread_source(),
        "WIRE_DIR": wire_folder("console_messages.h", "trace_notes.h"),
        "BLST_SOURCE": packages.blst_source(),
    }
    if target != "native":
        ours["NRF_HEADERS"] = packages.nrf_headers()
    stack: Definitions = {"CMAKE_TOOLCHAIN_FILE": toolchain, "OPENTHREAD_SOURCE": tree}
    if config:
        stack["CONFIG_CHANGES"] = options.header("config_changes.h", config)

    # Each of these is an entry of its own, so that a change to one does not rebuild the others.
    definitions = ours | stack
    definitions["DEVICE"] = device
    sources = [digest_files(nodes)]
    with ThreadPoolExecutor() as beside:  # each has long steps that use one core
        shared = beside.submit(_libraries, target, "shared", stack, compiler)
        schemes = beside.submit(
            cmake_build, f"firmware-schemes-{target}", nodes, ours, [*sources, *compiler], ["*.a"], flags
        )
        definitions["OPENTHREAD_LIBRARIES"] = _libraries(target, device, stack, compiler)
    definitions |= {"SHARED_LIBRARIES": shared.result(), "BUILT_IN_SCHEMES": schemes.result()}
    stand_ins = options.switched_off if config else None
    folder = cmake_build(
        f"firmware-{target}", nodes, definitions, sources, ["*.elf", "*.a"], flags, stand_ins
    )
    return folder, definitions


def _libraries(target: Target, part: str, stack: Definitions, compiler: list[str]) -> Path:
    """Files of a user's tree or options may clash when they are compiled as one."""
    project = source_root() / "nodes" / "openthread" / "libraries"
    is_pinned = stack["OPENTHREAD_SOURCE"] == packages.openthread_source() and "CONFIG_CHANGES" not in stack
    return cmake_build(
        f"openthread-{part}-{target}",
        project,
        stack | {"PART": part, "UNITY": "ON"},
        [digest_files(project), *compiler],
        products=["lib/*.a", "src/core/*"],
        second_try=None if is_pinned else lambda _: {"UNITY": "OFF"},
    )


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
    definitions: Mapping[str, Path | str],
    inputs: Sequence[str],
    products: Sequence[str],
    flags: str = "",
    second_try: Callable[[SetupError], Mapping[str, str]] | None = None,
) -> Path:
    """If the build fails, `second_try` may give further definitions to try it with."""

    def make(work: Path, given: Mapping[str, Path | str]) -> None:
        import cmake  # most runs build nothing
        import ninja

        program = Path(cmake.CMAKE_BIN_DIR, "cmake")
        settings = [f"-D{key}={value}" for key, value in given.items()]
        generator = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={Path(ninja.BIN_DIR, 'ninja')}"]
        # The user's flags are meant for other programs, and are no part of the key.
        env = dict.fromkeys(("CFLAGS", "CXXFLAGS", "LDFLAGS"), flags) | {"SOURCE_DATE_EPOCH": "0"}
        run_tool([program, "-S", project, "-B", work, *generator, *settings], env=env)
        run_tool([program, "--build", work, "--parallel", str(len(os.sched_getaffinity(0)))], env=env)

    def build(folder: Path) -> None:
        work = folder / "build"
        try:
            make(work, definitions)
        except SetupError as error:
            if not second_try or not (further := second_try(error)):
                raise
            make(work, {**definitions, **further})
        for pattern in products:
            for product in work.glob(pattern):
                shutil.move(product, folder)
        shutil.rmtree(work)

    # The project's own files count by content, so that a checkout and a wheel share their builds.
    nodes = source_root() / "nodes"
    outside = [value for value in definitions.values() if not Path(value).is_relative_to(nodes)]
    return cached(name, [*inputs, *outside, *flags.split()], build)
