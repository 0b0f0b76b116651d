"""CLOCK, RTC, TIMER and PPI."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.basics import SECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-timers")

RTC_TICK_US = 1e6 / 32768
BITMODES = {16: 0, 8: 1, 24: 2, 32: 3}
TIMERS = [(0, 32), (0, 24), (0, 16), (4, 16), (4, 8), (9, 16)]  # prescaler and width
CLEAR, STOP = 1 << 0, 1 << 8

PROGRAMS = {
    "rc": Program("start_clocks", 0),
    "crystal": Program("start_clocks", 1),
    "rtc 0": Program("count_rtc", 0),
    "rtc 3": Program("count_rtc", 3),
    "wraps": Program("overflow_rtc", 0),
    "wraps early": Program("overflow_rtc", 1),
    "compares": Program("compare_rtc"),
    "routes": Program("route_rtc_events"),
    "together": Program("match_together"),
    "periodic": Program("count_periods", CLEAR),
    "one shot": Program("count_periods", STOP),
    "group": Program("disable_ppi_group"),
    "fixed": Program("use_fixed_channel"),
    **{f"timer {scale} {bits}": Program("run_timer", scale | BITMODES[bits] << 8) for scale, bits in TIMERS},
}


@pytest.fixture(scope="module")
def nodes(build):
    outcomes = run(build("timers.c"), PROGRAMS, until_ns=1030 * SECOND)
    assert not complaints(outcomes)
    return outcomes


@pytest.mark.parametrize(("name", "low_us", "status"), [("rc", 600, 0x10000), ("crystal", 250_000, 0x10001)])
def test_oscillators_take_time_to_start(nodes, name, low_us, status):
    assert (nodes[name].us("high"), nodes[name].us("low")) == (about_us(100 + 360), about_us(100 + low_us))
    assert [value & 1 for value in nodes[name].reports["HFCLKSTAT"]] == [0, 1]
    assert nodes[name]["LFCLKSTAT"] == status


@pytest.mark.parametrize("prescaler", [0, 3])
def test_the_rtc_counts_the_low_clock(nodes, prescaler):
    node = nodes[f"rtc {prescaler}"]
    assert node.us("last") - node.us("first") == about_us(32 * (prescaler + 1) * RTC_TICK_US)
    assert (node["without_clock"], node["stopped"], node["cleared"]) == (0, 33, 0)


@pytest.mark.parametrize(
    ("name", "times_s"), [("wraps", [512, 1024]), ("wraps early", [16 / 32768 + n * 512 for n in range(3)])]
)
def test_the_rtc_overflows_every_512_s(nodes, name, times_s):
    low_clock_and_report_s = 600e-6 + 150e-6
    told_s = [
        time_ns / SECOND - low_clock_and_report_s for time_ns, _ in nodes[name].sent(link.ConsoleOutput)
    ]
    assert told_s == pytest.approx(times_s, abs=RTC_TICK_US / 1e6)
    assert set(nodes[name].reports["count"]) == {0}


def test_an_rtc_compare_needs_two_ticks_of_notice(nodes):
    node = nodes["compares"]
    assert (node.us("n"), node.us("n+1")) == (None, None)
    assert node.us("n+2") - node.us("set") == about_us(2 * RTC_TICK_US)


def test_an_rtc_event_needs_enabling_and_only_evten_routes_it(nodes):
    assert nodes["routes"].reports["event"] == [0, 1, 1]
    assert nodes["routes"].us("interrupt_only") is None
    assert nodes["routes"].us("routed") is not None


@pytest.mark.parametrize("kind", ["rtc", "timer"])
def test_a_task_at_the_instant_of_a_match_does_not_swallow_it(nodes, kind):
    assert nodes["together"].reports[kind] == [1, 1]


@pytest.mark.parametrize(("prescaler", "bits"), TIMERS)
def test_a_timer_counts_and_wraps(nodes, prescaler, bits):
    node, tick_us = nodes[f"timer {prescaler} {bits}"], 2**prescaler / 16
    ticks = int(5000 / tick_us)
    assert node["count"] == pytest.approx(ticks % 2**bits, abs=max(1, 0.5 / tick_us))
    last_match = 100 + (ticks - 100) // 2**bits * 2**bits
    assert node.us("compare") == about_us(100 + last_match * tick_us)


def test_shortcuts_clear_and_stop_a_timer(nodes):
    assert nodes["periodic"]["periods"] == 10
    assert (nodes["one shot"]["periods"], nodes["one shot"]["count"]) == (1, 100)


def test_a_ppi_group_disables_its_channels(nodes):
    assert nodes["group"]["periods"] == 3


def test_a_fixed_ppi_channel_starts_its_task(nodes):
    assert nodes["fixed"].us("timer") - nodes["fixed"].us("rtc") == about_us(100)
