"""The air works out what a radio hears only when that matters. The answer must not depend on when."""

from pathlib import Path

import pytest
from support.probes import arrivals, frames, survey
from support.runs import run

import testbed


def test_a_radio_that_wakes_finds_the_signals_that_began_while_it_slept(tmp_path):
    scenario = """
duration: 6s
defaults: {backend: native}
nodes: {parent: {}, child: {role: sleepy, poll: 200ms}}
links: [{between: [parent, child], path_loss: 60dB}]
events: [{at: 2s, for: 2s, jam: {path_loss: {child: 40dB}}}]
"""
    at_s = arrivals(run(tmp_path, scenario), "child")["at_s"]
    assert at_s.between(0, 2).sum() >= 9
    assert at_s.between(2.001, 4).sum() == 0
    assert at_s.between(4, 6).sum() >= 9


@pytest.mark.parametrize(
    "change",
    [
        {"at": "4ms", "move": {"node": "second", "to": [10_000, 0]}},
        {"at": "2ms", "for": "100ms", "move": {"node": "second", "to": [10, 500]}},
        {"at": "4ms", "move": {"node": "middle", "to": [0, 10_000]}},
        {"at": "4ms", "attenuate": {"between": ["second", "middle"], "by": "100dB"}},
    ],
    ids=["sender jumps", "sender flies", "receiver jumps", "attenuation"],
)
def test_a_frame_keeps_the_gains_of_its_start(tmp_path, change):
    """The frames overlap from 3 ms until 5.3 ms, when the first one's culprit is looked for."""
    result = survey(
        tmp_path,
        duration="10ms",
        drain="0s",
        nodes={
            "first": {"position": [-20, 0]},
            "middle": {"position": [0, 0]},
            "second": {"position": [10, 0]},
        },
        flows={
            "one": frames("first", "middle", every="20ms", start="1ms"),
            "two": frames("second", "middle", every="20ms", start="3ms"),
        },
        events=[change],
    )
    assert arrivals(result, "first")[["fate", "culprit"]].to_numpy().tolist() == [["collided", "second"]]


def test_a_site_too_large_to_keep_all_gains_has_the_same_frames(tmp_path):
    """Past 1,024 radios, gains are kept only for those that have been on for 10 s."""

    def table(name, bystanders):
        (tmp_path / name).mkdir()
        result = survey(
            tmp_path / name,
            duration="16s",
            drain="0s",
            propagation={"shadowing": "4dB"},
            nodes={"a": {"position": [0, 0]}, "b": {"position": [30, 0]}, "c": {"position": [60, 5]}}
            | {f"far{index}": {"position": [1e5 + index, 0]} for index in range(bystanders)},
            flows={"ab": frames("a", "b", every="101ms"), "cb": frames("c", "b", every="97ms")},
            events=[{"at": "12s", "for": "2s", "move": {"node": "b", "to": [10, 40]}}],
        )
        columns = ["time_s", "sender", "fate", "rssi_dbm", "sinr_db", "culprit"]
        return arrivals(result)[columns].astype(str).to_numpy().tolist()

    few = table("few", 0)
    assert {"delivered", "collided"} <= {row[2] for row in few}
    assert table("many", 1030) == few


def _air_memory_kb():
    children = (
        pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()
    )
    statuses = (
        dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        for pid in children
    )
    return {s["Pid"]: int(s["RssAnon"].split()[0]) for s in statuses if s["Name"] == "air" and "RssAnon" in s}


def test_the_airs_memory_stays_flat_while_most_is_lost(tmp_path, monkeypatch):
    (tmp_path / "lossy.yaml").write_text("""
duration: 24h
defaults: {backend: native}
nodes: {gw: {role: border-router}, relay: {}, leaf: {}}
links: [{between: [gw, relay], path_loss: 70dB}, {between: [relay, leaf], path_loss: 70dB}]
flow_defaults: {traffic: {every: 5s, size: 82B}}
flows:
  up: {from: leaf, to: server, protocol: tcp}
  posts: {from: leaf, to: server, protocol: coap}
  pings: {from: server, to: leaf, protocol: ping}
events:
  - {packet_loss: {node: gw, rate: 90%}}
  - {at: 10min, for: 10min, every: 1h, frame_loss: {between: [relay, leaf], rate: 90%}}
  - {at: 40min, for: 1min, every: 1h, power_off: leaf}
""")
    monkeypatch.setenv("TESTBED_REUSE", "0")  # a kept mesh would be a second air
    others = _air_memory_kb()
    with testbed.start(tmp_path / "lossy.yaml", out=tmp_path / "out") as mesh:
        mesh.advance("4h")
        early_kb = _air_memory_kb()
        mesh.advance("8h")
        late_kb = _air_memory_kb()
    (own,) = late_kb.keys() - others.keys()
    assert late_kb[own] - early_kb[own] < 512  # 17,000 messages have been made
