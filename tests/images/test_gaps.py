"""What an image uses and the models lack is said by name, and a node that got nowhere is no good run."""

import pytest
from support.runs import run

from testbed.chips.catalogue import CHIPS
from testbed.toolchain.register_names import register_names

pytestmark = pytest.mark.xdist_group("gaps")

FLOW = r"flows: {f: {from: a, to: b, protocol: log, sent: 'sent=(\d+)', received: 'heard=(\d+)'}}"
LEDS = """groups:
  lit: {nodes: [c], devices: [led: {pin: P0.13}, led: {pin: P0.14, active: high}, led: {pin: P0.15}]}
"""


@pytest.fixture(scope="module")
def run_programs(build, tmp_path_factory):
    image = build("gaps.c")

    def run_programs(more="", status=0, **functions):
        nodes = "".join(
            f"  {name}: {{position: [{x}, 0], eui64: '{image.address(function) | 1:016x}'}}\n"
            for x, (name, function) in enumerate(functions.items())
        )
        defaults = f"defaults: {{firmware: {{image: {image.path}, chip: nrf52840}}, busy_limit: 100ms}}"
        scenario = f"duration: 1s\nwarmup: 0s\ndrain: 0s\n{defaults}\nnodes:\n{nodes}{more}"
        return run(tmp_path_factory.mktemp("gaps"), scenario, expect=status).summary

    return run_programs


@pytest.fixture(scope="module")
def summary(run_programs):
    return run_programs(
        LEDS,
        a="use_a_missing_peripheral",
        b="only_probe_and_switch_off",
        c="poll_with_pins_high",
        d="send_a_frame_and_poll",
    )


def test_a_register_that_can_matter_is_one_warning_with_its_name_and_demangled_function(summary):
    (warning,) = [warning for warning in summary["warnings"] if "register" in warning]
    assert warning.startswith(
        "a used the register I2S.ENABLE at 0x40025500, which is not modelled and can change the results, "
        "in audio::Codec::Start() (0x"
    )
    assert warning.endswith(", 3 times")


def test_what_cannot_matter_is_named_apart_from_the_warnings(summary):
    named = {note.split()[4] for note in summary["harmless_registers"] if note.startswith("b ")}
    assert named >= {"QDEC.ENABLE", "QDEC.INTENCLR", "QDEC.EVENTS_STOPPED"}


def test_a_node_that_never_sends_a_frame_is_warned_of(summary):
    assert "a, b, c never sent a frame" in summary["warnings"]


def test_a_node_that_sends_frames_is_not_said_to_spin(summary):
    (warning,) = [warning for warning in summary["warnings"] if "spinning" in warning]
    assert warning.startswith("c never slept")
    assert summary["remarks"][0].startswith("d worked without sleeping")


def test_an_led_that_shines_from_the_boot_on_is_remarked_on_unless_its_level_is_given(summary):
    assert summary["remarks"][1].startswith("c.led shone from the boot on")


def test_a_node_that_sleeps_until_an_unmodelled_event_fails_the_run(run_programs):
    summary = run_programs(a="sleep_until_an_event_that_never_comes", status=3)
    assert summary["error"].startswith(
        "node a never sent a frame, and has said nothing since it used the register PDM.INTENSET"
    )


def test_a_write_to_an_unmodelled_register_is_no_progress(run_programs):
    summary = run_programs(a="write_until_it_reads_back", status=3)
    assert "waits on the register PDM.GAINL at 0x4001d518" in summary["error"]


def test_a_source_that_logs_messages_and_sends_no_frame_fails_the_run(run_programs):
    summary = run_programs(FLOW, a="only_claim_to_send", b="use_a_missing_peripheral", status=3)
    assert summary["error"] == "node a logged 3 messages of flow f as sent, but never sent a frame"


@pytest.mark.parametrize(
    ("chip", "address", "name"),
    [
        ("nrf52840", 0x40001644, "RADIO.MHRMATCHCONF"),
        ("nrf52840", 0x40021520, "PWM1.SEQ[0].PTR"),
        ("nrf52840", 0x40028534, "UARTE1.RXD.PTR"),
        ("nrf52840", 0x40013500, "COMP.ENABLE or LPCOMP.ENABLE"),
        ("nrf52840", 0xE0000004, "ITM.PORT[1]"),
        ("cc2538", 0x40088600, "RFCORE_XREG.FRMFILT0"),
        ("cc2538", 0xE000ED90, "MPU.TYPE"),
    ],
)
def test_a_register_has_its_vendors_name(chip, address, name):
    assert register_names(chip)[address] == name


@pytest.mark.parametrize("chip", CHIPS)
def test_every_chip_has_its_description(chip):
    assert sum(0x40000000 <= address < 0x60000000 for address in register_names(chip)) > 500
