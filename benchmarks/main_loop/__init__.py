"""How fast nodes run whose main loop polls and never sleeps."""

import os
import subprocess
from pathlib import Path
from unittest import mock

from benchmarks.measure import measure

NODES = 10


def build(folder: Path) -> Path:
    compiler = ["arm-none-eabi-gcc", "-Os", "-fno-inline", "-mcpu=cortex-m4", "-mthumb", "-nostdlib"]
    layout = "-Wl,--section-start=.vectors=0,-Ttext=0x100,-Tbss=0x20000000,-e,start"
    image = folder / "poller.elf"
    subprocess.run([*compiler, layout, Path(__file__).with_name("poller.c"), "-o", image], check=True)
    return image


def speed(image: Path, duration_s: int, *, runs_spins: bool = False) -> float:
    firmware = {"image": str(image), "chip": "nrf52840"}
    nodes = {f"n{number}": {"firmware": firmware, "position": [number, 0]} for number in range(NODES)}
    with mock.patch.dict(os.environ, {"TESTBED_RUN_SPINS": "1"} if runs_spins else {}):
        return measure({"duration": f"{duration_s}s", "warmup": "0s", "nodes": nodes}).speed
