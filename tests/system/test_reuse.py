"""A run that starts from a kept mesh gives the files of one that forms its own."""

import json
import os
import re
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from support.meshes import CHAIN, PAIR

import testbed
from testbed.simulation.line import Line, digest_question
from testbed.simulation.reuse import kept

HOST_TIMES = ("wall_s", "warmup_wall_s", "startup_s")
READINGS = {"up": {"from": "sensor", "to": "server", "protocol": "coap", "traffic": {"every": "200ms"}}}
BASE = CHAIN | {"duration": "2s", "drain": "2s", "warmup": "20s", "flows": READINGS}
OTHER_EXPERIMENT = {
    "duration": "3s",
    "flows": {"bulk": {"from": "relay", "to": "gw", "protocol": "tcp"}},
    "events": [
        {"at": "0s", "for": "1s", "frame_loss": {"between": ["gw", "relay"], "rate": "30%"}},
        {"at": "1s", "reset": "sensor"},
    ],
}
SHORT = PAIR | {"warmup": "3s", "duration": "1ms"}


@pytest.fixture(autouse=True)
def nothing_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TESTBED_REUSE", raising=False)
    kept.expect_repeats()
    kept.release_all()
    yield
    kept.release_all()


def files_of(folder):
    """Without the host's times, and the label that tells a run from all others."""
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    del files["label.txt"]
    found = {name: path.read_bytes() for name, path in files.items()}
    found |= {
        name: str(pq.read_table(path).to_pydict()) for name, path in files.items() if ".parquet" in name
    }
    found["summary.json"] = json.loads(found["summary.json"]) | dict.fromkeys(HOST_TIMES)
    found["report.html"] = re.sub(rb'(wall_s|startup_s)\\?": ?[\d.e-]+', b"", found["report.html"])
    return found


def play(scenario, **options):
    """Whether it started from a kept mesh, and its files."""
    with testbed.start(scenario, "out", overwrite=True, **options) as mesh:
        mesh.advance(scenario["duration"])
    return mesh.experiment.simulation.line.is_reused, files_of(mesh.folder)


def assert_as_on_its_own(files, scenario, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TESTBED_REUSE", "0")
        is_reused, own = play(scenario, **options)
    assert not is_reused
    assert files.keys() == own.keys()
    assert [name for name in own if files[name] != own[name]] == []


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_another_experiment_starts_from_the_same_warm_up_and_gives_its_own_files(backend, monkeypatch):
    monkeypatch.setenv("DOTNET_GCgen0size", "20000")  # so that .NET collects often in the copies
    is_reused, first = play(BASE, backend=backend)
    assert not is_reused
    is_reused, other = play(BASE | OTHER_EXPERIMENT, backend=backend)
    assert is_reused
    assert other["capture.pcap"] != first["capture.pcap"]
    assert play(BASE, backend=backend) == (True, first)
    assert_as_on_its_own(other, BASE | OTHER_EXPERIMENT, backend=backend)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"links": [CHAIN["links"][0], {"between": ["gw", "sensor"], "path_loss": "70dB"}]},
        {"nodes": CHAIN["nodes"] | {"sensor": {"role": "sleepy", "poll": "300ms"}}},
        {"flows": {"up": READINGS["up"] | {"jedi": {"uri": "site/room"}}}},
        {"warmup": "12s"},  # it parts from the kept one late, and a new air catches up
        {"warmup": "25s"},
    ],
    ids=["seed", "links", "setting", "sealed", "shorter", "longer"],
)
def test_what_changes_the_warm_up_forms_its_own_mesh(change):
    base = BASE | {"jedi": {"grants": [{"to": "alice", "uri": "site/*"}]}}
    _, first = play(base)
    is_reused, files = play(base | change)
    assert not is_reused
    assert files["capture.pcap"] != first["capture.pcap"]
    assert_as_on_its_own(files, base | change)
    assert play(base | change) == (True, files)


def test_an_image_counts_by_its_content_and_not_by_its_path(tmp_path):
    def play_image(name, code):
        (tmp_path / name).write_bytes(struct.pack("<2I2H", 0x20001000, 9, *code))
        firmware = {"image": [{"file": name, "at": 0}], "chip": "nrf52840"}
        node = {"position": [0, 0], "firmware": firmware}
        is_reused, files = play({"nodes": {"a": node}, "warmup": "2s", "duration": "1s"})
        return is_reused, files["summary.json"]["nodes"]["a"]["cpu_duty_cycle"]

    sleeps, spins = (0xBF30, 0xE7FD), (0xBF00, 0xE7FD)  # WFI or NOP, and a branch back
    assert play_image("one.bin", sleeps) == (False, 0)
    assert play_image("one.bin", spins) == (False, pytest.approx(1, abs=0.001))
    assert play_image("two.bin", sleeps) == (True, 0)


def test_a_devices_later_readings_count_by_their_content(tmp_path):
    def play_readings(later_c):
        (tmp_path / "room.csv").write_text(f"time_s,temperature_c\n0,20\n0.5,{later_c}\n")
        sensor = {"position": [0, 0], "devices": [{"sht4x": {"bus": "i2c0", "temperature": "room.csv"}}]}
        return play({"nodes": {"a": sensor}, "warmup": "2s", "duration": "1s"}, cores=2)

    _, first = play_readings(21)
    assert not play_readings(22)[0]
    assert play_readings(21) == (True, first)


@pytest.mark.parametrize("following", [b"", b"\x10", b"0", b"A"])
def test_a_file_counts_by_its_content_whatever_message_follows_its_path(tmp_path, following):
    def digest(scratch, content):
        (tmp_path / scratch).mkdir()
        (file := tmp_path / scratch / "readings-0.bin").write_text(content)
        return digest_question(bytes(file) + following, file.parent)

    assert digest("scratch-1", "21.5") == digest("scratch-2", "21.5") != digest("scratch-3", "21.6")


def test_a_disk_that_fills_while_a_warm_up_is_played_back_leaves_a_result(monkeypatch):
    def play_turn(line, original=Line._play_turn):
        with Path("/dev/full").open("wb") as full:
            os.dup2(full.fileno(), line._capture_file.fileno())
        original(line)

    play(SHORT)
    monkeypatch.setattr(Line, "_play_turn", play_turn)
    summary = testbed.run(SHORT, "full", check=False).summary
    assert summary["status"] == "failed"
    assert "No space left on device" in summary["error"]


def test_real_time_forms_its_own_mesh():
    play(SHORT)
    assert not play(SHORT, realtime=True)[0]


def test_few_meshes_are_kept_and_one_that_has_died_is_formed_again():
    before = set(psutil.Process().children())
    for seed in range(kept.MOST_MESHES + 1):
        _, files = play(SHORT, seed=seed)
    keepers = set(psutil.Process().children()) - before
    assert len(keepers) == kept.MOST_MESHES
    for keeper in keepers:
        keeper.kill()
    assert play(SHORT, seed=seed) == (False, files)
    kept.release_all()
    assert set(psutil.Process().children()) == before


def test_a_mesh_outlasts_the_thread_that_formed_it_and_its_copies_run_side_by_side():
    with ThreadPoolExecutor() as pool:
        pool.submit(play, SHORT).result()
    with testbed.start(SHORT) as one, testbed.start(SHORT) as other:
        kept.release_all()
        for mesh in (one, other):
            assert mesh.experiment.simulation.line.is_reused
            mesh.advance("1ms")
    assert one.result.summary["nodes"] == other.result.summary["nodes"]


def test_the_kept_mesh_and_a_copy_that_hangs_die_with_their_owner():
    script = (
        f"import testbed; testbed.run({SHORT}); mesh = testbed.start({SHORT}); print(flush=True); input()"
    )
    with psutil.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        airs = owner.children()
        assert len(airs) == 2
        for air in airs:
            air.suspend()
        owner.kill()
    deadline_s = time.monotonic() + 60  # only so that a failure ends
    while not all(map(has_ended, airs)):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
