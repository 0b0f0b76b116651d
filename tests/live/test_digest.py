"""What the page is told, against the tables."""

import numpy as np
import pytest
from support.runs import run

from testbed.scenario import load_scenario
from testbed.views.page.bins import Bins
from testbed.views.page.digest import Digest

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
