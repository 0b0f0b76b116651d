"""The nRF52840's SAADC and PWM. Each starts at 1000 us."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire.emulated import AttachDevice, DeviceChanged, SetDeviceInput

pytestmark = pytest.mark.xdist_group("chip-analog")

INPUT_V, SUPPLY_V, CONVERSION_US = 1.2, 3.0, 10 + 2
INPUT = [(0, AttachDevice.of("analog", pin="P0.02")), (0, SetDeviceInput(0, INPUT_V, b"volts"))]
DOUBLED = [*INPUT, (1_050_000, SetDeviceInput(0, 2 * INPUT_V, b"volts"))]
UP_AND_DOWN, STARTS_HIGH, GROUPED, INDIVIDUAL, WITH_TOP = 1, 2, 1 << 2, 2 << 2, 3 << 2
# A compare value of 30: the pin's first level, and its edges in us from the start.
EDGES = {
    0: (0, [30, 100, 130]),
    STARTS_HIGH | GROUPED: (1, [30, 100, 130]),
    UP_AND_DOWN | INDIVIDUAL: (0, [30, 170, 230]),
    WITH_TOP: (0, [30, 80, 110]),
}


@pytest.fixture(scope="module")
def nodes(build):
    programs = {
        "oversamples": Program("oversample", inputs=DOUBLED),
        "continuous": Program("sample_every_20_us", inputs=DOUBLED),
        "calibrates": Program("calibrate"),
        "twice": Program("loop_twice", inputs=[(0, AttachDevice.of("led", pin="P0.13"))]),
        "for ever": Program("loop_for_ever"),
        "steps": Program("step_by_task"),
    }
    programs |= {f"{8 + 2 * code} bits": Program("scan", code, INPUT) for code in (0, 2)}
    programs |= {f"edges {config}": Program("time_edges", config) for config in EDGES}
    outcomes = run(build("analog.c"), programs, until_ns=6 * MILLISECOND)
    assert not complaints(outcomes)
    return outcomes


@pytest.mark.parametrize("bits", [8, 12])
def test_a_scan_converts_each_channel_by_the_specifications_formula(nodes, bits):
    node, steps = nodes[f"{bits} bits"], 2**bits
    assert node.reports["result"] == [
        round(SUPPLY_V / 6 / 0.6 * steps),
        round(INPUT_V / 4 / (SUPPLY_V / 4) * steps),
        steps - 1,  # beyond its range
        round((INPUT_V - SUPPLY_V) / 6 / 0.6 * steps / 2) & 0xFFFF,
        round(SUPPLY_V / 2 / 6 / 0.6 * steps),
    ]
    assert node.us("END") == about_us(1000 + 5 * CONVERSION_US)
    assert (node.reports["LIMITH"], node.reports["LIMITL"]) == ([1, 0], [0, 1])


def test_a_burst_averages_its_samples(nodes):
    node = nodes["oversamples"]
    assert (node["result"], node["count"]) == (round(1.5 * INPUT_V / 3.6 * 1024), 8)
    assert node.us("END") == about_us(1000 + 8 * CONVERSION_US)


def test_the_adcs_own_timer_samples_until_it_is_stopped(nodes):
    assert nodes["continuous"].reports["result"] == [341, 341, 683, 683]


def test_the_adc_is_busy_while_it_calibrates(nodes):
    assert nodes["calibrates"].reports["STATUS"] == [1, 0]


@pytest.mark.parametrize("config", EDGES)
def test_the_chip_sees_each_edge_of_its_pwm(nodes, config):
    node, (first, edges_us) = nodes[f"edges {config}"], EDGES[config]
    assert node["first"] == first
    assert [ticks / 16 - 1000 for ticks in node.reports["edge"]] == pytest.approx(edges_us, abs=1.5)


def test_two_sequences_loop_with_their_repeats_and_delays(nodes):
    # A loop has eight periods: two values twice, a delay of three, and the second sequence's value.
    times_us = [nodes["twice"].us(event) for event in ("SEQSTARTED0", "SEQEND0", "LOOPSDONE", "STOPPED")]
    assert times_us == [about_us(1800), about_us(2000), about_us(2500), about_us(2600)]
    assert nodes["twice"]["count"] == 16


def test_an_led_sees_duty_cycles_and_no_edges(nodes):
    changes = [
        (round(ns / 1e5), change.value) for ns, change in nodes["twice"].sent(DeviceChanged) if ns > 1e6
    ]
    assert changes == [(10, 0.25), (12, 0.5), (17, 0.75), (18, 0.25), (20, 0.5), (25, 0.75), (26, 0)]


def test_an_endless_loop_follows_its_value_in_ram_and_a_stop_gives_the_pin_back(nodes):
    node = nodes["for ever"]
    assert (node.us("high"), node["count"], node["IN"]) == (pytest.approx(1500, abs=1.5), 6, 0)


def test_a_step_takes_effect_when_the_period_ends_and_the_last_value_plays_on(nodes):
    assert nodes["steps"].us("SEQEND0") == about_us(1500)
    assert nodes["steps"].us("PERIODEND") == pytest.approx(2100, abs=1.5)
