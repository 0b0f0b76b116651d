"""A node's `devices`, and the events on them."""

from pathlib import Path

import pytest
from scenario.scenario_files import load, refusal, write

from testbed.scenario.dump import dump_scenario
from testbed.scenario.load import load_stored_scenario

BUTTON, LED = "button: {name: b1, pin: P0.11}", "led: {pin: P0.13}"
MAP = "register_map: {bus: i2c0, address: 0x48, %s}"


def with_devices(*devices, event=None):
    """The first device is on line 5."""
    lines = ["duration: 1min", "nodes:", "  a:", "    devices:", *(f"      - {each}" for each in devices)]
    return "\n".join([*lines, *([f"events: [{{{event}}}]"] if event else [])])


@pytest.mark.parametrize(
    ("devices", "line", "cause"),
    [
        (["button: {pin: P1.16}"], 5, "button.pin: the nRF52840 has no pin P1.16; it has P0.00 to P1.15"),
        (["sht4x: {bus: i2c2}"], 5, "has no I2C bus i2c2; it has i2c0, i2c1"),
        (["sht4x: {bus: spi0}"], 5, "has no I2C bus spi0"),
        (["mx25r6435f: {bus: qspi}"], 5, "already has an mx25r6435f"),
        (["analog: {pin: P0.11}"], 5, "has no analogue pin P0.11; it has P0.02, "),
        (["led: {pin: P0.08}"], 5, "the built-in firmware has its console on P0.08"),
        ([BUTTON, "led: {pin: p0_11}"], 6, "P0.11 is already taken by 'b1'"),
        (["sht4x: {bus: i2c0}"] * 2, 6, "the address 0x44 on i2c0 is already taken by 'sht4x'"),
        ([BUTTON, "led: {name: b1, pin: P0.13}"], 6, "another device called 'b1'"),
        (["buton: {pin: P0.11}"], 5, "did you mean 'button'"),
        ([f"{{{BUTTON}, {LED}}}"], 5, "are two devices"),
        (["sht4x: {bus: i2c0, temperature: 300}"], 5, "300 °C is out of range"),
        (["sht4x: {bus: i2c0, temperature: 2025.csv}"], 5, "there is no file"),
        ([BUTTON, "led: {pin: P0.13, follows: a.b2}"], 6, "'a' has no button 'b2'"),
        ([MAP % "registers: {}"], 5, "registers: needs 1 to"),
        ([MAP % "registers: {r: {at: 1, reset: 0x100}}"], 5, "does not fit into its `width`"),
        ([MAP % "registers: {r: {at: 1, width: 16}, s: {at: 2}}"], 5, "set `addressing: registers`"),
        ([MAP % "registers: {r: {at: 1}}, inputs: {x: 1}"], 5, "unknown register 'x'"),
        (["register_map: {bus: spi0, registers: {r: {at: 1}}}"], 5, "select: is required"),
    ],
)
def test_a_device_that_cannot_be_attached_is_refused_at_its_line(devices, line, cause):
    message = refusal(with_devices(*devices))
    assert message.startswith(f"s.yaml:{line}: nodes.a.devices.")
    assert cause in message


@pytest.mark.parametrize("backend", ["native", "board"])
def test_only_an_emulated_node_has_devices(backend):
    assert "only an emulated chip has pins" in refusal(with_devices(BUTTON), backend=backend)


def test_a_file_without_times_is_refused():
    write("r.csv", "temperature\n20\n")
    message = refusal(with_devices("sht4x: {bus: i2c0, temperature: r.csv}"))
    assert message.startswith("r.csv:1: the file has no times")


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("press: {node: a, button: b2}", "node 'a': unknown button 'b2'"),
        ("press: {node: a, button: led}", "unknown button 'led'"),
        ("set_input: {node: a, to: 1}", "is required, because node 'a' has b1, led, sht4x"),
        ("set_input: {node: a, device: sht4x, input: temp, to: 1}", "unknown input 'temp'"),
        ("set_input: {node: a, device: sht4x, input: humidity, to: 120%}", "120 % is out of range"),
    ],
)
def test_an_event_needs_its_device(event, cause):
    message = refusal(with_devices(BUTTON, LED, "sht4x: {bus: i2c0}", event=event))
    assert message.startswith("s.yaml:8: events.0.")
    assert cause in message


def test_only_an_led_has_a_time_from_press_to_light():
    text = with_devices(BUTTON, LED) + "\nexpect: {nodes.a.devices.%s.press_to_light_ms.p95: {max: 9}}"
    assert load(text % "*").expect
    assert "unknown figure 'press_to_light_ms'" in refusal(text % "b1")


def test_set_finds_a_device_by_its_name_its_kind_or_its_place():
    changes = ("b1.pin=P1.2", "led.active=low", "1.led.current=1mA", "sht4x=null")
    text = with_devices(BUTTON, LED, "sht4x: {bus: i2c0}")
    button, led = load(text, *(f"nodes.a.devices.{change}" for change in changes)).nodes["a"].devices
    assert (button.pin, led.active, led.current_ua) == ("P1.02", "low", 1000)


def test_a_group_shares_devices_and_the_dump_loads_back_even_without_its_files():
    write("parts/r.csv", "time,a,b\n0,1,2\n")
    write("parts/p.yaml", "address: 0x48\nregisters: {r: {at: 1}}\ninputs: {r: {file: r.csv, column: b}}")
    scenario = load("""
duration: 1min
topology: {grid: [2, 1], spacing: 10}
groups:
  all:
    nodes: [n0, n1]
    devices:
      - register_map: {file: parts/p.yaml, bus: i2c1, registers: {r: {scale: 0.5}}}
      - button: {pin: P0.11, pull: 4.7kΩ}
      - button: {pin: P0.12}
      - analog: {pin: P0.02, volts: 1200mV}
      - mx25r6435f: {bus: spi2, select: P0.17}
events:
  - {press: {node: all, button: button2}}
  - {set_input: {node: all, device: register_map, to: 3}}
""")
    described, button, _, analog, _ = scenario.nodes["n1"].devices
    assert (described.registers["r"].at, described.registers["r"].scale) == (1, 0.5)
    assert (button.pull_ohms, analog.volts) == (4700, 1.2)
    assert load(dump_scenario(scenario)) == scenario
    write("stored/scenario.yaml", dump_scenario(scenario))
    Path("parts").rename("gone")
    assert load_stored_scenario(Path("stored")) == scenario
