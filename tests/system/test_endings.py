"""However a run ends, it says why, its results open, and no process stays behind."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.runs import TESTBED, Run, line, run, write_scenario

import testbed

TABLES = ("frames", "nodes", "flows", "deliveries", "tcp", "events")

PROGRAM = """
void start(void);
__attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20001000, %s};
__attribute__((noinline)) void culprit(void) { %s; }
void start(void) { culprit(); for (;;) __asm("wfi"); }
"""


def assert_readable(result, status):
    assert result.summary["status"] == status
    assert all("time_s" in result.table(name) for name in TABLES)
    assert result.capture.startswith(b"\x4d\x3c\xb2\xa1")


@pytest.mark.parametrize(
    ("vector", "statement", "words"),
    [
        ("start", "__builtin_trap()", "undefined instruction in culprit"),
        ("start", "*(volatile int *)0x30000000 = 1", "bad access to 0x30000000 in culprit"),
        ("start", "for (;;) {}", "spins in culprit"),
        ("0", "", "never boots"),
    ],
)
def test_bad_firmware_is_named(tmp_path, vector, statement, words):
    (tmp_path / "bad.c").write_text(PROGRAM % (vector, statement))
    layout = "-Wl,--section-start=.vectors=0,-Ttext=0x100,-e,start"
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-nostdlib", layout]
    subprocess.run([*compiler, "bad.c", "-o", "bad.elf"], cwd=tmp_path, check=True)
    scenario = """
duration: 5s
warmup: 0s
nodes:
  good: {position: [0, 0]}
  bad: {position: [5, 0], firmware: {image: bad.elf, chip: nrf52840}, busy_limit: 1s}
expect: {seed: {min: 1}}
"""
    result = run(tmp_path, scenario, expect=3)
    assert re.search(r"node bad failed at [\d.]+ s: ", result.stderr)
    assert words in result.stderr
    assert words in result.summary["error"]
    assert [expectation["passed"] for expectation in result.summary["expectations"]] == [None]
    assert_readable(result, "failed")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline_s = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.1)


class Ongoing:
    """A run that would last for days, once it is measuring."""

    def __init__(self, folder, *options):
        self._folder = folder / "out"
        scenario = write_scenario(folder, line(1, "100h", warmup="15s"))
        self.process = subprocess.Popen(
            [*TESTBED, "run", scenario, "--out", self._folder, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "TMPDIR": str(folder)},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        capture = self._folder / "capture.pcap"
        wait_until(lambda: capture.exists() and capture.stat().st_size > 100_000)
        pids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        self.children = {Path(f"/proc/{pid}/exe").resolve().name: int(pid) for pid in pids}

    def finish(self):
        stdout, stderr = self.process.communicate()
        wait_until(lambda: not any(map(is_running, self.children.values())))
        assert "Traceback" not in stderr
        return Run(self._folder, self.process.returncode, stdout, stderr)


@pytest.fixture
def start(tmp_path):
    started = []
    yield lambda *options: started.append(Ongoing(tmp_path, *options)) or started[-1]
    for ongoing in started:
        ongoing.process.kill()


def test_ctrl_c_keeps_the_figures_so_far(start):
    ongoing = start()
    ongoing.process.send_signal(signal.SIGINT)
    result = ongoing.finish()
    assert result.status == 130
    assert_readable(result, "interrupted")
    assert 60 < result.summary["flows"]["upload"]["goodput_kbps"] < 92


@pytest.mark.parametrize(("backend", "host"), [("renode", "Renode"), ("native", "the native host")])
def test_a_process_that_dies_ends_the_run(start, backend, host):
    ongoing = start("--backend", backend)
    os.kill(ongoing.children["air"], signal.SIGKILL)
    result = ongoing.finish()
    assert result.status == 3
    turn = f"(, while {host} (ran node n[01]|had its turn))?"
    assert re.search(
        rf"capture\){turn}, the air process, which served n0, n1, was ended by SIGKILL", result.stderr
    )
    assert_readable(result, "failed")
    assert 40 < result.summary["flows"]["upload"]["goodput_kbps"] < 92


@pytest.mark.parametrize("fills_at_once", [False, True])
def test_a_full_disk_ends_the_run_and_what_was_saved_loads(tmp_path, fills_at_once):
    """The disk is some memory, in a namespace of the test's own."""
    saved = "disk/out/tables/deliveries.parquet/00000001.parquet"
    filler = f"(until [ -e {saved} ]; do sleep 0.1; done; cat /dev/zero >disk/junk) &"
    size = "200m" if fills_at_once else "8m"
    script = f"""mkdir disk && mount -t tmpfs -o size={size} none disk || exit 99
        {filler if fills_at_once else ""}
        "$@"; status=$?; cp -r disk/out out; exit $status"""
    scenario = write_scenario(tmp_path, line(1, "100h", warmup="15s"))
    arguments = [*TESTBED, "run", scenario, "--out", "disk/out", "--backend", "native"]
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (3, False), done.stderr
    assert "No space left on device" in done.stderr.partition("error: ")[2]
    result = Run(tmp_path / "out", 3, done.stdout, done.stderr)
    assert result.summary["status"] in ("failed", "interrupted")
    assert all(table is not None for table in testbed.load(result.folder).tables.values())
    assert len(result.table("frames")) > 1000
    assert result.tshark("frame.number == 1000", "frame.number") == [["1000"]]


def test_a_killed_controller_leaves_results_and_no_process(start, tmp_path):
    ongoing = start()
    assert list(ongoing.children) == ["air"]
    wait_until(lambda: len(list((tmp_path / "out" / "tables" / "deliveries.parquet").glob("0*"))) > 1)
    ongoing.process.kill()
    result = ongoing.finish()
    assert_readable(result, "interrupted")
    assert len(result.table("deliveries")) > 0
