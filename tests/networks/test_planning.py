"""What is refused, and what is foreseen, before several networks run."""

import re

import pytest
from support.forked import command
from support.runs import write_scenario

from testbed.errors import InputError
from testbed.mesh.phases.turns import Turns
from testbed.planning.reach import Reach
from testbed.scenario import dump_scenario, load_scenario
from testbed.simulation.identity import network_identity
from testbed.simulation.simulation import Simulation

TWO = """
duration: 10s
topology:
  - {line: 2, spacing: 20, prefix: a, group: as}
  - {line: 2, spacing: 20, origin: [0, 1], prefix: b, group: bs}
groups: {as: {network: a}, bs: {network: b}}
"""


def load(folder, text):
    return load_scenario(write_scenario(folder, text))


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("flows: {f: {from: a0, to: b0, protocol: ping}}", "no node of the network 'a' has `role: border"),
        (
            "nodes: {a0: {role: border-router}}\nflows: {f: {from: bs, to: server, protocol: udp}}",
            "from b0 to server it must cross the wire, but no node of the network 'b'",
        ),
        ("nodes: {a0: {role: border-router}, b0: {service: _x._udp}}", "no node of its network has `role"),
        ("nodes: {a1: {role: sleepy, parent: b0}}", "its parent 'b0' is in the network 'b'"),
        ("commissioner: a0\nnodes: {b1: {joiner: J01NME}}", "its commissioner 'a0' is in the network 'a'"),
        ("nodes: {c: {role: sleepy, position: [0, 0]}}", "no node of the network without a name is a router"),
        ("nodes: {a1: {network: A}}", "differ only in letter case"),
        ("nodes: {a1: {network: mesh-testbed}, c: {position: [0, 0]}}", "of the nodes without the key"),
        ("nodes: {a1: {network: seventeen-letters}}", "16 characters"),
        ("nodes: {a1: {network: a, firmware: probe}}", "needs the built-in firmware"),
        ("nodes: {c: {firmware: rcp, position: [0, 0]}}", "a co-processor's host is told of one network"),
        ("events: [{at: 1s, dataset: {channel: 11}}]", "needs a `network`, since there are several"),
        ("events: [{at: 1s, dataset: {channel: 11, network: c}}]", "unknown network 'c'"),
    ],
)
def test_what_cannot_work_is_refused_with_its_place(tmp_path, more, cause):
    with pytest.raises(InputError, match=rf"scenario.yaml:\d+.*{cause}"):
        load(tmp_path, TWO + more)


def test_a_stored_scenario_loads_back_and_a_probe_takes_no_groups_network(tmp_path):
    scenario = load(tmp_path, TWO + "nodes: {a1: {firmware: probe}}")
    assert scenario.networks == {"a": ["a0"], "b": ["b0", "b1"]}
    assert load(tmp_path, dump_scenario(scenario)) == scenario


def test_pan_ids_differ_even_where_two_draw_the_same(tmp_path):
    nodes = "".join(f"  n{n}: {{network: net{n}, position: [0, 0]}}\n" for n in range(250))
    for seed in range(1, 5):  # 250 draws collide under one seed in three
        scenario = load(tmp_path, f"duration: 1s\nseed: {seed}\nnodes:\n{nodes}")
        assert len({network_identity(scenario, name).pan_id for name in scenario.networks}) == 250


def test_check_plans_each_network_by_itself(tmp_path):
    more = """
nodes:
  a2: {network: a, position: [140, 0]}
  a3: {network: a, position: [80, 0]}
  b2: {network: b, position: [160, 0], role: sleepy}
flows: {f: {from: a2, to: a0, protocol: ping}}
"""
    done = command("check", write_scenario(tmp_path, TWO + more))
    assert "other network" in done.stdout
    assert "a2 > a3 > a" in done.stdout
    assert re.findall("warning: [^;]*", done.stderr) == ["warning: cut off: b2"]


@pytest.mark.parametrize(("apart_m", "at_once"), [(0, 5), (1000, 20)])
def test_networks_in_range_share_the_air_for_joining(tmp_path, apart_m, at_once):
    text = f"""
duration: 1s
topology:
  - {{line: 4, spacing: 1, prefix: a, group: as}}
  - {{line: 30, spacing: 0.1, prefix: ac, group: acs}}
  - {{line: 4, spacing: 1, origin: [0, {apart_m}], prefix: b, group: bs}}
  - {{line: 30, spacing: 0.1, origin: [0, {apart_m}], prefix: bc, group: bcs}}
groups:
  as: {{network: a}}
  bs: {{network: b}}
  acs: {{network: a, role: sleepy}}
  bcs: {{network: b, role: sleepy}}
"""
    with Simulation(load(tmp_path, text), runs_nodes=False) as simulation:
        reach = Reach(simulation)
    turns = Turns(reach, {name: f"{name[0]}0" for name in reach.names if name not in reach.routers})
    asked = []
    assert len(turns.take(lambda name: asked.append(name) or True, lambda _: True)) == at_once
    assert len(asked) == at_once  # those further back in line cost nothing
