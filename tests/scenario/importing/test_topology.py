import pytest
from scenario.scenario_files import PAIR, load, refusal, write

from testbed.basics import Position


def positions(topology: str) -> dict[str, Position | None]:
    return {name: node.position_m for name, node in load(f"duration: 1s\ntopology: {topology}").nodes.items()}


def test_line() -> None:
    assert positions("{line: 2, spacing: 70, prefix: r, origin: [1, 2, 3]}") == {
        "r0": (1, 2, 3),
        "r1": (71, 2, 3),
    }


def test_grid_goes_row_by_row() -> None:
    grid = positions("{grid: [3, 2], spacing: 10}")
    assert (len(grid), grid["n2"], grid["n3"]) == (6, (20, 0, 0), (0, 10, 0))


def test_star_counts_its_hub() -> None:
    assert list(positions("{star: 5, radius: 2}").values()) == [
        (0, 0, 0),
        (2, 0, 0),
        (0, 2, 0),
        (-2, 0, 0),
        (0, -2, 0),
    ]


def test_random_is_fixed_by_its_own_seed() -> None:
    assert positions("{random: 1, area: [100, 10]}") == {"n0": (13.436424, 8.474337, 0)}
    assert positions("{random: 1, area: [100, 10], seed: 2}") == {"n0": (95.603427, 9.478275, 0)}


def test_generators_share_a_group_whose_keys_the_scenario_sets() -> None:
    scenario = load("""
        duration: 1s
        topology: [{line: 1, spacing: 1, group: g}, {star: 2, radius: 1, prefix: s, group: g}]
        groups:
          first: {nodes: [n0], role: end-device}
          g: {role: sleepy}
    """)
    assert scenario.groups["g"] == ("n0", "s0", "s1")
    assert {node.role for node in scenario.nodes.values()} == {"sleepy"}


def test_the_scenario_is_merged_over_its_file() -> None:
    write("sub/inner.yaml", "topology: {line: 2, spacing: 5}\npropagation: {exponent: 2, shadowing: 1dB}")
    write("sub/outer.yaml", "topology: inner.yaml\nnodes: {n1: {channel: 11, role: sleepy}}")
    scenario = load(
        "duration: 1s\ntopology: sub/outer.yaml\npropagation: {exponent: 4}\nnodes: {n0: , n1: {channel: 12}}"
    )
    node = scenario.nodes["n1"]
    assert (node.position_m, node.role, node.channel) == ((5, 0, 0), "sleepy", 12)
    assert (scenario.propagation.exponent, scenario.propagation.shadowing_db) == (4, 1)
    assert scenario.locate("nodes", "n1", "role") == "sub/outer.yaml:2"


def test_links_of_listed_files_add_up_and_the_scenario_replaces_them() -> None:
    for name in "xy":
        write(
            f"{name}.yaml",
            f"nodes: {{{name}0: , {name}1: }}\nlinks: [{{from: {name}0, to: {name}1, path_loss: 1dB}}]",
        )
    text = "duration: 1s\ntopology: [x.yaml, y.yaml]\n"
    assert [link.source for link in load(text).links or ()] == ["x0", "y0"]
    assert load(text + "links: []").links == ()


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("topology: s.yaml", "t.yaml:1: topology: files include each other: s.yaml -> t.yaml -> s.yaml"),
        ("\nflows: {}", "t.yaml:2: unknown topology file key 'flows'"),
        ("nodes: [a]", "t.yaml:1: nodes: expected a mapping"),
        ("nodes:\n  a: {chanel: 11}", "t.yaml:2: nodes.a: unknown node key 'chanel'"),
        ("topology: none.yaml", "t.yaml:1: topology: there is no file"),
        ("topology: {gird: [2, 2]}", "t.yaml:1: topology: unknown generator 'gird'; did you mean 'grid'?"),
        ("topology: {line: 2}", "t.yaml:1: topology.spacing: is required"),
        ("topology: {line: 2, star: 2}", "t.yaml:1: topology: line and star cannot share"),
        ("topology: [{line: 1, spacing: 1}, {star: 1, radius: 1}]", "t.yaml:1: topology: the node 'n0'"),
    ],
)
def test_errors_name_the_topology_file(content: str, start: str) -> None:
    write("t.yaml", content)
    assert refusal(PAIR + "topology: t.yaml").startswith(start)


def test_files_cannot_multiply_without_bound() -> None:
    for level in range(20):
        write(f"t{level}.yaml", f"topology: [t{level + 1}.yaml, t{level + 1}.yaml]")
    write("t20.yaml", "nodes: {}")
    assert "32 topology files" in refusal(PAIR + "topology: t0.yaml")
