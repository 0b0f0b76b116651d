"""Models put off what nothing looks at. Whoever looks later finds all as if they had not."""

import pytest
from chip.bench import TICKS_PER_US, Program, complaints, run
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from testbed.basics import MILLISECOND

pytestmark = pytest.mark.xdist_group("chip-unwatched")

PAYLOAD = bytes.fromhex("4198 07 ed5e ffff 0100 0a0b") + bytes(range(12, 19))
CHANGED = PAYLOAD[:10] + bytes(byte ^ 0xFF for byte in PAYLOAD[10:])
CHANGE_US = 1000 + (6 + 10) * 32 - 8  # just before byte 10 goes out
LOOKS_US = range(1100, 1420, 32)  # in a CC2538's time, which begins when its crystal runs
THRESHOLD = 7


@pytest.fixture(scope="module")
def nodes(build, build_cc2538):
    ecb, cc2538 = build("unwatched.c"), build_cc2538("unwatched.c")
    listeners = {
        "poller": Program("time_each_byte"),
        "sleeper": Program("sleep_until_more_bytes_than", THRESHOLD),
        **{f"at {time_us}": Program("count_bytes_at_us", time_us) for time_us in LOOKS_US},
    }
    programs = {
        "sender": Program("invert_while_sending", CHANGE_US, image=build("radio_bytes.c")),
        "uart": Program("unmask_while_sending"),
        "ram": Program("await_result_in_ram", image=ecb),
        "late": Program("enable_interrupt_late", image=ecb),
        "early": Program("enable_interrupt_late", 1, image=ecb),
    }
    links = {("sender", name): 60 for name in listeners}
    nodes = run(cc2538, programs | listeners, losses_db=links, until_ns=10 * MILLISECOND)
    assert not complaints(nodes)
    return nodes


@pytest.fixture(scope="module")
def arrivals_us(nodes):
    return [ticks / TICKS_PER_US for ticks in nodes["poller"].reports["time"]]


@pytest.mark.parametrize("time_us", LOOKS_US)
def test_a_first_look_finds_the_bytes_that_have_come_as_they_were_sent(nodes, arrivals_us, time_us):
    node = nodes[f"at {time_us}"]
    assert node["count"] == sum(arrival_us < time_us for arrival_us in arrivals_us)
    assert node.reports["fifo"][:-2] == [20, *CHANGED]


def test_the_byte_that_passes_the_threshold_wakes_the_core(nodes, arrivals_us):
    assert nodes["sleeper"].us("time") == pytest.approx(arrivals_us[THRESHOLD], abs=2.5)


def test_a_uart_interrupts_on_time_if_that_is_allowed_during_a_byte(nodes):
    assert nodes["uart"].us("time") == pytest.approx(130, abs=3)


def test_the_ecb_interrupts_on_time_if_that_is_allowed_during_a_block(nodes):
    assert nodes["late"].us("time") == pytest.approx(nodes["early"].us("time"), abs=0.3)


def test_the_ecb_writes_its_result_on_time_for_firmware_that_never_asks(nodes):
    times_us = [ticks / TICKS_PER_US % 100 for ticks in nodes["ram"].reports["time"]]
    assert times_us == pytest.approx([7.2 + 0.5] * 2, abs=0.4)  # with the instructions around it
    ciphers = [Cipher(algorithms.AES(key.to_bytes(16, "little")), modes.ECB()) for key in (1, 2)]
    words = [int.from_bytes(cipher.encryptor().update(bytes(16))[:4], "little") for cipher in ciphers]
    assert nodes["ram"].reports["word"] == words
