"""The built-in firmware leaves AES to the hardware, and its quick routines give the standards' answers."""

import re
import struct
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from support.runs import line, run

from testbed.chips.catalogue import CHIPS
from testbed.toolchain import builds, packages

SOURCE = bytes((at * at * 7 + at * 13 + 5) % 256 for at in range(400))


@pytest.fixture(
    scope="module",
    params=[("renode", "{}"), ("native", "{}"), ("native", "{WITHOUT_AES_NI: 1}")],
    ids=["renode", "native", "without AES-NI"],
)
def answers(request, tmp_path_factory):
    backend, defines = request.param
    scenario = f"""
duration: 1s
warmup: 5s
defaults: {{backend: {backend}}}
nodes:
  a:
    position: [0, 0]
    firmware: {{application: {Path(__file__).parent}/known_answers, defines: {defines}}}
"""
    log = run(tmp_path_factory.mktemp("answers"), scenario).log("a")
    found = re.findall(r"(\w+) (\d+) ([0-9a-f]+)\s*$", log, re.MULTILINE)
    return {(name, int(size)): bytes.fromhex(digits) for name, size, digits in found}


def test_ccm_agrees_with_openssls(answers):
    for size in range(70):
        text = SOURCE[size % 4 :][:size]
        sealed = AESCCM(SOURCE[1:17], 8).encrypt(SOURCE[20:33], text, SOURCE[41:][: size // 3])
        assert [answers[name, size] for name in ("openthread", "pieces", "mbedtls")] == [sealed] * 3
        assert answers["opened", size] == text + sealed[size:]


def test_the_checksum_is_the_sum_of_rfc_1071(answers):
    for size in range(0, 300, 3):
        for name, body in (("sum", SOURCE[:size]), ("carries", b"\xff" * size)):
            summed = SOURCE[:32] + struct.pack(">II", 4 + size, 58) + body + bytes(size % 2)
            assert int.from_bytes(answers[name, size]) == 0xFFFF - int.from_bytes(summed) % 0xFFFF


def test_bytes_are_set_moved_compared_and_divided(answers):
    for size in range(70):
        start, moved, other = size % 4, bytearray(SOURCE[:100]), bytearray(SOURCE)
        moved[start : start + size // 2] = b"\xa5" * (size // 2)
        moved[size % 9 : size % 9 + size] = moved[4 : 4 + size]
        moved[90 : 90 + size % 10] = moved[size // 2 :][: size % 10]
        assert answers["moved", size] == moved
        other[start + size * 7 // 8] ^= 0x80
        other[start + size * 7 // 8 + 1] ^= 0x80
        first, second = other[start:][:size], SOURCE[start:][:size]
        assert answers["compared", size][0] == (first >= second) + (first > second)
        number = int.from_bytes(SOURCE[size:][:8], "little") >> size % 64
        assert int.from_bytes(answers["divided", size], "little") == number // (1000 if size % 2 else 15625)


@pytest.mark.parametrize("device", ["ftd", "mtd"])
def test_the_chip_has_no_aes_in_software_and_the_host_has_its_instructions(device):
    def symbols(target):
        image = builds.firmware(target=target, device=device)
        return set(subprocess.check_output(["nm", "--format=just-symbols", image], text=True).split())

    in_software = {"mbedtls_internal_aes_encrypt", "FSb"}
    assert not symbols("nrf52840") & in_software
    assert symbols("native") >= in_software | {"mbedtls_aesni_has_support", "mbedtls_aesni_crypt_ecb"}


@pytest.mark.parametrize("has_longer_keys", [False, True])
def test_a_tree_with_longer_keys_keeps_openthreads_own_aes(tmp_path, has_longer_keys):
    nodes, tree = builds.source_root() / "nodes", packages.openthread_source()
    folders = (nodes, tree / "include", tree / "third_party/mbedtls/repo/include")
    options = [] if has_longer_keys else ["-DMBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH"]
    options += (f"-I{folder}" for folder in folders)
    subprocess.run(["gcc", "-c", *options, nodes / "openthread/aes.c"], cwd=tmp_path, check=True)
    is_replaced = b"otPlatCryptoAesSetKey" in subprocess.check_output(["nm", tmp_path / "aes.o"])
    assert is_replaced != has_longer_keys


def test_a_frame_takes_few_instructions(tmp_path):
    """At both ends together. The wait for the ECB peripheral is a third of them."""
    done = run(tmp_path, line(1, duration="3s"))
    frames = done.table("frames").query(f"type == 'data' and time_s > {done.summary['warmup_s']}")
    frames = frames.query(f"time_s < {done.summary['warmup_s'] + 3}").drop_duplicates("frame")
    busy_s = 3 * sum(node["cpu_duty_cycle"] for node in done.summary["nodes"].values())
    instructions = busy_s * 64e6 / CHIPS["nrf52840"].cycles_per_instruction
    assert 10_000 < instructions / len(frames) < 33_000
