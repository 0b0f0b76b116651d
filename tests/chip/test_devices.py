"""The nRF52840's pins and buses, and the devices on them."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.errors import RunError
from testbed.wire import link
from testbed.wire.emulated import AttachDevice, Notice, NoticeCause, SetDeviceInput

pytestmark = pytest.mark.xdist_group("chip-devices")

BUTTON = (0, AttachDevice.of("button", pin="P1.02"))
SENSOR = (0, AttachDevice.of("sht4x", bus="i2c1"))
FLASH = (0, AttachDevice.of("mx25r6435f", bus="spi2", select="P0.17"))
ADDRESS_REFUSED, DATA_REFUSED = 2, 4
I2C_BIT_US = 4
MEASUREMENTS_US = {0xFD: 8300, 0xF6: 4500, 0xE0: 1600}
SPI_RATES = {0x02: 125e3, 0x80: 8e6}
# The data sheet's example of a checksum is 0x92, for 0xBEEF. These are its formulas for that and for 0x8000.
TEMPERATURE_C, HUMIDITY_PERCENT = -45 + 175 * 0xBEEF / 65535, -6 + 125 * 0x8000 / 65535


def press(*times_ms):
    """Down at the first time, up at the second, and so on."""
    return [
        (time_ms * MILLISECOND, SetDeviceInput(0, 1 - index % 2, b"pressed"))
        for index, time_ms in enumerate(times_ms)
    ]


@pytest.fixture(scope="module")
def image(build):
    return build("devices.c")


@pytest.fixture(scope="module")
def nodes(image):
    climate = [(0, SetDeviceInput(0, TEMPERATURE_C, b"temperature"))]
    climate += [(0, SetDeviceInput(0, HUMIDITY_PERCENT, b"humidity"))]
    power_cut = [(30 * MILLISECOND, link.PowerOff()), (31 * MILLISECOND, link.PowerOn())]
    programs = {
        "button": Program("watch_button", inputs=[BUTTON, *press(1, 2)]),
        "sleeper": Program("sleep_until_press", inputs=[BUTTON, *press(5, 6, 9)]),
        "held": Program("sleep_until_press", inputs=[BUTTON, *press(1), (5 * MILLISECOND, link.Reset())]),
        "detects 0": Program("detect_twice", 0, inputs=[BUTTON, *press(1, 2, 3)]),
        "detects 1": Program("detect_twice", 1, inputs=[BUTTON, *press(1, 2, 3)]),
        "list": Program("fill_list"),
        "outputs": Program("drive_pins"),
        "refused": Program("be_refused", inputs=[SENSOR]),
        "suspends": Program("suspend_i2c", inputs=[SENSOR]),
        "writes": Program("write_flash", inputs=[FLASH, *power_cut]),
        "stops": Program("stop_spi"),
        "unmodelled": Program("use_unmodelled_commands", inputs=[SENSOR, FLASH]),
    }
    programs |= {f"measure {n}": Program("measure", n, inputs=[SENSOR, *climate]) for n in MEASUREMENTS_US}
    programs |= {f"identify {n}": Program("identify_flash", n, inputs=[FLASH]) for n in SPI_RATES}
    outcomes = run(image, programs, until_ns=300 * MILLISECOND)
    assert complaints(outcomes).keys() == {"unmodelled"}
    return outcomes


def test_a_button_pulls_its_pin_low_and_the_latch_remembers(nodes):
    assert nodes["button"].reports["IN"] == [4, 0, 4]
    assert nodes["button"].reports["LATCH"] == [0, 4, 4, 0]


def test_each_edge_raises_its_own_event(nodes):
    times_us = [nodes["button"].us(event) for event in ("fell", "port", "rose")]
    assert times_us == [about_us(1000), about_us(1000), about_us(2000)]


@pytest.mark.parametrize(("by_latch", "last_event_us"), [(0, 3000), (1, 1000)])
def test_a_latch_that_is_left_set_holds_detect_high_if_it_is_asked_to(nodes, by_latch, last_event_us):
    assert nodes[f"detects {by_latch}"].us("port") == about_us(last_event_us)


def test_each_press_wakes_the_core(nodes):
    assert [ticks / 16 for ticks in nodes["sleeper"].reports["woke"]] == [about_us(5000), about_us(9000)]
    assert nodes["sleeper"].busy_ns < MILLISECOND


def test_a_button_stays_down_through_a_reset(nodes):
    _, after_reset = nodes["held"].reports["woke"]
    assert after_reset / 16 < 100


def test_an_output_reads_back_unless_it_is_disconnected_or_left_open(nodes):
    assert nodes["outputs"].reports["IN"] == [0b1001, 0]


@pytest.mark.parametrize("command", MEASUREMENTS_US)
def test_the_sensor_gives_its_inputs_once_it_has_measured(nodes, command):
    node = nodes[f"measure {command}"]
    assert bytes(node.reports["result"]).hex() == "beef928000a2"
    heard_us = node.us("began") + 10 * I2C_BIT_US - (node.us("asked") - I2C_BIT_US)
    assert -2 < heard_us - MEASUREMENTS_US[command] < 14 * I2C_BIT_US  # one more attempt at most


def test_an_i2c_byte_takes_nine_bits(nodes):
    node = nodes["measure 253"]
    assert node.us("ended") - node.us("began") == about_us((1 + 7 * 9 + 1) * I2C_BIT_US)


@pytest.mark.parametrize("case", ["powering_up", "nobody", "no_result", "repeated_start"])
def test_an_address_that_is_not_acknowledged_is_an_error(nodes, case):
    assert nodes["refused"][case] == ADDRESS_REFUSED


def test_a_repeated_start_follows_the_last_byte(nodes):
    assert nodes["refused"]["written"] == 1


def test_a_suspended_master_stops_only_once_it_is_resumed(nodes):
    assert nodes["suspends"].us("stopped") == about_us(4000 + I2C_BIT_US)


@pytest.mark.parametrize("rate", SPI_RATES)
def test_the_flash_answers_while_it_is_selected(nodes, rate):
    node = nodes[f"identify {rate}"]
    answers = [bytes(node.reports[name]).hex() for name in ("unselected", "id", "reversed")]
    assert answers == ["ffffff", "c22817", "4314e8"]
    assert node.us("ended") - node.us("began") == pytest.approx(32e6 / SPI_RATES[rate], abs=0.1)


def test_the_flash_only_clears_bits_within_a_page_and_keeps_them_without_power(nodes):
    node = nodes["writes"]
    contents = [bytes(node.reports[name]).hex() for name in ("locked", "written", "erased")]
    assert contents == ["ffffffff", "1022ff33", "ffffffff"]
    assert [node.us("program"), node.us("erase")] == pytest.approx([10_000, 240_000], abs=120)


def test_an_spi_transfer_stops_after_its_byte(nodes):
    assert (nodes["stops"]["sent"], nodes["stops"].us("stopped")) == (3, about_us(100 + 3 * 32))


def test_a_list_moves_the_buffer_on_with_each_transfer(nodes):
    assert nodes["list"].reports["list"] == [0xFF, 0xFF, 0xFF, 0]


def test_a_command_that_a_device_lacks_is_noticed(nodes):
    notices = [(notice.cause, notice.address) for _, notice in nodes["unmodelled"].sent(Notice)]
    assert notices == [(NoticeCause.UNMODELLED_DEVICE_COMMAND, command) for command in (0x39, 0xB0)]
    assert nodes["unmodelled"]["heater"] == DATA_REFUSED


@pytest.mark.parametrize(
    ("inputs", "error"),
    [
        ([(0, AttachDevice.of("lamp"))], r"no device 'lamp'; the choices are \[analog, button, "),
        ([(0, AttachDevice.of("sht4x", bus="i2c2"))], r"no I2C bus 'i2c2'; the choices are \[.*i2c0, i2c1\]"),
        ([BUTTON, BUTTON], "two devices are on the pin P1.02"),
    ],
)
def test_a_device_that_cannot_be_attached_is_refused(image, inputs, error):
    with pytest.raises(RunError, match=error):
        run(image, {"node": Program("drive_pins", inputs=inputs)})
