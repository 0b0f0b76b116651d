"""Where a command's CPU time goes, from the samples of Linux's `perf`."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import Written, as_file
from benchmarks.release import today

_SAMPLES_PER_S = 997
_SAMPLE = re.compile(r"\s*(?P<pid>\d+)\s+\w+ (?P<symbol>.*) \((?P<file>.*)\)")
# .NET then names its own code, which leaves only Renode's translations without a name.
_NAMED_METHODS = {"DOTNET_PerfMapEnabled": "3"}


def firmware_share(scenario: Written, *options: str) -> float:
    """Of the whole command and all its processes, the kernel's work for them included.

    The firmware's is the time in a native image's own code, or in the code that Renode translated from one.
    """
    with tempfile.TemporaryDirectory() as folder, as_file(scenario) as file:
        samples = Path(folder, "samples")
        run = today().command("run", str(file), "--out", f"{folder}/out", *options)
        record = ["perf", "record", "--event=cpu-clock", f"--freq={_SAMPLES_PER_S}", "--no-buildid"]
        subprocess.run(
            [*record, f"--output={samples}", *run],
            env=os.environ | _NAMED_METHODS,
            check=True,
            capture_output=True,
        )
        script = ["perf", "script", f"--input={samples}", "--fields=pid,ip,sym,dso"]
        lines = subprocess.run(script, check=True, capture_output=True, text=True).stdout.splitlines()
    found = [sample for sample in map(_SAMPLE.fullmatch, lines) if sample]
    for pid in {sample["pid"] for sample in found}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)  # the one place where perf looks
    counts = Counter(_is_firmware(sample["symbol"], sample["file"]) for sample in found)
    return counts[True] / counts.total()


def _is_firmware(symbol: str, file: str) -> bool:
    return file.endswith(".elf") or (symbol == "[unknown]" and file.endswith(".map"))
