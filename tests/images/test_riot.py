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
