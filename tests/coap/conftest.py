import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.coap import Workloads
from support.runs import ROOT

from testbed.wire.generate import sources

_OVER_TCP = ("stream", "tcp", "http", "connection")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """The workloads without TCP and DTLS, under ASan and UBSan."""
    folder, nodes = tmp_path_factory.mktemp("workloads"), ROOT / "nodes"
    for header in ("console_messages.h", "trace_notes.h"):
        (folder / header).write_text(sources()[header])
    files = [path for path in nodes.glob("workloads/**/*.c") if not path.name.startswith(_OVER_TCP)]
    files = [path for path in files if path.parent.name != "secure"]
    files += [
        *nodes.glob("support/*.c"),
        nodes / "trace/messages.c",
        Path(__file__).with_name("workloads_host.c"),
    ]
    options = ["-std=gnu2x", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{nodes}", "-I."]
    subprocess.run(["gcc", *options, *files, "-o", "workloads"], cwd=folder, check=True)
    return folder / "workloads"


@pytest.fixture
def boot(program):
    with ExitStack() as cleanup:

        def start():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen([program], env={"ASAN_OPTIONS": "detect_leaks=0"}, **pipes)
            return Workloads(cleanup.enter_context(process))

        yield start


@pytest.fixture
def node(boot):
    return boot()
