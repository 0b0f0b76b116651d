"""The example scenarios on Contiki-NG's own images, which docs/own-firmware.md lists."""

import os
import re
from pathlib import Path

import pytest
from support.runs import ROOT, run

IMAGES = os.environ.get("TESTBED_CONTIKI_IMAGES")

pytestmark = pytest.mark.skipif(not IMAGES, reason="TESTBED_CONTIKI_IMAGES names no folder of images")


def run_example(folder, name, *options, expect=0):
    folder.mkdir(exist_ok=True)
    (folder / "images").symlink_to(Path(IMAGES).resolve())
    return run(folder, (ROOT / "scenarios" / f"contiki-{name}.yaml").read_text(), *options, expect=expect)


def test_rpl_udp_answers_over_three_hops(tmp_path):
    result = run_example(tmp_path, "rpl-udp")
    summary = result.summary
    answers = summary["flows"]["answers"]
    assert answers["sent"] > 500
    assert answers["reliability"] >= 0.99
    assert answers["members"]["c2"]["hops"] >= 3
    assert not summary["warnings"]
    hops = result.table("journeys").query("flow == 'requests'")
    first = hops[hops["node"] == hops["source"]].drop_duplicates(["source", "sequence"])
    assert len(first) == summary["flows"]["requests"]["sent"]
    payloads = dict(result.tshark("udp.dstport == 5678", "frame.number", "udp.payload"))
    for frame, sequence in zip(hops["frame"], hops["sequence"], strict=True):
        assert bytes.fromhex(payloads[str(frame)]) == b"hello %d" % sequence


def test_injected_loss_costs_answers(tmp_path):
    loss = "events=[{frame_loss: {node: root, rate: 80%}}]"
    summary = run_example(tmp_path, "rpl-udp", "--set", loss, "--set", "duration=2min", expect=1).summary
    answers = summary["flows"]["answers"]
    assert 0 < answers["reliability"] < 0.9
    assert sum(answers["lost"].values()) == answers["sent"] - answers["delivered"]
    assert answers["lost"]["injected"] > 0


def test_coap_answers(tmp_path):
    assert run_example(tmp_path, "coap").summary["flows"]["toggles"]["delivered"] == 30


def test_tsch_hops_and_its_own_duty_cycle_agrees(tmp_path):
    result = run_example(tmp_path, "tsch")
    assert set(result.table("frames")["channel"]) == {15, 20, 25, 26}
    for name, node in result.summary["nodes"].items():
        periods = re.findall(r"Radio total *: *(\d+)/ *(\d+)", result.log(name))[-9:]
        own = sum(int(on) for on, _ in periods) / sum(int(total) for _, total in periods)
        assert node["radio_duty_cycle"] == pytest.approx(own, rel=0.1)
    assert "::4 " in result.log("root").partition("Routing links")[2]
    ids = {"1": "root", "2": "near", "3": "relay", "4": "far"}
    links = re.findall(r"::(\d) +to fd00::(\d)", result.log("root"))
    asked_s = result.summary["warmup_s"] + 9 * 60
    tree = result.table("routes").query(f"time_s < {asked_s}").groupby("node")["parent"].last().dropna()
    assert tree.to_dict() == {ids[child]: ids[parent] for child, parent in links}


def test_both_chips_form_one_mesh(tmp_path):
    members = run_example(tmp_path, "mixed").summary["flows"]["answers"]["members"]
    assert members["far-ti"]["hops"] == members["far-nordic"]["hops"] == 2


@pytest.mark.parametrize("name", ["mixed", "tsch"])
def test_skipping_the_rounds_of_polling_loops_changes_nothing(tmp_path, monkeypatch, name):
    short = ("--set", "warmup=20s", "--set", "duration=20s", "--set", "events=[]", "--set", "expect=null")
    skipped = run_example(tmp_path / "skipped", name, *short)
    monkeypatch.setenv("TESTBED_RUN_SPINS", "1")
    whole = run_example(tmp_path / "whole", name, *short)
    assert (skipped.capture, skipped.log("root")) == (whole.capture, whole.log("root"))
