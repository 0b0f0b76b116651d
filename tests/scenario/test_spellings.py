"""Files and values as people really save and type them."""

from collections.abc import Callable

import pytest
from scenario.scenario_files import PAIR, SAMPLE, load, refusal

from testbed.basics import SECOND
from testbed.scenario import load_scenario

SAVED: dict[str, Callable[[str], str | bytes]] = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n",
    "unicode minus": lambda text: text.replace(" -8", " \N{MINUS SIGN}8").replace("-10", "\N{EN DASH}10"),
    "unit case": lambda text: text.replace("dBm", " DBM").replace("KiB", "kib"),
    "choice case": lambda text: (
        text.replace("sleepy", "Sleepy").replace("end-device", "END_DEVICE").replace("tcp", "TCP")
    ),
    "metres": lambda text: text.replace("30.5", "30.5 m"),
    "quoted number": lambda text: text.replace("seed: 7", "seed: '7'"),
}


@pytest.mark.parametrize("way", SAVED)
def test_same_as_the_clean_file(way: str) -> None:
    assert load(SAVED[way](SAMPLE.read_text())) == load_scenario(SAMPLE)


@pytest.mark.parametrize(
    "text",
    [
        "90s",
        "1.5 min",
        "1.5m",
        "90 Seconds",
        "0.025h",
        "1min 30s",
        "1m30s",
        "9e4ms",
        "90000000\N{MICRO SIGN}s",
        "90\N{NO-BREAK SPACE}s",
    ],
)
def test_times(text: str) -> None:
    assert load(PAIR, f"duration={text}").duration_ns == 90 * SECOND


@pytest.mark.parametrize(
    "text", ["0011223344556677", "0x0011223344556677", "00-11-22-33-44-55-66-77", "0011:2233:4455:6677"]
)
def test_eui64_is_always_hexadecimal(text: str) -> None:
    assert load(PAIR, f"nodes.a.eui64={text}").nodes["a"].eui64 == 0x0011223344556677


def test_names_keep_their_spelling() -> None:
    scenario = load(
        "duration: 1s\nnodes: {007: , 1e3: , no: , true: }\nlinks: [{from: 007, to: 1e3, path_loss: 1dB}]"
    )
    assert list(scenario.nodes) == ["007", "1e3", "no", "true"]
    assert scenario.links is not None
    assert scenario.links[0].source == "007"


def test_blank_sections_and_nulls_are_as_if_unwritten() -> None:
    assert load(PAIR + "flows:\nlinks:\ndefaults:\ngroups:\nexpect:\ntopology:\nseed: null\n") == load(PAIR)


def test_anchors_and_merge_keys() -> None:
    nodes = load(
        "duration: 1s\nlinks: []\nnodes:\n  a: &x {channel: 12, role: sleepy}\n  b: {<<: *x, channel: 13}"
    ).nodes
    assert (nodes["b"].role, nodes["b"].channel) == ("sleepy", 13)


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        ("", 1, "the file is empty"),
        ("- a", 1, "key: value"),
        (PAIR + "defaults:\n\tchannel: 11", 6, "tab"),
        (PAIR + "seed:\N{NO-BREAK SPACE}1\njoin: together", 6, "no-break space"),
        (PAIR + "defaults: {channel:11}", 5, "'channel: 11'"),
        (PAIR + "defaults: {channel: 11\nseed: 1", 6, "starts on line 5"),
        (PAIR + "seed:", 5, "has no value"),
        (PAIR + "drain: 1,5s", 5, "comma"),
        (PAIR + "duration: 2min", 5, "duplicate key 'duration'; it is already at s.yaml:1"),
        (PAIR + "---\nseed: 1", 6, "second YAML document"),
        (PAIR + "seed: !!python/name:os.getpid", 5, "tag"),
        (PAIR.encode() + "# 5 \N{MICRO SIGN}s\n".encode("cp1252"), 5, "UTF-8"),
    ],
)
def test_unreadable_text_names_its_line_and_cause(content: str | bytes, place: int, cause: str) -> None:
    message = refusal(content)
    assert message.startswith(f"s.yaml:{place}: ")
    assert cause in message
