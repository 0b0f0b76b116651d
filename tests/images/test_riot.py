"""The example scenario on RIOT's own images, which docs/own-firmware.md lists."""

import os
from pathlib import Path

import pytest
from support.runs import ROOT, run

IMAGES = os.environ.get("TESTBED_RIOT_IMAGES")

pytestmark = pytest.mark.skipif(not IMAGES, reason="TESTBED_RIOT_IMAGES names no folder of images")


def test_both_chips_form_one_rpl_mesh_with_no_warning(tmp_path):
    (tmp_path / "images").symlink_to(Path(IMAGES).resolve())
    result = run(tmp_path, (ROOT / "scenarios" / "riot-rpl.yaml").read_text())
    readings = result.summary["flows"]["readings"]
    assert readings["sent"] == 400
    assert readings["reliability"] >= 0.99
    assert readings["members"]["far-nordic"]["hops"] == 3
    assert result.log("root").count(" ttl=62 ") == 3  # each answer of far-ti, over two relays
    assert result.summary["nodes"]["far-ti"]["eui64"] == "02:00:00:00:00:00:00:05"
    assert not result.summary["warnings"]
    routes = result.table("routes").query("target == 'root'").groupby("node").last()
    assert routes["next_hop"].to_dict() == {
        "nordic": "root",
        "ti": "nordic",
        "far-nordic": "ti",
        "far-ti": "ti",
    }
    assert routes["cost"].to_dict() == {"nordic": 512, "ti": 768, "far-nordic": 1024, "far-ti": 1024}
    arrived = result.table("journeys").query("next_node == 'root' and has_arrived")
    assert len(arrived) == readings["delivered"]
