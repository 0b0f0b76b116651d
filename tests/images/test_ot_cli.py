"""The example scenario on Nordic's own OpenThread images, which docs/openthread-cli.md describes."""

import os
from pathlib import Path

import pytest
from support.runs import ROOT, run

IMAGES = os.environ.get("TESTBED_OT_CLI_IMAGES")

pytestmark = [
    pytest.mark.skipif(not IMAGES, reason="TESTBED_OT_CLI_IMAGES names no folder of images"),
    pytest.mark.xdist_group("ot-cli"),
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """The scenario's `expect` holds the bounds on its flows."""
    folder = tmp_path_factory.mktemp("ot-cli")
    (folder / "images").symlink_to(Path(IMAGES).resolve())
    return run(folder, (ROOT / "scenarios" / "ot-cli.yaml").read_text())


def test_they_route_and_sleep_among_built_in_nodes(result):
    nodes = result.summary["nodes"]
    assert [nodes[name]["role"] for name in ("near", "far", "sensor")] == ["router", "router", "child"]


def test_a_main_loop_that_never_sleeps_is_no_warning(result):
    assert not result.summary["warnings"]
    assert result.summary["remarks"][0].startswith("near, far, sensor worked without sleeping")


def test_their_consoles_are_never_garbled(result):
    """Their ring of 1 KiB has wrapped many times."""
    assert not [name for name in ("near", "far", "sensor") if "are kept in" in result.log(name)]


def test_tshark_decrypts_every_secured_frame(result):
    secured = result.tshark("wpan.security == 1 || mle.sec_suite == 0", "frame.number")
    assert len(secured) > 1000
    assert not result.tshark("wpan.decrypt_error || mle.decrypt_failed || mle.no_key", "frame.number")
    assert not result.tshark("mle.mic_check_failed || _ws.malformed || wpan.fcs_ok == 0", "frame.number")
