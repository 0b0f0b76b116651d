"""JEDI's damaged encodings again, with its C library under the sanitizers."""

import os
import subprocess
import sys
from pathlib import Path

from support.runs import ROOT


def test_no_damaged_encoding_leads_the_library_astray(sanitized):
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    settings = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    command = [sys.executable, "-m", "pytest", "-qs", "-pno:cacheprovider", "tests/jedi/test_damage.py"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    script = "from testbed.schemes.jedi.build import host_library; print(host_library(), end='')"
    command = [sys.executable, "-c", script]
    assert (
        b"__asan_report"
        in Path(subprocess.check_output(command, env=os.environ | settings, text=True)).read_bytes()
    )
