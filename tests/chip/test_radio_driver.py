"""What Nordic's driver asks of the RADIO and the PPI, and the other settings. Frames start at 1000 us."""

import pytest
from chip.bench import Program, about_us, complaints, run

from testbed.wire.emulated import Notice, NoticeCause

pytestmark = pytest.mark.xdist_group("chip-radio-driver")

BYTE_US, RX_DELAY_US, TURNAROUND_US = 32, 23, 192
FRAME_END_US = 1000 + 26 * BYTE_US
DISABLED, RX, TX_IDLE = 0, 3, 10
STANDARD_SFD, OTHER_SFD, UNTOUCHED = 0xA7, 0x7A, 0xA5
DATA, ACK = 1 << 8, 2 << 8
CARRIER, ENERGY_TEST, BLE_1MBIT, BLE_2MBIT = 1, 4, 3, 4
RADIO, FREE_PPI_CHANNEL = 0x40001000, 0x4001F510 + 8 * 12
RECEIVER = Program("receive", STANDARD_SFD)


def sender(length=20, sfd=STANDARD_SFD, power_dbm=0):
    return Program("send", (power_dbm & 0xFF) << 16 | sfd << 8 | length)


# Each with the node that it hears, at -60 dBm if that sends with 0 dBm.
PROGRAMS = {
    "sender": (sender(), None),
    "short": (sender(length=2), None),
    "receiver": (RECEIVER, "sender"),
    "matches": (Program("match_header", DATA | 3), "sender"),
    "other sequence": (Program("match_header", DATA | 4), "sender"),
    "other type": (Program("match_header", ACK | 3), "sender"),
    "too short to match": (Program("match_header", 0), "short"),
    "just fits": (Program("receive_at_most", 18), "sender"),
    "a byte too long": (Program("receive_at_most", 17), "sender"),
    "asks": (Program("send_and_await_ack"), "driver"),
    "driver": (Program("acknowledge_as_the_driver_does"), "asks"),
    "persists": (Program("assess_until_clear"), "sender"),
    "correlates": (Program("assess_and_sample", 2 << 8 | CARRIER), "sender"),
    "no correlator": (Program("assess_and_sample", CARRIER), "sender"),
    "test mode": (Program("assess_and_sample", ENERGY_TEST), "sender"),
    "spaced": (Program("answer_after_spacing", 400), "sender"),
    "spaced too little": (Program("answer_after_spacing", 100), "sender"),
    "spaced, fast": (Program("answer_after_spacing", 1 << 16 | 400), "sender"),
    "listens spaced": (Program("listen_after_spacing", 400), None),
    "turns by ppi": (Program("turn_round_by_ppi"), "sender"),
    "other sfd": (sender(sfd=OTHER_SFD), None),
    "shares sfd": (Program("receive", OTHER_SFD), "other sfd"),
    "hears other sfd": (RECEIVER, "other sfd"),
    "expects other sfd": (Program("receive", OTHER_SFD), "sender"),
    "sends uncounted": (Program("leave_crc_uncounted", 1), None),
    "hears uncounted": (Program("leave_crc_uncounted"), "sends uncounted"),
    "-30": (sender(power_dbm=-30), None),
    "hears -30": (RECEIVER, "-30"),
    "20": (sender(power_dbm=20), None),
    "hears 20": (RECEIVER, "20"),
    "1 Mbit": (Program("advertise", BLE_1MBIT), None),
    "2 Mbit": (Program("advertise", BLE_2MBIT), None),
    "hears advertising": (RECEIVER, "1 Mbit"),
    "both protocols": (Program("advertise_and_then_send"), None),
    "hears both protocols": (RECEIVER, "both protocols"),
    "scans": (Program("scan"), "sender"),
    "carrier": (Program("send_carrier"), None),
    "missing event": (Program("connect_event", 0x160), None),
    "no event": (Program("connect_event", 0x504), None),
    "missing task": (Program("connect_task", 0x40), None),
    "no task": (Program("connect_task", 0x508), None),
}
ODD_SETTING, UNMODELLED = NoticeCause.UNMODELLED_RADIO_MODE, NoticeCause.UNMODELLED_REGISTER
NOTICES = {
    **dict.fromkeys(("1 Mbit", "2 Mbit", "both protocols", "scans"), (ODD_SETTING, RADIO + 0x510)),
    **dict.fromkeys(("other sfd", "shares sfd", "expects other sfd"), (ODD_SETTING, RADIO + 0x660)),
    **dict.fromkeys(("sends uncounted", "hears uncounted"), (ODD_SETTING, RADIO + 0x514)),
    "carrier": (ODD_SETTING, RADIO + 0x550),
    "20": (UNMODELLED, RADIO + 0x50C),
    "test mode": (UNMODELLED, RADIO + 0x66C),
    "missing event": (UNMODELLED, RADIO + 0x160),
    "no event": (UNMODELLED, FREE_PPI_CHANNEL),
    "missing task": (UNMODELLED, RADIO + 0x40),
    "no task": (UNMODELLED, FREE_PPI_CHANNEL + 4),
}


@pytest.fixture(scope="module")
def nodes(build):
    programs = {name: program for name, (program, _) in PROGRAMS.items()}
    losses_db = {(source, name): 60 for name, (_, source) in PROGRAMS.items() if source}
    losses_db["-30", "hears -30"] = 40
    return run(build("radio_driver.c"), programs, losses_db=losses_db, until_ns=110_000_000)


def test_a_header_matches_when_its_fourth_byte_has_come(nodes):
    assert nodes["matches"].us("MHRMATCH") == about_us(1000 + (5 + 4) * BYTE_US + RX_DELAY_US)
    for name in ("other sequence", "other type", "too short to match"):
        assert nodes[name].us("MHRMATCH") is None


def test_sync_comes_with_the_address(nodes):
    assert nodes["receiver"].us("SYNC") == about_us(1000 + 5 * BYTE_US + RX_DELAY_US)


def test_the_drivers_chain_of_channels_sends_an_ack_after_twelve_symbols(nodes):
    assert nodes["driver"]["state"] == DISABLED
    assert nodes["driver"].us("TXREADY") == about_us(FRAME_END_US + TURNAROUND_US)
    asks = nodes["asks"]
    assert (asks.reports["packet"][:4], asks["CRCSTATUS"]) == ([5, 2, 0, 3], 1)
    assert asks.us("MHRMATCH") == about_us(FRAME_END_US + TURNAROUND_US + 9 * BYTE_US + RX_DELAY_US)


def test_the_ppi_repeats_an_assessment_until_the_channel_is_clear(nodes):
    assert nodes["persists"].us("CCAIDLE") == about_us(1000 + 8 * 128)  # the frame ends in the seventh
    assert nodes["persists"].us("TXREADY") == about_us(1000 + 8 * 128 + 130)


def test_a_shortcut_comes_before_the_ppi(nodes):
    assert nodes["turns by ppi"]["state"] == TX_IDLE


def test_a_carrier_shows_only_with_the_correlator_on(nodes):
    assert nodes["correlates"].us("CCABUSY") == nodes["no correlator"].us("CCAIDLE") == about_us(1328)


def test_an_rssi_that_is_asked_for_during_an_assessment_comes_with_it(nodes):
    assert (nodes["correlates"].us("RSSIEND"), nodes["correlates"]["RSSISAMPLE"]) == (about_us(1328), 60)


def test_maxlen_does_not_count_the_crc(nodes):
    assert [nodes["just fits"][name] for name in ("CRCSTATUS", "PDUSTAT")] == [1, 0]
    assert [nodes["a byte too long"][name] for name in ("CRCSTATUS", "PDUSTAT")] == [0, 1]


@pytest.mark.parametrize(
    ("name", "event", "after_us"),
    [
        ("spaced", "TXREADY", 400),
        ("spaced too little", "TXREADY", RX_DELAY_US + 130),
        ("spaced, fast", "TXREADY", RX_DELAY_US + 40),
        ("listens spaced", "RXREADY", 400 - 16),
    ],
)
def test_tifs_counts_from_the_last_bit_on_the_air(nodes, name, event, after_us):
    assert nodes[name].us(event) == about_us(FRAME_END_US + after_us)


def test_only_radios_with_the_same_sfd_hear_each_other(nodes):
    assert nodes["shares sfd"]["CRCSTATUS"] == 1
    assert nodes["hears other sfd"].us("ADDRESS") is nodes["expects other sfd"].us("ADDRESS") is None


def test_a_length_can_leave_out_the_crc(nodes):
    node = nodes["hears uncounted"]
    assert (node.reports["packet"][:19], node["CRCSTATUS"]) == ([18, *range(1, 19)], 1)
    assert nodes["sends uncounted"].us("END") == about_us(FRAME_END_US)


def test_txpower_has_only_the_levels_of_the_chip(nodes):
    assert (nodes["hears -30"]["RSSISAMPLE"], nodes["hears 20"]["RSSISAMPLE"]) == (40 + 40, 60 - 8)


@pytest.mark.parametrize(("name", "byte_us", "preamble_bytes"), [("1 Mbit", 8, 1), ("2 Mbit", 4, 2)])
def test_a_bluetooth_packet_takes_its_time(nodes, name, byte_us, preamble_bytes):
    node, ends = nodes[name], {"ADDRESS": 4, "PAYLOAD": 4 + 2 + 30, "END": 4 + 2 + 30 + 3}
    assert {event: node.us(event) for event in ends} == {
        event: about_us(1000 + (preamble_bytes + size) * byte_us) for event, size in ends.items()
    }
    assert node.tx_ns / 1000 == about_us(node.us("DISABLED") - (1000 - 140))


def test_bluetooth_and_802_15_4_do_not_hear_each_other(nodes):
    for name in ("hears advertising", "scans"):
        assert (nodes[name]["state"], nodes[name].us("ADDRESS")) == (RX, None)
        assert set(nodes[name].reports["packet"]) == {UNTOUCHED}
    assert nodes["scans"].rx_ns == pytest.approx(nodes["hears advertising"].rx_ns, abs=750)
    heard = nodes["hears both protocols"]
    assert (heard["CRCSTATUS"], heard.us("ADDRESS")) == (1, about_us(2130 + 5 * BYTE_US + RX_DELAY_US))


def test_the_ppi_writes_to_nothing_but_tasks(nodes):
    assert nodes["no task"]["FREQUENCY"] == 2


def test_each_gap_is_noticed_and_nothing_else(nodes):
    assert complaints(nodes).keys() == NOTICES.keys()
    for name, expected in NOTICES.items():
        assert [(notice.cause, notice.address) for _, notice in nodes[name].sent(Notice)] == [expected]
