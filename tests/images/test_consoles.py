"""An image's console on either UART or on RTT, binary logs, and consoles that cannot be reached."""

import json
import random
import shutil

import pytest
from support.image_files import converted
from support.runs import run

from testbed.results.ports import Port
from testbed.results.spool import Spool

pytestmark = pytest.mark.xdist_group("image consoles")

LINE = "a line of some length"
NODES = {  # the program, its argument, and the key `console`
    "prompts": ("echo_rtt", 1, None),
    "wired": ("echo_rtt", 0, None),
    "chosen": ("echo_rtt", 0, "rtt"),
    "idle": ("idle_on_rtt", 0, None),
    "second": ("echo_uart1", 0, None),
    "late": ("log_late", 0, None),
    "twice": ("hand_over", 0, None),
    "all": ("speak_everywhere", 0, None),
    "one": ("speak_everywhere", 0, "uart1"),
    "binary": ("log_in_binary", 0, None),
    "usb": ("await_usb", 0, None),
    "charger": ("await_usb", 1, None),
    "probed": ("time_a_log", ord("S"), None),
    "alone": ("time_a_log", 0, None),
}
TYPED_INTO = ["prompts", "wired", "chosen", "idle", "second", "usb"]


@pytest.fixture(scope="module")
def scenario(build):
    image = build("consoles.c")
    without_symbols = str(converted(image.path, image.path.with_suffix(".hex")))
    nodes = {
        name: {
            "position": [index, 0],
            "drift": "0ppm",
            "eui64": f"{index << 56 | argument << 32 | image.address(function) | 1:016x}",
            "firmware": {"image": without_symbols, "chip": "nrf52840", "console": console},
        }
        for index, (name, (function, argument, console)) in enumerate(NODES.items())
    }
    nodes["idle"]["busy_limit"] = "4ms"
    events = [{"at": "10ms", "console": {"node": name, "send": LINE}} for name in TYPED_INTO]
    return json.dumps({"duration": "60ms", "warmup": "0s", "drain": "0s", "nodes": nodes, "events": events})


@pytest.fixture(scope="module")
def result(tmp_path_factory, scenario):
    return run(tmp_path_factory.mktemp("consoles"), scenario)


def said(result, name):
    lines = (line.split(" ", 1)[1] for line in result.log(name).splitlines())
    return [line for line in lines if not line.startswith("[")]


def kept(result):
    return {path.name: path.read_bytes() for path in (result.folder / "logs").glob("*.bin")}


def test_a_line_is_typed_where_the_console_is(result):
    assert said(result, "prompts") == [f"\x1b[1mrtt:~$ \x1b[m{LINE}"]
    assert said(result, "wired") == [f"by wire: {LINE}"]
    assert said(result, "chosen") == said(result, "second") == [LINE]


def test_a_shell_that_polls_only_rtt_is_not_hung(result):
    assert said(result, "idle") == [LINE]


def test_a_hang_beside_an_open_rtt_input_is_found(tmp_path, scenario):
    hung = json.loads(scenario)
    node = hung["nodes"]["idle"]
    node["eui64"] = f"{int(node['eui64'], 16) | 1 << 32:016x}"
    hung |= {"nodes": {"idle": node}, "events": [{"at": "10ms", "console": {"node": "idle", "send": LINE}}]}
    failed = run(tmp_path, json.dumps(hung), expect=3)
    assert said(failed, "idle") == [LINE]
    assert "node idle failed" in failed.stderr
    assert "spins in" in failed.stderr


def test_rtt_is_found_when_it_is_set_up(result):
    time_s, text = result.log("late").split()
    assert (float(time_s), text) == (pytest.approx(0.05, abs=200e-6), "late")
    assert said(result, "twice") == ["boot loader", "application"]


def test_rtt_takes_none_of_the_firmwares_time(result):
    assert said(result, "probed") == ["x"] * 10 + said(result, "alone")
    assert said(result, "alone")[-1].startswith("ticks=")


def test_the_lines_of_several_ports_stay_whole_and_count_once(result):
    expected = ["second UART", "half of a line", "part of another", "on both", "on both", "no end"]
    assert sorted(said(result, "all")) == sorted(expected)


def test_a_chosen_console_leaves_the_others_in_files(result):
    assert said(result, "one") == ["second UART"]
    assert kept(result)["one.uart0.bin"] == b"half of a line\r\non both\r\non both\r\n"


def test_a_binary_log_is_kept_as_it_came_and_apart_from_the_text(result):
    files = kept(result)
    assert files.keys() == {"binary.uart0.bin", "binary.rtt1.bin", "one.uart0.bin", "one.rtt0.bin"}
    assert files["binary.uart0.bin"] == b"booting now\r\n" + bytes(range(256)) + b"text once more\r\n"
    assert files["binary.rtt1.bin"] == bytes(reversed(range(256)))
    assert said(result, "binary") == ["booting now", "text once more"]


def test_usb_and_lines_that_reach_no_console_are_reported(result):
    usb, unheard = (warning for warning in result.summary["warnings"] if "console" in warning)
    assert usb.startswith("usb waited for USB, which is not modelled")
    assert unheard == f"usb had no console open on a UART or RTT when these lines were typed: {LINE!r}"


def test_overwriting_replaces_the_runs_binary_logs_and_no_others(tmp_path, scenario, result):
    shutil.copytree(result.folder, tmp_path / "out")
    (tmp_path / "out/logs/one.uart1.bin").write_text("mine")
    fewer = json.loads(scenario) | {"events": []}
    fewer["nodes"] = {"one": fewer["nodes"]["one"]}
    again = run(tmp_path, json.dumps(fewer), "--overwrite", "--set", "nodes.one.firmware.console=rtt")
    assert kept(again) == {
        "one.uart0.bin": kept(result)["one.uart0.bin"],
        "one.uart1.bin": b"mine",
        "one.uart1.2.bin": b"second UART\r\n",
    }


def test_text_that_came_long_before_the_first_binary_byte_is_kept_too(tmp_path):
    port, spool, line = Port("uart0", is_logged=True), Spool(tmp_path), "21.5 °C\r".encode()
    for count in (10_000, 10_000, 1):  # the first two are too many to be held in memory
        assert port.read(0, (line + b"\n") * count) == [line] * count
        assert not any(port.take_kept(spool))
    noise = random.Random(1).randbytes(20_000)
    assert len(port.read(1, noise)) <= 1
    assert b"".join(port.take_kept(spool)) == (line + b"\n") * 20_001 + noise


def test_a_stray_byte_costs_no_line():
    lines = Port("uart0", is_logged=True).read(0, b"\0\0Done\n21\xb0C\nok\n")
    assert lines == [b"Done", "21\ufffdC".encode(), b"ok"]
