"""The CC2538's RF core. Frames start at 1000 us, and each node hears only those that `LOSSES_DB` names."""

import pytest
from chip.bench import Program, complaints, run

pytestmark = pytest.mark.xdist_group("cc2538-radio")

BYTE_US, TURNAROUND_US, RSSI_OFFSET_DB = 32, 192, 73
SFD_US, END_US = 1000 + 5 * BYTE_US, 1000 + 26 * BYTE_US
AUTOACK, NO_FILTER, NEXT_CHANNEL = 1 << 5, 1 << 8, 1 << 16
CRC_OK, RX_OVERFLOW, TX_UNDERFLOW = 0x80, 1 << 2, 1 << 5
FRAME = [20, 0x61, 0x88, 0x5A, 0xCD, 0xAB, 7, 0, 1, 0, *range(9, 18)]


def sender(length=20, to=7, delay_us=0):
    return Program("send", length | to << 8 | delay_us // 10 << 16)


def about_us(expected):
    """Allows for a round of the program's polling loop."""
    return pytest.approx(expected, abs=2.5)


PROGRAMS = {
    **{name: sender() for name in ("sender", "acked", "polls", "unacked")},
    "to another": sender(to=8),
    "overlapping": sender(delay_us=400),
    "long": sender(length=120, delay_us=2000),
    "underflows": Program("send_too_few_bytes"),
    **dict.fromkeys(("receiver", "filters", "collision"), Program("receive")),
    "sniffer": Program("receive", NO_FILTER),
    "next channel": Program("receive", NEXT_CHANNEL),
    **dict.fromkeys(("acks", "acks nothing"), Program("receive", AUTOACK)),
    "pending": Program("acknowledge_with_pending"),
    "overflows": Program("recover_from_overflow"),
    **dict.fromkeys(("busy", "below threshold"), Program("assess_and_send", 1400)),
    "half heard": Program("assess_and_send", 1064),
    "captures": Program("capture_sfd_and_interrupt"),
    **dict.fromkeys(("bits", "other bits"), Program("draw_bits")),
}
LOSSES_DB = {
    **{("sender", name): 60 for name in ("receiver", "next channel", "overflows", "busy", "captures")},
    **{("to another", name): 60 for name in ("filters", "sniffer")},
    **dict.fromkeys([("acked", "acks"), ("acks", "acked"), ("polls", "pending"), ("pending", "polls")], 60),
    ("unacked", "acks nothing"): 70,
    ("overlapping", "acks nothing"): 60,
    ("acks nothing", "unacked"): 70,
    ("sender", "collision"): 70,
    ("overlapping", "collision"): 60,
    ("long", "overflows"): 60,
    ("to another", "below threshold"): 84,
    ("to another", "half heard"): 60,
}


@pytest.fixture(scope="module")
def image(build_cc2538):
    return build_cc2538("radio.c")


@pytest.fixture(scope="module")
def nodes(image):
    return run(image, PROGRAMS, losses_db=LOSSES_DB)


def dbm(register):
    return (register ^ 0x80) - 0x80 - RSSI_OFFSET_DB


def test_a_frame_follows_its_strobe_by_twelve_symbols(nodes):
    node = nodes["sender"]
    assert (node.us("SFD"), node.us("TXDONE")) == (about_us(SFD_US), about_us(END_US))
    assert node.tx_ns == (TURNAROUND_US + 26 * BYTE_US) * 1000


def test_a_received_frame_ends_in_its_rssi_and_status(nodes):
    node = nodes["receiver"]
    *frame, rssi, status = node.reports["fifo"]
    assert (frame, dbm(rssi), status & CRC_OK) == (FRAME, -60, CRC_OK)
    assert (node.us("SFD"), node.us("RXPKTDONE")) == (about_us(SFD_US), about_us(END_US))
    assert node.tx_ns == 0


def test_a_frame_for_another_node_is_dropped_unless_the_filter_is_off(nodes):
    assert (nodes["filters"].us("SFD"), nodes["filters"]["RXFIFOCNT"]) == (about_us(SFD_US), 0)
    assert nodes["sniffer"]["RXFIFOCNT"] == 21


def test_another_channel_hears_nothing(nodes):
    assert nodes["next channel"].us("SFD") is None


def test_a_damaged_frame_is_marked_and_not_acknowledged(nodes):
    assert nodes["collision"].reports["fifo"][-1] & CRC_OK == 0
    assert (nodes["acks nothing"]["RXFIFOCNT"], nodes["acks nothing"].tx_ns) == (21, 0)


@pytest.mark.parametrize(("name", "control"), [("acked", 0x02), ("polls", 0x12)])
def test_the_automatic_ack_comes_after_twelve_symbols(nodes, name, control):
    assert nodes[name].reports["fifo"][:4] == [5, control, 0, 0x5A]
    assert nodes[name].us("ack") == about_us(END_US + TURNAROUND_US + 11 * BYTE_US)


def test_the_fifos_report_their_errors(nodes):
    assert nodes["underflows"]["RFERRF"] == TX_UNDERFLOW
    full = nodes["overflows"]
    assert (full["FSMSTAT1"], full["RFERRF"], full["RXFIFOCNT"]) == (0x40, RX_OVERFLOW, 128)
    assert full["state"] == 3  # looking for a frame again


@pytest.mark.parametrize(
    ("name", "level_dbm", "is_clear"), [("busy", -60, False), ("below threshold", -84, True)]
)
def test_a_frame_is_sent_only_on_a_clear_channel(nodes, name, level_dbm, is_clear):
    node = nodes[name]
    invalid, rssi = node.reports["RSSI"]
    assert (invalid, dbm(rssi)) == (0x80, level_dbm)
    assert bool(node["CCA"]) == bool(node["TX_ACTIVE"]) == (node.tx_ns > 0) == is_clear


def test_the_rssi_is_the_mean_of_eight_symbols(nodes):
    assert dbm(nodes["half heard"].reports["RSSI"][1]) == -63


def test_the_mac_timer_captures_the_delimiter_and_the_end_interrupts(nodes):
    node = nodes["captures"]
    assert (node.us("captured"), node.us("interrupt")) == (about_us(SFD_US - 500), about_us(END_US))


def test_each_node_draws_its_own_bits_and_its_time_on_is_counted(nodes):
    assert len({nodes["bits"]["bits"], nodes["other bits"]["bits"], 0}) == 3
    assert nodes["bits"].rx_ns / 1000 == about_us(1300)


def test_nothing_is_noticed(nodes):
    assert not complaints(nodes)


def test_skipping_the_rounds_of_polling_loops_changes_nothing(image, nodes, monkeypatch):
    monkeypatch.setenv("TESTBED_RUN_SPINS", "1")
    assert run(image, PROGRAMS, losses_db=LOSSES_DB) == nodes


def test_the_two_chips_hear_each_other(image, build):
    nrf = build("radio.c")
    programs = {
        "cc sends": sender(),
        "nrf hears": Program("receive", image=nrf),
        "nrf sends": Program("send", 20, image=nrf),
        "cc hears": Program("receive", NO_FILTER),
    }
    nodes = run(image, programs, losses_db={("cc sends", "nrf hears"): 60, ("nrf sends", "cc hears"): 60})
    assert (nodes["nrf hears"]["CRCSTATUS"], nodes["nrf hears"].reports["packet"][:19]) == (1, FRAME)
    assert nodes["cc hears"].reports["fifo"][:19] == [20, *range(1, 19)]
