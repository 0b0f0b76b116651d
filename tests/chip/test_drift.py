"""A crystal that is off makes all that counts it early or late in the air's time, and nothing else."""

import pytest
from chip.bench import Program, run

from testbed.basics import SECOND
from testbed.wire import link
from testbed.wire.emulated import Notice, SetDrift

pytestmark = pytest.mark.xdist_group("chip-drift")

DRIFTS = [SetDrift(0, 0), SetDrift(40, 0), SetDrift(-250.5, 0), SetDrift(0, 30), SetDrift(20, -75)]
# Each program waits for that many seconds of that clock, again and again.
TIMERS = {
    ("nrf52840", "wait_on_rtc"): (10, "sleep_ppm"),
    ("nrf52840", "wait_on_timer"): (10, "fast_ppm"),
    ("cc2538", "wait_on_sleep_timer"): (10, "sleep_ppm"),
    ("cc2538", "wait_on_systick"): (0.5, "fast_ppm"),
}
WATCHDOGS = {("nrf52840", "wait_on_watchdog"): 10, ("cc2538", "wait_on_watchdog"): 1}


@pytest.fixture(scope="module")
def nodes(build, build_cc2538):
    images = {"nrf52840": build("drift.c"), "cc2538": build_cc2538("drift.c")}
    programs = {
        f"{chip} {function} {drift}": Program(function, inputs=[(0, drift)], image=images[chip])
        for chip, function in (*TIMERS, *WATCHDOGS)
        for drift in DRIFTS
    }
    return run(None, programs, until_ns=21 * SECOND)


@pytest.mark.parametrize("drift", DRIFTS, ids=str)
@pytest.mark.parametrize(("chip", "function"), TIMERS)
def test_a_timer_fires_as_its_own_crystal_says(nodes, chip, function, drift):
    period_s, clock = TIMERS[chip, function]
    lines = nodes[f"{chip} {function} {drift}"].sent(link.ConsoleOutput)
    first_ns, second_ns, *_ = (time_ns for time_ns, line in lines if b"fired" in line.data)
    expected_ns = period_s * SECOND / (1 + getattr(drift, clock) / 1e6)
    assert second_ns - first_ns == pytest.approx(expected_ns, abs=100)


@pytest.mark.parametrize("drift", DRIFTS, ids=str)
@pytest.mark.parametrize(("chip", "function"), WATCHDOGS)
def test_a_watchdog_counts_the_sleep_clock(nodes, chip, function, drift):
    ((exact_ns, _),) = nodes[f"{chip} {function} {DRIFTS[0]}"].sent(Notice)
    ((bitten_ns, _),) = nodes[f"{chip} {function} {drift}"].sent(Notice)
    assert exact_ns == pytest.approx(WATCHDOGS[chip, function] * SECOND, abs=1_000_000)
    assert bitten_ns == pytest.approx(exact_ns / (1 + drift.sleep_ppm / 1e6), abs=5)
