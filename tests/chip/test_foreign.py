"""The parts of the nRF52840 that only other people's drivers use, and their polling loops."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.wire import emulated, link

pytestmark = pytest.mark.xdist_group("chip-foreign")

RUNS_IN_SLEEP = 1
# GPIOTE's CONFIG from POLARITY on, and the pin's level at first and after each of two OUT tasks.
NO_EFFECT, SET, CLEAR, TOGGLE, STARTS_HIGH = 0, 1, 2, 3, 1 << 4
PIN_LEVELS = {NO_EFFECT: [0, 0, 0], SET: [0, 1, 1], CLEAR | STARTS_HIGH: [1, 0, 0], TOGGLE: [0, 1, 0]}
PROGRAMS = {
    "legacy": Program("echo_on_legacy_uart", inputs=[(500_000, link.ConsoleInput(b"HAL012345"))]),
    "reused byte": Program("send_from_reused_byte"),
    "starves": Program("starve_watchdog", RUNS_IN_SLEEP),
    "sleeps": Program("starve_watchdog"),
    "uicr": Program("configure_reset_pin"),
    "egu": Program("chain_through_egu"),
    "pin": Program("sense_console_pin", inputs=[(500_000, link.ConsoleInput(b"x"))]),
    "harmless": Program("set_harmless_things"),
    "debounce": Program("debounce_crystal"),
    **{f"pin tasks {config}": Program("drive_pin_by_tasks", config) for config in PIN_LEVELS},
    "tick": Program("tick"),
    "rounds": Program("count_rounds"),
}


@pytest.fixture(scope="module")
def image(build):
    return build("foreign.c")


@pytest.fixture(scope="module")
def nodes(image):
    return run(image, PROGRAMS)


def test_the_legacy_uart_holds_six_bytes_and_takes_its_time(nodes):
    assert nodes["legacy"].sent(link.ConsoleOutput)[0][1].data == b"IBM123"
    assert nodes["legacy"].us("done") == pytest.approx(1000 + 6 * 10, abs=4)
    assert nodes["legacy"]["more"] == 0


def test_the_first_byte_of_a_transfer_is_read_at_its_start(nodes):
    assert nodes["reused byte"].sent(link.ConsoleOutput)[0][1].data == b"a"


def test_the_watchdog_resets_a_period_after_its_last_feed(nodes):
    ((time_ns, notice),) = nodes["starves"].sent(emulated.Notice)
    assert notice.cause == emulated.NoticeCause.WATCHDOG_RESET
    assert time_ns / 1000 == pytest.approx(3000 + 33e6 / 32768, abs=31)
    assert nodes["starves"]["RESETREAS"] == 2
    assert not nodes["sleeps"].messages


def test_the_uicr_keeps_a_write_over_a_reset(nodes):
    assert nodes["uicr"].reports["PSELRESET"] == [0xFFFFFFFF, 18]


def test_an_event_generator_starts_the_thermometer(nodes):
    assert (nodes["egu"].us("DATARDY"), nodes["egu"]["TEMP"]) == (about_us(1036), 4 * 25)


def test_only_the_channel_on_the_console_pin_has_an_event(nodes):
    assert nodes["pin"].reports["IN"] == [1, 0]


def test_what_drivers_touch_in_passing_reads_as_on_a_chip_without_errata(nodes):
    assert nodes["harmless"].reports == {
        "revision": [0],
        "PRODTEST": [0xFFFFFFFF],
        "calibration": [0],
        "LFRCMODE": [0x10001],
        "RAM": [0x2FFFF, 0xF],
        "address": [0],
    }


def test_a_longer_debounce_delays_the_crystal(nodes):
    assert nodes["debounce"].us("HFCLKSTARTED") == about_us(1000 + 360 + 1024 - 256)


@pytest.mark.parametrize("config", PIN_LEVELS)
def test_a_channel_in_task_mode_drives_its_pin_until_it_is_disabled(nodes, config):
    assert nodes[f"pin tasks {config}"].reports["IN"] == [*PIN_LEVELS[config], 1, 0, 1]


def test_systick_counts_the_core_clock(nodes):
    assert nodes["tick"]["ticks"] == 10


def test_nothing_else_is_noticed(nodes):
    assert complaints(nodes).keys() == {"starves", "rounds"}


def test_skipping_the_rounds_of_polling_loops_changes_nothing(image, nodes, monkeypatch):
    monkeypatch.setenv("TESTBED_RUN_SPINS", "1")
    assert run(image, PROGRAMS) == nodes
    assert min(nodes["rounds"].reports["rounds"]) > 1000
    assert nodes["rounds"].notice_counts[0x40012514] > 1000
