"""The CC2538's pins and buses, and the devices on them."""

import pytest
from chip.bench import TICKS_PER_US, Program, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire.emulated import AttachDevice, SetDeviceInput

pytestmark = pytest.mark.xdist_group("cc2538-pins")

BUTTON = [
    (0, AttachDevice.of("button", pin="PC3")),
    (2 * MILLISECOND, SetDeviceInput(0, 1, b"pressed")),
    (3 * MILLISECOND, SetDeviceInput(0, 0, b"pressed")),
]
FLASH = [(0, AttachDevice.of("mx25r6435f", bus="spi1", select="PD1"))]
# The sensor's data sheet gives 0x92 as the checksum of 0xBEEF.
SENSOR = [
    (0, AttachDevice.of("sht4x", bus="i2c0")),
    (0, SetDeviceInput(0, -45 + 175 * 0xBEEF / 65535, b"temperature")),
]
VOLTS = [(0, AttachDevice.of("analog", pin="PA2")), (0, SetDeviceInput(0, 0.75, b"volts"))]
FALLING, LOW, BOTH, RISING = 0, 1, 2, 4
# ADCCON3: the result's share of the full scale, its bits, and the time in us.
CONVERSIONS = {
    0xB2: (0.75 / 3, 14, 132),  # AIN2 against the supply
    0x02: (0.75 / 1.19, 8, 20),  # against the internal reference
    0x99: ((0.75 - 3) / 3, 10, 36),  # less AIN3, which is pulled up
    0x23: (1, 12, 68),  # AIN3 is above the reference
    0x3F: (1 / 1.19, 14, 132),  # a third of the supply
    0x3E: (1422.5 / 2048, 14, 132),  # 25 °C
}
ERROR, ADDRESS_REFUSED, IDLE, BUS_BUSY = 2, 4, 0x20, 0x40


@pytest.fixture(scope="module")
def nodes(build_cc2538):
    plain = ("pull_and_drive", "loop_back_too_much", "print_on_uart1", "use_what_is_not_modelled")
    programs = {name: Program(name) for name in plain} | {"measure": Program("measure", inputs=SENSOR)}
    programs |= {f"watch {n}": Program("watch_button", n, BUTTON) for n in (FALLING, LOW, BOTH, RISING)}
    programs |= {f"sleep {n}": Program("sleep_until_press", n, BUTTON) for n in (1, 2, 3)}
    programs |= {f"convert {n}": Program("convert", n, VOLTS) for n in CONVERSIONS}
    programs |= {f"identify {n}": Program("identify_flash", n, FLASH) for n in (0, 1)}
    programs |= {f"dim {n}": Program("dim", n) for n in (400, 600)}
    outcomes = run(build_cc2538("pins.c"), programs, until_ns=10 * MILLISECOND)
    assert complaints(outcomes).keys() == {"use_what_is_not_modelled"}
    return outcomes


def times_us(node, name):
    """The bench's time begins when the crystal runs, 300 us after the air's."""
    return [ticks / TICKS_PER_US + 300 for ticks in node.reports[name]]


def test_pins_follow_their_pulls_and_their_port(nodes):
    assert nodes["pull_and_drive"].reports["levels"] == [0xFF, 0b10111100]


@pytest.mark.parametrize(("sense", "times"), [(FALLING, [2000]), (RISING, [3000]), (BOTH, [2000, 3000])])
def test_an_edge_interrupts(nodes, sense, times):
    assert times_us(nodes[f"watch {sense}"], "interrupt") == pytest.approx(times, abs=150)


def test_a_level_interrupts_for_as_long_as_it_lasts(nodes):
    node = nodes[f"watch {LOW}"]
    assert node.us("left") - node.us("interrupt") == pytest.approx(1000, abs=3)


def test_only_a_power_up_interrupt_of_a_port_that_may_ends_pm2(nodes):
    node = nodes["sleep 3"]
    assert (node["cause"], node["tick"]) == (1 << 19, round((2000 + 136) * 32768e-6))
    assert not nodes["sleep 1"].reports
    assert not nodes["sleep 2"].reports


@pytest.mark.parametrize("setting", CONVERSIONS)
def test_the_adc_converts(nodes, setting):
    (share, bits, time_us), node = CONVERSIONS[setting], nodes[f"convert {setting}"]
    step = 1 << 16 - bits
    assert (node["result"] ^ 0x8000) - 0x8000 == min(share * 0x8000, 0x7FFF) // step * step
    assert (node.us("done"), node["EOC"]) == (pytest.approx(1000 + time_us, abs=2), 0)


@pytest.mark.parametrize("by_hardware", [0, 1])
def test_the_ssi_reaches_a_flash(nodes, by_hardware):
    node = nodes[f"identify {by_hardware}"]
    assert node.reports["id"] == 2 * [0xFF, 0xC2, 0x28, 0x17]
    assert node.reports["took"][0] / TICKS_PER_US == pytest.approx(32, abs=2)


def test_the_ssi_loses_the_ninth_frame_and_interrupts(nodes):
    node = nodes["loop_back_too_much"]
    assert (node.reports["frame"], node["MIS"]) == (list(range(0xF00, 0xF08)), 1)


def test_the_i2c_master_reads_a_sensor_that_refuses_while_it_measures(nodes):
    node = nodes["measure"]
    refused = ERROR | ADDRESS_REFUSED
    assert node.reports["status"] == [IDLE, BUS_BUSY | refused, IDLE | refused, BUS_BUSY]
    assert node.reports["byte"] == [0xBE, 0xEF, 0x92]
    assert (node.us("written"), node["RIS"]) == (pytest.approx(1500 + 20 * 10, abs=4), 1)
    assert node["CR"] == 0


def test_a_timer_makes_a_pwm(nodes):
    assert (nodes["dim 400"]["level"], nodes["dim 600"]["level"]) == (1, 0)


def test_the_second_uart_prints(nodes):
    assert nodes["print_on_uart1"]["port"] == 1


def test_modes_that_are_not_modelled_are_noticed(nodes):
    node = nodes["use_what_is_not_modelled"]
    assert node.notice_counts.keys() == {0x40009004, 0x40009024, 0x40020020, 0x400D7000, 0x4000D030}
    assert node.harmless == {0x400D2028}
