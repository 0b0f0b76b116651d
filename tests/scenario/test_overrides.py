import pytest
from scenario.scenario_files import PAIR, SAMPLE, load, refusal, write

from testbed.basics import SECOND
from testbed.scenario import load_scenario
from testbed.scenario.model import Bounds, Cca, Link


def test_sets_keys_that_the_file_did_not_write() -> None:
    scenario = load(PAIR, "defaults.cca.mode=carrier", "nodes.c={position: [1, 2]}", "nodes.c.poll = 3s")
    assert (scenario.nodes["c"].cca, scenario.nodes["c"].poll_ns) == (Cca("carrier"), 3 * SECOND)


def test_star_reaches_the_nodes_of_an_overridden_topology() -> None:
    scenario = load("duration: 1s", "nodes.*.channel=11", "topology={line: 2, spacing: 1}", "topology.line=3")
    assert [node.channel for node in scenario.nodes.values()] == [11, 11, 11]


def test_paths_start_at_the_current_folder() -> None:
    write("t.yaml", "nodes: {z: }")
    assert list(load_scenario(write("sub/s.yaml", "duration: 1s"), overrides=["topology=t.yaml"]).nodes) == [
        "z"
    ]


def test_list_items_by_name_or_index() -> None:
    scenario = load_scenario(SAMPLE, overrides=["links.trunk.path_loss=1dB", "links.1=null"])
    assert scenario.links == (Link("b", "gw", 1), Link("gw", "b", 1))


def test_null_removes() -> None:
    scenario = load_scenario(SAMPLE, overrides=["expect=null", "flows.pings=null", "nodes.c.poll=null"])
    assert (list(scenario.flows), scenario.expect, scenario.nodes["c"].poll_ns) == (["upload"], {}, SECOND)


def test_expectations_whose_keys_have_dots() -> None:
    overrides = [
        "expect.flows.upload.goodput_kbps.min=30",
        "expect.nodes.*.joined_s={max: 9}",
        "expect.flows.pings.members.*.reliability=null",
    ]
    assert load_scenario(SAMPLE, overrides=overrides).expect == {
        "flows.upload.goodput_kbps": Bounds(30, 90),
        "nodes.*.joined_s": Bounds(max=9),
    }


def test_an_alias_is_not_changed_with_its_anchor() -> None:
    nodes = load("duration: 1s\nlinks: []\nnodes: {a: &x {channel: 12}, b: *x}", "nodes.a.channel=13").nodes
    assert (nodes["a"].channel, nodes["b"].channel) == (13, 12)


def test_seed_and_backend_win() -> None:
    scenario = load_scenario(SAMPLE, overrides=["seed=2"], seed=0, backend="renode")
    assert (scenario.seed, {node.backend for node in scenario.nodes.values()}) == (0, {"renode"})
    assert refusal(PAIR, seed=-1).startswith("--seed -1: ")
    assert (
        refusal(PAIR, backend="nativ")
        == "--backend nativ: backend: unknown backend 'nativ'; did you mean 'native'?"
    )


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("seed", "KEY=VALUE"),
        ("seed=", "KEY=VALUE"),
        ("nodes..poll=1s", "KEY=VALUE"),
        ("seed=[1", "not valid YAML"),
        ("nodes.gww.poll=1s", "unknown node 'gww'; did you mean 'gw'?"),
        ("flows.uplaod.stop=1s", "did you mean 'upload'?"),
        ("groups.sensor.poll=1s", "did you mean 'sensors'?"),
        ("links.trnk.path_loss=1dB", "did you mean 'trunk'?"),
        ("nodes.c.pol=1s", "did you mean 'poll'?"),
        ("nodes.c.poll=1", "needs a unit"),
        ("nodes.c.cca.*=1", "matches nothing"),
    ],
)
def test_errors_name_the_option(override: str, cause: str) -> None:
    message = refusal(SAMPLE.read_text(), override)
    assert message.startswith(f"--set {override}: ")
    assert cause in message
