"""The current in each of a chip's states, against its data sheet."""

import pytest
from chip.bench import Program, run

from testbed.basics import MILLISECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-currents")

SLEEP_UA = 3.16
CRYSTAL_START_UA = (833 - 143) / 200  # for 1 ms of 200

# Each with what the whole chip draws meanwhile, in µA.
PROGRAMS = {
    "timer at 1 MHz": (Program("run_timer", 4), 418),
    "timer at 16 MHz": (Program("run_timer", 0), 595),
    "timer at 1 MHz, crystal": (Program("run_timer_on_crystal", 4), 646 + CRYSTAL_START_UA),
    "timer at 16 MHz, crystal": (Program("run_timer_on_crystal", 0), 823 + CRYSTAL_START_UA),
    "UART": (Program("open_receiver", 4), 418 + 55),
    "UARTE": (Program("open_receiver", 8), 418 + 55 + 1200),
    "SAADC, crystal": (Program("start_adc"), 1240 + CRYSTAL_START_UA),
    "PWM": (Program("modulate"), 418),
    "core, DC/DC": (Program("compute", 1), 3300),
    "core, LDO": (Program("compute", 0), 6300),
    "radio, DC/DC": (Program("listen", 1), 6530),
    "radio, LDO": (Program("listen", 0), 6530 * 10.10 / 6.26),
    "erase": (Program("erase"), 4000 * 85 / 200),
    "off for half": (
        Program("compute", 1, inputs=[(100 * MILLISECOND, link.PowerOff())]),
        (3300 - SLEEP_UA) / 2,
    ),
}
# Each with all that the chip draws.
BELOW_SLEEP = {
    "System OFF": (Program("switch_off", 0), 0.40),
    "System OFF, all RAM retained": (Program("switch_off", 0x1FF), 1.86),
    "half of the RAM off": (Program("switch_half_of_ram_off"), (3.16 + 1.50) / 2),
}


@pytest.fixture(scope="module")
def nodes(build):
    programs = {name: program for name, (program, _) in (PROGRAMS | BELOW_SLEEP).items()}
    programs |= {"asleep": Program("rest"), "edge": Program("await_edge")}
    return run(build("loads.c"), programs, until_ns=200 * MILLISECOND)


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_state_draws_the_data_sheets_current(nodes, name):
    assert nodes[name].current_ua == pytest.approx(PROGRAMS[name][1] + SLEEP_UA, rel=0.002)


def test_a_chip_with_nothing_on_draws_its_sleep_current(nodes):
    assert SLEEP_UA < nodes["asleep"].current_ua < SLEEP_UA + 0.5  # it has booted too


@pytest.mark.parametrize("name", BELOW_SLEEP)
def test_what_is_switched_off_lowers_the_sleep_current(nodes, name):
    boot_ua = nodes[name].busy_ns / (200 * MILLISECOND) * 6300  # at most: on the LDO
    assert 0 < nodes[name].current_ua - BELOW_SLEEP[name][1] < 1.1 * boot_ua < 0.3


def test_waiting_for_a_pins_edge_costs_more_than_sleep(nodes):
    assert nodes["edge"].current_ua - nodes["asleep"].current_ua == pytest.approx(17.37 - 0.97, rel=0.01)


def test_the_cc2538s_power_modes_differ(build_cc2538):
    programs = {mode: Program("sleep_until_tick_100", mode) for mode in range(3)}
    nodes = run(
        build_cc2538("system.c"), {f"PM{m}": p for m, p in programs.items()}, until_ns=3 * MILLISECOND
    )
    pm0_ua, pm1_ua, pm2_ua = (node.current_ua for node in nodes.values())
    asleep = 1 - nodes["PM2"].busy_ns / (3 * MILLISECOND)
    assert pm1_ua - pm2_ua == pytest.approx(600 * asleep, rel=0.01)
    assert pm0_ua >= 7000
