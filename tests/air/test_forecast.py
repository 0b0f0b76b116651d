"""What `check` predicts, against real runs."""

import itertools
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from support.forked import command
from support.probes import arrivals, error_formula_loss, frames, link, loss, survey
from support.runs import write_scenario

from testbed.batch import run_scenario
from testbed.cli.forecast import open_forecast
from testbed.planning.hidden import hidden_pairs
from testbed.planning.link_costs import LinkCosts, cheapest_ways, to_levels
from testbed.scenario import scenario_from_mapping
from testbed.scenario.model import Propagation

CHILD, SLEEPY = {"role": "end-device"}, {"role": "sleepy"}


def scenario_of(folder, **keys):
    return scenario_from_mapping(
        {"duration": "10s", "defaults": {"backend": "native"}, **keys}, folder=folder
    )


def line(folder, losses_db, roles=None, **keys):
    last = len(losses_db)
    return scenario_of(
        folder,
        drain="5s",
        nodes={f"n{index}": (roles or {}).get(index, {}) for index in range(last + 1)},
        links=[link(f"n{index}", f"n{index + 1}", loss_db) for index, loss_db in enumerate(losses_db)],
        flows={"far": {"from": f"n{last}", "to": "n0", "protocol": "ping"}},
        **keys,
    )


def warnings_of(scenario):
    with open_forecast(scenario) as forecast:
        return "\n".join(forecast.warnings)


@pytest.mark.parametrize(
    ("losses_db", "roles", "cost"),
    [
        ([90] * 4, None, 16),
        ([89.6] * 4, None, 16),  # the radio rounds
        ([89.4] * 4, None, None),
        ([90, 90, 90, 80, 80], None, 16),
        ([90, 90, 90, 80, 79], None, None),
        ([90] * 5, {0: CHILD, 5: SLEEPY}, None),  # children's links do not count
        ([90] * 6, {0: CHILD, 6: CHILD}, 16),
        ([93] * 5, None, None),  # under 10 dB, the ends stay children
        ([93] * 6, None, 16),
        ([99, 70, 99], None, None),
        ([90] * 6, None, 24),  # it forms only round a leader in the middle
    ],
)
def test_a_route_that_reaches_the_cost_limit_is_named_before_and_in_the_run(tmp_path, losses_db, roles, cost):
    scenario = line(tmp_path, losses_db, roles)
    summary = run_scenario(scenario, tmp_path / "out")
    assert summary.flows["far"].reliability == (0 if cost else 1)
    for said in (warnings_of(scenario), "\n".join(summary.warnings)):
        assert ("flow far has no route" in said) == bool(cost)
        assert (f"costs {cost} between its routers" in said) == bool(cost)


@pytest.mark.parametrize("links", [16, 17])
def test_the_run_knows_which_ends_of_a_long_line_stayed_children(tmp_path, links):
    scenario = line(tmp_path, [70] * links)
    assert "flow far may have no route" in warnings_of(scenario)
    summary = run_scenario(scenario, tmp_path / "out")
    roles = [summary.nodes[end].role for end in ("n0", f"n{links}")]
    is_routable = links - roles.count("child") < 16
    assert summary.flows["far"].reliability == is_routable
    assert ("flow far has no route" in "\n".join(summary.warnings)) != is_routable


def test_fading_lowers_the_margin_that_thread_sees(tmp_path):
    assert not warnings_of(line(tmp_path, [88.5] * 4))
    assert "flow far may have no route" in warnings_of(
        line(tmp_path, [88.5] * 4, propagation={"fading": "rayleigh"})
    )


@pytest.mark.parametrize("losses_db", [[90] * 8, [70, 98, 70]])
def test_routers_too_far_from_their_leader_are_named(tmp_path, losses_db):
    scenario = line(tmp_path, losses_db)
    assert "too wide for one partition" in warnings_of(scenario)
    assert "too wide for one partition" in run_scenario(scenario, tmp_path / "out").error


@pytest.mark.parametrize(
    ("propagation", "loss_db", "expected"),
    [
        ({"fading": "rayleigh"}, 96, 0.27),
        ({"fading": "nakagami", "m": 0.5}, 85, 0.13),
        ({"fading": "nakagami", "m": 3}, 98, 0.19),
        ({}, 101, error_formula_loss(-0.6, 127)),
    ],
)
def test_the_predicted_loss_is_the_runs(tmp_path, propagation, loss_db, expected):
    keys = {"propagation": propagation, "links": [link("a", "b", loss_db)]}
    with open_forecast(scenario_of(tmp_path, nodes={"a": {}, "b": {}}, **keys)) as forecast:
        predicted = next(iter(forecast.budgets)).frame_loss
    assert predicted == pytest.approx(expected, abs=0.03)
    result = survey(tmp_path, duration="60s", flows={"f": frames("a", "b")}, **keys)
    assert loss(arrivals(result)) == pytest.approx(predicted, abs=0.02)


def test_nothing_crosses_between_channels(tmp_path):
    nodes = "nodes: {a: {position: [0, 0]}, b: {position: [5, 0], channel: 15}}"
    done = command("check", write_scenario(tmp_path, f"duration: 1s\ndefaults: {{firmware: probe}}\n{nodes}"))
    row = next(line for line in done.stdout.splitlines() if line.startswith("a "))
    assert "other channel" in row
    assert row.endswith("100.0%")
    assert "they are on different channels" in done.stderr


def test_the_search_agrees_with_networkx():
    random = np.random.default_rng(1)
    levels = np.triu(to_levels(random.uniform(-99, -70, (600, 600))) * (random.random((600, 600)) < 0.01), 1)
    levels, table = levels + levels.T, LinkCosts(Propagation()).routing
    graph = nx.from_numpy_array(np.where(levels > 0, table[levels], 0))
    expected = nx.single_source_dijkstra_path_length(graph, 0)
    ways = cheapest_ways(levels, table, np.array([0]))
    assert ways.costs.tolist() == pytest.approx([expected.get(node, np.inf) for node in graph], rel=1e-12)
    assert nx.path_weight(graph, ways.back_from(599), "weight") == pytest.approx(expected[599], rel=1e-12)


def test_hidden_pairs_and_all_links_are_whole_when_surveyed_in_pieces(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("testbed.planning.budgets._PAIRS_AT_ONCE", 200)
    keys = {"topology": {"random": 60, "area": [250, 250]}, "propagation": {"shadowing": "6dB"}}
    scenario = scenario_of(tmp_path, **keys)
    with open_forecast(scenario) as forecast:
        budgets = forecast.budgets
        unpruned = budgets.between(budgets.everyone, budgets.everyone, -np.inf)
        links = {(b.source, b.target): b for b in budgets.unpack(unpruned[unpruned["snr_db"] > -5])}
        found = [pair[:2] for pair in hidden_pairs(budgets)]
        forecast.print_tables(None)
    listed = [tuple(line.split()[:2]) for line in capsys.readouterr().out.splitlines() if "dBm" in line]
    assert listed == list(links)
    assert len(listed) > 1000
    threshold_dbm = scenario.nodes["n0"].cca.threshold_dbm
    usable = {ends for ends, budget in links.items() if budget.frame_loss < 0.5}
    assert found == [
        (a, b)
        for a, b in itertools.combinations(budgets.names, 2)
        if any({(a, c), (b, c)} <= usable for c in budgets.names)
        and not ((a, b) in links and links[a, b].rssi_dbm > threshold_dbm)
    ]


def test_five_thousand_nodes_are_not_held_in_pairs(tmp_path):
    scenario = scenario_of(
        tmp_path,
        topology=[
            {"grid": [5, 5], "spacing": 30, "prefix": "r"},
            {"random": 4975, "area": [130, 130], "prefix": "s", "group": "sensors"},
        ],
        groups={"sensors": SLEEPY},
    )
    tracemalloc.start()
    try:
        with open_forecast(scenario) as forecast:
            forecast.print_tables(10)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "it has 5000 nodes" in forecast.warnings[0]
    assert peak_bytes < 150e6
