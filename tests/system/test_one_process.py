"""Native firmware shares a process with the air and with .NET. Whatever it does there is laid at its door."""

import re
import subprocess

import pytest
from support.runs import run

from testbed.toolchain import builds

pytestmark = pytest.mark.xdist_group("one process")

APPLICATION = r"""
#include <application.h>
#include <stdlib.h>
#include <string.h>

void of_ns3(void) __asm("_ZN3ns39Simulator3NowEv") __attribute__((weak));
void gsl_sf_erf(void) __attribute__((weak)); /* ns-3 brings it */
void getpid(void) __attribute__((weak));
void _exit(int);

__attribute__((noinline)) static int descend(int depth) {
    volatile char room[256] = {1};
    return depth < 0 ? 0 : descend(depth + room[0]) + room[1];
}

static otError act(void *context, uint8_t count, char **words) {
    if (!strcmp(words[0], "look")) otCliOutputFormat("bound: %d %d %d\r\n", !!of_ns3, !!gsl_sf_erf, !!getpid);
    if (!strcmp(words[0], "crash")) *(volatile int *)0x30 = 1;
    if (!strcmp(words[0], "overflow")) descend(0);
    if (!strcmp(words[0], "exit")) exit(7);
    if (!strcmp(words[0], "vanish")) _exit(7);
    if (!strcmp(words[0], "smash")) memset(__builtin_frame_address(0), 0xAA, 4096);
    __asm("" ::: "memory");
    for (volatile bool hangs = !strcmp(words[0], "hang"); hangs;) {}
    return OT_ERROR_NONE;
}

static otCliCommand command = {"act", act};
void application_start(otInstance *instance) { otCliSetUserCommands(&command, 1, NULL); }
"""

SCENARIO = """
duration: 3s
warmup: 15s
defaults: {{backend: native, busy_limit: 200ms}}
nodes:
  a: {{position: [0, 0]}}
  b: {{position: [5, 0], role: end-device, firmware: {{application: .}}}}
  c: {{position: [0, 5], firmware: probe, backend: {beside}}}
flows: {{f: {{from: a, to: b, protocol: ping, traffic: {{every: 100ms}}}}}}
events: [{{at: 1.55s, console: {{node: b, send: act {word}}}}}]
"""


def act(folder, word, beside="native", expect=3):
    (folder / "main.c").write_text(APPLICATION)
    return run(folder, SCENARIO.format(word=word, beside=beside), expect=expect)


def test_firmware_is_bound_to_the_c_library_and_not_to_what_the_air_has_loaded(tmp_path):
    assert "bound: 0 0 1" in act(tmp_path, "look", expect=0).log("b")
    image = builds.firmware(None, "native", tmp_path)
    assert "_ZN3ns39Simulator3NowEv" in subprocess.check_output(["readelf", "-rW", image], text=True)


@pytest.mark.parametrize(
    ("word", "cause"), [("crash", "SIGSEGV"), ("overflow", "SIGSEGV"), ("hang", "spins")]
)
def test_a_native_fault_is_caught_beside_dotnet(tmp_path, word, cause):
    assert re.search(
        rf"node b failed at 1\.55.*{cause} in (act|descend)", act(tmp_path, word, "renode").stderr
    )


@pytest.mark.parametrize(
    ("word", "ending"),
    [
        ("exit", "ended with status 7"),
        ("vanish", "ended with status 7"),
        ("smash", "was ended by SIG(SEGV|BUS)"),
    ],
)
def test_firmware_that_ends_the_process_is_named(tmp_path, word, ending):
    result = act(tmp_path, word)
    assert re.search(
        rf"at 1\.55.*, while the native host ran node b, the air process, which served a, b, c, {ending}",
        result.stderr,
    )
    assert result.summary["status"] == "failed"
    if word != "vanish":  # the air could still write the last ping's frames
        assert float(result.tshark("frame", "frame.time_epoch")[-1][0]) > 16.44
