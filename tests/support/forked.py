"""The command in a process of its own, forked after its imports, which take longer than most runs."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from testbed.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["pandas", "testbed.cli.commands.run", "testbed.batch"])


def _become_command(argv, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in zip((sys.stdout, sys.stderr), outputs, strict=True):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), stream.fileno())
    sys.argv = argv
    main()


def command(*arguments):
    argv = ["testbed", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = (Path(folder, "stdout"), Path(folder, "stderr"))
        process = _FORKS.Process(target=_become_command, args=(argv, dict(os.environ), outputs))
        process.start()
        process.join()
        return subprocess.CompletedProcess(argv, process.exitcode, *(path.read_text() for path in outputs))
