from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenario.scenario_files import PAIR, SAMPLE, load, refusal

from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario
from testbed.scenario.limits import MAX_FILE_BYTES

TCP = "from: a, to: b, protocol: tcp"
PING = "from: a, to: b, protocol: ping"
IMAGE = "{image: s.yaml, chip: nrf52840}"  # any file will do


def flow(keys: str) -> str:
    return f"flows: {{f: {{{keys}}}}}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("warmpu: 1s", "did you mean 'warmup'?"),
        ("warmup: atuo", "did you mean 'auto'?"),
        ("drain: 10", "needs a unit, as in 10s"),
        ("drain: 10 secnds", "did you mean 10s?"),
        ("drain: 366d", "to 365d"),
        ("sample_every: 9ms", "from 10ms"),
        ("clock: 2025-01-06T00:00Z", "no time zone"),
        ("seed: 1.5", "whole"),
        ("defaults: {neighbors: [a]}", "did you mean 'neighbours'?"),
        ("defaults: {role: ruoter}", "did you mean 'router'?"),
        ("defaults: {channel: 27}", "from 11 to 26"),
        ("defaults: {tx_power: -7dBm}", "nearest level is -8dBm"),
        ("defaults: {tx_power: -8dB}", "did you mean -8dBm?"),
        ("defaults: {cca: {threshold: -93dBm}}", "from -92dBm to -20dBm"),
        ("defaults: {cca: {threshold: -75.5dBm}}", "whole"),
        ("defaults: {poll: 9ms}", "from 10ms to 12h"),
        ("defaults: {retry_delay: 2s}", "from 0s to 1s"),
        ("defaults: {max_children: 0}", "from 1 to 128"),
        ("defaults: {position: [1]}", "2 or 3 numbers"),
        ("defaults: {position: [.nan, 0]}", "plain number"),
        ("defaults: {neighbours: [bb]}", "did you mean 'b'?"),
        (f"defaults: {{neighbours: [{'a, ' * 65}]}}", "at most 64"),
        ("defaults: {id: 3}", "must be unique"),
        ("defaults: {eui64: 0011223344556677}", "must be unique"),
        ("defaults: {eui64: 12}", "16 hex digits"),
        ("defaults: {firmware: {openthread: s.yaml}}", "there is no folder"),
        ("defaults: {firmware: {image: none.elf, chip: nrf52840}}", "there is no file"),
        ("defaults: {firmware: {image: s.yaml}}", "chip: nrf52840"),
        (f"defaults: {{firmware: {IMAGE}}}", "fixed warm-up"),
        (f"defaults: {{firmware: {IMAGE}, backend: native}}", "native"),
        ("  c: {}", "needs a `position`"),
        ("  A: {}", "letter case"),
        ("  ../x: {}", "such as 'x'"),
        ("  Büro Süd: {}", "such as 'Buro-Sud'"),
        ("```", "code fence"),
        ("  Server: {}", "reserved"),
        ("groups: {a: {nodes: [b]}}", "clashes with nodes.a"),
        ("groups: {g: [a, b]}", "{nodes: [a, b]"),
        ("groups: {g: {nodes: [aa]}}", "did you mean 'a'?"),
        ("links: [{between: [a, a], path_loss: 1dB}]", "two different nodes"),
        ("links: [{from: a, path_loss: 1dB}]", "both `from` and `to`"),
        ("links: [{between: [a, b]}]", "path_loss: is required"),
        ("links: [{between: [a, b], path_loss: 1dB}, {from: b, to: a, path_loss: 2dB}]", "already given"),
        (flow("from: a, to: b"), "needs `protocol`"),
        (flow("from: a, to: a, protocol: tcp"), "other than 'a'"),
        (flow("from: a, to: bb, protocol: tcp"), "did you mean 'b'?"),
        (flow(f"{TCP}, window: 127B"), "from 128B to 65535B"),
        (flow(f"{TCP}, window: 2KB"), "ambiguous"),
        (flow(f"{TCP}, start: 1min"), "before the end"),
        (flow(f"{TCP}, stop: 61s"), "after the end"),
        (flow(f"{TCP}, start: 2s, stop: 2s"), "after the start"),
        (flow(f"{PING}, traffic: bulk"), "cannot be bulk"),
        (flow(f"{PING}, traffic: {{size: 3B}}"), "from 4B"),
        (flow(f"{PING}, traffic: {{every: 999us}}"), "from 1ms"),
        (flow(f"{PING}, traffic: {{jitter: 2s}}"), "at most `every`"),
    ],
)
def test_names_the_line_and_the_cause(line: str, cause: str) -> None:
    message = refusal(PAIR + line)
    assert message.startswith("s.yaml:5: ")
    assert cause in message


def test_an_image_cannot_end_a_flow() -> None:
    assert "cannot be the end of a flow" in refusal(
        PAIR + flow(TCP), "warmup=1s", f"nodes.b.firmware={IMAGE}"
    )


def test_members_of_a_group_count_against_the_limits() -> None:
    crowd = PAIR + "topology: {grid: [50, 20], spacing: 1, group: g}\nflow_defaults: {from: g, to: a}\n"
    assert "bytes of flows, queues and windows" in refusal(crowd + flow("protocol: tcp, window: 536B"))
    pings = "".join(f"  f{index}: {{protocol: ping}}\n" for index in range(21))
    assert "20,000 flow members" in refusal(f"{crowd}flows:\n{pings}")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20))
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 2000))
OVERSIZED = {
    "4 MiB": "#" * (MAX_FILE_BYTES + 1),
    "aliases expand": BOMB,
    "levels deep": "a: " + "[" * 100,
    "nested more": ALIAS_CHAIN,
    "no complete &a": "a: &a [*a]",
    "4096 characters": "a: " + "1" * 5000,
    "5,000 nodes": "nodes:\n" + "".join(f"  n{index}:\n" for index in range(5001)),
    "1,000,000 nodes": "topology: {grid: [1000, 1000], spacing: 1}",
}


@pytest.mark.parametrize("cause", OVERSIZED)
def test_oversized_input(cause: str) -> None:
    assert cause in refusal(OVERSIZED[cause])


@pytest.mark.parametrize("name", ["missing.yaml", "."])
def test_unreadable_file(name: str) -> None:
    with pytest.raises(InputError, match="cannot be read"):
        load_scenario(Path(name))


KEY_PATHS = sorted(".".join(path) for path in load_scenario(SAMPLE).origins.places if path)
VALUES = [
    "null",
    "''",
    "[]",
    "{}",
    "[[]]",
    "[null, null]",
    "{a: null}",
    "0",
    "-1s",
    "1e99",
    "gw",
    "*x",
    "~no/x",
    '"\\0"',
]


@settings(max_examples=50, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([*KEY_PATHS, "topology"]), st.sampled_from(VALUES) | st.text(max_size=8))
def test_any_value_anywhere_loads_or_is_refused_with_a_place(key: str, value: str) -> None:
    try:
        scenario = load(SAMPLE.read_text(), f"{key}={value}")
    except InputError as error:
        message = str(error)
    else:
        assert load(dump_scenario(scenario)) == scenario
        return
    assert message.startswith(("s.yaml:", "--set "))
