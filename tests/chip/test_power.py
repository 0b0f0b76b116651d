"""The nRF52840's CLOCK and POWER, and what outlasts a reset."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire import link
from testbed.wire.emulated import AttachDevice, DeviceChanged, Notice, NoticeCause, SetDeviceInput

pytestmark = pytest.mark.xdist_group("chip-power")

BUTTON_PIN, LED_PIN, CONSOLE_PIN = 11, 13, 8
PATTERN, LOST = 0x12345678, 0xA5A5A5A5
BY_PIN, BY_WAKE_UP, RUNS = 1, 1 << 16, 1 << 16
WAKE_NS, TICK_US = 20 * MILLISECOND, 1e6 / 32768


@pytest.fixture(scope="module")
def nodes(build):
    board = [
        (0, AttachDevice.of("button", pin="P0.11")),
        (0, AttachDevice.of("led", pin="P0.13")),
    ]
    programs = {
        "pressed": Program("switch_off", BUTTON_PIN, [*board, (WAKE_NS, SetDeviceInput(0, 1, b"pressed"))]),
        "typed at": Program("switch_off", CONSOLE_PIN, [(WAKE_NS, link.ConsoleInput(b"x"))]),
        "reset": Program("switch_off", BUTTON_PIN, [(WAKE_NS, link.Reset())]),
        "left off": Program("switch_off", BUTTON_PIN),
        "RAM": Program("switch_ram_off"),
        "watchdog": Program("reset_under_watchdog"),
        "calibrates": Program("calibrate_by_timer"),
        "two stages": Program("start_crystal_in_two_stages"),
        "sleeps": Program("trace_sleep"),
        "errata": Program("work_around_errata"),
    }
    outcomes = run(build("power.c"), programs, until_ns=280 * MILLISECOND)
    assert complaints(outcomes).keys() == {"watchdog"}
    return outcomes


def test_nothing_runs_in_system_off_not_even_the_watchdog(nodes):
    assert not nodes["left off"].messages
    assert nodes["left off"].busy_ns < 20_000


def test_a_sensed_pin_wakes_the_chip_by_a_reset_that_spares_the_pins(nodes):
    node = nodes["pressed"]
    assert node.reports == {
        "RESETREAS": [BY_WAKE_UP],
        "GPREGRET": [0xB1],
        "LATCH": [1 << BUTTON_PIN],
        "OUT": [1 << LED_PIN],
        "RAM": [PATTERN, LOST],
    }
    assert WAKE_NS < node.sent(link.ConsoleOutput)[0][0] < WAKE_NS + 2 * MILLISECOND
    assert [change.value for _, change in node.sent(DeviceChanged) if change.device == 1][-1:] == [1]
    assert all(ns < MILLISECOND for ns, change in node.sent(DeviceChanged) if change.device == 1)


def test_the_consoles_pin_can_wake_the_chip(nodes):
    assert (nodes["typed at"]["RESETREAS"], nodes["typed at"]["LATCH"]) == (BY_WAKE_UP, 1 << CONSOLE_PIN)


def test_the_reset_pin_ends_system_off_and_spares_only_retained_ram(nodes):
    node = nodes["reset"]
    assert (node["RESETREAS"], node["GPREGRET"], node["OUT"]) == (BY_PIN, 0, 0)
    assert node.reports["RAM"] == [PATTERN, LOST]


def test_ram_that_is_off_loses_its_content_unless_it_is_retained(nodes):
    assert nodes["RAM"].reports["RAM"] == [LOST, PATTERN, PATTERN]


def test_the_watchdog_runs_on_through_a_software_reset(nodes):
    ((time_ns, notice),) = nodes["watchdog"].sent(Notice)
    assert notice.cause == NoticeCause.WATCHDOG_RESET
    assert time_ns / 1000 == pytest.approx(100 * TICK_US, abs=TICK_US)
    assert nodes["watchdog"].reports["RUNSTATUS"] == [1, 0]


def test_the_calibration_timer_counts_quarters_of_a_second(nodes):
    node = nodes["calibrates"]
    assert node.us("CTTO") == pytest.approx(1000 + 250_000, abs=TICK_US)
    assert node.us("DONE") - node.us("CTTO") == pytest.approx(17_000, abs=2)


def test_the_crystal_can_take_over_from_the_running_rc_oscillator(nodes):
    assert nodes["two stages"].reports["LFCLKSTAT"] == [RUNS, RUNS | 1]
    assert nodes["two stages"].us("LFCLKSTARTED") == about_us(1000 + 250_000)


def test_sleep_has_its_events(nodes):
    assert nodes["sleeps"].us("SLEEPENTER") == pytest.approx(1000, abs=1.5)
    assert nodes["sleeps"].us("SLEEPEXIT") == about_us(1000 + 360)


def test_the_workarounds_for_errata_are_harmless(nodes):
    assert nodes["errata"].harmless == {
        *(0x40000EE4, 0x40000E00, 0x40000638, 0x4000568C, 0x40007640, 0x4002F004, 0x40029054)
    }
