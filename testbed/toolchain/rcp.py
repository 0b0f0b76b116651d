"""Builds the two ends of Spinel from the pinned OpenThread: the radio co-processor, and ot-daemon."""

from functools import cache
from pathlib import Path

from testbed.toolchain import packages, system
from testbed.toolchain.builds import Target, cmake_build, compiler_version, source_root, wire_folder
from testbed.toolchain.cache import digest_files

_SOURCES = ("rcp", "console", "support", "mac", "openthread", "platforms", "trace")


@cache
def firmware(target: Target) -> Path:
    is_native = target == "native"
    system.require(system.HOST_COMPILER if is_native else system.ARM_COMPILER)
    nodes = source_root() / "nodes"
    definitions = {
        "CMAKE_TOOLCHAIN_FILE": nodes / "platforms" / target / "toolchain.cmake",
        "OPENTHREAD_SOURCE": packages.openthread_source(),
        "WIRE_DIR": wire_folder("console_messages.h", "trace_notes.h"),
    }
    if not is_native:
        definitions["NRF_HEADERS"] = packages.nrf_headers()
    inputs = [
        digest_files(*(nodes / name for name in _SOURCES)),
        compiler_version("gcc" if is_native else "arm-none-eabi-gcc"),
    ]
    return (
        cmake_build(f"rcp-{target}", nodes / "rcp" / "firmware", definitions, inputs, ["*.elf"]) / "rcp.elf"
    )


@cache
def daemon_folder() -> Path:
    """It holds ot-daemon and ot-ctl."""
    system.require(system.HOST_COMPILER)
    project = source_root() / "nodes" / "rcp" / "daemon"
    inputs = [digest_files(project), project.with_name("unity.cmake").read_text(), compiler_version("g++")]
    definitions = {"OPENTHREAD_SOURCE": packages.openthread_source()}
    return cmake_build("ot-daemon", project, definitions, inputs, ["bin/ot-*"])
