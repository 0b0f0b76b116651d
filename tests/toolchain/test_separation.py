"""ns-3 is under the GPL. No built file joins it with firmware or a host."""

import re
import subprocess

import pytest

from testbed.toolchain import builds, packages, renode_host

RUNTIME = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d+")


def needed(file):
    return re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", file], text=True))


def symbols(file, *options):
    lines = subprocess.check_output(["nm", "--demangle", *options, file], text=True).splitlines()
    return {line[19:] for line in lines}


@pytest.fixture(autouse=True)
def unsanitized(monkeypatch):
    monkeypatch.delenv("TESTBED_SANITIZE", raising=False)


@pytest.mark.parametrize(
    "build",
    [
        lambda: builds.firmware(None, "native"),
        lambda: builds.native_host().argv[0],
        lambda: renode_host.program().argv[0],
    ],
    ids=["firmware", "native host", "Renode's loader"],
)
def test_firmware_and_hosts_need_nothing_of_ns3(build):
    file = build()
    assert needed(file)
    assert [name for name in needed(file) if not RUNTIME.fullmatch(name)] == []
    assert [name for name in symbols(file) if "ns3::" in name] == []


def test_the_air_needs_no_host_and_no_firmware():
    air = builds.air().argv[0]
    others = [name for name in needed(air) if not RUNTIME.fullmatch(name)]
    assert "libns3.44-core.so" in others
    assert all((packages.ns3_root() / "lib64" / name).exists() for name in others)
    assert not symbols(air) & {"host_open", "host_prepare", "native_entry", "otInstanceInitSingle"}


def test_a_host_shows_only_its_interface():
    for host in (builds.native_host(), renode_host.program()):
        shown = symbols(host.argv[0], "--dynamic", "--defined-only")
        assert {name for name in shown if "std::" not in name} == {"host_open", "host_prepare"}
