"""The project's own platform, nodes/platforms/nrf52840/, under the applications of firmware/application.c."""

import numpy as np
import pytest
from chip.bench import NODES, Image, Program, complaints, run

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-platform")

RTC_TICK_US = 1e6 / 32768
LONG_INPUT = bytes(index * 7 % 251 for index in range(5000))


def typed(*inputs):
    return [(SECOND + time_us * MICROSECOND, link.ConsoleInput(data)) for time_us, data in inputs]


# The console closes about 1 ms after the full stop, so one of these wake bytes comes while it does.
RACES_US = range(3000, 3100, 20)

PROGRAMS = {
    "often": Program("tell_time", 128_000),
    "seldom": Program("tell_time", 700_000),
    "wrap": Program("watch_wrap"),
    "job": Program("run_job"),
    "deep job": Program("run_deep_job", 23),
    "too deep job": Program("run_deep_job", 25),
    "woken": Program("echo", 0, typed((0, b"\0"), (1000, b"ab."), (9000, b"\0"), (10_000, b"cd"))),
    "not woken": Program("echo", 0, typed((0, b"ab"))),
    "long input": Program("sum_input", len(LONG_INPUT), typed((0, LONG_INPUT))),
    "service floods": Program("flood_console", 0),
    "interrupt floods": Program("flood_console", 1),
    "settings": Program("keep_settings"),
    "brief work": Program("count_busy_time", 0),
    "long work": Program("count_busy_time", 1000),
    "fault": Program("enter_fault_handler"),
    "sender": Program("transmit", -3 & 0xFF),
    "answerer": Program("acknowledge"),
    **{
        f"race {at_us}": Program("echo", 0, typed((0, b"\0"), (2000, b"."), (at_us, b"\0"), (9000, b"cd")))
        for at_us in RACES_US
    },
}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    drivers = [
        path
        for path in sorted((NODES / "platforms" / "nrf52840").glob("*.c"))
        if path.name not in ("choices.c", "board.c", "noted_ciphers.c")
    ]
    sources = ["application.c", *drivers]
    return Image(
        tmp_path_factory.mktemp("platform"), sources, NODES / "platforms" / "nrf52840" / "nrf52840.ld"
    )


@pytest.fixture(scope="module")
def nodes(image):
    losses_db = {("sender", "answerer"): 60, ("answerer", "sender"): 60}
    return run(image, PROGRAMS, losses_db=losses_db, until_ns=2200 * SECOND)


def assert_on_time(times_us, period_us):
    lateness_us = np.array(times_us) - period_us * np.arange(len(times_us))
    assert lateness_us.min() >= 0
    assert lateness_us.max() < 2 * RTC_TICK_US


@pytest.mark.parametrize(("name", "period_s", "count"), [("often", 128, 18), ("seldom", 700, 4)])
def test_time_and_alarms_stay_right_over_rtc_wraps(nodes, name, period_s, count):
    times_us = nodes[name].reports["now_us"]
    assert len(times_us) == count
    assert_on_time(times_us, period_s * 1_000_000)
    outputs = nodes[name].sent(link.ConsoleOutput)
    true_us = [time_ns / MICROSECOND for time_ns, output in outputs if output.data.endswith(b"\n")]
    assert np.ptp(np.array(true_us) - times_us) < 2 * RTC_TICK_US


def test_time_runs_on_through_a_wrap_that_no_interrupt_has_counted(nodes):
    assert nodes["wrap"]["longest_step_us"] == 31
    assert 512_001_000 <= nodes["wrap"]["after_us"] < 512_001_100


def test_the_service_pre_empts_a_job_on_time(nodes):
    times_us = nodes["job"].reports["now_us"]
    assert len(times_us) >= 8
    assert_on_time(times_us, 5000)
    assert nodes["job"]["job_sum"] == sum(range(400_001)) % 2**32


def test_a_job_has_a_stack_of_its_own(image, nodes):
    main_top, idle_top = image.address("main_stack_top"), image.address("idle_stack_top")
    assert nodes["job"]["service_stack"] < main_top < nodes["job"]["job_stack"] < idle_top


def test_a_job_that_overruns_its_stack_fails(nodes):
    assert nodes["deep job"].reports == {"finished": [1]}
    assert nodes["too deep job"].reports == {"failed": [1]}


def test_a_closed_console_wakes_on_its_rx_pin(nodes):
    assert bytes(nodes["woken"].reports["input"]) == b"ab.cd"
    assert nodes["woken"].reports["open"] == [False, True, False, True, True]


def test_a_closed_console_loses_the_bytes_that_wake_it(nodes):
    assert nodes["not woken"].reports == {"open": [False, True]}


@pytest.mark.parametrize("at_us", RACES_US)
def test_a_wake_byte_while_the_console_closes_does_not_shift_later_input(nodes, at_us):
    assert bytes(nodes[f"race {at_us}"].reports["input"]).replace(b"\0", b"") == b".cd"


def test_input_goes_round_the_buffer(nodes):
    expected = sum(place * byte for place, byte in enumerate(LONG_INPUT, 1))
    assert nodes["long input"]["weighted_sum"] == expected % 2**32


@pytest.mark.parametrize("name", ["service floods", "interrupt floods"])
def test_output_waits_for_room_and_is_sent_before_a_halt(nodes, name):
    assert nodes[name].reports["line"] == list(range(200))
    assert nodes[name].messages[-1][1].cause == link.FaultCause.EXCEPTION


def test_settings_outlast_a_reset_and_the_other_banks_erase(nodes):
    assert nodes["settings"].reports["found"] == [0xFFFFFFFF, 2, 0xFFFFFFFF]


@pytest.mark.parametrize("name", ["brief work", "long work"])
def test_the_firmware_counts_its_busy_time_as_the_emulator_does(nodes, name):
    assert nodes[name]["busy_us"] == pytest.approx(nodes[name].busy_ns / MICROSECOND, rel=0.05)


def test_the_fault_handler_stays_halted(nodes):
    """A trap in there would lock a real core up, and that resets the chip."""
    assert nodes["fault"]["last_words"]
    assert nodes["fault"].sent(link.Fault) == []
    assert nodes["fault"].busy_ns < MILLISECOND


def test_the_phy_takes_the_next_lower_power_and_reports_rssi_and_lqi(nodes):
    assert (nodes["answerer"]["loss_db"], nodes["answerer"]["lqi"]) == (4 + 60, 4 * (92 - 64))


def test_an_ack_starts_192_us_after_the_frame(nodes):
    tx_disable_us, ack_us, rx_delay_us = 21, (6 + 5) * 32, 23
    assert nodes["sender"]["length"] == 5
    assert nodes["sender"]["answered_us"] + tx_disable_us - ack_us - rx_delay_us == pytest.approx(192, abs=2)


def test_only_the_nodes_that_halt_draw_a_complaint(nodes):
    assert complaints(nodes).keys() == {"too deep job", "service floods", "interrupt floods"}
