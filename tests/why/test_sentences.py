"""On tables that the test makes up, so that each sentence's numbers are known."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.made_up import call
from support.runs import ROOT

import testbed
from testbed.results.columns import LAYOUTS, LOSSES
from testbed.results.diagnosis import Diagnosis
from testbed.results.folder import locked
from testbed.results.reading import read_summary

RELEASE = ROOT / "tests/formats/1"
SCENARIO = """
duration: 100s
nodes: {n3: {}, n5: {}, n7: {}, n9: {}}
links: [{between: [n3, n7], path_loss: 70dB}, {between: [n7, n9], path_loss: 70dB}]
flows: {up: {from: n3, to: n9, protocol: udp}}
"""
UP = {"flow": "up", "source": "n3", "target": "n9"}
COLLISION = {"fate": "collided", "culprit": "n5", "is_hidden": True}


def make(folder, flow=(), top=(), **tables):
    """Measuring starts 200 s after power-on."""
    (folder / "tables").mkdir()
    for layout in LAYOUTS:
        rows = pa.Table.from_pylist(tables.get(layout.name, []), layout.schema)
        pq.write_table(rows, folder / "tables" / layout.file_name)
    lost = len(tables.get("losses", ()))
    summary = {"format": 1, "status": "completed", "seed": 1, "warmup_s": 200, "simulated_s": 100}
    summary["flows"] = {"up": {"sent": 100, "delivered": 100 - lost, **dict(flow)}}
    summary["nodes"] = {name: {} for name in ("n3", "n5", "n7", "n9")}
    (folder / "summary.json").write_text(json.dumps(summary | dict(top)))
    (folder / "scenario.yaml").write_text(SCENARIO)
    return testbed.load(folder)


def loss(sequence, **columns):
    row = {
        **UP,
        "sequence": sequence,
        "due_s": 200.0 + sequence,
        "time_s": 200.5 + sequence,
        "is_reply": False,
    }
    row |= {"node": "n7", "next_node": "n9", "cause": "retries", "attempts": 16, "frame": 1000 + sequence}
    return row | columns


def unsent(sequence, cause):
    return loss(sequence, cause=cause, node="n3", next_node=None, attempts=None, frame=None)


def hop(sequence, node, next_node, time_s, waited_ms, frame, attempts=1):
    row = {
        **UP,
        "sequence": sequence,
        "is_reply": False,
        "node": node,
        "next_node": next_node,
        "time_s": time_s,
    }
    return row | {
        "waited_ms": waited_ms,
        "frame": frame,
        "attempts": attempts,
        "packets": 1,
        "frames": 1,
        "has_arrived": True,
    }


def frame(number, time_s, sender, receiver, **columns):
    row = {"frame": number, "time_s": time_s, "sender": sender, "receiver": receiver}
    return row | {"type": "data", "fate": "delivered"} | columns


def place(time_s, node, role, partition=None):
    return {"time_s": time_s, "node": node, "role": role, "partition": partition}


def causes(folder):
    summary = read_summary(folder)
    Diagnosis(folder, summary).add_causes()
    return [expectation.cause for expectation in summary.expectations]


def failed(key, value, least=None, most=None):
    return {"key": key, "value": value, "min": least, "max": most, "passed": False}


def test_losses_are_told_by_place_with_their_culprit_and_a_frame(tmp_path):
    losses = [*(loss(n, **COLLISION) for n in range(31)), *(unsent(n, "source_off") for n in range(50, 59))]
    answer = make(tmp_path, losses=losses).why(flow="up")
    assert answer.sentences[:2] == [
        "Flow up lost 40 of 100 messages (40%), by cause: retries 31, source_off 9.",
        "31 of 40 lost at n7, after 16 attempts to n9; n5 was sending, and n7 cannot hear it; "
        "from 0.5 s to 30.5 s: see message 0 (frame 1000).",
    ]
    assert call("why", tmp_path, "--flow", "up")[1].splitlines()[1:4] == [
        "31 of 40 lost at n7, after 16 attempts to n9.",
        "  - n5 was sending, and n7 cannot hear it",
        "  - from 0.5 s to 30.5 s: see message 0 (frame 1000)",
    ]
    assert answer.sentences[2].startswith("9 of 40 lost at n3")
    assert len(answer["losses"]) == 40


def test_a_fact_is_told_only_of_the_losses_that_it_holds_for(tmp_path):
    losses = [loss(n, fate="radio_off") for n in range(8)] + [loss(9, fate="too_weak", attempts=4)]
    events = [
        {"time_s": 203.0, "until_s": 208.0, "event": "power_off", "node": "n9"},
        {"time_s": 200.0, "event": "power_off", "node": "n5"},
    ]
    answer = make(tmp_path, losses=losses, events=events).why(flow="up")
    assert "after 4 to 16 attempts to n9" in answer
    assert "for 5 of them n9 had no power; for 3 of them n9 was not listening" in answer
    assert "n5" not in answer


def test_a_split_is_told_only_while_it_lasted(tmp_path):
    routes = [place(10.0, "n3", "router", 1), place(10.0, "n9", "leader", 1)]
    routes += [place(210.0, "n3", "leader", 2), place(213.0, "n3", "router", 1)]
    result = make(tmp_path, losses=[unsent(n, "no_route") for n in range(8, 15)], routes=routes)
    assert "for 3 of them the mesh was split, with n9 in another partition" in result.why(flow="up")


def test_the_meshs_figures_are_put_down_to_the_leader_that_lost_power(tmp_path):
    routes = [place(10.0, name, "leader" if name == "n7" else "router", 1) for name in ("n3", "n7", "n9")]
    routes += [place(210.0, "n7", "off"), place(250.0, "n3", "leader", 2), place(280.0, "n3", "router", 3)]
    routes.insert(-1, place(251.0, "n9", "leader", 3))
    figures = {"most_partitions": 2, "leaderless_s": 40, "heal_s": 70}
    top = {
        "mesh": figures,
        "expectations": [failed(f"mesh.{key}", value, most=1) for key, value in figures.items()],
    }
    make(tmp_path, top=top, routes=routes, events=[{"time_s": 210.0, "event": "power_off", "node": "n7"}])
    split, leaderless, heal = causes(tmp_path)
    assert split.startswith("The mesh was split from 50 s to 80 s; at 50 s it had 2 partitions")
    assert leaderless == "The mesh lacked a leader from 10 s to 50 s; the leader, n7, lost power at 10 s."
    assert heal == leaderless


def test_a_child_that_is_cut_off_is_told_with_its_last_frames(tmp_path):
    routes = [
        place(10.0, "n7", "leader", 1),
        place(10.0, "n3", "child", 1) | {"parent": "n7"},
        place(230.0, "n3", "detached"),
    ]
    frames = [frame(n, 220.0 + n, "n3", "n7", **({} if n == 3 else COLLISION)) for n in range(1, 9)]
    top = {"mesh": {"most_partitions": 1, "leaderless_s": 0, "heal_s": None}}
    assert (
        "n3 was detached from 30 s to the end; before that, the last 5 frames from n3 to n7 had failed; "
        "n5 was sending, and n3 cannot hear it (frame 4)."
    ) in make(tmp_path, top=top, routes=routes, frames=frames).why().sentences


def test_a_missing_route_is_told_with_the_frames_that_had_failed(tmp_path):
    routes = [place(10.0, "n3", "child", 1) | {"parent": "n7"}, place(230.0, "n3", "detached")]
    frames = [frame(n, 220.0 + n, "n3", "n7", fate="too_weak") for n in range(1, 9)]
    result = make(tmp_path, losses=[unsent(31, "no_route")], routes=routes, frames=frames)
    assert result.why(flow="up").lines[2:5] == [
        "  - n3 was detached from the mesh",
        "  - before that, the last 8 frames from n3 to n7 had failed",
        "  - the signal was too weak at n7 (frame 1)",
    ]


def test_a_message_that_never_got_on_the_air_waited_for_the_channel(tmp_path):
    losses = [loss(1, cause="channel_busy", node="n3", next_node="n7", attempts=0, frame=None)]
    journeys = [hop(1, "n3", "n7", 201.0, 500, None, attempts=0) | {"has_arrived": False}]
    answer = make(tmp_path, losses=losses, journeys=journeys).why(flow="up", message=1)
    assert "500 ms went on waiting for a clear channel" in answer


def test_a_message_that_comes_back_is_told_as_a_loop(tmp_path):
    ends = [("n3", "n7"), ("n7", "n5"), ("n5", "n7"), ("n7", "n9")]
    journeys = [hop(1, *link, 201 + n / 100, 10, n + 1) for n, link in enumerate(ends)]
    deliveries = [{**UP, "sequence": 1, "time_s": 201.04, "latency_ms": 40}]
    answer = make(tmp_path, journeys=journeys, deliveries=deliveries).why(flow="up", message=1)
    assert "The routes had a loop: it came back to n7." in answer.sentences


@pytest.fixture
def slow(tmp_path):
    """Message 7 takes a second: 100 ms at n3, 200 ms in the queue of n7, and 700 ms of retries there."""
    frames = [frame(1, 207.0, "n3", "n7"), *(frame(2 + n, 207.1 + n / 20, "n7", "n5") for n in range(4))]
    frames += [
        *(frame(6 + n, 207.3 + n / 5, "n7", "n9", **COLLISION) for n in range(3)),
        frame(9, 207.995, "n7", "n9"),
    ]
    journeys = [hop(7, "n3", "n7", 207.0, 100, 1), hop(7, "n7", "n9", 207.1, 900, 6, attempts=4)]
    deliveries = [{**UP, "sequence": 7, "time_s": 208.0, "latency_ms": 1000}]
    deliveries.append({**UP, "sequence": 12, "time_s": 212.01, "latency_ms": 10})
    expectations = [
        failed("flows.up.latency_ms.max", 1000, most=500),
        failed("flows.up.latency_ms.max", 1000, least=2000),
        failed("flows.up.hops", 2, most=1),
    ]
    latency = {"latency_ms": {"median": 10, "p95": 900}}
    return make(
        tmp_path,
        latency,
        {"expectations": expectations},
        frames=frames,
        journeys=journeys,
        deliveries=deliveries,
    )


def test_a_messages_waits_add_up_to_its_latency(slow):
    answer = slow.why(flow="up", message=7)
    waits_ms = answer["waits"].groupby(["node", "reason"])["waited_ms"].sum()
    assert waits_ms[waits_ms > 1e-6].to_dict() == pytest.approx(
        {("n3", "sending"): 100, ("n7", "queue"): 200, ("n7", "retries"): 700}
    )
    assert "3 frames failed as n5 was sending, and n7 cannot hear it (frame 6)" in answer
    assert answer.sentences[-1] == "It was delivered at 8 s, after 1 s."


def test_only_a_figure_that_is_too_bad_and_has_an_explanation_gets_a_cause(slow):
    too_slow, too_fast, hops = causes(slow.folder)
    assert too_slow.startswith(
        "1 message took over 500 ms: 70% of the time went on link retries, on the hop from n7 to n9"
    )
    assert "3 of 4 frames from n7 to n9 failed; n5 was sending" in too_slow
    assert (too_fast, hops) == (None, None)


def test_a_full_queue_is_put_down_to_what_its_head_waited_for_then(slow):
    losses = pa.Table.from_pylist([unsent(8, "source_queue") | {"time_s": 207.2}], LOSSES.schema)
    pq.write_table(losses, slow.folder / "tables/losses.parquet")
    summary = slow.summary
    summary["flows"]["up"]["delivered"] = 99
    (slow.folder / "summary.json").write_text(json.dumps(summary))
    assert "100% of the time went on queueing behind other frames, on the hop from n7" in testbed.load(
        slow.folder
    ).why(flow="up")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--flow", "upp"], "did you mean 'up'"),
        (["n77"], "did you mean 'n7'"),
        (["up"], "--flow up"),
        (["server"], "ask about one of its flows"),
        (["--flow", "up", "--message", "9"], "the nearest are 7 and 12"),
        (["--flow", "up", "--message", 10**30], "the nearest are 7 and 12"),
        (["--flow", "up", "--source", "n5"], "unknown member 'n5'"),
        (["--message", "7"], "name the flow"),
        (["n7", "--flow", "up"], "one thing"),
    ],
)
def test_a_wrong_question_is_refused_with_the_nearest_names(slow, arguments, words):
    status, text = call("why", slow.folder, *arguments)
    assert status == 2
    assert words in text


def test_a_killed_run_and_one_that_still_goes_are_told_apart(tmp_path):
    make(tmp_path, {"delivered": 97}, {"status": "interrupted"}, losses=[loss(1)])
    for table in (tmp_path / "tables").iterdir():  # as parts, which is how a run writes them
        part = table.rename(tmp_path / "part")
        table.mkdir()
        part.rename(table / "00000000.parquet")
    text = call("why", tmp_path, "--flow", "up")[1]
    assert "The run was interrupted, so this covers its first 100 s." in text
    assert "had lost or not yet delivered 3 of 100" in text
    assert "1 of 1 lost at n7" in text
    with locked(tmp_path, "run"):
        assert "The run is still going" in call("why", tmp_path)[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "All 9 messages arrived"),
        (["leaf"], "leaf was a child of gw throughout"),
        (["--flow", "stream"], "7 of 61 frames from gw to leaf failed"),
        (["--flow", "stream", "--message", "0"], "delivered at 0.313 s"),
        (["gw", "leaf"], "From gw to leaf: 61 frames"),
    ],
)
def test_a_folder_of_the_release_gives_what_it_can(tmp_path, arguments, words):
    status, text = call("why", shutil.copytree(RELEASE, tmp_path / "old"), *arguments)
    assert status == 0
    assert "An earlier version wrote this folder, so it cannot tell" in text
    assert words in text
    assert "Times count from the start of measuring, which is 20 s" in text


def test_a_sweep_points_to_its_runs():
    status, text = call("why", ROOT / "tests/formats/sweep-1")
    assert status == 2
    assert "case-cut_seed-1  (failed)" in text.splitlines()[1]
