"""What the page is told, against the tables."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from support.runs import run, write_scenario

from testbed.results.columns import LOSSES, ROUTES
from testbed.results.pieces import Pieces
from testbed.scenario import load_scenario
from testbed.views.page.bins import Bins
from testbed.views.page.digest import Digest
from testbed.views.page.links import Links
from testbed.views.page.losses import Losses
from testbed.views.page.marks import Marks
from testbed.views.page.mesh_map import MeshMap
from testbed.views.page.series import Series

SLEEPY = """
duration: 40s
drain: 1s
nodes: {parent: {position: [0, 0]}, child: {position: [10, 0], role: sleepy, poll: 500ms}}
events:
  - {at: 10s, for: 10s, move: {node: child, to: [20, 10]}}
  - {at: 25s, for: 5s, jam: {position: [5, 5], channels: [11]}}
  - {at: 30s, frame_loss: {node: child, rate: 30%}}
"""


@pytest.fixture(scope="module")
def sleepy(tmp_path_factory):
    result = run(tmp_path_factory.mktemp("sleepy"), SLEEPY, "--backend", "native")
    digest = Digest(result.folder, load_scenario(result.folder / "scenario.yaml"))
    digest.catch_up()
    return result, digest


pytestmark = pytest.mark.xdist_group("live")


def test_a_day_fits_in_the_same_bins_and_keeps_its_totals():
    bins, times_s = Bins(1, count=100), np.arange(0, 86_400, 0.5)
    for part in np.array_split(times_s, 50):
        bins.add(np.zeros(len(part), int), part, np.full(len(part), 3.0))
    assert 50 <= bins.rates(86_400).shape[1] <= 100
    assert bins.rates(86_400) == pytest.approx(6)
    assert bins.means(86_400) == pytest.approx(3)


def test_the_lanes_are_on_for_as_long_as_the_duty_cycle_says(sleepy):
    result, digest = sleepy
    nodes = result.table("nodes").query(f"5 < time_s - {digest.origin_s} <= 15")
    on_s = digest.radios(5, 15, None)["on_s"]
    for name in ("parent", "child"):
        share = sum(to_s - from_s for node, from_s, to_s in on_s if node == name) / 10
        assert share == pytest.approx(nodes[nodes.node == name].radio_duty_cycle.mean(), rel=0.15)


def test_the_map_follows_moves_interferers_and_link_quality(sleepy):
    _, digest = sleepy
    at = {time_s: digest.state(digest.origin_s + 40, map_at_s=time_s)["map"] for time_s in (15, 27, 40)}
    assert at[15]["nodes"][1] == {"name": "child", "place": pytest.approx((15, 5)), "state": "sleepy child"}
    assert [len(moment["interferers"]) for moment in at.values()] == [0, 1, 0]
    arrived = {time_s: moment["links"][0][3] / moment["links"][0][2] for time_s, moment in at.items()}
    assert arrived[27] > 0.97 > 0.9 > arrived[40]


def test_nodes_outside_thread_have_the_roles_of_the_routes_table(tmp_path):
    probes = "duration: 9s\ndefaults: {firmware: probe}\ntopology: {grid: [4, 1], spacing: 9}"
    scenario = load_scenario(write_scenario(tmp_path, probes))
    roles = {"n0": "root", "n1": "router", "n2": "detached"}
    mesh_map = MeshMap(scenario)
    rows = [{"time_s": 1, "node": node, "role": role} for node, role in roles.items()]
    mesh_map.routing.add(pa.Table.from_pylist(rows, ROUTES.schema))
    states = [node["state"] for node in mesh_map.at(2, 0, scenario)["nodes"]]
    assert states == ["RPL root", "RPL router", "detached", "not in Thread"]


def test_a_flow_from_logs_has_no_goodput_to_plot(tmp_path):
    def goodput(*flows):
        written = "duration: 9s\ntopology: {grid: [2, 1], spacing: 9}\nflows:\n" + "".join(flows)
        series = Series(load_scenario(write_scenario(tmp_path, written)))
        return series.plots(2)["goodput_kbps"]["values"]

    logged = "  a: {from: n0, to: n1, protocol: log, sent: 's(?P<seq>.)', received: 'r(?P<seq>.)'}\n"
    assert goodput(logged) is None
    assert goodput(logged, "  b: {from: n0, to: n1, protocol: ping}\n") == [[None, None], [0, 0]]


def test_any_number_of_losses_is_counted_whole_and_sampled_over_time_and_place(tmp_path):
    losses = Losses(Pieces(tmp_path, "journeys"))
    for times_s in np.array_split(np.arange(60_000.0), 6):
        nodes = np.where(times_s == 45_678, "rare", np.where(times_s % 3, "a", "b"))
        known = {"time_s": times_s, "node": nodes, "cause": ["retries"] * len(nodes)}
        columns = {field.name: pa.nulls(len(nodes), field.type) for field in LOSSES.schema} | known
        losses.add(pa.table(columns, LOSSES.schema))
    assert losses.figures()["nodes"] == {"a": 40_000, "b": 19_999, "rare": 1}
    assert len(losses.sample(10**6)) <= 5_000
    sample = losses.sample(101)
    assert Counter(row["node"] for row in sample) == {"a": 50, "b": 50, "rare": 1}
    assert np.diff([0, *(row["time_s"] for row in sample if row["node"] == "a"), 60_000]).max() < 1_300


def test_a_week_of_links_keeps_its_totals_in_wider_bins():
    links, week_s = Links(["a", "b"]), 7 * 86_400
    for times_s in np.array_split(np.arange(0.0, week_s), 12):
        ends = {"sender": ["a"] * len(times_s), "receiver": ["b"] * len(times_s)}
        links.add(
            pa.table({"time_s": times_s, "fate": np.where(times_s % 4, "delivered", "collided"), **ends})
        )
    whole, recent = links.at(week_s, week_s), links.at(1_000 - 1e-6, 20)
    assert (links.width_s, *whole.frames, *whole.arrived) == (4, week_s, 0.75 * week_s)
    assert (*recent.frames, *recent.arrived) == (20, 15)


def test_events_past_the_bound_of_their_kind_are_counted_and_crowd_out_no_other(sleepy):
    marks = Marks(sleepy[1].scenario)
    row = {"node": "child", "name": None, "until_s": None}
    marks.add([{**row, "time_s": 1, "event": "reset", "detail": None}], 0)
    marks.add(({**row, "time_s": 2 + n / 200, "event": "console", "detail": str(n)} for n in range(5_000)), 0)
    first, *typed = marks.listed
    assert (first["event"], len(typed), sum(mark["count"] for mark in typed)) == ("reset", 201, 5_000)
    assert max(len(lane["spans_s"]) for lane in marks.lanes) <= 500
