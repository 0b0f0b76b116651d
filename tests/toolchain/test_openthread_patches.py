"""The changes for speed apply to the pinned OpenThread, and never replace what a user's tree has changed."""

import shutil
from pathlib import Path

import cmake
import pytest

from testbed.toolchain import builds, packages
from testbed.toolchain.cache import run_tool

# For each file, a name that only its faster copy has.
MARKS = {
    "crypto/aes_ccm.cpp": "faster/aes_ccm.cc",
    "net/checksum.cpp": "faster/checksum.cc",
    "thread/child_table.cpp": "mSlotsToSearch",
    "mac/mac_filter.cpp": "mEntriesToSearch",
    "thread/router_table.cpp": "IsAllocated(routerId) && GetPathCost",
}


@pytest.mark.parametrize("changed", [None, *MARKS, "thread/child_table.hpp"])
def test_only_a_changed_file_goes_without_its_faster_version(tmp_path, changed):
    core = tmp_path / "tree" / "src" / "core"
    for folder in ("common", "crypto", "mac", "net", "thread"):
        shutil.copytree(packages.openthread_source() / "src" / "core" / folder, core / folder)
    if changed:
        (core / changed).write_text((core / changed).read_text() + "// mine\n")
    script = tmp_path / "patch.cmake"
    script.write_text(f"""
cmake_minimum_required(VERSION 3.25)
set(OPENTHREAD_SOURCE {tmp_path}/tree)
set(PROJECT_BINARY_DIR {tmp_path}/build)
set(PART ftd)
include({builds.source_root()}/nodes/openthread/libraries/patch.cmake)
patch_openthread()
""")
    run_tool([Path(cmake.CMAKE_BIN_DIR, "cmake"), "-P", script])
    copies = {file: tmp_path / "build" / "src" / "core" / file for file in MARKS}
    stock = [file for file, copy in copies.items() if not (copy.exists() and MARKS[file] in copy.read_text())]
    assert stock == ([changed.replace(".hpp", ".cpp")] if changed else [])
