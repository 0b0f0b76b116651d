"""Flash, RAM, resets, and what sets one chip apart from another."""

import pytest
from chip.bench import TICKS_PER_US, Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-memory")

ERASED = 0xFFFFFFFF
READ_ONLY, ERASE_ENABLED = 0, 2
RESETPIN, SREQ = 1, 4
POWER_CYCLE = [(10 * MILLISECOND, link.PowerOff()), (20 * MILLISECOND, link.PowerOn())]
PIN_RESET = [(15 * MILLISECOND, link.Reset())]

RANDOM = {"raw": Program("draw_random_bytes", 0), "corrected": Program("draw_random_bytes", 1)}
PROGRAMS = {
    "programs": Program("program_flash"),
    "erases": Program("erase_flash", ERASE_ENABLED),
    "may not erase": Program("erase_flash", READ_ONLY),
    "cut off in an erase": Program("erase_flash", ERASE_ENABLED, POWER_CYCLE[:1]),
    "software": Program("mark_everything", 1),
    "pin": Program("mark_everything", 0, PIN_RESET),
    "power": Program("mark_everything", 0, POWER_CYCLE),
    "all in turn": Program("mark_everything", 1, [(7 * MILLISECOND, link.Reset()), *POWER_CYCLE]),
    "stays off": Program("mark_everything", 0, POWER_CYCLE[:1] + PIN_RESET),
    "stays on": Program("mark_everything", 0, POWER_CYCLE[1:]),
    "draws again": Program("draw_random_bytes", 0, POWER_CYCLE),
    **RANDOM,
}


@pytest.fixture(scope="module")
def image(build):
    return build("memory.c")


@pytest.fixture(scope="module")
def nodes(image):
    outcomes = run(image, PROGRAMS, until_ns=100 * MILLISECOND)
    assert not complaints(outcomes)
    return outcomes


def test_a_write_only_clears_bits(nodes):
    assert nodes["programs"].reports["word"] == [ERASED, 0xFFFF00FF, 0x12340078]


def test_flash_can_be_read_at_any_alignment(nodes):
    assert (nodes["programs"]["unaligned"], nodes["programs"]["byte"]) == (0xCCDD1234, 0xCC)


def test_a_write_stalls_the_core_for_41_us(nodes):
    before, after = nodes["programs"].reports["write"]
    assert (after - before) / TICKS_PER_US == pytest.approx(41, abs=1.5)


def test_an_erase_takes_one_whole_page_and_only_when_enabled(nodes):
    assert nodes["erases"].reports["word"] == [ERASED, ERASED, 0]
    assert nodes["may not erase"].reports["word"] == [0, 0, 0]


def test_an_erase_stalls_the_core_for_85_ms_but_not_the_peripherals(nodes):
    assert (nodes["erases"].us("timer"), nodes["erases"].us("done")) == (about_us(2000), about_us(86_000))


def test_busy_time_ends_with_the_power(nodes):
    assert nodes["cut off in an erase"].busy_ns == 10 * MILLISECOND


@pytest.mark.parametrize(
    ("name", "keeps_ram", "retained", "reason"),
    [("software", True, 0x5A, SREQ), ("pin", True, 0, RESETPIN), ("power", False, 0, 0)],
)
def test_what_a_reset_keeps(nodes, name, keeps_ram, retained, reason):
    assert nodes[name].reports == {
        "flash": [False, True],
        "ram": [False, keeps_ram],
        "RESETREAS": [0, reason],
        "GPREGRET": [0, retained],
        "peripheral": [0, 0],
        "nvic": [0, 0],
        "masks": [0, 0],
    }


def test_reset_reasons_add_up_until_the_power_goes(nodes):
    assert nodes["all in turn"].reports["RESETREAS"] == [0, SREQ, SREQ | RESETPIN, 0]


@pytest.mark.parametrize("name", ["stays off", "stays on"])
def test_a_reset_without_power_and_a_second_power_on_do_nothing(nodes, name):
    assert len(nodes[name].reports["flash"]) == 1


def test_the_device_id_is_the_nodes_eui64(nodes):
    low, high = nodes["raw"].reports["DEVICEID"]
    assert (high << 32 | low, nodes["raw"]["PART"]) == (nodes["raw"].device_id, 0x52840)


@pytest.mark.parametrize(("name", "byte_us"), [("raw", 30), ("corrected", 120)])
def test_random_bytes_take_time(nodes, name, byte_us):
    assert nodes[name].us("last") == about_us(100 + 128 + 16 * byte_us)


def test_random_bytes_differ_by_node_and_by_boot(nodes):
    again = nodes["draws again"].reports["byte"]
    draws = [nodes["raw"].reports["byte"], nodes["corrected"].reports["byte"], again[:16], again[16:]]
    assert len({bytes(draw) for draw in draws}) == 4
    assert all(len(set(draw)) > 10 for draw in draws)


def test_random_bytes_follow_from_the_seed_and_the_name(image, nodes):
    same, other = (run(image, RANDOM, seed=seed)["raw"].reports["byte"] for seed in (1, 2))
    assert same == nodes["raw"].reports["byte"] != other
