"""No source files depend on each other in a circle, in C, C++, JavaScript or Python."""

import subprocess
from pathlib import Path

import networkx as nx
import pytest
from support.dependencies import CFile, c_graph, circles, javascript_graph, python_graph
from support.runs import ROOT

from testbed.toolchain import builds

_INCLUDE_FOLDERS = (
    "nodes",
    "nodes/schemes",
    "emulators/ns3",
    "emulators/native",
    "emulators/common",
    "emulators/translator",
)


def test_c_and_cpp_run_one_way():
    graph = c_graph(ROOT, [ROOT / folder for folder in _INCLUDE_FOLDERS])
    assert graph.has_edge("emulators/ns3/server/server", "nodes/workloads/start")
    assert circles(graph) == []


def test_the_pages_scripts_run_one_way():
    graph = javascript_graph(ROOT / "testbed")
    assert graph.number_of_edges() > 10
    assert circles(graph) == []


def test_python_modules_run_one_way():
    graph = python_graph(ROOT / "testbed")
    assert graph.number_of_edges() > 100
    assert circles(graph) == []


@pytest.mark.parametrize("target", ["nrf52840", "native"])
def test_reading_the_sources_finds_what_the_linker_sees(target):
    archive = builds.firmware(target=target).with_name("libnode.a")
    listed = subprocess.run(["nm", "-AgP", archive], capture_output=True, text=True, check=True).stdout
    symbols = [line.rpartition("[")[2].replace("]:", "").split()[:3] for line in listed.splitlines()]
    sources = {path: CFile(path) for path in (ROOT / "nodes").rglob("*.c")}
    ours = {name for file in sources.values() for name in file.defined}
    ours -= {"memset", "memmove", "memcmp"}  # the compiler calls these by itself
    missed = []
    for member, name, kind in symbols:
        files = [file for path, file in sources.items() if path.name == Path(member).stem]
        if not files or member.startswith("blst") or name.startswith("_"):  # blst's, or the compiler's
            continue
        if kind in "TDBR" and not any(name in file.defined for file in files):
            missed.append((member, name))
        if kind == "U" and name in ours and not any(name in reached(file) for file in files):
            missed.append((member, name))
    assert len(symbols) > 500
    assert missed == []


def reached(file):
    """The names that it uses, with those in the macros and inline functions of its headers."""
    places = (ROOT / folder / name for name in file.includes for folder in _INCLUDE_FOLDERS)
    return file.used.union(*(reached(CFile(place)) for place in places if place.is_file()))


_CALLS_UP = {
    "low/low.h": "void low(void);",
    "low/low.c": '#include "low/low.h"\nvoid low(void) { high(); }',
    "high/high.c": '#include "low/low.h"\nvoid high(void) { low(); }',
}
_CIRCLES = {
    "headers": {"a.h": '#include "b.h"', "b.h": '#include "a.h"'},
    "a source and another's header": {"a.h": "", "a.cc": '#include "b.h"', "b.h": '#include "a.h"'},
    "a callback in the caller's header": _CALLS_UP | {"low/low.h": "void low(void);\nvoid high(void);"},
    "a header that one folder shares": {
        "all.h": "void a(void);\nextern int count;",
        "a.c": '#include "all.h"\nvoid a(void) { count++; }',
        "b.c": '#include "all.h"\nint count;\nstatic void (*const call)(void) = a;',
    },
    "a method in another file": {"a.h": "class A { void F(); };", "b.cc": '#include "a.h"\nvoid A::F() {}'},
    "script globals": {"a.js": "function a() { return `${B}`; }", "b.js": "const B = [...a()];"},
    "script imports": {"a.js": 'import { b } from "./b.js";', "b.js": 'await import("./a.js");'},
    "an import in a function": {"p/a.py": "import p.b", "p/b.py": "def f():\n    from p import a"},
    "relative imports": {"p/a.py": "from .q import b", "p/q/__init__.py": "from ..a import x"},
}


def graph_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return nx.compose_all([c_graph(folder, [folder]), javascript_graph(folder), python_graph(folder / "p")])


@pytest.mark.parametrize("kind", _CIRCLES)
def test_a_circle_is_found(tmp_path, kind):
    assert [len(circle) for circle in circles(graph_of(tmp_path, _CIRCLES[kind]))] == [2]


def test_a_call_up_through_an_interface_is_no_circle(tmp_path):
    graph = graph_of(tmp_path, _CALLS_UP | {"low/events.h": "void high(void);"})
    assert list(graph.edges) == [("high/high", "low/low")]
