"""The group operations against py_ecc, an implementation of BLS12-381 that shares nothing with blst."""

import ctypes
import hashlib
import os
from itertools import count
from random import Random

import pytest
from jedi.support import NOON, URI
from py_ecc import optimized_bls12_381 as bls
from py_ecc.bls import g2_primitives as codec
from py_ecc.bls.point_compression import modular_squareroot_in_FQ2

from testbed.jedi import Purpose
from testbed.schemes.jedi.crypto.library import shared_library
from testbed.schemes.jedi.crypto.periods import Period
from testbed.schemes.jedi.crypto.wkdibe import Pattern

P, ORDER = bls.field_modulus, bls.curve_order
SCALARS = [
    1,
    2,
    2**64 - 1,
    2**64,
    2**192 + 1,
    ORDER - 1,
    *(Random(seed).randrange(ORDER) for seed in range(3)),
]
BAD_POINT = 2


def result_of(name, *arguments, size=16 * 576):
    out = ctypes.create_string_buffer(size)
    getattr(shared_library(), name)(out, *arguments)
    return out


def read(group, data):
    out = ctypes.create_string_buffer(576)
    assert getattr(shared_library(), f"jedi_{group}_read")(out, data) == 0
    return out


def scalar(number):
    return number.to_bytes(32, "little")


def gt_bytes(element):
    """blst's order of coefficients. py_ecc's field is Fp[w], in which i = w^6 - 1."""
    c = [int(coefficient) for coefficient in element.coeffs]
    return b"".join(((c[k] + c[k + 6]) % P).to_bytes(48) + c[k + 6].to_bytes(48) for k in range(6))


def our_gt_bytes(element):
    return result_of("blst_bendian_from_fp12", element, size=576).raw


def pairing(p, q):
    """blst's pairing is py_ecc's to the power -3: it heeds the parameter's sign, and cubes for speed."""
    return bls.pairing(q, p).inv() ** 3


@pytest.fixture(scope="module")
def pairings():
    p, q = bls.multiply(bls.G1, 5), bls.multiply(bls.G2, 7)
    ours = result_of("jedi_pair", read("g1", codec.G1_to_pubkey(p)), read("g2", codec.G2_to_signature(q)))
    return ours, pairing(p, q)


@pytest.mark.parametrize("number", [0, *SCALARS])
def test_multiplications(number):
    p, q = bls.multiply(bls.G1, 5), bls.multiply(bls.G2, 7)
    base = result_of("blst_p1_from_affine", read("g1", codec.G1_to_pubkey(p)))
    product = result_of("jedi_g1_multiply", base, scalar(number))
    assert result_of("blst_p1_compress", product, size=48).raw == codec.G1_to_pubkey(bls.multiply(p, number))
    table = result_of("jedi_g2_tabulate", read("g2", codec.G2_to_signature(q)))
    product = result_of("jedi_g2_multiply", table, scalar(number))
    assert result_of("blst_p2_compress", product, size=96).raw == codec.G2_to_signature(
        bls.multiply(q, number)
    )


def test_the_pairing_its_powers_and_their_encoding(pairings):
    ours, theirs = pairings
    assert our_gt_bytes(ours) == gt_bytes(theirs)
    table = result_of("jedi_gt_tabulate", ours)
    for number in SCALARS:
        power = result_of("jedi_gt_power", table, scalar(number))
        decoded = read("gt", result_of("jedi_gt_write", power, size=288))
        assert our_gt_bytes(power) == our_gt_bytes(decoded) == gt_bytes(theirs**number)


def test_a_ciphertext_and_a_signature_satisfy_the_papers_equations(authority):
    params, period = authority.params, Period.around(NOON)
    reading, signing = Pattern(URI, period, Purpose.READ), Pattern(URI, period, Purpose.SIGN)

    def ratio(p, q, r, s):
        loops = bls.pairing(q, bls.neg(p), False) * bls.pairing(s, r, False)
        return gt_bytes(bls.final_exponentiate(loops) ** 3)

    def hashed(use, data):
        return hashlib.sha256(bytes([use]) + hashlib.sha256(data).digest()).digest()

    key = authority.keys[0].derive(reading, os.urandom).encoded
    ciphertext = params.encrypt(reading, bytes(16), os.urandom)
    k1, y = codec.signature_to_G2(key[5:101]), codec.signature_to_G2(ciphertext[16:112])
    k0, z = codec.pubkey_to_G1(key[101:149]), codec.pubkey_to_G1(ciphertext[112:])
    assert hashed(3, ratio(k0, y, z, k1))[:16] == ciphertext[:16]

    q, *h = (
        codec.pubkey_to_G1(params.encoded[start : start + 48]) for start in range(290, 290 + 23 * 48, 48)
    )
    slots = {slot: hashed(1, part.encode())[:31] + b"\1" for slot, part in enumerate(URI.split("/"))}
    values = {slot: int.from_bytes(value, "little") for slot, value in slots.items()}
    values |= {4: 1, 14: 2025, 15: 1, 16: 2, 17: 6, 18: 3, 19: 13, 20: 2}  # $, 2025-01-06T12, signing
    values[21] = int.from_bytes(hashed(2, b"m")[:31] + b"\1", "little")
    for slot, value in values.items():
        q = bls.add(q, bls.multiply(h[slot], value))
    signature = authority.keys[0].sign(signing, b"m", os.urandom)
    s0, s1 = codec.pubkey_to_G1(signature[:48]), codec.signature_to_G2(signature[48:])
    assert ratio(s0, bls.G2, q, s1) == our_gt_bytes(read("gt", params.encoded[2:290]))


def test_what_is_outside_the_groups_is_refused(pairings):
    x = next(x for x in count(1) if pow(x**3 + 4, (P - 1) // 2, P) == 1)
    stray_1 = (bls.FQ(x), bls.FQ(pow(x**3 + 4, (P + 1) // 4, P)), bls.FQ.one())
    xs = (bls.FQ2((x, 1)) for x in count(1))
    stray_2 = next((x, y, bls.FQ2.one()) for x in xs if (y := modular_squareroot_in_FQ2(x**3 + bls.b2)))
    assert bls.is_on_curve(stray_1, bls.b)
    assert bls.is_on_curve(stray_2, bls.b2)
    valid = result_of("jedi_gt_write", pairings[0], size=288).raw
    unreduced = (int.from_bytes(valid[:48]) + P).to_bytes(48) + valid[48:]
    for group, encodings in {
        "g1": [codec.G1_to_pubkey(stray_1), codec.G1_to_pubkey(bls.Z1), bytes(48), b"\x9f" + b"\xff" * 47],
        "g2": [codec.G2_to_signature(stray_2), codec.G2_to_signature(bls.Z2), bytes(96)],
        "gt": [bytes(288), valid[:-1] + bytes([valid[-1] ^ 1]), unreduced, b"\xff" * 288],
    }.items():
        decode = getattr(shared_library(), f"jedi_{group}_read")
        assert {decode(ctypes.create_string_buffer(576), data) for data in encodings} == {BAD_POINT}
