"""The CC2538's strobe processor. Its programs start at 1000 us, together with the MAC timer."""

import pytest
from chip.bench import TICKS_PER_US, Program, complaints, run

pytestmark = pytest.mark.xdist_group("cc2538-strobes")

START_US, PERIOD_US, BYTE_US, TURNAROUND_US, CCA_US = 1000, 320, 32, 192, 128
BUSY_UNTIL_US = 900 + 106 * BYTE_US
LABEL, WAITX, SNOP, RUNNING, RX_OVERFLOW_STATE, RSSI_OFFSET_DB = 0xBB, 0xBC, 0xD0, 0x20, 17, 73


def about_us(expected):
    """Allows for a round of the program's polling loop, or the way into its handler."""
    return pytest.approx(expected, abs=3)


def times_us(node, name):
    return [ticks / TICKS_PER_US - START_US for ticks in node.reports[name]]


@pytest.fixture(scope="module")
def nodes(build_cc2538):
    plain = (
        "count",
        "wait_for_overflows",
        "wait_for_events",
        "time_out",
        "wait_for_the_core",
        "draw_backoffs",
    )
    listeners = {
        name: Program(name)
        for name in ("wait_until_clear", "scan_for_energy", "poll_status", "assess_after_overflow")
    }
    listeners |= {"patient": Program("send_when_clear", 20), "gives up": Program("send_when_clear", 3)}
    programs = {name: Program(name) for name in plain} | listeners
    programs |= {"first": Program("occupy", 900), "second": Program("occupy", 6000)}
    programs["clear"] = Program("send_when_clear", 1)
    losses_db = {("first", name): 60 for name in listeners} | {("second", "assess_after_overflow"): 60}
    outcomes = run(build_cc2538("strobes.c"), programs, losses_db=losses_db, until_ns=15_000_000)
    assert not complaints(outcomes)
    return outcomes


def test_a_program_counts_repeats_and_skips(nodes):
    node = nodes["count"]
    assert (node["X"], node["Y"], node["Z"]) == (9, 4, 1)
    assert node.reports["stored"] == [LABEL, SNOP]


def test_waits_count_the_mac_timers_overflows(nodes):
    node = nodes["wait_for_overflows"]
    assert times_us(node, "waited") == about_us([periods * PERIOD_US for periods in (2, 2 + 3, 2 + 3 + 32)])
    assert (node.reports["CSPSTAT"], node["RFST"]) == ([RUNNING | 1, 0], WAITX)


def test_a_program_waits_for_compares_and_sets_one(nodes):
    assert times_us(nodes["wait_for_events"], "event") == about_us([50, 200, 200 + PERIOD_US])


def test_cspt_ends_an_endless_program(nodes):
    assert times_us(nodes["time_out"], "stopped") == about_us([4 * PERIOD_US])


def test_a_program_waits_for_the_core_and_interrupts_it(nodes):
    assert times_us(nodes["wait_for_the_core"], "interrupt") == about_us([500])


def test_a_backoff_has_as_many_random_bits_as_y_says(nodes):
    assert nodes["draw_backoffs"]["seen"] == 0xFF


def test_a_program_sends_at_the_first_clear_assessment_while_the_core_sleeps(nodes):
    frame_us = TURNAROUND_US + 16 * BYTE_US
    assert nodes["clear"].tx_ns == nodes["patient"].tx_ns == frame_us * 1000
    assert times_us(nodes["clear"], "interrupt") == about_us([2 * PERIOD_US + frame_us])
    periods = -(-(BUSY_UNTIL_US + CCA_US - START_US) // PERIOD_US)
    assert times_us(nodes["patient"], "interrupt") == about_us([periods * PERIOD_US + frame_us])


def test_a_program_gives_up_on_a_busy_channel(nodes):
    assert (nodes["gives up"]["Z"], nodes["gives up"].tx_ns) == (0, 0)


def test_a_program_sees_the_channel_clear_within_a_symbol(nodes):
    assert nodes["wait_until_clear"].us("interrupt") == pytest.approx(BUSY_UNTIL_US + CCA_US + 8, abs=11)


def test_a_core_that_polls_the_status_sees_the_channel_change_within_160_us(nodes):
    changes_us = [ticks / TICKS_PER_US for ticks in nodes["poll_status"].reports["CCA"]]
    _, busy_us, clear_us = changes_us
    assert 900 < busy_us < 900 + 160  # at its next slice
    assert clear_us == about_us(BUSY_UNTIL_US + 160)  # by then it counts as a poller


def test_an_energy_scan_holds_the_peak(nodes):
    peak, present = (
        (value ^ 0x80) - 0x80 - RSSI_OFFSET_DB for value in nodes["scan_for_energy"].reports["RSSI"]
    )
    assert peak == -60
    assert present < -95


def test_the_rssi_is_not_valid_from_an_overflow_until_the_fifo_is_flushed(nodes):
    """Contiki-NG's `channel_clear` waits for it without a flush, until the watchdog resets the chip."""
    node = nodes["assess_after_overflow"]
    assert (node.reports["valid"], node["state"], node["RX_ACTIVE"]) == ([1, 0], RX_OVERFLOW_STATE, 0)
    assert node.us("valid again") == about_us(11000 + TURNAROUND_US + CCA_US)
