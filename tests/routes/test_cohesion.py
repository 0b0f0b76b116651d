"""The summary's `mesh`, and the warning of a split."""

import re

import pytest

import testbed
from testbed.basics import SECOND
from testbed.mesh.routes.wording import Split
from testbed.results.mesh_state import mesh_at, partitions_of

WHOLE = {"most_partitions": 1, "leaderless_s": 0, "heal_s": 0}


def links(*pairs):
    return [{"between": list(pair), "path_loss": "60dB"} for pair in pairs]


CHAIN = {"nodes": {name: {} for name in "abcde"}, "links": links("ab", "bc", "cd", "de")}
ROOM = {"nodes": {name: {"position": [5 * place, 0]} for place, name in enumerate("abcd")}}


@pytest.fixture
def run(tmp_path):
    return lambda scenario, **keys: testbed.run(scenario | keys, tmp_path / "out", backend="native")


def cut(ends, **timing):
    return {"attenuate": {"between": list(ends), "by": "100dB"}, "at": "10s", **timing}


def test_a_split_that_heals(run):
    bounds = {"mesh.most_partitions": {"max": 1}, "mesh.heal_s": {"max": 600}}
    result = run(CHAIN, duration="10min", events=[cut("cd", **{"for": "300s"})], expect=bounds)
    summary, routes = result.summary, result.routes
    times_s = routes.query(f"target.isna() and time_s > {summary['warmup_s']}")["time_s"]
    counts = {time_s: len(partitions_of(mesh_at(routes, time_s))) for time_s in times_s}
    split_s = min(time_s for time_s, count in counts.items() if count > 1)
    last_split_s = max(time_s for time_s, count in counts.items() if count > 1)
    whole_s = min(time_s for time_s in counts if time_s > last_split_s)
    assert summary["mesh"] == {
        "most_partitions": max(counts.values()),
        "leaderless_s": 0,
        "heal_s": pytest.approx(whole_s - split_s, abs=5),  # nodes are detached for a moment at each end
    }
    assert [each["passed"] for each in summary["expectations"]] == [False, True]
    [warning] = summary["warnings"]
    said = re.fullmatch(
        r"the mesh split at (\S+) s: d, e were cut off from a, b, c for (\S+) s"
        r"\. The routes between them had broken at (\S+) s",
        warning,
    )
    assert 10 < float(said[3]) < float(said[1])
    assert float(said[1]) == pytest.approx(split_s - summary["warmup_s"], abs=0.001)
    assert 310 < float(said[1]) + float(said[2]) <= whole_s - summary["warmup_s"] + 0.1


def test_a_split_that_lasts_has_no_time_to_heal(run):
    summary = run(CHAIN, duration="5min", events=[cut("de")]).summary
    assert summary["mesh"] == {"most_partitions": 2, "leaderless_s": 0, "heal_s": None}
    [warning] = summary["warnings"]
    assert re.fullmatch(
        r"the mesh split at .*: e was cut off from a, b, c, d for .*, until the end\..*", warning
    )


@pytest.mark.parametrize(
    ("event", "ending"),
    [
        ({"at": "10s", "power_off": "c"}, r"10\.000 s: {} for 80\.0 s, until the end"),
        ({"at": "10s", "power_off": "c", "for": "30s"}, r"10\.000 s: {} for [345]\d\.\d s"),
        (cut("cd"), r"1\d\.\d+ s: {} for 7\d\.\d s, until the end"),
    ],
    ids=["dead relay", "relay that returns", "attenuation"],
)
def test_a_cut_too_short_for_a_second_partition_gets_a_warning(run, event, ending):
    flows = {"f": {"from": "e", "to": "a", "protocol": "udp", "traffic": {"every": "1s"}}}
    summary = run(CHAIN, duration="90s", drain="1s", flows=flows, events=[event]).summary
    assert summary["mesh"] == WHOLE
    [warning] = summary["warnings"]
    who = "d, e were cut off from a, b(, c)?"
    assert re.fullmatch(f"the mesh split at {ending.format(who)}. That was too short for .*", warning)


@pytest.mark.parametrize(
    ("scenario", "event"),
    [
        (CHAIN, {"reset": "c"}),
        (CHAIN, {"power_off": "e"}),
        (CHAIN | {"links": links("ab", "bc", "cd", "de", "ea")}, {"power_off": "c"}),
    ],
    ids=["a reset", "an end of the chain", "a way around"],
)
def test_a_loss_that_cuts_nobody_off_for_long_gets_none(run, scenario, event):
    assert run(scenario, duration="3min", events=[{"at": "10s"} | event]).summary["warnings"] == []


def test_a_large_rest_is_counted():
    split = Split([list("abcdefghijk"), ["z"]], 0, 2 * SECOND)
    assert (
        split.describe(lambda _: "now")
        == "the mesh split now: z was cut off from the other 11 nodes for 2.0 s"
    )


def test_a_script_sees_the_time_without_a_leader_grow_and_an_election_is_no_split(tmp_path):
    with testbed.start(ROOM, tmp_path / "out", backend="native") as mesh:
        assert {key: mesh.figures[f"mesh.{key}"] for key in WHOLE} == WHOLE
        mesh.inject({"power_off": mesh.leader.name})
        mesh.advance("50s")
        assert mesh.figures["mesh.leaderless_s"] == pytest.approx(50, abs=0.1)
        took_s = 50 + mesh.until(lambda: mesh.leader and len(mesh.partitions) == 1, timeout="10min")
        mesh.advance("3min")
    figures = mesh.result.summary["mesh"]
    assert figures["heal_s"] == pytest.approx(took_s, abs=0.1)
    assert 90 < figures["leaderless_s"] <= figures["heal_s"]
    assert mesh.result.summary["warnings"] == []


def test_a_child_that_finds_no_parent_is_named(run):
    nodes = {"a": {}, "b": {}, "c": {"role": "sleepy", "poll": "1s"}}
    events = [{"at": "10s", "power_off": "b"}]
    summary = run({"nodes": nodes, "links": links("ab", "bc")}, duration="10min", events=events).summary
    assert summary["mesh"]["heal_s"] is None
    [warning] = summary["warnings"]
    assert re.fullmatch(
        r"c was cut off from the mesh at 1\d\.\d+ s, with no parent for .* by the end", warning
    )


def test_meshes_on_two_channels_are_no_split(run):
    nodes = {name: node | {"channel": 11 + (name > "b")} for name, node in ROOM["nodes"].items()}
    result = run({"nodes": nodes}, duration="10s")
    assert partitions_of(mesh_at(result.routes)) == [["a", "b"], ["c", "d"]]
    assert result.summary["mesh"] == WHOLE


def test_islands_are_partitions_but_never_broke(run):
    summary = run({"nodes": ROOM["nodes"], "links": links("ab", "cd")}, duration="10s").summary
    assert summary["mesh"] == WHOLE | {"most_partitions": 2}
    assert not [warning for warning in summary["warnings"] if "split" in warning]


def test_a_mesh_that_forms_in_the_measured_time_has_not_split(run):
    summary = run(CHAIN, duration="10min", warmup="2s", join="together").summary
    assert summary["mesh"]["most_partitions"] > 1
    assert summary["mesh"]["leaderless_s"] > 0
    assert not [warning for warning in summary["warnings"] if "split" in warning]


def test_a_change_of_channel_is_no_split(run):
    events = [{"at": "10s", "dataset": {"channel": 15, "delay": "30s"}}]
    assert run(ROOM, duration="5min", events=events).summary["mesh"] == WHOLE


def test_a_node_that_is_taken_to_another_network_is_no_split(run):
    lines = ["thread stop", "dataset init new", "dataset commit active", "thread start"]
    events = [{"at": f"{at}s", "console": {"node": "d", "send": line}} for at, line in enumerate(lines, 1)]
    result = run(ROOM, duration="2min", events=events)
    assert partitions_of(mesh_at(result.routes)) == [["a", "b", "c"], ["d"]]
    assert (result.summary["mesh"], result.summary["warnings"]) == (WHOLE, [])


def test_nodes_without_a_mesh_have_no_figures(run):
    summary = run(ROOM, duration="2s", join="manual").summary
    assert summary["mesh"] == dict.fromkeys(WHOLE)
