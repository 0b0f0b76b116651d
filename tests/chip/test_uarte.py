"""The UARTE. A transfer, in either direction, starts at 1000 us."""

import string

import pytest
from chip.bench import BOOT_US, Program, about_us, complaints, run

from testbed.wire import link

pytestmark = pytest.mark.xdist_group("chip-uarte")

BAUD_1M, BAUD_250K = 0x10, 0x04
PARITY, TWO_STOP_BITS = 0x0E << 8, 0x10 << 8
ENDRX_STARTRX = 1 << 5 << 8
OVERRUN = FLOW_CONTROL = 1
SENT = (string.ascii_lowercase * 4)[:100].encode()
TYPED = [(1_000_000, link.ConsoleInput(b"0123456789ab"))]

PROGRAMS = {
    "1M": Program("send", BAUD_1M),
    "250k": Program("send", BAUD_250K),
    "12 bits": Program("send", BAUD_1M | PARITY | TWO_STOP_BITS),
    "overwrites": Program("send_and_overwrite"),
    "stopped": Program("send_and_stop"),
    "disabled": Program("send_and_disable"),
    "fits": Program("receive", 12, TYPED),
    "fills fifo": Program("receive", 8, TYPED),
    "overruns": Program("receive", 7, TYPED),
    "restarts": Program("receive", 4 | ENDRX_STARTRX, TYPED),
    "late": Program("receive_from_us", 1035, TYPED),
    "stops": Program("receive_until_us", 1035, TYPED),
    "counts all": Program("count_sent_bytes", 1000),
    "counts late": Program("count_sent_bytes", 1255),
    "polls": Program("poll_sent_bytes"),
    "resets": Program("send_and_reset"),
    "fails": Program("send_and_fail"),
    "with RTS": Program("receive_slowly", FLOW_CONTROL, TYPED),
    "without RTS": Program("receive_slowly", 0, TYPED),
    "reads RXD": Program("receive_from_rxd", inputs=TYPED),
    "flushes": Program("flush_twice", inputs=TYPED),
    "second": Program("echo_on_second", inputs=TYPED),
}


@pytest.fixture(scope="module")
def nodes(build):
    outcomes = run(build("uarte.c"), PROGRAMS)
    assert complaints(outcomes).keys() == {"fails"}
    return outcomes


@pytest.mark.parametrize(("name", "byte_us"), [("1M", 10), ("250k", 40), ("12 bits", 12)])
def test_output_takes_its_time_on_the_wire(nodes, name, byte_us):
    time_ns, output = nodes[name].messages[0]
    assert (output.data, nodes[name]["AMOUNT"]) == (SENT, 100)
    # This also ties the TIMER, with which the other tests measure, to the simulation's clock.
    assert [nodes[name].us("ENDTX"), time_ns / 1000 - BOOT_US] == [about_us(1000 + 100 * byte_us)] * 2


def test_the_console_gets_what_the_buffer_held_at_the_start(nodes):
    assert nodes["overwrites"].messages[0][1].data == SENT


def test_stopping_cuts_a_transfer_short(nodes):
    assert (nodes["stopped"].messages[0][1].data, nodes["stopped"]["AMOUNT"]) == (SENT[:25], 25)


def test_disabling_cuts_a_transfer_short(nodes):
    assert nodes["disabled"].messages[0][1].data == SENT[:25]


def test_input_takes_its_time_on_the_wire(nodes):
    assert bytes(nodes["fits"].reports["input"]) == b"0123456789ab"
    assert nodes["fits"].us("ENDRX") == nodes["fits"].us("RXDRDY") == about_us(1000 + 12 * 10)


def test_the_fifo_holds_four_bytes(nodes):
    assert (nodes["fills fifo"]["ERRORSRC"], nodes["overruns"]["ERRORSRC"]) == (0, OVERRUN)


def test_a_shortcut_takes_the_next_buffer(nodes):
    assert (bytes(nodes["restarts"].reports["input"]), nodes["restarts"]["ERRORSRC"]) == (b"89ab", 0)


def test_a_byte_that_began_before_the_receiver_started_is_lost(nodes):
    assert bytes(nodes["late"].reports["input"]) == b"4567"


def test_bytes_that_follow_a_stop_wait_in_the_fifo(nodes):
    reports = nodes["stops"].reports
    assert (bytes(reports["input"]), bytes(reports["flushed"])) == (b"012", b"3456")


def printed(node):
    return b"".join(output.data for _, output in node.sent(link.ConsoleOutput))


def test_each_sent_byte_has_its_event(nodes):
    assert (nodes["counts all"]["count"], nodes["counts late"]["count"]) == (100, 75)
    times_us = [ticks / 16 for ticks in nodes["polls"].reports["TXDRDY"]]
    assert times_us == pytest.approx([1010, 1020, 1030], abs=1.5)


@pytest.mark.parametrize("name", ["resets", "fails"])
def test_what_has_left_the_wire_is_not_lost_with_the_chip(nodes, name):
    assert printed(nodes[name]) == SENT[:25]


def test_flow_control_holds_the_terminal_back(nodes):
    with_rts, without_rts = nodes["with RTS"], nodes["without RTS"]
    assert bytes(with_rts.reports["input"]) == b"0123456789ab"
    assert (with_rts["ERRORSRC"], with_rts["count"], with_rts["CTS"]) == (0, 12, 1)
    assert with_rts.reports["RTS"] == [1] * 6
    assert (bytes(without_rts.reports["input"]), without_rts["ERRORSRC"]) == (b"456789", OVERRUN)


def test_rxd_gives_the_bytes_for_which_there_is_no_buffer(nodes):
    assert bytes(nodes["reads RXD"].reports["input"]) == b"0123456789ab"


def test_a_flush_tells_whether_it_found_anything(nodes):
    assert nodes["flushes"].reports["RXSTARTED"] == [1, 0]


def test_the_second_uarte_can_be_the_console(nodes):
    assert printed(nodes["second"]) == b"0123456789ab"
