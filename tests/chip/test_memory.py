"""Flash, RAM, resets, and what sets one chip apart from another."""

import pytest
from chip.bench import TICKS_PER_US, Program, about_us, complaints, run

from testbed.basics import MILLISECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-memory")

ERASED = 0xFFFFFFFF
READ_ONLY, ERASE_ENABLED = 0, 2
RESETPIN, SREQ = 1, 4
PAGE, MARK = 0xF0000, 0x600DF00D
NO_WRITES, NO_READS = 2, 4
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
    "runs new code": Program("run_new_code"),
    "writes its own page": Program("write_own_page"),
    "shares that page": Program("read_own_page"),
    "erases in parts": Program("erase_in_parts"),
    "erases the UICR": Program("erase_uicr", 0xFF),
    "has a locked UICR": Program("erase_uicr", 0),
    "reads what it may not write": Program("break_acl", NO_WRITES),
    "outlasts the ACL": Program("outlast_acl"),
    **RANDOM,
}
REFUSED = {
    "a null pointer": (Program("write_unasked", 0), 0),
    "an empty page": (Program("write_unasked", PAGE), PAGE),
    "a protected read": (Program("break_acl", NO_READS), PAGE),
    "a protected write": (Program("break_acl", 1 << 8 | NO_WRITES), PAGE),
    "a protected erase": (Program("break_acl", 2 << 8 | NO_WRITES), PAGE),
}
FAILING = {name: program for name, (program, _) in REFUSED.items()} | {
    "erases all": Program("erase_all", 0, PIN_RESET)
}


@pytest.fixture(scope="module")
def image(build):
    return build("memory.c")


@pytest.fixture(scope="module")
def nodes(image):
    outcomes = run(image, PROGRAMS | FAILING, until_ns=100 * MILLISECOND)
    assert complaints(outcomes).keys() == FAILING.keys()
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


def test_code_runs_from_any_page_as_it_is_now(nodes):
    assert nodes["runs new code"].reports["result"] == [3, 1, 4]


def test_a_page_of_the_image_is_flash_too_and_each_nodes_own(nodes):
    assert (nodes["writes its own page"]["word"], nodes["shares that page"]["word"]) == (0x0F, 0xFF)


def test_partial_erases_add_up_to_a_whole(nodes):
    assert nodes["erases in parts"].reports == {"word": [0, 0, ERASED], "ms": [30, 60, 90]}


def test_the_uicr_is_erased_alone_and_not_under_access_port_protection(nodes):
    assert nodes["erases the UICR"].reports["word"] == [ERASED, 0]
    assert nodes["has a locked UICR"].reports["word"] == [0, 0]


def test_nothing_boots_after_all_is_erased(nodes):
    ((_, fault),) = nodes["erases all"].sent(link.Fault)
    assert fault.cause == link.FaultCause.NO_VECTOR_TABLE


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_flash_refuses_is_a_fault(nodes, name):
    ((_, fault),) = nodes[name].sent(link.Fault)
    assert (fault.cause, fault.detail) == (link.FaultCause.BAD_ADDRESS, REFUSED[name][1])


def test_an_acl_is_set_once_for_its_own_pages_and_until_a_reset(nodes):
    assert nodes["reads what it may not write"].reports == {"beside": [MARK], "word": [ERASED]}
    assert nodes["a protected read"]["beside"] == nodes["outlasts the ACL"]["word"] == MARK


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


def test_the_ficr_names_a_real_part_with_a_root_key_of_its_own(nodes):
    assert nodes["raw"]["VARIANT"].to_bytes(4) == b"AAD0"
    first, second, again = nodes["raw"].reports["ER"]
    assert first == again
    assert len({first, second, nodes["corrected"].reports["ER"][0]}) == 3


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
