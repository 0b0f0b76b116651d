"""Bounds the share of a sleepy sensor's CPU time that goes to reporting its metrics.

It counts the instructions in the code that makes and sends records, and in all the shared code that this
calls, whoever called it.
"""

import os
import re
import subprocess
import tempfile
from bisect import bisect_right
from pathlib import Path
from unittest.mock import patch

from testbed.basics import SECOND
from testbed.batch import run_scenario
from testbed.scenario import load_scenario
from testbed.toolchain import builds

_REPORTING = re.compile(
    r"records_|report|framing_|checksum$|platform_(console_write|now_us|lock|unlock)|now_ticks|memcpy|memset"
    r"|UARTE0_|serve_transmitter|send_next|set_power|clock_re"
)


def main() -> None:
    listing = subprocess.check_output(["arm-none-eabi-nm", "--numeric-sort", builds.firmware()], text=True)
    functions = [(int(address, 16), name) for address, name in re.findall(r"(\w+) [tTW] (\S+)", listing)]
    for protocol in ("tcp", "coap"):
        overrides = [
            "duration=640s",
            "defaults.backend=native",
            "nodes.n12.backend=renode",
            f"flows.readings.protocol={protocol}",
        ]
        scenario = load_scenario(
            builds.source_root() / "scenarios" / "sense-and-send.yaml", overrides=overrides
        )
        with tempfile.TemporaryDirectory() as folder:
            with patch.dict(os.environ, TESTBED_BLOCK_PROFILE=f"{folder}/blocks"):
                summary = run_scenario(scenario, Path(folder, "out"))
            blocks = [
                list(map(int, line.split())) for line in Path(folder, "blocks").read_text().splitlines()
            ]
        total = reporting = 0
        for time_ns, start, instructions, _, count in blocks:
            if time_ns / SECOND > (summary.warmup_s or 0):
                _, name = functions[bisect_right(functions, start, key=lambda function: function[0]) - 1]
                total += instructions * count
                reporting += instructions * count if _REPORTING.match(name) else 0
        duty = summary.nodes["n12"].cpu_duty_cycle
        print(f"{protocol}: at most {reporting / total:.1%} of a CPU duty cycle of {duty:.3%}")


if __name__ == "__main__":
    main()
