"""Builds the server's DTLS and TLS. Few runs need them, so they are no part of the air's own build."""

from functools import cache
from pathlib import Path

from testbed.toolchain import builds, packages
from testbed.toolchain.cache import digest_files


def library() -> Path:
    return _library(builds.host_flags())


@cache
def _library(flags: str) -> Path:
    project, nodes = builds.source_root() / "emulators" / "ns3" / "tls", builds.source_root() / "nodes"
    sources = digest_files(project, *(nodes / name for name in ("workloads", "console", "support", "trace")))
    definitions = {
        "OPENTHREAD_SOURCE": packages.openthread_source(),
        "WIRE_DIR": builds.wire_folder("console_messages.h", "trace_notes.h"),
    }
    inputs = [sources, (nodes / "platforms" / "platform.h").read_text(), builds.compiler_version("gcc")]
    return (
        builds.cmake_build("server-tls", project, definitions, inputs, ["*.so"], flags) / "libserver_tls.so"
    )
