"""Events that name nodes by role."""

import pytest
from support.meshes import assert_repeats

import testbed
from testbed.errors import InputError
from testbed.scenario import load_scenario, scenario_from_mapping
from testbed.scenario.events.casting import as_happened

pytestmark = pytest.mark.xdist_group("roles")

LEADER, ROUTER = {"role": "leader"}, {"role": "router"}
# An island of one comes first, so that the first leader is not that of the largest partition.
MESH = {
    "defaults": {"backend": "native"},
    "nodes": {
        "alone": {"position": [5000, 0]},
        **{name: {"position": [10 * place, 0]} for place, name in enumerate("abcd")},
        "s": {"position": [0, 10], "role": "sleepy", "parent": "c"},
    },
    "groups": {"main": {"nodes": list("abcd")}},
}


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    """What the mesh itself said of each role, and the result."""
    with testbed.start(MESH, out=tmp_path_factory.mktemp("roles") / "out") as mesh:
        seen = {"leader": mesh.leader.name, "routers": {n for n in "abcd" if mesh.nodes[n].role == "router"}}
        for name, event in {
            "leaders": {"console": {"node": LEADER | {"count": "all"}, "send": "state"}},
            "routers": {"console": {"node": ROUTER | {"count": 2}, "send": "state"}},
            "parent": {"packet_loss": {"node": {"role": "parent", "of": "s"}, "rate": "1%"}, "for": "1s"},
            "child": {"move": {"node": {"role": "child", "of": "c"}, "to": [5, 10]}},
            "link": {"attenuate": {"between": [ROUTER, ROUTER], "by": "1dB"}, "for": "1s"},
            "jam": {"jam": {"nodes": LEADER, "path_loss": "60dB"}, "for": "10ms"},
            "few": {"console": {"node": ROUTER | {"count": 4}, "send": "state"}},
            "drawn": {"console": {"node": ROUTER, "send": "state"}, "every": "100ms", "until": "3s"},
        }.items():
            mesh.inject(event | {"name": name})
        mesh.advance("3s")
        main_leader = LEADER | {"among": "main"}
        mesh.inject({"name": "off", "power_off": main_leader, "for": "90s", "every": "100s", "until": "250s"})
        assert mesh.nodes[seen["leader"]].role == "off"
        with pytest.raises(InputError, match="no node has the role leader among main"):
            mesh.inject({"reset": main_leader})
        mesh.advance("95s")
        assert mesh.nodes[seen["leader"]].role != "off"
        mesh.advance("4.9s")
        (seen["next"],) = (name for name in "abcd" if mesh.nodes[name].role == "leader")
        mesh.advance("1s")
        mesh.inject({"name": "all", "power_off": "main"})
        mesh.advance("110s")
    return seen, mesh.result


def chosen(result, name):
    return list(result["events"].query("name == @name and event != 'skipped'")["node"])


def test_each_role_falls_to_the_nodes_that_have_it(script):
    seen, result = script
    assert seen["leader"] != "alone"
    assert chosen(result, "jam") == [seen["leader"]]
    assert set(chosen(result, "leaders")) == {"alone", seen["leader"]}
    assert (chosen(result, "parent"), chosen(result, "child")) == (["c"], ["s"])
    for name in ("routers", "link"):
        assert len(set(chosen(result, name)) & seen["routers"]) == 2


def test_each_repeat_looks_again(script):
    seen, result = script
    assert len(chosen(result, "drawn")) == 30
    assert set(chosen(result, "drawn")) == seen["routers"]
    assert chosen(result, "off") == [seen["leader"], seen["next"]]


def test_a_role_that_too_few_have_is_told(script):
    seen, result = script
    assert set(chosen(result, "few")) == seen["routers"]
    (skipped,) = result["events"].query("event == 'skipped'").itertuples()
    assert (skipped.name, skipped.detail) == ("off", "power_off: no node had the role leader among main")
    warnings = "\n".join(result.summary["warnings"])
    at_s = skipped.time_s - result.summary["warmup_s"]
    assert f"the `power_off` event off at {at_s:.3f} s was skipped, as no node had the role" in warnings
    assert "fewer than 4 nodes had the role router" in warnings


def test_the_stored_scenario_repeats_the_run_and_the_table_tells_what_happened(script):
    seen, result = script
    assert_repeats(result)
    scenario = load_scenario(result.folder / "scenario.yaml")
    events = as_happened(scenario, result["events"].to_dict("records"), result.summary["warmup_s"])
    subjects = [list(event.action.subjects) for event in events if event.name in ("child", "off")]
    assert subjects == [["s"], [seen["leader"]], [seen["next"]]]


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"reset": {"role": "leeder"}}, "did you mean 'leader'"),
        ({"reset": {"role": "border-router"}}, "no node can have the role border-router"),
        ({"reset": LEADER | {"among": "s"}}, "no node can have the role leader among s"),
        ({"reset": LEADER | {"among": "mian"}}, "did you mean 'main'"),
        ({"reset": ROUTER | {"of": "s"}}, "goes with `parent` or `child`"),
        ({"reset": ROUTER | {"count": 6}}, "more than the 5 that can have the role router"),
        ({"console": LEADER | {"send": "state"}}, "write `node: {role: leader}`"),
        ({"move": {"node": ROUTER | {"count": "all"}, "to": [1, 1]}}, "a move takes one node"),
        ({"press": {"node": LEADER}}, "has no button.* The role leader may fall to that node"),
        ({"jam": {"nodes": LEADER, "position": [0, 0]}}, "needs one `path_loss`"),
    ],
)
def test_a_mistake_is_refused_before_the_run(event, words):
    with pytest.raises(InputError, match=words):
        scenario_from_mapping(MESH | {"duration": "1s", "events": [event]})


def test_a_mesh_that_tells_no_roles_is_refused():
    probes = {"defaults": {"firmware": "probe"}, "topology": {"line": 2, "spacing": 5}, "duration": "1s"}
    with pytest.raises(InputError, match="as far as can be known"):
        scenario_from_mapping(probes | {"events": [{"power_off": LEADER}]})


def test_a_jam_on_the_leader_says_in_short_what_it_covers(tmp_path):
    jam = {"nodes": {"role": "leader"}, "path_loss": "60dB", "power": "0dBm"}
    events = [{"at": "100ms", "jam": jam}, {"at": "200ms", "jam": jam | {"channels": [11, 12]}}]
    scenario = {"duration": "1s", "nodes": {"a": {"position": [0, 0]}}, "events": events}
    rows = testbed.run(scenario, tmp_path / "out", backend="native").events.query("event == 'jam'")
    assert [detail.split(" at ")[0] for detail in rows["detail"]] == ["all channels", "channels [11, 12]"]
