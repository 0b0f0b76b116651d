"""A user's application, from a folder outside the checkout, in the built-in firmware."""

import re
import shutil
import subprocess

import pytest
from support.names import AWKWARD
from support.runs import ROOT, run

import testbed
from testbed.errors import InputError
from testbed.toolchain import applications, builds

pytestmark = pytest.mark.xdist_group("own application")

GREETER = """
#include <application.h>
#include "../words.h"
struct Greeter {
    Greeter() { word = WORD; }
    const char *volatile word;
} greeter;
void application_start(otInstance *) {
#ifdef __arm__
    *(volatile unsigned *)0xE0000078 = 1; // its own trace, on the ITM ports that the observers use
    *(volatile unsigned *)0xE000007C = 2;
#endif
    otCliOutputFormat("%s, world\\r\\n", greeter.word);
}
"""


@pytest.mark.parametrize("backend", ["renode", "native"])
def test_the_example_sends_readings_and_takes_a_command(tmp_path, backend):
    shutil.copytree(ROOT / "scenarios" / "thermometer", tmp_path / "thermometer")
    result = run(tmp_path, (ROOT / "scenarios" / "own-application.yaml").read_text(), "--backend", backend)
    sent = re.findall(r"([\d.]+).* sent reading (\d+): OK", result.log("sensor"))
    assert len(sent) > 20
    assert re.findall(r"got reading (\d+)", result.log("gw"))[: len(sent) - 1] == [n for _, n in sent[:-1]]
    times_s = [float(time_s) for time_s, _ in sent]
    assert (times_s[1] - times_s[0], times_s[-1] - times_s[-2]) == pytest.approx((10, 2), abs=0.02)


def test_a_change_to_an_included_file_is_built(tmp_path):
    folder = tmp_path / "my app [1]"
    folder.mkdir()
    (folder / "greeter.cpp").write_text(GREETER)
    scenario = """
duration: 1s
warmup: 1s
nodes:
  a: {position: [0, 0], firmware: {application: "my app [1]"}}
  b: {position: [5, 0]}
"""
    for word, backend in (("hello", "native"), ("goodbye", "native"), ("goodbye", "renode")):
        (tmp_path / "words.h").write_text(f'#define WORD "{word}"\n')
        result = run(tmp_path, scenario, "--backend", backend, "--overwrite")
        assert f"{word}, world" in result.log("a")
        assert "world" not in result.log("b")


def greeting(folder):
    scenario = {
        "duration": "1s",
        "warmup": "1s",
        "nodes": {"a": {"backend": "native", "firmware": {"application": folder}}},
    }
    return testbed.run(scenario, folder.parent / "out", overwrite=True)


def test_any_character_may_be_in_an_applications_path(tmp_path):
    folder = tmp_path / AWKWARD / f"app{AWKWARD}"
    folder.mkdir(parents=True)
    (folder / f"greeter{AWKWARD}.cpp").write_text(GREETER)
    (folder.parent / "words.h").write_text('#define WORD "hello"')
    assert "hello, world" in greeting(folder).log("a")


@pytest.mark.parametrize(
    "lines",
    [
        '#include "{far}/words.h"',
        "#include <{far}/words.h>",
        '#define WORDS "{far}/words.h"\n#include WORDS',
        "#define TEXT(name) #name\n#include TEXT(../../far/words.h)",
        '#include /* the words */ \\\n  "../../project/app/../../far/words.h"',
        '#include "linked/words.h"',
        '#include "linked/../far/words.h"',
        '#if __has_include("../../far/words.h")\n#include "../../far/inner.h"\n#endif',
    ],
    ids=["absolute", "angled", "macro", "made by a macro", "detour", "link", "up from a link", "asked for"],
)
def test_a_header_from_anywhere_is_in_the_copy(tmp_path, lines):
    originals = tmp_path / "originals"
    far, folder = originals / "far", originals / "project" / "app"
    folder.mkdir(parents=True)
    far.mkdir()
    (folder / "linked").symlink_to(far)
    (far / "words.h").write_text('#include "inner.h"')
    (far / "inner.h").write_text('#define WORD "hello"')
    (folder / "main.c").write_text(f"{lines.format(far=far)}\nWORD\n")
    sources = applications.read_sources(folder)
    sources.write(tmp_path / "copy")
    shutil.rmtree(originals)
    copy = tmp_path / "copy" / sources.folder
    assert '"hello"' in subprocess.check_output(["gcc", "-E", "-I", copy, copy / "main.c"], text=True)
    assert applications.read_sources(copy) == sources


def test_what_another_target_or_the_assembler_reads_counts_and_a_comment_does_not(tmp_path):
    (tmp_path / "main.c").write_text(r"""
const char quote = '"', *all = "*/*";
#ifdef __arm__
#include "chip.h"
#endif
// #include "secret.h"
/* Earlier:
#include "secret.h" */
__asm__(".section .rodata\n.incbin \"table.bin\"\n");
""")
    for name in ("chip.h", "secret.h", "table.bin"):
        (tmp_path / name).touch()
    assert {path.name for path in applications.read_sources(tmp_path).files} == {
        "main.c",
        "chip.h",
        "table.bin",
    }
    (tmp_path / "more.c").symlink_to("gone.c")
    with pytest.raises(InputError, match=r"cannot read \S*more\.c"):
        applications.read_sources(tmp_path)


def test_a_run_shows_an_error_at_the_users_own_file(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "main.c").write_text("int x = y;")
    with pytest.raises(InputError, match=re.escape(f"\n{tmp_path}/app/main.c:1:9: error")):
        greeting(tmp_path / "app")
    assert not (tmp_path / "out").exists()


def test_results_in_the_folder_cause_no_new_build(tmp_path):
    (tmp_path / "main.c").write_text("int x;")
    before = applications.read_sources(tmp_path).digest
    (tmp_path / "summary.json").write_text("{}")
    assert applications.read_sources(tmp_path).digest == before


@pytest.mark.parametrize(
    ("name", "source", "complaint"),
    [
        ("main.c", "\nint x = y;", r"native:\n\S*main.c:2:9: error: .y. undeclared"),
        ("main.c", "int x;", "undefined reference to .application_start"),
        ("main.txt", "", "has no .c, .cc or .cpp file"),
    ],
    ids=["compiler", "linker", "no sources"],
)
def test_what_does_not_build_is_bad_input(tmp_path, name, source, complaint):
    (tmp_path / name).write_text(source)
    with pytest.raises(InputError, match=complaint) as refusal:
        builds.firmware(None, "native", tmp_path)
    assert "ninja" not in str(refusal.value)
