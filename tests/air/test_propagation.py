"""Path loss, fading, movement and traces."""

import math

import numpy as np
import pandas as pd
import pytest
from support.probes import arrivals, frames, link, loss, survey


def losses_db(tmp_path, propagation, positions):
    """From a node at (1, 1, 1) to each position, and back."""
    nodes = {"a": {"position": [1, 1, 1]}} | {f"n{n}": {"position": p} for n, p in enumerate(positions)}
    flows = {f"f{n}": frames(f"n{n}", "a", 20, "1s", start=f"{2 * n}ms") for n in range(len(positions))}
    table = arrivals(survey(tmp_path, duration="1s", nodes=nodes, flows=flows, propagation=propagation))
    return (-table["rssi_dbm"]).tolist()


def test_log_distance(tmp_path):
    model = {"exponent": 2.5, "reference_loss": "45dB"}
    assert losses_db(tmp_path, model, [[1, 1, 1], [11, 1, 1], [1, 61, 81]]) == pytest.approx([45, 70, 95])


def test_friis(tmp_path):
    expected = [20 * math.log10(4 * math.pi * metres * 2.44e9 / 299_792_458) for metres in (10, 100)]
    assert losses_db(tmp_path, {"model": "friis"}, [[11, 1, 1], [101, 1, 1]]) == pytest.approx(
        expected, abs=0.05
    )


def test_indoors_counts_walls_and_floors(tmp_path):
    """ITU-R P.1238 for an office: 30 dB a decade, 15 dB for the first floor and 4 dB for each further one."""
    found = losses_db(tmp_path, {"model": "indoor"}, [[4, 1, 1], [11, 1, 1], [1, 1, 4], [1, 1, 7]])
    open_db = [20 * math.log10(2442.5) - 28 + 30 * math.log10(metres) for metres in (3, 10, 3, 6)]
    assert np.subtract(found, open_db) == pytest.approx([0, 2 * 5, 15, 19], abs=0.01)


def test_shadowing_is_normal_and_fixed_for_each_link(tmp_path):
    count = 300
    result = survey(
        tmp_path,
        duration="2s",
        topology={"star": count + 1, "radius": 10},
        propagation={"shadowing": "6dB"},
        flows={f"f{n}": frames(f"n{n}", "n0", 20, "1s", start=f"{2 * n}ms") for n in range(1, count + 1)}
        | {"back": frames("n0", "n1", 20, "1s", start="900ms")},
    )
    levels = arrivals(result).groupby("sender")["rssi_dbm"]
    assert (levels.nunique() == 1).all()
    assert levels.mean()["n0"] == levels.mean()["n1"]
    assert (levels.mean().mean(), levels.mean().std()) == pytest.approx((-70, 6), abs=1)


@pytest.mark.parametrize(
    ("propagation", "m"), [({"fading": "rayleigh"}, 1), ({"fading": "nakagami", "m": 4}, 4)]
)
def test_fading_keeps_the_mean_power_and_has_its_spread(tmp_path, propagation, m):
    result = survey(
        tmp_path,
        duration="50s",
        links=[link("a", "b", 50)],
        flows={"f": frames("a", "b")},
        propagation=propagation,
    )
    gains = 10 ** ((arrivals(result)["rssi_dbm"] + 50) / 10)
    assert gains.mean() == pytest.approx(1, abs=0.05)
    assert gains.var() == pytest.approx(1 / m, rel=0.15)


def test_a_node_glides_stays_and_jumps(tmp_path):
    result = survey(
        tmp_path,
        nodes={"a": {"position": [0, 0]}, "b": {"position": [10, 0]}},
        flows={"f": frames("a", "b", start="1ms")},
        events=[
            {"at": "2s", "for": "4s", "move": {"node": "b", "to": [50, 0]}},
            {"at": "8s", "move": {"node": "b", "to": [0, 20]}},
        ],
    )
    table = arrivals(result)
    metres = np.where(table["at_s"] < 8, np.interp(table["at_s"], [2, 6], [10, 50]), 20)
    assert table["rssi_dbm"].to_numpy() == pytest.approx(-40 - 30 * np.log10(metres), abs=0.001)


TRACE = """{"location": "test", "node_count": 3, "channels": [11, 26], "interframe_duration": 10}
datetime,src,dst,channel,mean_rssi,pdr,tx_count
2020-01-01 00:00:00,0,1,11,-70.0,0.9,100
2020-01-01 00:00:00,0,1,26,-88.0,0.4,100
2020-01-01 00:00:00,2,1,26,-60.0,1.0,100
2020-01-01 00:00:20,0,1,11,-75.0,0.2,100
"""


def traced(tmp_path, channel, flows):
    (tmp_path / "site.k7").write_text(TRACE)
    nodes = {name: {"channel": channel} for name in "012"}
    return arrivals(
        survey(tmp_path, duration="40s", nodes=nodes, links={"trace": "site.k7"}, flows=flows), "0"
    )


@pytest.mark.parametrize(
    ("channel", "ratios", "levels"), [(11, (0.9, 0.2), (-70, -75)), (26, (0.4, 0.4), (-88, -88))]
)
def test_a_trace_sets_each_channels_delivery_over_time(tmp_path, channel, ratios, levels):
    table = traced(tmp_path, channel, {"f": frames("0", "1", start="1ms")})
    halves = (table[table["at_s"] < 20], table[table["at_s"] > 20])
    assert [1 - loss(half) for half in halves] == pytest.approx(ratios, abs=0.04)
    assert [half["rssi_dbm"].mean() for half in halves] == pytest.approx(levels)


def test_frames_on_a_trace_still_collide(tmp_path):
    table = traced(tmp_path, 26, {"f": frames("0", "1", start="1ms"), "g": frames("2", "1", start="2ms")})
    assert set(table["fate"]) == {"collided"}


@pytest.mark.parametrize("firmware", ["probe", "openthread"])
def test_a_node_that_no_one_hears_and_the_files_order_change_nothing(tmp_path, firmware):
    nodes = {"b": {"position": [0, 0]}, "c": {"position": [50, 0]}}
    flow = frames("b", "c") if firmware == "probe" else {"from": "b", "to": "c", "protocol": "tcp"}
    events = [
        {"frame_loss": {"node": "c", "rate": "10%", "burst": 3}},
        {"wifi": {"position": [60, 90], "channel": 13, "load": "5%"}},
    ]
    keys = {
        "defaults": {"firmware": firmware},
        "flows": {"f": flow},
        "propagation": {"shadowing": "2dB", "fading": "rayleigh"},
    }
    (tmp_path / "x").mkdir()
    plain = survey(tmp_path / "x", nodes=nodes, events=events, **keys)
    more = survey(
        tmp_path,
        nodes={"a": {"position": [9000, 0]}} | dict(reversed(nodes.items())),
        events=events[::-1],
        **keys,
    )
    tables = [
        arrivals(r).query("sender != 'a'").drop(columns=["frame", "culprit_frame"]).reset_index(drop=True)
        for r in (plain, more)
    ]
    pd.testing.assert_frame_equal(*tables)
    assert {"injected_loss", "delivered"} <= set(tables[0]["fate"])
    assert plain.summary["flows"] == more.summary["flows"]
