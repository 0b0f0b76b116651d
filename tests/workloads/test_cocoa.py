"""CoCoA's estimators, against the rules of draft-ietf-core-cocoa."""

import ctypes
import subprocess

import pytest
from support.runs import ROOT


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("cocoa") / "cocoa.so"
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-I.", "workloads/protocols/cocoa_rto.c", "-o", path],
        cwd=ROOT / "nodes",
        check=True,
    )
    return ctypes.CDLL(path)


@pytest.fixture
def rto_after(library):
    def run(*samples, idle_ms=0):
        state = ctypes.create_string_buffer(256)
        library.cocoa_init(state, ctypes.c_uint64(0))
        for rtt_ms, retransmissions in samples:
            library.cocoa_measure(state, rtt_ms, retransmissions, ctypes.c_uint64(0))
        return library.cocoa_rto_ms(state, ctypes.c_uint64(idle_ms))

    return run


def test_it_starts_at_two_seconds(rto_after):
    assert rto_after() == rto_after(idle_ms=10**9) == 2000


def test_a_strong_sample_has_k_4_and_half_the_weight(rto_after):
    assert rto_after((400, 0)) == ((400 + 4 * 200) + 2000) / 2
    smoothed, variation = 7 / 8 * 400 + 800 / 8, 3 / 4 * 200 + 400 / 4
    assert rto_after((400, 0), (800, 0)) == ((smoothed + 4 * variation) + 1600) / 2


@pytest.mark.parametrize("retransmissions", [1, 2])
def test_a_weak_sample_has_k_1_and_a_quarter_of_the_weight(rto_after, retransmissions):
    assert rto_after((4000, retransmissions)) == (4000 + 2000) / 4 + 2000 * 3 / 4


def test_the_estimators_are_apart(rto_after):
    assert rto_after((4000, 1), (400, 0)) == (1200 + 3000) / 2


def test_a_third_retransmission_gives_no_sample(rto_after):
    assert rto_after((20_000, 3)) == 2000


def test_a_small_rto_doubles_after_16_times_itself(rto_after):
    samples = [(100, 0)] * 20
    small = rto_after(*samples)
    assert small < 250
    assert [rto_after(*samples, idle_ms=n * small) for n in (15, 16, 47, 48)] == [
        small,
        2 * small,
        2 * small,
        4 * small,
    ]
    assert 1000 <= rto_after(*samples, idle_ms=10**9) < 2000


def test_a_large_rto_shrinks_after_4_times_itself(rto_after):
    assert [rto_after((12_000, 1), idle_ms=ms) for ms in (23_999, 24_000, 40_000, 10**9)] == [
        6000,
        4000,
        3000,
        3000,
    ]


@pytest.mark.parametrize(
    ("timeout_ms", "rto_ms", "next_ms"),
    [(1200, 999, 3600), (1200, 1000, 2400), (4000, 3000, 8000), (4000, 3001, 6000), (20_000, 2000, 32_000)],
)
def test_the_back_off_depends_on_the_estimate(library, timeout_ms, rto_ms, next_ms):
    assert library.cocoa_back_off_ms(timeout_ms, rto_ms) == next_ms
