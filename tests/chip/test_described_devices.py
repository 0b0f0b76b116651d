"""Devices as a scenario attaches them, under bare-metal drivers."""

import re

import pytest
from chip.bench import Program, run

import testbed
from testbed.chips.terminals import terminals_of
from testbed.errors import RunError
from testbed.wire.emulated import AttachDevice

pytestmark = pytest.mark.xdist_group("described devices")

THERMOMETER = """
address: 0x48
addressing: registers
auto_increment: false
current: 3uA
registers:
  temperature: {at: 0, width: 16, signed: true, scale: 0.0078125, read_only: true}
  config: {at: 1, width: 16, reset: 0x0220, self_clearing: 0x0002, current: 100uA, current_bits: 0x1000}
  id: {at: 0x0F, width: 16, reset: 0x0117, read_only: true}
"""
AXIS = {"width": 16, "signed": True, "shift": 4, "scale": 0.001}
ACCELEROMETER = {
    "bus": "spi2",
    "select": "P0.17",
    "byte_order": "little",
    "increment_bit": 6,
    "registers": {
        "id": {"at": 0x0F, "reset": 0x33},
        "control1": {"at": 0x20},
        "control2": {"at": 0x21},
        "x": {"at": 0x28, **AXIS},
        "y": {"at": 0x2A, **AXIS},
    },
    "inputs": {"x": -0.981, "y": 50},
}
WIDE = {"bus": "spi2", "select": "P0.17", "address_width": 16, "write_bit": 15, "dummy_bytes": 1}
LED = {"led": {"pin": "P0.13", "follows": "lamp", "answer": "brighter"}}
PULL_DOWN = 1 << 2


@pytest.fixture(scope="module")
def image(build):
    return build("described.c")


@pytest.fixture(scope="module")
def result(image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("described")
    (folder / "part.yaml").write_text(THERMOMETER)
    (folder / "room.csv").write_text("time_ms,temperature\n0,25\n100,-0.5\n200,1\n300,2\n500,300\n")
    (folder / "ramp.csv").write_text("time_s,mV\n0,200\n0.25,2900\n0.75,100\n")
    thermometer = {"file": folder / "part.yaml", "bus": "i2c0", "interrupt": "P0.05"}
    thermometer["inputs"] = {"temperature": folder / "room.csv"}
    programs = {
        "thermometer": ("use_thermometer", 0, {"register_map": thermometer}),
        "accelerometer": ("use_accelerometer", 0, {"register_map": ACCELEROMETER}),
        "wide": (
            "use_wide_addresses",
            0,
            {"register_map": WIDE | {"registers": {"v": {"at": 0x123, "width": 24}}}},
        ),
        "sht4x": ("use_sht4x", 0, {"sht4x": {"bus": "i2c0", "address": 0x45}}),
        "lamp": ("follow_pin", 11 << 8 | PULL_DOWN, {"button": {"pin": "P0.11", "active": "high"}}, LED),
        "pulled": ("follow_pin", 11 << 8, {"button": {"pin": "P0.11", "pull": "10kohm"}}, LED),
        "ramp": ("follow_pin", 2 << 8, {"analog": {"pin": "P0.02", "volts": folder / "ramp.csv"}}, LED),
    }
    nodes = {
        name: {"eui64": f"{index:02x}{argument:06x}{image.address(function) | 1:08x}", "devices": devices}
        for index, (name, (function, argument, *devices)) in enumerate(programs.items())
    }
    held = {"node": "thermometer", "input": "temperature", "to": 10}
    scenario = {
        "duration": "1s",
        "warmup": "1s",
        "drain": "0s",
        "defaults": {"firmware": {"image": image.path, "chip": "nrf52840"}},
        "nodes": nodes,
        "links": [],
        "events": [
            {"at": "150ms", "for": "250ms", "set_input": held},
            {"at": "100ms", "every": "250ms", "for": "100ms", "press": {"node": ["lamp", "pulled"]}},
            {"at": "500ms", "for": "200ms", "power_off": "lamp"},
        ],
    }
    return testbed.run(scenario, out=folder / "out")


def reported(result, node, name):
    return bytes(int(value, 16) for value in re.findall(rf"\b{name}=(\w+)", result.log(node))).hex()


def device(result, node, name):
    return result.summary["nodes"][node]["devices"][name]


def changes(result, node, quantity):
    rows = result.devices.query("node == @node and quantity == @quantity")
    return [(round(row.time_s - 1, 3), row.value) for row in rows.itertuples()]


def test_a_register_keeps_what_is_written_unless_it_is_read_only_or_clears_itself(result):
    assert reported(result, "thermometer", "id") == "0117" * 2
    assert reported(result, "thermometer", "config") == "1234" * 2
    assert [value for _, value in changes(result, "thermometer", "config")] == [0x1234]


def test_each_new_value_interrupts_and_a_file_goes_on_beneath_an_event(result):
    counts = [25 * 128, -64 & 0xFFFF, 10 * 128, 2 * 128, 0x7FFF]
    assert reported(result, "thermometer", "temperature") == "".join(f"{count:04x}" for count in counts)


def test_bits_of_the_address_choose_reading_and_moving_on(result):
    x = (-981 << 4).to_bytes(2, "little", signed=True).hex()
    answers = [reported(result, "accelerometer", name) for name in ("id", "axes", "high", "control")]
    assert answers == ["3333", f"{x}f07f", x[2:], "5701"]


def test_wide_addresses_and_one_that_is_not_described(result):
    assert [reported(result, "wide", name) for name in ("value", "unmapped")] == ["aabbcc", "00"]
    (warning,) = (warning for warning in result.summary["warnings"] if "device" in warning)
    assert warning.startswith("wide ")
    assert "0x07" in warning


def test_the_sht4x_has_a_serial_number_with_checksums(result):
    assert reported(result, "sht4x", "serial") == "123437" + "56787d"


def test_a_voltage_follows_its_file_from_the_start_of_measuring(result):
    assert changes(result, "ramp", "brightness") == [(0.253, 1), (0.753, 0)]


def test_a_press_is_timed_to_the_light_and_missed_without_power(result):
    led = device(result, "lamp", "led")
    assert (led["presses"], led["missed"], led["changes"]) == (4, 1, 6)
    assert list(led["press_to_light_ms"].values()) == pytest.approx([3] * 5, abs=0.01)
    assert led["duty_cycle"] == pytest.approx(0.3, abs=1e-4)


def test_each_device_draws_its_own_current(result):
    wanted_ua = {
        ("thermometer", "register_map"): 3 + 100,
        ("sht4x", "sht4x"): 0.08 + (320 - 0.08) * 8.3e-3,
        ("lamp", "button"): 3 / 13e3 * 1e6 * 0.3,
        ("lamp", "led"): 2000 * 0.3,
        ("pulled", "button"): 3 / 10e3 * 1e6 * 0.4,
        ("pulled", "led"): 2000 * 0.6,
    }
    assert {key: device(result, *key)["current_ua"] for key in wanted_ua} == pytest.approx(
        wanted_ua, rel=1e-3
    )
    pulled, ramp = (result.summary["nodes"][name] for name in ("pulled", "ramp"))
    assert pulled["device_current_ua"] == pytest.approx(1320, rel=1e-3)
    assert pulled["current_ua"] - ramp["current_ua"] == pytest.approx(1320 - 1000, rel=1e-2)


def test_the_result_keeps_the_description_and_the_readings(result):
    assert {"inputs/part.yaml", "inputs/room.csv", "inputs/ramp.csv"} <= result.summary["inputs"].keys()


@pytest.mark.parametrize("chip", ["nrf52840", "cc2538"])
def test_the_emulator_has_the_terminals_that_a_scenario_is_checked_against(chip, image, build_cc2538):
    image = image if chip == "nrf52840" else build_cc2538("drift.c")
    program = Program("report", inputs=[(0, AttachDevice.of("button", pin="none"))])
    with pytest.raises(RunError) as refusal:
        run(image, {"node": program})
    ours = terminals_of(chip)
    theirs = re.search(r"the choices are \[(.*)\]", str(refusal.value))[1].split(", ")
    assert theirs == [*ours.pins, *ours.spi_buses, *ours.i2c_buses]
    assert set(ours.analog_pins) < set(theirs)
