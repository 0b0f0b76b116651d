"""When messages are made, and which of them count."""

import numpy as np
import pytest
from scipy import stats
from support.runs import ROOT
from support.workloads import served

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.scenario import scenario_from_mapping

pytestmark = pytest.mark.xdist_group("traffic")

UNLOCK = {"from": "server", "to": "n2", "protocol": "coap"}
RARE = UNLOCK | {"traffic": {"every": "1min"}}
READINGS = {"from": "n2", "to": "server", "protocol": "coap"}


def resolved(flow, sleepy=(), **keys):
    nodes = {"n0": {"role": "border-router"}, "n2": {"role": "sleepy", "poll": "5s", **dict(sleepy)}}
    topology = ROOT / "topologies" / "line-3.yaml"
    keys |= {"duration": "1h", "topology": topology, "nodes": nodes, "flows": {"f": flow}}
    return scenario_from_mapping(keys).flows["f"].traffic


def made_s(result):
    deliveries = result.table("deliveries")
    return (deliveries["time_s"] - deliveries["latency_ms"] / 1000).sort_values().to_numpy()


def test_requests_meet_a_sleepy_nodes_polls_at_all_phases(tmp_path):
    flow = UNLOCK | {"traffic": {"every": "10s", "size": "60B", "reply": "20B"}}
    result = served(tmp_path, "30min", {"unlock": flow}, {"poll": "5s"}, seed=5)
    assert result.summary["flows"]["unlock"]["latency_ms"]["p95"] == pytest.approx(4750, abs=250)
    assert stats.kstest(result.table("deliveries")["latency_ms"], stats.uniform(0, 5050).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("flow", "sleepy", "jitter_s"),
    [
        (RARE, {}, 5),
        (UNLOCK, {}, 1),
        (UNLOCK | {"traffic": {"every": "1min", "jitter": "0s"}}, {}, 0),
        (UNLOCK | {"start": "0s"}, {}, 0),
        (UNLOCK, {"role": "end-device"}, 0),
        (READINGS, {}, 0),
        (READINGS, {"fast_poll": "off"}, 1),  # its answers wait for the polls
        (READINGS | {"protocol": "udp"}, {"fast_poll": "off"}, 0),
        (RARE, {"boot_commands": ["pollperiod 20000"]}, 20),
        (RARE, {"firmware": {"application": ROOT / "scenarios" / "thermometer"}}, 60),
        (READINGS, {"firmware": {"application": ROOT / "scenarios" / "thermometer"}}, 0),
    ],
)
def test_only_traffic_that_waits_for_polls_gets_jitter(flow, sleepy, jitter_s):
    assert resolved(flow, sleepy).jitter_ns == jitter_s * SECOND


@pytest.mark.parametrize(("node", "jitter_s"), [("n2", 15), (["n1", "locks"], 15), ("n1", 5)])
def test_the_jitter_covers_a_poll_period_that_an_event_types(node, jitter_s):
    events = [{"console": {"node": node, "send": "pollperiod 3000"}}]
    assert resolved(RARE, groups={"locks": {"nodes": ["n2"]}}, events=events).jitter_ns == jitter_s * SECOND


@pytest.mark.parametrize(
    "flow",
    [UNLOCK | {"to": "n1"}, READINGS | {"protocol": "udp", "to": "n1"}],
    ids=["from the server", "from a node"],
)
def test_poisson_arrivals_have_exponential_gaps(tmp_path, flow):
    traffic = {"traffic": {"every": "1s", "arrivals": "poisson"}}
    result = served(tmp_path, "10min", {"f": flow | traffic})
    assert result.summary["flows"]["f"]["reliability"] == 1
    assert stats.kstest(np.diff(made_s(result)), stats.expon().cdf).pvalue > 0.01


def test_poisson_arrivals_take_no_jitter():
    with pytest.raises(InputError, match="jitter: has no meaning with `arrivals: poisson`"):
        resolved(UNLOCK | {"traffic": {"arrivals": "poisson", "jitter": "1s"}})


@pytest.mark.parametrize(
    ("outage", "traffic", "due", "delivered"),
    [
        ({"at": "30s"}, {}, 60, 30),
        ({"at": "0s"}, {}, 60, 0),
        ({"at": "10s", "for": "20s"}, {}, 60, 39),  # it takes a second to start
        ({"at": "10s", "for": "20s"}, {"every": "2s", "burst": 3}, 90, 57),
        ({"at": "10s", "for": "9s", "every": "20s"}, {}, 60, 30),
    ],
)
def test_readings_that_were_due_while_their_source_was_off_are_lost(
    tmp_path, outage, traffic, due, delivered
):
    flow = READINGS | {"start": "500ms", "traffic": traffic}
    figures = served(tmp_path, "1min", {"f": flow}, events=[outage | {"power_off": "n2"}]).summary["flows"][
        "f"
    ]
    assert (figures["sent"], figures["delivered"]) == (due, delivered)
    assert figures["reliability"] == delivered / due


def test_so_are_those_of_poisson_traffic(tmp_path):
    flow = READINGS | {"traffic": {"arrivals": "poisson"}}
    result = served(tmp_path, "4min", {"f": flow}, events=[{"at": "1min", "for": "2min", "power_off": "n2"}])
    figures = result.summary["flows"]["f"]
    assert figures["sent"] - figures["delivered"] == 121  # it takes a second to start
    assert figures["delivered"] == pytest.approx(120, abs=35)


@pytest.mark.parametrize("reset", [{"reset": "n1"}, {"console": {"node": "n1", "send": "reset"}}])
def test_resets_cost_poisson_traffic_what_they_cost_periodic_traffic(tmp_path, reset):
    flow = {"from": "n1", "to": "n0", "protocol": "udp"}
    flows = {a: flow | {"traffic": {"every": "100ms", "arrivals": a}} for a in ("periodic", "poisson")}
    figures = served(tmp_path, "1min", flows, events=[{"at": "1s", "every": "5s"} | reset]).summary["flows"]
    assert figures["periodic"]["reliability"] < 0.9
    assert figures["poisson"]["reliability"] == pytest.approx(figures["periodic"]["reliability"], abs=0.04)
