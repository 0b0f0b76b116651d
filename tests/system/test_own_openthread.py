"""One node runs a user's own OpenThread or application, which has been given ways to fail."""

import re
import shutil

import pytest
from support.runs import run

import testbed
from testbed.simulation.images import flash_content
from testbed.toolchain import builds
from testbed.toolchain.packages import openthread_source

pytestmark = pytest.mark.xdist_group("own tree")

PLANTED = """
extern "C" __attribute__((noinline)) void planted(const char *aLine)
{
    OT_ASSERT(strcmp(aLine, "assert") != 0);
    if (strcmp(aLine, "crash") == 0) { *reinterpret_cast<volatile int *>(0x30000000) = 1; }
    for (volatile bool hangs = strcmp(aLine, "hang") == 0; hangs;) {}
}
"""

APPLICATION = f"""
#include <application.h>
#include <string.h>
extern "C" void otPlatAssertFail(const char *, int);
#define OT_ASSERT(condition) if (!(condition)) otPlatAssertFail("cli.cpp", 1)
{PLANTED}
static otError obey(void *word, uint8_t, char **) {{ planted((const char *)word); return OT_ERROR_NONE; }}
static otCliCommand command = {{WORD, obey}};
void application_start(otInstance *) {{ otCliSetUserCommands(&command, 1, (void *)WORD); }}
"""

SCENARIO = """
duration: 5s
warmup: 15s
defaults: {{backend: {backend}, busy_limit: 1s}}
nodes:
  a: {{position: [0, 0]}}
  b: {{position: [5, 0], role: end-device, firmware: {{{firmware}}}}}
flows: {{f: {{from: a, to: b, protocol: ping, traffic: {{every: 100ms}}}}}}
events:
  - {{at: 1s, console: {{node: a, send: {word}}}}}
  - {{at: 2s, console: {{node: b, send: {word}}}}}
"""

# The tree is built anyway, so it also gets the options that need a build.
SWITCHED_OFF = "TCP JOINER COAP_API COAP_SECURE_API SRP_CLIENT DNS_CLIENT HISTORY_TRACKER MAC_FILTER"
CONFIG = "config: {LOG_LEVEL: note, " + ", ".join(f"{name}_ENABLE: 0" for name in SWITCHED_OFF.split()) + "}"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "my;tree"
    shutil.copytree(openthread_source(), folder)
    source = folder / "src" / "cli" / "cli.cpp"
    entry = r'(extern "C" void otCliInputLine\(char \*aBuf\)\s*\{)'
    planted, count = re.subn(entry, PLANTED + r"\1 planted(aBuf);", source.read_text())
    assert count == 1
    source.write_text(planted)
    return folder


@pytest.mark.parametrize("backend", ["renode", "native"])
@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("assert", r"assertion at \S*cli.cpp:\d+,"),
        ("crash", "(bad access to 0x30000000|SIGSEGV)"),
        ("hang", "spins"),
    ],
)
def test_a_failure_ends_the_run_and_is_named(tmp_path, tree, backend, word, cause):
    (tmp_path / "main.cpp").write_text(APPLICATION.replace("WORD", f'"{word}"'))
    # A second build of all OpenThread takes a minute, so only one back end gets a tree.
    firmware = f"openthread: '{tree}', {CONFIG}" if backend == "renode" else "application: ."
    result = run(tmp_path, SCENARIO.format(backend=backend, firmware=firmware, word=word), expect=3)
    assert re.search(
        rf"node b failed at [23]\.0\d+ s \(1[78]\.0\d+ s in the logs.*{cause} in planted", result.stderr
    )
    assert "[failure: " in result.log("b")
    assert result.summary["flows"]["f"]["delivered"] >= 19


def test_a_result_keeps_its_tree(tmp_path, tree):
    own = shutil.copytree(tree, tmp_path / "elsewhere")
    scenario = SCENARIO.format(backend="renode", firmware=f"openthread: {own}, {CONFIG}", word="state")
    first = run(tmp_path, scenario.replace("5s", "3s", 1))
    moved = first.folder.rename(tmp_path / "moved")
    shutil.rmtree(own)
    assert list(testbed.load(moved).summary["inputs"]) == ["inputs/elsewhere"]
    assert run(tmp_path, moved / "scenario.yaml").capture == (moved / "capture.pcap").read_bytes()


def test_options_change_the_build(tmp_path, tree):
    scenario = SCENARIO.format(backend="renode", firmware=f"openthread: '{tree}', {CONFIG}", word="history")
    result = run(tmp_path, scenario, "--set", "nodes.a.backend=native", "--set", "duration=3s")
    assert "Role detached -> child" in result.log("b")
    assert "Role " not in result.log("a")
    assert "InvalidCommand" in result.log("b")
    usual_bytes = len(flash_content(builds.firmware(device="mtd")))
    assert result.summary["nodes"]["b"]["flash_bytes"] < usual_bytes - 80_000
