"""Gets blst, and builds JEDI's library for the host."""

import os
from functools import cache
from pathlib import Path

from testbed.toolchain import builds, packages, system
from testbed.toolchain.cache import digest_files


@cache
def host_library() -> Path:
    system.require(system.HOST_COMPILER)
    sources = builds.source_root() / "nodes" / "schemes" / "jedi"
    inputs = [digest_files(sources), builds.compiler_version("gcc")]
    # Python can load a sanitized library only if it was started with the sanitizer's own.
    flags = builds.host_flags() if "libasan" in os.environ.get("LD_PRELOAD", "") else ""
    name = "libjedi_host.so"
    return (
        builds.cmake_build(
            "jedi", sources / "host", {"BLST_SOURCE": packages.blst_source()}, inputs, [name], flags
        )
        / name
    )
