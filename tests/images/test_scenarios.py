"""Images of users' own in scenarios: flows from their logs, a described chip, and what is refused."""

import re
import subprocess

import pytest
from support.forked import command
from support.runs import ROOT, run, write_scenario

from testbed.scenario import load_scenario

pytestmark = pytest.mark.xdist_group("own images")

SCENARIO = r"""
duration: 500ms
warmup: auto
drain: 20ms
defaults: {{firmware: {{image: {image}, chip: cc2538}}}}
nodes:
  sink: {{position: [0, 0], eui64: "{sink:016x}", ready: booted}}
  a: {{position: [5, 0], id: 1, eui64: "{a:016x}"}}
  b: {{position: [0, 5], id: 2, eui64: "{b:016x}"}}
groups:
  senders: {{nodes: [a, b], ready: booted}}
flows:
  counts:
    from: senders
    to: sink
    protocol: log
    size: 2B
    sent: 'sent=000000(?P<seq>\d\d)'
    received: 'heard=(?P<id>\d{{4}})00(?P<seq>\d\d)'
events:
  - {{frame_loss: {{between: [b, sink], rate: 50%}}}}
"""


@pytest.fixture(scope="module")
def image(build_cc2538):
    return build_cc2538("radio.c")


@pytest.fixture(scope="module")
def scenario(image):
    sender = image.address("count_out_loud") | 1
    sink = image.address("repeat_what_is_heard") | 1
    return SCENARIO.format(image=image.path, sink=sink, a=1 << 32 | sender, b=2 << 32 | sender)


@pytest.fixture(scope="module")
def result(tmp_path_factory, scenario):
    return run(tmp_path_factory.mktemp("own"), scenario)


def test_a_flow_is_counted_from_the_logs_by_sender(result):
    members = result.summary["flows"]["counts"]["members"]
    assert members["a"]["sent"] == members["b"]["sent"] == members["a"]["delivered"] == 50
    assert members["b"]["reliability"] == pytest.approx(0.5, abs=0.3)
    assert 0.3 < members["a"]["latency_ms"]["median"] < 1.5


def test_losses_are_not_guessed_from_bytes_that_are_no_data_frames(result):
    figures, losses = result.summary["flows"]["counts"], result.table("losses")
    assert (
        figures["lost"]["unknown"] + figures["lost"]["under_way"] == 100 - figures["delivered"] == len(losses)
    )
    assert set(losses["node"]) == {"b"}


def test_a_logged_source_loses_what_it_would_have_sent_while_it_was_off(tmp_path, scenario):
    events = "events=[{at: 250ms, power_off: a}]"
    member = run(tmp_path, scenario, "--set", events).summary["flows"]["counts"]["members"]["a"]
    assert member["reliability"] == pytest.approx(0.5, abs=0.03)
    assert member["lost"]["source_off"] == member["sent"] - member["delivered"]


def test_radio_time_is_counted_for_an_image(result):
    assert result.summary["nodes"]["sink"]["radio_duty_cycle"] == pytest.approx(1)


def test_an_unmodelled_register_gives_one_warning_with_its_function_and_count(result):
    (warning,) = [warning for warning in result.summary["warnings"] if "not modelled" in warning]
    assert warning.startswith(
        "sink used the register PKA.FUNCTION at 0x4400401c, which is not modelled and can change the "
        "results, in repeat_what_is"
    )
    assert warning.endswith(f", {result.log('sink').count('heard=')} times")


def test_a_described_chip_fixes_a_register_and_its_run_repeats(tmp_path, scenario):
    (tmp_path / "board.yaml").write_text("base: cc2538\nregisters: [{at: 0x4400401C, reads: 0x15}]\n")
    result = run(tmp_path, scenario.replace("chip: cc2538", "chip: board.yaml"))
    assert "pka=00000015" in result.log("sink")
    assert not any("not modelled" in warning for warning in result.summary["warnings"])
    assert run(tmp_path / "again", result.folder / "scenario.yaml").capture == result.capture


def test_boot_commands_are_typed_after_every_boot(tmp_path):
    scenario = """
duration: 5s
warmup: 3s
nodes: {a: {backend: native, boot_commands: [version api, state]}}
events: [{at: 1s, reset: a}]
"""
    assert run(tmp_path, scenario).log("a").count("> state\n") == 2


@pytest.mark.parametrize(
    "name", ["contiki-rpl-udp", "contiki-coap", "contiki-tsch", "contiki-mixed", "riot-rpl"]
)
def test_the_examples_for_other_systems_are_valid(tmp_path, image, name):
    text = (ROOT / "scenarios" / f"{name}.yaml").read_text()
    scenario = load_scenario(write_scenario(tmp_path, re.sub(r"images/\S+\.elf", str(image.path), text)))
    assert {node.firmware.image for node in scenario.nodes.values()} == {image.path}


def refusal(folder, image, chip):
    scenario = f"duration: 1s\nwarmup: 0s\nnodes: {{a: {{firmware: {{image: {image}, chip: {chip}}}}}}}"
    done = command("run", write_scenario(folder, scenario), "--out", folder / "out")
    assert (done.returncode, (folder / "out").exists()) == (2, False)
    return done.stderr


def test_a_file_that_is_no_whole_elf_is_refused(tmp_path, image):
    (tmp_path / "cut.elf").write_bytes(image.path.read_bytes()[:5000])
    assert "cut.elf" in refusal(tmp_path, "cut.elf", "cc2538")


def test_an_image_for_another_architecture_is_refused(tmp_path, build):
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "host"], input=b"int main() {}", check=True)
    assert "is built for x64, not for Arm's Cortex-M4" in refusal(tmp_path, "host", "nrf52840")
    assert "the CC2538's Cortex-M3 cannot run" in refusal(tmp_path, build("core.c").path, "cc2538")


def test_an_image_that_does_not_fit_is_refused(tmp_path, image):
    assert "at 0x200000, outside the nRF52840's flash" in refusal(tmp_path, image.path, "nrf52840")
    assert "outside the CC2538's flash (256KiB" in refusal(
        tmp_path, image.path, "{base: cc2538, flash: 256KiB}"
    )
