"""The `routes` table says what the nodes' own CLI says, on both back ends."""

import re
from dataclasses import dataclass

import pytest

import testbed
from testbed.results.mesh_state import mesh_at

pytestmark = pytest.mark.xdist_group("router-tables")

# A ring of four routers, with a child of each kind.
SCENARIO = {
    "nodes": {
        **{name: {} for name in "abcd"},
        "full": {"role": "end-device", "device": "ftd"},
        "small": {"role": "sleepy", "device": "mtd", "poll": "5s"},
    },
    "links": [
        {"between": ends.split(), "path_loss": "60dB"}
        for ends in ("a b", "b c", "c d", "d a", "a full", "c small")
    ],
}
NO_NEXT_HOP, LINK_COSTS = 63, {3: 1, 2: 2, 1: 4}  # by link quality


@dataclass
class Look:
    time_s: float
    role: str
    partition: int
    parent: str | None
    by_router_table: dict | None
    by_nexthop: dict


def look(mesh, node, names):
    """`names` has each router ID's last owner."""
    rows = [
        [int(cell) for cell in re.findall(r" (\d+) ", line)[:7]] for line in node.command("router table")[2:]
    ]
    rows = [row for row in rows if row and row[0] << 10 != node.rloc16]
    by_nexthop = {}
    for router_id, *_ in rows:
        next_hop, cost = re.match(
            r"0x(\w+) cost:(\d+)", node.command(f"nexthop {router_id << 10}")[0]
        ).groups()
        if int(cost) < 16:
            by_nexthop[names[router_id]] = (names[int(next_hop, 16) >> 10], int(cost))
    by_table = None if node.role == "child" else cheapest_ways(rows, names)
    parent = node.parent.name if node.role == "child" else None
    return Look(mesh.time_s, node.role, int(node.command("partitionid")[0]), parent, by_table, by_nexthop)


def cheapest_ways(rows, names):
    """As docs/routes.md relates the columns."""
    links = {row[0]: LINK_COSTS.get(min(row[3:5]), 16) for row in rows}
    ways = {}
    for router_id, next_hop, path_cost, *_ in rows:
        way = (links[router_id], router_id)
        if next_hop != NO_NEXT_HOP and links.get(next_hop, 16) + path_cost < way[0]:
            way = (links[next_hop] + path_cost, next_hop)
        if way[0] < 16:
            ways[names[router_id]] = (names[way[1]], way[0])
    return ways


@pytest.fixture(scope="module", params=["native", "renode"])
def story(request, tmp_path_factory):
    looks, names = {}, {}

    def look_at_all(stage):
        running = [node for node in mesh.nodes.values() if node.rloc16 is not None and node.name != "small"]
        names.update({node.rloc16 >> 10: node.name for node in running if node.role != "child"})
        looks[stage] = {node.name: look(mesh, node, names) for node in running}

    with testbed.start(SCENARIO, tmp_path_factory.mktemp("ring") / "out", backend=request.param) as mesh:
        look_at_all("formed")
        mesh.inject({"attenuate": {"between": ["a", "b"], "by": "35dB"}})
        mesh.add_flow(
            "pings", {"from": "a", "to": "b", "protocol": "ping", "traffic": {"every": "1s", "count": 40}}
        )
        mesh.advance("70s")
        look_at_all("weakened")
        mesh.inject({"reset": "b"})
        mesh.advance("20s")
        look_at_all("rebooted")
        mesh.inject({"power_off": (leader := mesh.leader.name)})
        mesh.advance("300s")
        look_at_all("led anew")
    return mesh.result, looks, leader


@pytest.mark.parametrize("stage", ["formed", "weakened", "rebooted", "led anew"])
def test_the_table_agrees_with_each_node(story, stage):
    result, looks, _ = story
    routes = result.routes
    for name, seen in looks[stage].items():
        state = mesh_at(routes, result.summary["warmup_s"] + seen.time_s)[name]
        assert (state.role, state.partition, state.parent) == (seen.role, seen.partition, seen.parent)
        assert state.routes == seen.by_nexthop, name
        assert seen.by_router_table in (None, state.routes), name
    assert any(seen.by_router_table for seen in looks[stage].values())


def test_a_weaker_link_moves_a_route(story):
    _, looks, _ = story
    assert looks["formed"]["a"].by_nexthop["b"] == ("b", 1)
    assert looks["weakened"]["a"].by_nexthop["b"] == ("d", 3)


def test_a_minimal_child_has_a_parent_and_no_routes(story):
    result, _, _ = story
    small = mesh_at(result.routes, result.summary["warmup_s"])["small"]
    assert (small.role, small.parent, small.routes) == ("child", "c", {})


def test_a_node_that_is_off_or_has_rebooted_has_no_routes(story):
    result, _, leader = story
    routes, events = result.routes, result.events.set_index("event")["time_s"]
    assert {state.role for state in mesh_at(routes, 0).values()} == {"disabled"}
    for name, event, role in (("b", "reset", "disabled"), (leader, "power_off", "off")):
        assert mesh_at(routes, events[event] - 1e-6)[name].routes
        state = mesh_at(routes, events[event])[name]
        assert (state.role, state.partition, state.routes) == (role, None, {})


def test_the_mesh_has_no_leader_from_its_death_until_another_takes_over(story):
    result, _, _ = story
    routes = result.routes
    died_s = routes[routes["role"] == "off"]["time_s"].min()
    led_s = routes.query("role == 'leader' and time_s > @died_s")["time_s"].min()
    assert 90 < led_s - died_s < 135  # Thread's timeout is 120 s from the last advertisement
    assert result.summary["mesh"]["leaderless_s"] == pytest.approx(led_s - died_s)
