"""The CC2538 beside its radio."""

import hashlib
import struct
import zlib

import pytest
from chip.bench import Program, complaints, run

from testbed.wire import link

pytestmark = pytest.mark.xdist_group("cc2538-system")

TYPED = b"rpl-set-root 1\nhelp\n"
TICK_US = 1e6 / 32768


@pytest.fixture(scope="module")
def nodes(build_cc2538):
    plain = ("call_rom", "tick", "starve_watchdog", "use_random_generator_for_crc", "copy_by_dma", "encrypt")
    programs = {name: Program(name) for name in plain}
    programs |= {f"PM{mode}": Program("sleep_until_tick_100", mode) for mode in range(4)}
    programs["console"] = Program("read_console", inputs=[(500_000, link.ConsoleInput(TYPED))])
    programs["not valid"] = Program("tick", image=build_cc2538("system.c", "-DIMAGE_VALID=1"))
    programs |= {f"update {by_rom}": Program("update_code", by_rom) for by_rom in (0, 1)}
    programs["halves"] = Program("match_in_both_halves", 1)
    programs["gated in sleep"] = Program("match_in_both_halves", 0)
    programs["gated"] = Program("gate_a_timer")
    programs["hash"] = Program("hash")
    programs["stores"] = Program("store_to_flash")
    programs["locked"] = Program("change_locked_page")
    return run(build_cc2538("system.c"), programs, until_ns=50_000_000)


def test_the_rom_table_works(nodes):
    node = nodes["call_rom"]
    assert (node["crc"], node["flash_bytes"]) == (zlib.crc32(b"123456789"), 512 * 1024)
    assert node.reports["word"] == [0x5A5A6261, 0x5A5A5A5A, 0xFFFFFFFF]
    assert node.busy_ns > 20_000_000  # the erase


@pytest.mark.parametrize("by_rom", [0, 1])
def test_code_that_was_written_to_flash_runs_at_once_and_after_a_reset(nodes, by_rom):
    assert nodes[f"update {by_rom}"].reports["version"] == [1, 2, 2]


def test_a_store_to_flash_changes_nothing_and_is_noticed(nodes):
    assert (nodes["stores"]["word"], nodes["stores"].notice_counts) == (0xFFFFFFFF, {0x270000: 1})


def test_a_locked_page_stays_as_it_is(nodes):
    node = nodes["locked"]
    assert (node["by ROM"], node["ABORT"], node["word"]) == (0xFFFFFFFF, 1, 0xFFFFFFFF)


@pytest.mark.parametrize(("mode", "wake_up_us", "is_kept"), [(0, 0, True), (1, 4, True), (2, 136, False)])
def test_the_sleep_timer_ends_a_power_mode(nodes, mode, wake_up_us, is_kept):
    node = nodes[f"PM{mode}"]
    assert node["tick"] == 100 + wake_up_us // TICK_US
    assert (node["kept"], node["on_rc"]) == (is_kept, mode > 0)
    assert (node.us("counted") < 20) == (mode > 0)  # the other timers stood still


def test_each_half_of_a_timer_has_its_own_match_flag(nodes):
    assert nodes["halves"].us("woke") == pytest.approx(200, abs=2)
    assert nodes["halves"]["flags"] == 1 << 4 | 1 << 11


def test_a_timer_stands_while_its_clock_is_gated(nodes):
    assert nodes["gated"].us("counted") == pytest.approx(200, abs=2)


def test_sleeping_on_a_timer_that_is_gated_in_sleep_is_noticed(nodes):
    assert nodes["gated in sleep"].notice_counts.keys() == {0x400D200C}


def test_the_sleep_timer_does_not_end_the_deepest_mode(nodes):
    assert not nodes["PM3"].messages


def test_systick_counts_the_system_clock(nodes):
    assert nodes["tick"]["ticks"] == 10


def test_the_watchdog_resets_the_chip(nodes):
    assert nodes["starve_watchdog"].reports["reset_source"] == [0, 2]


def test_the_random_generator_has_the_polynomial_of_crc16(nodes):
    assert nodes["use_random_generator_for_crc"]["crc"] == 0xFEE8  # the check value of CRC-16/UMTS


def test_dma_copies(nodes):
    assert nodes["copy_by_dma"]["copied"].to_bytes(4, "little") == b"mesh"


def test_aes_gives_the_example_of_fips_197(nodes):
    assert bytes(nodes["encrypt"].reports["cipher"]).hex() == "69c4e0d86a7b0430d8cdb78070b4c55a"


def test_typing_waits_for_room_in_the_fifo(nodes):
    assert bytes(nodes["console"].reports["typed"]) == TYPED


def test_an_image_that_is_not_marked_valid_never_boots(nodes):
    ((_, fault),) = nodes["not valid"].messages
    assert fault.cause == link.FaultCause.NO_VECTOR_TABLE


def test_a_hash_can_be_resumed_and_is_padded(nodes):
    assert struct.pack("<8I", *nodes["hash"].reports["digest"]) == hashlib.sha256(bytes(range(124))).digest()


def test_nothing_else_is_noticed(nodes):
    assert complaints(nodes).keys() == {"starve_watchdog", "not valid", "stores", "gated in sleep"}
