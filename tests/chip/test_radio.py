"""The RADIO. Each listener hears only the senders that `HEARD` names; their frames start at 1000 us."""

import pytest
from chip.bench import BOOT_US, Program, about_us, complaints, run

from testbed.wire import emulated, link

pytestmark = pytest.mark.xdist_group("chip-radio")

# Product specification: STATE, SHORTS and CCACTRL.
DISABLED, RX_RU, RX_IDLE, RX, TX_RU, TX_IDLE, TX, TX_DISABLE = 0, 1, 2, 3, 9, 10, 11, 12
END_DISABLE, DISABLED_RXEN, END_START, CCAIDLE_STOP = 1 << 1, 1 << 3, 1 << 5, 1 << 17
DISABLED_TXEN, RXREADY_START, PHYEND_DISABLE = 1 << 2, 1 << 19, 1 << 20
ENERGY, CARRIER, CARRIER_AND_ENERGY, CARRIER_OR_ENERGY = range(4)
ED_RSSIOFFS_DBM = -92
RADIO = 0x40001000
SETTINGS = {
    "FREQUENCY": 0x508,
    "MODE": 0x510,
    "PCNF0": 0x514,
    "CRCCNF": 0x534,
    "CRCINIT": 0x53C,
    "SFD": 0x660,
}

BYTE_US = 32  # IEEE 802.15.4, as are the 128 us of a CCA
RX_DELAY_US = 23  # nrf_802154: RX_PHYEND_EVENT_LATENCY_US
FRAME_END_US = 1000 + (6 + 20) * BYTE_US
UNTOUCHED = 0xA5


def sender(length=20, power_dbm=0, delay_us=0):
    return Program("send", length | (power_dbm & 0xFF) << 8 | delay_us // 10 << 16)


def assessor(mode, threshold_dbm):
    return Program("assess", mode | threshold_dbm - ED_RSSIOFFS_DBM << 8)


# What a CCA with a threshold of -92 dBm hears. Each of the crowd lies below the sensitivity of -100 dBm,
# and together they make -91 dBm.
CROWD = ["sender", "longest", "cut", "tx 130", "tx 40", "turns round", "turns directly", "loses power"]
SIGNALS = {
    "both": {"sender": 60},
    "carrier": {"sender": 96},
    "energy": dict.fromkeys(CROWD, 100.2),
    "neither": {},
}

HEARD = {
    "receiver": (Program("receive"), {"sender": 60}),
    "far receiver": (Program("receive"), {"sender": 85}),
    "out of range": (Program("receive"), {"sender": 115}),
    "hears loud": (Program("receive"), {"loud": 60}),
    "hears quiet": (Program("receive"), {"quiet": 60}),
    "hears longest": (Program("receive"), {"longest": 60}),
    "hears too short": (Program("receive"), {"too short": 60}),
    "hears cut": (Program("receive"), {"cut": 60}),
    "collision": (Program("receive"), {"sender": 70, "overlapping": 60}),
    "capture": (Program("receive"), {"sender": 50, "overlapping": 70}),
    "listens once": (Program("receive"), {"sender": 60, "later": 70}),
    "listens on": (Program("receive", END_START), {"sender": 60, "later": 70}),
    "counts bits": (Program("count_bits"), {"sender": 60}),
    "small buffer": (Program("receive_at_most", 10), {"sender": 60}),
    "answers": (Program("receive", END_DISABLE | PHYEND_DISABLE | DISABLED_TXEN), {"sender": 60}),
    "channel 12": (Program("receive_on_frequency", 10), {"sender": 60}),
    "both on 12": (Program("receive_on_frequency", 10), {"next channel": 60}),
    "just in time": (Program("start_listening_at_us", 995), {"sender": 60}),
    "too late": (Program("start_listening_at_us", 1170), {"sender": 60}),
    "off": (Program("stop_listening_at_us", 900), {"sender": 60}),
    "off in preamble": (Program("stop_listening_at_us", 1100), {"sender": 60}),
    "off in mid-frame": (Program("stop_listening_at_us", 1400), {"sender": 60}),
    "power cycle": (Program("cycle_power_in_mid_frame"), {"sender": 60}),
    "below threshold": (assessor(ENERGY, -59), {"sender": 60}),
    "above threshold": (assessor(ENERGY, -61), {"sender": 60}),
    "clear": (Program("assess_and_send"), {}),
    "clear, from RX": (Program("assess_and_send", RXREADY_START | CCAIDLE_STOP), {}),
    "busy": (Program("assess_and_send"), {"sender": 60}),
    "energy": (Program("detect_energy", 1200), {"sender": 60}),
    "half energy": (Program("detect_energy", 1000 - 64), {"sender": 60}),
    "no energy": (Program("detect_energy", 800), {"sender": 60}),
    "peak energy": (Program("detect_energy", 800 | 15 << 16), {"sender": 60}),
    "rssi": (Program("sample_rssi"), {"sender": 67}),
    "power lost": (Program("receive", inputs=[(1_400_000, link.PowerOff())]), {"sender": 60}),
    "hears power lost": (Program("receive"), {"loses power": 60}),
    **{
        f"cca {mode} {signal}": (assessor(mode, -92), heard)
        for mode in range(4)
        for signal, heard in SIGNALS.items()
    },
}
DEAF = {
    "sender": sender(),
    "loud": sender(power_dbm=8),
    "quiet": sender(power_dbm=-20),
    "longest": sender(length=127),
    "too short": sender(length=1),
    "overlapping": sender(delay_us=400),
    "later": sender(delay_us=2000),
    "loses power": Program("send", 20, [(1_400_000, link.PowerOff())]),
    "next channel": Program("send_on_frequency", 10),
    "cut": Program("send_and_cut_short"),
    "tx 130": Program("walk_tx_states", 0),
    "tx 40": Program("walk_tx_states", 1),
    "rx 130": Program("walk_rx_states", 0),
    "rx 40": Program("walk_rx_states", 1),
    "turns round": Program("send_then_follow", END_DISABLE | PHYEND_DISABLE | DISABLED_RXEN | RXREADY_START),
    "turns directly": Program("send_then_enable_receiver"),
    "eager": Program("assess_while_ramping_up"),
    "abandons": Program("abandon_measurements"),
}
NOTICED = {
    "no crystal": Program("stop_crystal_at_us", 900),
    "crystal stops": Program("stop_crystal_at_us", 2000),
    **{name: Program("misconfigure", offset << 8 | 1) for name, offset in SETTINGS.items()},
}


@pytest.fixture(scope="module")
def nodes(build):
    programs = DEAF | NOTICED | {name: program for name, (program, _) in HEARD.items()}
    losses_db = {(source, name): loss for name, (_, heard) in HEARD.items() for source, loss in heard.items()}
    return run(build("radio.c"), programs, losses_db=losses_db, until_ns=20_000_000)


def test_a_transmitter_goes_through_its_states(nodes):
    assert nodes["tx 130"].reports["state"] == [DISABLED, TX_RU, TX_IDLE, TX, TX_IDLE, TX_DISABLE, DISABLED]


def test_a_receiver_goes_through_its_states(nodes):
    assert nodes["rx 130"].reports["state"] == [RX_RU, RX_IDLE, RX, RX_IDLE, DISABLED]


@pytest.mark.parametrize("ramp_up_us", [130, 40])
@pytest.mark.parametrize(("side", "other"), [("TX", "RX"), ("RX", "TX")])
def test_ramp_up_time(nodes, side, other, ramp_up_us):
    node = nodes[f"{side.lower()} {ramp_up_us}"]
    assert node.us("READY") == node.us(f"{side}READY") == about_us(500 + ramp_up_us)
    assert node.us(f"{other}READY") is None


@pytest.mark.parametrize(("name", "disable_us"), [("tx 130", 21), ("rx 130", 0)])
def test_disable_time(nodes, name, disable_us):
    assert nodes[name].us("DISABLED") == about_us(2000 + disable_us)


def test_radio_time_runs_from_enable_to_disabled(nodes):
    assert (nodes["tx 130"].tx_ns / 1000, nodes["tx 130"].rx_ns) == (about_us(1521), 0)
    assert (nodes["rx 130"].rx_ns / 1000, nodes["rx 130"].tx_ns) == (about_us(1500), 0)


@pytest.mark.parametrize(
    ("name", "length", "delay_us"),
    [
        ("sender", 20, 0),
        ("longest", 127, 0),
        ("receiver", 20, RX_DELAY_US),
        ("hears longest", 127, RX_DELAY_US),
    ],
)
def test_events_follow_the_parts_of_the_frame(nodes, name, length, delay_us):
    ends = {"ADDRESS": 5, "FRAMESTART": 6, "PAYLOAD": 6 + length - 2, "END": 6 + length, "PHYEND": 6 + length}
    assert {event: nodes[name].us(event) for event in ends} == {
        event: about_us(1000 + delay_us + size * BYTE_US) for event, size in ends.items()
    }


def test_a_frame_arrives_with_its_lqi_in_place_of_the_fcs(nodes):
    node = nodes["receiver"]
    assert node.reports["packet"] == [20, *range(1, 19), -60 - ED_RSSIOFFS_DBM, UNTOUCHED, UNTOUCHED]
    assert (node["CRCSTATUS"], node["CRCOK"], node.us("CRCERROR")) == (1, node["END"], None)
    assert node["state"] == RX_IDLE


@pytest.mark.parametrize(
    ("name", "rssi_dbm"),
    [("receiver", -60), ("far receiver", -85), ("hears loud", -52), ("hears quiet", -80)],
)
def test_rssi_and_lqi_follow_power_and_loss(nodes, name, rssi_dbm):
    assert nodes[name]["RSSISAMPLE"] == -rssi_dbm
    assert nodes[name].reports["packet"][19] == rssi_dbm - ED_RSSIOFFS_DBM


def test_rssi_can_be_sampled_without_a_frame(nodes):
    silence, signal = nodes["rssi"].reports["RSSISAMPLE"]
    assert silence >= 100
    assert signal == 67


@pytest.mark.parametrize("name", ["collision", "hears cut", "hears power lost", "small buffer"])
def test_a_damaged_frame_ends_in_a_crc_error(nodes, name):
    node = nodes[name]
    assert (node["CRCSTATUS"], node.us("CRCOK")) == (0, None)
    assert node.us("CRCERROR") == node.us("END") == about_us(FRAME_END_US + RX_DELAY_US)


def test_a_frame_with_no_room_for_an_fcs_ends_in_a_crc_error(nodes):
    assert nodes["hears too short"].us("CRCERROR") == about_us(1000 + 7 * BYTE_US + RX_DELAY_US)


def test_maxlen_protects_the_memory_behind_the_buffer(nodes):
    assert nodes["small buffer"].reports["packet"][1:] == [*range(1, 11), *[UNTOUCHED] * 11]
    assert (nodes["small buffer"]["PDUSTAT"], nodes["receiver"]["PDUSTAT"]) == (1, 0)


@pytest.mark.parametrize("name", ["capture", "just in time", "both on 12"])
def test_a_frame_gets_through(nodes, name):
    assert nodes[name]["CRCSTATUS"] == 1


@pytest.mark.parametrize("name", ["off", "off in preamble", "too late", "channel 12", "out of range"])
def test_no_frame_shows(nodes, name):
    assert (nodes[name].us("ADDRESS"), nodes[name].us("END")) == (None, None)
    assert set(nodes[name].reports["packet"]) == {UNTOUCHED}


@pytest.mark.parametrize(("name", "disabled_us"), [("off in mid-frame", 1400), ("cut", 1421)])
def test_disabling_in_mid_frame_gives_no_end(nodes, name, disabled_us):
    assert nodes[name].us("FRAMESTART") is not None
    assert [nodes[name].us(event) for event in ("END", "CRCOK", "CRCERROR")] == [None] * 3
    assert nodes[name].us("DISABLED") == about_us(disabled_us)


def test_the_power_register_resets_the_radio(nodes):
    node = nodes["power cycle"]
    assert [node[name] for name in ("state", "SHORTS", "FREQUENCY", "EVENTS_READY")] == [DISABLED, 0, 2, 0]
    assert node.us("END") is None
    assert node.rx_ns / 1000 == about_us(900)


def test_a_loss_of_power_turns_the_radio_off(nodes):
    assert nodes["power lost"].rx_ns / 1000 == about_us(1400 - 500 - BOOT_US)
    assert nodes["loses power"].tx_ns / 1000 == about_us(1400 - 870)
    assert nodes["power lost"].messages == []


def test_a_receiver_takes_a_second_frame_only_after_a_new_start(nodes):
    assert nodes["listens once"].us("END") == about_us(FRAME_END_US + RX_DELAY_US)
    assert nodes["listens on"].us("END") == about_us(2000 + FRAME_END_US + RX_DELAY_US)
    assert (nodes["listens once"]["RSSISAMPLE"], nodes["listens on"]["RSSISAMPLE"]) == (60, 70)


def test_shortcuts_turn_a_sender_into_a_receiver(nodes):
    node = nodes["turns round"]
    assert node.us("DISABLED") == about_us(FRAME_END_US + 21)
    assert node.us("RXREADY") == about_us(FRAME_END_US + 21 + 130)
    assert node["state"] == RX


def test_two_shortcuts_to_one_task_run_it_once(nodes):
    assert nodes["answers"].us("TXREADY") == about_us(FRAME_END_US + RX_DELAY_US + 130)


def test_an_idle_transmitter_can_ramp_up_as_a_receiver(nodes):
    assert nodes["turns directly"]["state"] == RX_IDLE


@pytest.mark.parametrize(
    ("mode", "busy_for"),
    [
        (ENERGY, {"both", "energy"}),
        (CARRIER, {"both", "carrier"}),
        (CARRIER_AND_ENERGY, {"both"}),
        (CARRIER_OR_ENERGY, {"both", "carrier", "energy"}),
    ],
)
@pytest.mark.parametrize("signal", SIGNALS)
def test_cca_modes(nodes, mode, busy_for, signal):
    node = nodes[f"cca {mode} {signal}"]
    verdict, other = ("CCABUSY", "CCAIDLE") if signal in busy_for else ("CCAIDLE", "CCABUSY")
    assert (node.us(verdict), node.us(other)) == (about_us(1200 + 128), None)


def test_the_cca_threshold_is_right_to_a_decibel(nodes):
    assert nodes["above threshold"].us("CCABUSY") == nodes["below threshold"].us("CCAIDLE") == about_us(1328)


@pytest.mark.parametrize("name", ["clear", "clear, from RX"])
def test_shortcuts_send_on_a_clear_channel(nodes, name):
    assert nodes[name].us("CCAIDLE") == about_us(1200 + 40 + 128)
    assert nodes[name].us("PHYEND") == about_us(1200 + 40 + 128 + 20 + 26 * BYTE_US)


def test_shortcuts_disable_on_a_busy_channel(nodes):
    assert nodes["busy"].us("CCABUSY") == nodes["busy"].us("DISABLED") == about_us(1200 + 40 + 128)
    assert nodes["busy"].tx_ns == 0


@pytest.mark.parametrize(
    ("name", "level_dbm", "end_us"),
    [
        ("energy", -60, 1200 + 128),
        ("half energy", -63, 1000 + 64),
        ("no energy", ED_RSSIOFFS_DBM, 800 + 128),
        ("peak energy", -60, 800 + 16 * 128),
    ],
)
def test_energy_detection_keeps_the_highest_mean(nodes, name, level_dbm, end_us):
    assert nodes[name]["EDSAMPLE"] == level_dbm - ED_RSSIOFFS_DBM
    assert nodes[name].us("EDEND") == nodes[name].us("DISABLED") == about_us(end_us)


def test_a_stopped_measurement_gives_no_result(nodes):
    times_us = [nodes["abandons"].us(event) for event in ("CCAIDLE", "CCASTOPPED", "EDEND", "EDSTOPPED")]
    assert times_us == [None, about_us(1100), None, about_us(2100)]


@pytest.mark.parametrize("name", ["no crystal", "crystal stops"])
def test_a_radio_without_its_crystal_is_noticed(nodes, name):
    assert [notice.cause for _, notice in nodes[name].messages] == [
        emulated.NoticeCause.RADIO_WITHOUT_CRYSTAL
    ]


@pytest.mark.parametrize("register", SETTINGS)
def test_settings_that_are_not_802_15_4_are_noticed(nodes, register):
    ((_, notice),) = nodes[register].messages
    assert (notice.cause, notice.address) == (
        emulated.NoticeCause.UNMODELLED_RADIO_MODE,
        RADIO + SETTINGS[register],
    )


def test_proper_use_draws_no_complaint(nodes):
    assert complaints(nodes).keys() == NOTICED.keys()


def test_an_assessment_that_starts_during_the_ramp_up_follows_it(nodes):
    assert nodes["eager"].us("CCAIDLE") == about_us(500 + 130 + 128)


def test_the_bit_counter_matches_again_and_stops_with_the_frame(nodes):
    node = nodes["counts bits"]
    address_us = 1000 + 5 * BYTE_US + RX_DELAY_US
    assert node.us("first") == about_us(address_us + 3 * BYTE_US)
    assert node.us("BCMATCH") == about_us(address_us + 10 * BYTE_US)
