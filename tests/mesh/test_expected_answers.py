"""`console` events that expect an answer."""

import json
import re

import pytest
from support.meshes import PAIR
from support.runs import run

import testbed
from testbed.basics import MILLISECOND, SECOND
from testbed.errors import InputError
from testbed.mesh.nodes.replies.conversation import Command
from testbed.mesh.nodes.replies.followers import ShellFollower
from testbed.scenario import scenario_from_mapping
from testbed.scenario.model.stage import ExpectedAnswer
from testbed.toolchain import builds

pytestmark = pytest.mark.xdist_group("expected answers")

ALL, NOBODY = "ff02::1", "fe80::1"
# Each line's name, second, node, text and pattern, and what a miss says.
LINES = [
    ("met", 1, "a", "state", "^leader$", None),
    ("wrong", 2, "b", "state", "leader", "b answered 'router'."),
    ("others-answer", 2, "b", "leaderdata", "Leader Router ID", None),
    ("echo", 3, "a", "channel", "channel", "a answered '"),
    ("before-another", 4, "a", "rloc16", "leader", "a answered '"),
    ("another", 4, "a", "state", "Done", None),
    ("refused", 5, "a", "stat", "leader", "a answered 'Error 35: InvalidCommand'."),
    ("ping", 6, "a", f"ping {ALL}", r"bytes from .* time=\d+ms", None),
    ("ignored", 6, "a", "state", "leader", f"ignored the line, as it had not finished 'ping {ALL}'"),
    ("lost", 12, "a", f"ping async {NOBODY}", "bytes from", "printed no match within 10s"),
    ("late", 16, "a", f"ping async {ALL}", "bytes from", None),
    ("beside-late", 16, "a", "state", "bytes from", "a answered 'leader'."),
    ("cut", 24, "b", f"ping {NOBODY}", "bytes from", "b went down"),
    ("off", 26, "b", "state", ".", "b was off"),
]


def console(name, at_s, node, text, pattern, **more):
    return {
        "name": name,
        "at": f"{at_s}s",
        "console": {"node": node, "send": text, "expect": pattern, **more},
    }


def by_name(summary):
    return {each["key"].split(".")[1]: each for each in summary["expectations"]}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    events = [console(*line[:-1]) for line in LINES] + [
        {"at": "25s", "for": "2s", "power_off": "b"},
        console("some", 10, ["a", "b"], "state", "leader") | {"every": "1s", "until": "12s"},
        console("hurried", 23, "a", f"ping async {ALL}", "bytes from", within="1ms"),
        console("nobody", 26, {"role": "router"}, "state", "router"),
        console("in-the-drain", 27.999, "a", f"ping {NOBODY}", "0 packets received"),
    ]
    folder = tmp_path_factory.mktemp("answers")
    scenario = json.dumps(PAIR | {"duration": "28s", "events": events})
    return run(folder, scenario, "--junit", folder / "junit.xml", expect=1)


@pytest.mark.parametrize(("name", "miss"), [(line[0], line[-1]) for line in LINES])
def test_only_a_line_of_its_own_answer_is_a_match(result, name, miss):
    expectation = by_name(result.summary)[name]
    assert (expectation["passed"], expectation["value"]) == ((False, 0) if miss else (True, 1)), expectation
    assert miss in expectation["cause"] if miss else expectation["cause"] is None


def test_the_time_limit_repeats_roles_and_the_drain(result):
    found = by_name(result.summary)
    assert "within 1ms" in found["hurried"]["cause"]
    assert found["some"]["value"] == 0.5
    assert found["some"]["cause"].startswith("2 of 4 missed, first at 10.000 s (")
    assert "no node had the role router" in found["nobody"]["cause"]
    assert found["in-the-drain"]["passed"]


def test_a_miss_is_shown_with_the_answer(result):
    stamp = f"{result.summary['warmup_s'] + 2:.6f}"
    words = (
        "events.wrong.console.expect: b should answer `state` with `leader` within 10s. "
        f"At 2.000 s ({stamp} s in the logs and the capture), b answered 'router'."
    )
    assert f"expectation failed: {words}" in result.stderr
    assert words in (result.folder.parent / "junit.xml").read_text()
    assert "b should answer `state`" in (result.folder / "report.html").read_text()


def test_an_image_answers_through_its_cli_in_a_script():
    image = {"firmware": {"image": str(builds.firmware()), "chip": "nrf52840"}, "role": "end-device"}
    nodes = {"a": {"position": [0, 0], "backend": "native"}, "b": {"position": [20, 0], **image}}
    with testbed.start({"nodes": nodes}) as mesh:
        for name, text, pattern in [
            ("met", "state", "child"),
            ("echo", "channel", "channel|child"),  # the controller asks for its state just after
            ("late", f"ping async {mesh.nodes['a'].addresses[0]}", "bytes from"),
        ]:
            line = {"node": {"role": "child"}, "send": text, "expect": pattern}
            mesh.inject({"name": name, "console": line})
    passed = {name: each["passed"] for name, each in by_name(mesh.result.summary).items()}
    assert passed == {"met": True, "echo": False, "late": True}


@pytest.mark.parametrize(
    ("typed", "printed", "matches"),
    [
        ({"ps": "ps"}, [(1, "> ps"), (2, "idle")], [0]),
        ({"ps": "ps"}, [(1, "\x1b[8D\x1b[Juart:~$ ps")], [0]),
        ({"hello": "hello"}, [(1, "you said hello")], [1]),
        ({"ps": "fe80", "ip": "fe80"}, [(1, "idle"), (101, "fe80::1")], [0, 1]),
        ({"ping a": "reply", "ip": "fe80"}, [(1, "pinging"), (101, "fe80::1"), (900, "reply")], [1, 1]),
        ({"ping a": "reply", "ping b": "reply"}, [(1, "pinging"), (101, "pinging"), (900, "reply")], [0, 1]),
        ({"help": "fe80", "ip": "x"}, [(1, "> help"), (150, "fe80 is"), (160, "> ip"), (161, "x")], [1, 1]),
        ({"state": "leader"}, [(1, "router"), (2, "Done"), (900, "leader")], [0]),
        ({"ping a": "reply"}, [(2_001, "reply")], [0]),
    ],
)
def test_a_shell_with_or_without_an_echo(typed, printed, matches):
    shell, commands = ShellFollower(), []
    for text, pattern in typed.items():
        expected = ExpectedAnswer(re.compile(pattern), 2 * SECOND)
        commands.append(Command("n", text, shell.turn_ns(0, expects=True), expected))
        shell.add(commands[-1], None)
    for time_ms, line in printed:
        shell.read(time_ms * MILLISECOND, line)
    assert [command.tally.matched for command in commands] == matches


@pytest.mark.parametrize(
    ("keys", "words"), [({"within": "1s"}, "needs `expect`"), ({"expect": "("}, "not a regular expression")]
)
def test_a_mistake_is_refused_before_the_run(keys, words):
    events = [{"console": {"node": "a", "send": "state", **keys}}]
    with pytest.raises(InputError, match=words):
        scenario_from_mapping(PAIR | {"duration": "1s", "events": events})
