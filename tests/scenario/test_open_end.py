"""Scenarios that a script drives: an open end, and flows that are added on the way."""

import pytest
from scenario.scenario_files import PAIR, load, refusal

from testbed.basics import OPEN_END_NS, SECOND
from testbed.errors import InputError
from testbed.scenario import dump_scenario, with_flow

NODES = PAIR.removeprefix("duration: 1min\n")
PING = {"from": "a", "to": "b", "protocol": "ping"}
FLOW = "flows:\n  f: {from: a, to: b, protocol: ping%s}\n"


def assert_loads_back(scenario):
    assert load(dump_scenario(scenario)) == scenario


def test_a_script_needs_no_duration():
    scenario = load(NODES + FLOW % ", start: 1h", open_end=True)
    assert (scenario.duration_ns, scenario.horizon_ns, scenario.sample_every_ns) == (0, OPEN_END_NS, SECOND)
    assert scenario.flows["f"].stop_ns is None
    assert_loads_back(scenario)


def test_a_duration_still_ends_the_flows():
    scenario = load(PAIR + FLOW % "", open_end=True)
    assert (scenario.open_end, scenario.flows["f"].stop_ns) == (True, 60 * SECOND)
    assert_loads_back(scenario)
    assert "before the end" in refusal(PAIR + FLOW % ", start: 1h", open_end=True)


def test_a_scenario_that_is_open_already_stays_as_it_is():
    text = PAIR + "open_end: true\n" + FLOW % ""
    assert load(text, open_end=True) == load(text)


@pytest.mark.parametrize(("duration", "duration_ns"), [("0s", 0), ("7000000001ns", 7 * SECOND + 1)])
def test_only_an_open_end_allows_any_duration(duration, duration_ns):
    scenario = load(PAIR, f"duration={duration}", "open_end=true")
    assert scenario.duration_ns == duration_ns
    assert_loads_back(scenario)
    assert refusal(PAIR, f"duration={duration}").startswith(f"--set duration={duration}: duration: ")


def test_the_times_of_an_added_flow_count_from_then():
    before = load(NODES + "flow_defaults: {to: b}", open_end=True)
    scenario = with_flow(before, "f", {"from": "a", "protocol": "ping", "start": "1s", "stop": "2s"}, 7)
    scenario = with_flow(scenario, "g", PING, 9)
    times_ns = [(flow.added_ns, flow.begin_ns, flow.stop_ns) for flow in scenario.flows.values()]
    assert times_ns == [(7, SECOND + 7, 2 * SECOND + 7), (9, 9, None)]
    assert not before.flows
    assert_loads_back(scenario)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (", added: 2s, start: 1s", "start: must not be before `added`, 2s"),
        (", added: 2s, stop: 1s", "stop: must be after the start, 2s"),
        (", added: 1min", "added: must be before the end"),
    ],
)
def test_a_flow_is_on_only_after_it_is_added(keys, cause):
    assert refusal(PAIR + FLOW % keys).startswith(f"s.yaml:6: flows.f.{cause}")


@pytest.mark.parametrize(
    ("name", "keys", "cause"),
    [
        ("F", {}, r"clashes with flows.f \(s.yaml:6\)"),
        ("a b", {}, "such as 'a-b'"),
        ("g", {"to": "bb"}, "did you mean 'b'"),
        ("g", {"strat": "1s"}, "did you mean 'start'"),
        ("g", {"added": "1s"}, "leave it out"),
    ],
)
def test_an_added_flow_is_checked_like_a_written_one(name, keys, cause):
    with pytest.raises(InputError, match=f"the flow {name!r}.*{cause}"):
        with_flow(load(PAIR + FLOW % "", open_end=True), name, PING | keys, SECOND)


def test_an_added_flow_shares_the_memory_with_the_others():
    wide = PING | {"protocol": "tcp", "window": "60kB"}
    scenario = with_flow(load(NODES, open_end=True), "f", wide, 0)
    with pytest.raises(InputError, match=r"flows\.g: node '.' would have .* but has memory for"):
        with_flow(scenario, "g", wide, 0)
