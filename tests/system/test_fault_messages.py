"""What a user reads when an image faults."""

import subprocess

import pytest
from support.runs import run

PROGRAM = """
void start(void);
void handler(void);
__attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20001000, start, 0, handler};
#define WORD(address) (*(volatile unsigned *)(address))
__attribute__((noinline)) void culprit(void) { WORD(0x30000000) = 1; }
void start(void) { if (%s) culprit(); for (;;) __asm("wfi"); }
void handler(void) { %s; for (;;) {} }
"""
RESET = "WORD(0x20002000) = 1; WORD(0xE000ED0C) = 0x05FA0004"
SCENARIO = """
duration: 1s
warmup: 0s
nodes:
  bad: {position: [0, 0], firmware: {image: bad.elf, chip: nrf52840}}
"""


@pytest.mark.parametrize(
    ("condition", "handling", "status", "words"),
    [
        ("1", "", "failed", "0.0001 s later its handler only loops"),
        ("1", RESET, "failed", "it has faulted and been reset 3 times in a row"),
        ("WORD(0x20002000) != 1", RESET, "completed", "once; the chip was reset from its handler"),
    ],
)
def test_a_fault_is_named_with_what_came_of_it(tmp_path, condition, handling, status, words):
    (tmp_path / "bad.c").write_text(PROGRAM % (condition, handling))
    layout = "-Wl,--section-start=.vectors=0,-Ttext=0x100,-e,start"
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-nostdlib", layout]
    subprocess.run([*compiler, "bad.c", "-o", "bad.elf"], cwd=tmp_path, check=True)
    result = run(tmp_path, SCENARIO, expect=0 if status == "completed" else 3)
    assert result.summary["status"] == status
    said = result.summary["warnings"] if status == "completed" else [result.summary["error"]]
    (line,) = [line for line in said if "a bus fault, a bad access to 0x30000000 in culprit" in line]
    assert line.endswith(words)
