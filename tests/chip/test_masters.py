"""The nRF52840's legacy SPI and TWI masters, SPIM3, and the QSPI with its flash."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire import link
from testbed.wire.emulated import AttachDevice, SetDeviceInput

pytestmark = pytest.mark.xdist_group("chip-masters")

FLASH_ID = [0xFF, 0xC2, 0x28, 0x17]
FAST_RATES_MHZ = {0x0A: 16, 0x14: 32}
SELECT_US, I2C_BIT_US, ADDRESS_REFUSED = 1, 4, 2
# IFCONFIG0, and the clock cycles of a read of 512 bytes: command, address, dummy cycles and data.
READ_CYCLES = {0: 8 + 24 + 8 + 4096, 2: 8 + 12 + 4 + 2048, 4 | 3 << 3: 8 + 6 + 6 + 1024}
STATUS_MS, PAGE_MS, SECTOR_MS = 40, 10, 240


def flash_on(bus):
    return [(0, AttachDevice.of("mx25r6435f", bus=bus, select="P0.17"))]


@pytest.fixture(scope="module")
def nodes(build):
    # The sensor's data sheet has 0x92 as the checksum of 0xBEEF.
    sensor = [
        (0, AttachDevice.of("sht4x", bus="i2c1")),
        (0, SetDeviceInput(0, -45 + 175 * 0xBEEF / 65535, b"temperature")),
    ]
    power_cut = [(80 * MILLISECOND, link.PowerOff()), (81 * MILLISECOND, link.PowerOn())]
    programs = {
        "SPI": Program("identify_by_legacy_spi", inputs=flash_on("spi2")),
        "suspends": Program("suspend_spim", inputs=flash_on("spi3")),
        "TWI": Program("measure_by_legacy_twi", inputs=sensor),
        "misses": Program("miss_by_legacy_twi", inputs=sensor),
        "slave": Program("enable_slave"),
        "QSPI": Program("identify_by_qspi"),
        "too soon": Program("read_in_place_too_soon"),
    }
    programs |= {f"SPIM3 {n}": Program("identify_by_fast_spim", n, flash_on("spi3")) for n in FAST_RATES_MHZ}
    programs |= {f"stores {n}": Program("store_by_qspi", n, power_cut) for n in READ_CYCLES}
    outcomes = run(build("masters.c"), programs, until_ns=330 * MILLISECOND)
    assert complaints(outcomes).keys() == {"slave", "too soon"}
    return outcomes


def test_the_legacy_spi_master_sends_its_two_buffers_back_to_back(nodes):
    assert (nodes["SPI"].reports["id"], nodes["SPI"].us("READY")) == (FLASH_ID, about_us(1000 + 4 * 8))


@pytest.mark.parametrize(("rate", "mhz"), FAST_RATES_MHZ.items())
def test_spim3_selects_its_device_and_has_faster_rates(nodes, rate, mhz):
    node = nodes[f"SPIM3 {rate}"]
    assert node.reports["id"] == FLASH_ID
    assert node.us("ENDTX") == about_us(1000 + SELECT_US + 8 / mhz)
    assert node.us("END") == about_us(1000 + 2 * SELECT_US + 100 * 8 / mhz)


def test_a_suspended_spim_ends_its_byte_and_keeps_the_device_selected(nodes):
    assert nodes["suspends"].reports["id"] == FLASH_ID
    assert nodes["suspends"].us("END") == about_us(2000 + 98 * 8 + SELECT_US)


def test_the_legacy_twi_master_waits_for_the_firmware_between_bytes(nodes):
    assert nodes["TWI"].us("TXDSENT") == about_us(2000 + (1 + 9 + 9) * I2C_BIT_US)
    assert (nodes["TWI"].reports["answer"], nodes["TWI"]["more"]) == ([0xBE, 0xEF, 0x92], 0)


def test_the_legacy_twi_master_tells_of_an_absent_device_and_can_be_switched_off(nodes):
    assert (nodes["misses"]["ERRORSRC"], nodes["misses"]["ENABLE"]) == (ADDRESS_REFUSED, 0)


def test_a_slave_is_not_modelled_and_says_so(nodes):
    assert nodes["slave"].notice_counts == {0x40003500: 1}


def test_the_qspis_flash_names_itself_unless_it_is_powered_down(nodes):
    assert nodes["QSPI"].reports["id"] == [0x1728C2, 0xFFFFFF, 0x1728C2]
    assert nodes["QSPI"]["SFDP"].to_bytes(4, "little") == b"SFDP"


@pytest.mark.parametrize(("config", "cycles"), READ_CYCLES.items())
def test_what_the_qspi_writes_outlasts_a_loss_of_power(nodes, config, cycles):
    node = nodes[f"stores {config}"]
    assert node.us("written") / 1000 == pytest.approx(STATUS_MS + 3 * PAGE_MS, abs=1)
    assert node.us("read") == pytest.approx(1000 + cycles / 8, abs=2)
    assert (node["differs"], node.reports["XIP"]) == (0, [0x03030202, 0x03])


@pytest.mark.parametrize("name", ["stores 0", "stores 2"], ids=["by task", "in place"])
def test_a_read_waits_for_the_erase_that_is_under_way(nodes, name):
    node = nodes[name]
    assert (node["busy"], node.reports["left"]) == (0x43, [0xFF] * 4)
    assert (node.us("erased") - node.us("read")) / 1000 == pytest.approx(SECTOR_MS, abs=0.5)


def test_the_flash_is_not_mapped_until_the_qspi_is_activated(nodes):
    ((_, fault),) = nodes["too soon"].sent(link.Fault)
    assert fault.detail == 0x12000000
