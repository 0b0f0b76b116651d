"""The nRF52840's cryptography, against a library that the models do not use."""

import hashlib

import pytest
from chip.bench import Program, about_us, complaints, run
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.cmac import CMAC

from testbed.basics import MILLISECOND
from testbed.wire import link

pytestmark = pytest.mark.xdist_group("crypto")

ECB, CBC, CTR, CBC_MAC, AES_CMAC, DECRYPT = 0, 1 << 2, 2 << 2, 3 << 2, 7 << 2, 1
CIPHERS = {
    ECB: modes.ECB(),
    ECB | DECRYPT: modes.ECB(),
    CBC: modes.CBC(bytes(16)),
    CBC | DECRYPT: modes.CBC(bytes(16)),
    CTR: modes.CTR(bytes(8) + b"\xff" * 8),
}
CMAC_SIZES = (0, 5, 32, 41)
HASHES = [("sha1", 1, 3), ("sha256", 2, 0), ("sha256", 2, 55), ("sha256", 2, 56), ("sha256", 2, 70)]


def filled(count, first):
    return bytes((first + 7 * index) % 256 for index in range(count))


def bytes_of(outcome, name):
    return b"".join(word.to_bytes(4) for word in outcome.reports[name])


KEY = filled(16, 1)


@pytest.fixture(scope="module")
def outcomes(build):
    programs = {
        "ecb": Program("encrypt_block"),
        "ccm": Program("seal_and_open"),
        "forged": Program("seal_and_open", 1),
        "known": Program("resolve_address", 4),
        "unknown": Program("resolve_address", 2),
        "noise": Program("collect_noise"),
        "other noise": Program("collect_noise"),
        "pka": Program("use_public_key_engine"),
        **{f"aes {control}": Program("run_aes", 48 << 8 | control) for control in (*CIPHERS, CBC_MAC)},
        **{f"cmac {size}": Program("run_aes", size << 8 | AES_CMAC) for size in CMAC_SIZES},
        **{f"{name} {size}": Program("run_hash", size << 8 | mode) for name, mode, size in HASHES},
    }
    return run(build("crypto.c"), programs, until_ns=60 * MILLISECOND)


def test_the_ecb_gives_its_block_when_it_ends(outcomes):
    expected = Cipher(algorithms.AES(KEY), modes.ECB()).encryptor().update(filled(32, 1)[16:])
    assert (outcomes["ecb"]["early"], bytes_of(outcomes["ecb"], "block")) == (0, expected)
    assert outcomes["ecb"].us("end") == about_us(107.2)


def test_the_ccm_seals_and_opens_a_packet_as_bluetooth_does(outcomes):
    settings, packet = filled(33, 1), filled(40, 0x1E)
    counter = int.from_bytes(settings[16:21], "little") % 2**39 | (settings[24] & 1) << 39
    nonce = counter.to_bytes(5, "little") + settings[25:]
    sealed = AESCCM(KEY, tag_length=4).encrypt(nonce, packet[3:], bytes([packet[0] & 0xE3]))
    assert bytes_of(outcomes["ccm"], "sealed") == bytes([packet[0], 41, packet[2]]) + sealed
    assert bytes_of(outcomes["ccm"], "opened") == bytes([packet[0], 37]) + packet[2:]
    assert (outcomes["ccm"]["authentic"], outcomes["forged"]["authentic"]) == (1, 0)


def test_the_resolver_finds_the_key_of_an_address_and_takes_the_core_from_the_ecb(outcomes):
    known, unknown = outcomes["known"], outcomes["unknown"]
    assert (known["resolved"], known["unresolved"], known["key"]) == (1, 0, 2)
    assert (unknown["resolved"], unknown["unresolved"]) == (0, 1)
    assert known.reports["ecb"] == [1, 0]


@pytest.mark.parametrize("control", CIPHERS)
def test_the_cryptocell_goes_on_with_a_cipher_over_two_transfers(outcomes, control):
    cipher = Cipher(algorithms.AES(KEY), CIPHERS[control])
    direction = cipher.decryptor() if control & DECRYPT else cipher.encryptor()
    assert bytes_of(outcomes[f"aes {control}"], "out") == direction.update(filled(48, 3))


def test_a_mac_stays_in_the_registers(outcomes):
    outcome = outcomes[f"aes {CBC_MAC}"]
    assert bytes_of(outcome, "chain") == bytes_of(outcomes[f"aes {CBC}"], "out")[-16:]
    assert bytes_of(outcome, "out") == bytes(48)


@pytest.mark.parametrize("size", CMAC_SIZES)
def test_the_cryptocell_computes_a_cmac(outcomes, size):
    mac = CMAC(algorithms.AES(KEY))
    mac.update(filled(size, 3))
    assert bytes_of(outcomes[f"cmac {size}"], "chain") == mac.finalize()


@pytest.mark.parametrize(("name", "size"), [(name, size) for name, _, size in HASHES])
def test_the_cryptocell_pads_and_hashes(outcomes, name, size):
    digest = hashlib.new(name, filled(64 + size, 3)).digest()
    assert bytes_of(outcomes[f"{name} {size}"], "digest")[: len(digest)] == digest


def test_noise_takes_the_cycles_that_were_set_for_each_bit_and_differs_between_nodes(outcomes):
    ours, theirs = outcomes["noise"], outcomes["other noise"]
    assert ours["while_off"] == 0
    assert ours.reports["time"][0] / 16 == about_us(100 + 192 * 100 / 64)
    assert len({*ours.reports["noise"], *theirs.reports["noise"]}) == 24


def test_only_the_public_key_engine_is_missing_and_it_ends_the_node_at_once(outcomes):
    ((name, [(time_ns, fault)]),) = complaints(outcomes).items()
    assert (name, fault.cause, fault.detail) == ("pka", link.FaultCause.MISSING_ACCELERATOR, 0x5002B080)
    assert time_ns < MILLISECOND
