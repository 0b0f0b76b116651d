"""The core: interrupts, sleep, busy time and halts."""

import pytest
from chip.bench import TICKS_PER_US, Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire import debugging

pytestmark = pytest.mark.xdist_group("chip-core")

THREAD = 0xFF
SLEEPONEXIT, SEVONPEND = 1 << 1, 1 << 4

PROGRAMS = {
    "by priority": Program("pend_under_primask", 0x531),
    "by number": Program("pend_under_primask", 0x333),
    "basepri": Program("pend_under_basepri"),
    "pre-empted": Program("pend_from_handler", 0x332),
    "one group": Program("pend_from_handler", 0x5332),
    "disabled": Program("pend_while_disabled"),
    "supervisor": Program("call_supervisor"),
    "level": Program("leave_event_set"),
    "wfi": Program("sleep_under_primask"),
    "wfe": Program("wait_for_events", 0),
    "sevonpend": Program("wait_for_events", SEVONPEND),
    "empty loop": Program("leave_all_to_interrupts", 0),
    "sleeps on exit": Program("leave_all_to_interrupts", SLEEPONEXIT),
    "short work": Program("work", 1),
    "long work": Program("work", 320_001),
    "clocks": Program("work_among_clocks"),
}


@pytest.fixture(scope="module")
def image(build):
    return build("core.c")


@pytest.fixture(scope="module")
def nodes(image):
    return run(image, PROGRAMS)


def handled(*swis):
    return [mark for swi in swis for mark in (swi, 0x10 | swi)]


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("by priority", [THREAD, *handled(2, 1, 0)]),
        ("by number", [THREAD, *handled(0, 1, 2)]),
        ("basepri", [*handled(0), THREAD, *handled(1, 2)]),
        ("pre-empted", [0, *handled(2), 0x10, *handled(1)]),
        ("one group", handled(0, 2, 1)),
        ("disabled", [THREAD, *handled(0, 2)]),
    ],
)
def test_the_order_of_handlers(nodes, name, order):
    assert nodes[name].reports["order"] == order


def test_a_priority_has_three_bits(nodes):
    assert nodes["disabled"]["priority_bits"] == 0xE0


def test_svc_and_pendsv_reach_their_handlers(nodes):
    assert nodes["supervisor"].reports["exception"] == [11, 14]


def test_an_interrupt_comes_on_time_and_again_until_its_event_is_cleared(nodes):
    entries = nodes["level"].reports["entry"]
    assert (entries[0] / TICKS_PER_US, len(entries)) == (pytest.approx(1100, abs=1), 3)


def test_a_masked_interrupt_ends_wfi(nodes):
    assert nodes["wfi"].us("woke") == about_us(1100)


@pytest.mark.parametrize(("name", "times_us"), [("wfe", [100]), ("sevonpend", [100, 1100])])
def test_wfe_waits_for_an_event(nodes, name, times_us):
    assert [ticks / TICKS_PER_US for ticks in nodes[name].reports["woke"]] == pytest.approx(times_us, abs=1)


def test_busy_time_is_the_instructions_at_the_documented_rate(nodes):
    cycles = (nodes["long work"].busy_ns - nodes["short work"].busy_ns) * 64e6 / 1e9
    assert cycles / 640_000 == pytest.approx(1.644, abs=0.002)


def test_a_sleeping_core_is_not_busy(nodes):
    assert nodes["short work"].busy_ns < 5_000
    awake_us = 100 + len("\nwoke=00000000") * 10  # before its sleep, and while it reports
    assert nodes["wfi"].busy_ns / 1000 == pytest.approx(awake_us, abs=10)


@pytest.mark.parametrize(("name", "busy_ms"), [("empty loop", 30 - 1), ("sleeps on exit", 0.25)])
def test_an_empty_loop_takes_interrupts_and_is_busy_unless_the_core_sleeps(nodes, name, busy_ms):
    assert nodes[name].us("entry") == pytest.approx(1100, abs=1)
    assert nodes[name].busy_ns / MILLISECOND == pytest.approx(busy_ms, abs=0.02)


def test_proper_use_draws_no_complaint(nodes):
    assert not complaints(nodes)


def test_a_halt_freezes_every_clock(image, nodes):
    address = image.address("run_rounds")
    programs = {
        "clocks": Program("work_among_clocks", inputs=[(0, debugging.SetTrap(address))]),
        "long work": PROGRAMS["long work"],
    }
    samples = []

    def on_halt(simulation):
        samples.extend(sample(simulation) for _ in "ab")
        simulation.send(0, debugging.SetTrap(address, is_set=False))

    halted = run(image, programs, on_halt=on_halt)

    (time_ns, halt), *rest = halted["clocks"].messages
    assert (int.from_bytes(halt.registers[60:64], "little"), time_ns < MILLISECOND) == (address, True)
    assert samples[0] == samples[1]
    assert rest == nodes["clocks"].messages
    assert [node.busy_ns for node in halted.values()] == [nodes[name].busy_ns for name in halted]


def sample(simulation):
    usage = simulation.usage()
    return usage.pcs[0], usage.time_ns, usage.busy_ns.tolist()
