import gzip
from collections.abc import Callable
from pathlib import Path

import pytest
from scenario.scenario_files import FILES, load, refusal, write

from testbed.basics import ALL_CHANNELS, MILLISECOND, SECOND
from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario
from testbed.scenario.limits import MAX_TRACE_BYTES
from testbed.scenario.traces import k7
from testbed.scenario.traces.k7 import read_k7, read_k7_trace
from testbed.scenario.traces.noise import read_noise, read_noise_trace

K7 = (FILES / "links.k7").read_text()
TRACED = "duration: 1s\nlinks: {trace: t.k7}\nnodes:\n  1:\n  2:\n"
BETWEEN_1_AND_2 = [
    (0, "1", "2", 11, -88, 0.35),
    (0, "1", "2", 26, -70.25, 0.9),
    (0, "2", "1", 26, None, 0),
    (40_500 * MILLISECOND, "1", "2", 26, -71, 0.8),
]


def reverse_columns(text: str) -> str:
    return "\n".join(",".join(reversed(line.split(","))) for line in text.splitlines()[1:])


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: gzip.compress(text.encode()),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", ";").replace(".", ",").replace("T", " "),
        lambda text: text.replace(",100\n", "\n"),
        lambda text: text.replace(",1,2,26,", ",1.0,2.0,26.0,"),
        lambda text: text + "2020-03-01T10:00:40,1,,26,-70,0.5,100\n\n",
        reverse_columns,
        lambda text: text.replace("tx_count\n", "tx_count\n,-,-,-,dBm,-,-\n") + "Total,,,,,,500\n",
        lambda text: text.replace("2020-03-01T", "01.03.2020 "),
        lambda text: text.replace("2020-03-01T10", "Mar 1 2020 12").replace(":00.0,", ":00.0 PM,"),
        lambda text: text.replace("mean_rssi", "meanRssi (dBm)").replace(",100\n", ',"1,000"\n'),
    ],
    ids=[
        "plain",
        "gzip",
        "windows",
        "cr",
        "semicolons",
        "uncounted",
        "floats",
        "average",
        "reversed",
        "total",
        "dots",
        "month",
        "titles",
    ],
)
def test_k7_as_it_may_be_saved(save: Callable[[str], str | bytes]) -> None:
    states = read_k7(write("t.k7", save(K7)), ["1", "2"])
    assert list(states.replace(float("nan"), None).itertuples(index=False, name=None)) == BETWEEN_1_AND_2


def test_a_row_for_all_channels_counts_once(monkeypatch) -> None:
    monkeypatch.setattr(k7, "MAX_TRACE_ROWS", 5)
    path = write("t.k7", K7.replace("9,1,26", "9,1,"))
    assert list(read_k7(path, ["9", "1"]).channel) == [ALL_CHANNELS]
    assert read_k7_trace(path).channels == tuple(range(11, 27))
    write("t.k7", K7 + K7.splitlines()[-1])
    assert refusal(TRACED) == "t.k7:8: more than the limit of 5 rows"


@pytest.mark.parametrize(
    ("header", "power_dbm"),
    [
        ('{"location": "lab"}', 0),
        ('{"txpower": null}', 0),
        ('{"txpower": -17, "node_count": 3}', -17),
        ('Lab\n{"txpower": "2.5 dBm"}', 2.5),
        ('"{""txpower"": -3"," ""node_count"": 3}",,,,,', -3),
    ],
)
def test_the_senders_power(header: str, power_dbm: float) -> None:
    assert read_k7_trace(write("t.k7", header + K7[K7.index("\n") :])).tx_power_dbm == power_dbm


@pytest.mark.parametrize(
    ("ratios", "count", "read"),
    [((0.0102, 0.0067), 100, [1, 0.67]), ((0.0102, 0.0067), 10_000, None), ((0.01, 0.01), 100, None)],
)
def test_percentages_that_were_divided_twice(ratios, count, read) -> None:
    rows = [f"2020-01-01 10:00:00,0,{n},11,-70,{ratio},{count}" for n, ratio in enumerate(ratios, 1)]
    trace = read_k7_trace(write("t.k7", "\n".join([*K7.splitlines()[:2], *rows])))
    assert list(trace.states["pdr"]) == pytest.approx(read or ratios)
    assert len(trace.warnings) == (read is not None)


def test_a_trace_is_parsed_once_until_it_changes() -> None:
    path = write("t.k7", K7)
    assert read_k7_trace(path) is read_k7_trace(path) is read_k7_trace(write("copy.k7", K7))
    assert read_k7_trace(write("t.k7", K7.replace(",9,", ",10,"))).ids == ("1", "2", "10")


def test_a_scenario_with_a_trace() -> None:
    path = write("t.k7", K7)
    scenario = load(TRACED)
    assert (scenario.trace, scenario.links) == (path.resolve(), ())
    assert load(dump_scenario(scenario)) == scenario
    assert refusal(TRACED + "  n9:").startswith("s.yaml:6: nodes.n9: not in t.k7")
    assert "one of 11, 26" in refusal(TRACED + "  9: {channel: 12}")
    assert "s.yaml:2: links: unknown links key 'trase'" in refusal(TRACED.replace("trace", "trase"))
    with pytest.raises(InputError, match="unknown id '3'"):
        read_k7(path, ["1", "3"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.k7:1: the file is empty"),
        (K7[:40], "t.k7:1: expected a header"),
        (K7[:-7], "t.k7:7: the row is cut short"),
        (gzip.compress(K7.encode())[:-4], "t.k7:8: the gzip file is cut short"),
        (K7.encode("utf-16"), "t.k7:1: not UTF-8"),
        (K7.replace("mean_rssi", "mean_rsi"), "t.k7:2: the header has no column 'mean_rssi'; is 'mean_rsi'"),
        (K7.replace("0.9,", "90,"), "t.k7:5: pdr: 90 is out of range"),
        (K7.replace("0.9,", "0,9,"), "t.k7:5: the row has 8 cells"),
        (K7.replace(",11,", ",1,"), "t.k7:6: channel: 1 is out of range"),
        (K7.replace("2020-03-01T10:00:30.0", "01/03/2020"), "t.k7:4: datetime: expected a date"),
        (
            K7.replace("2020-03-01T", "01/03/2020 "),
            "t.k7:3: datetime: '01/03/2020 10:00:00.0' may be 2020-01-03",
        ),
        (K7.replace("{", '{"txpower": "high", '), "t.k7:1: txpower: expected a plain number"),
        (K7.replace("{", '{"txpower": 255, '), "t.k7:1: txpower: 255 is out of range"),
        (K7.replace("0.9,", ","), "t.k7:5: pdr: expected a number"),
        (K7.replace(",2,1,", ',"2,1,'), "t.k7:4: cannot be read as CSV"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and value.startswith("t.k7") else "",
)
def test_bad_k7(content: str | bytes, message: str) -> None:
    write("t.k7", content)
    assert refusal(TRACED).startswith(message)


def test_a_gzip_bomb_is_refused() -> None:
    write("t.k7", gzip.compress(b"\n" * (1 << 20)) * ((MAX_TRACE_BYTES >> 20) + 1))
    assert "limit of 64 MiB" in refusal(TRACED)


@pytest.mark.parametrize(
    ("content", "sample_ns"),
    [
        ("-98.5\n-60\n-101 \n\n\n", None),
        pytest.param(gzip.compress(b"-98.5\r\n-60\r\n-101"), None, id="gzip"),
        ("Noise in the lab\nRSSI (dBm)\n-98,5\n-60\n-101\n", None),
        ("0,-98.5\n0.25,-60\n0.5,-101\n", 250 * MILLISECOND),
        ("Run 4\ntime,rssi\nms,dBm\n0,-98.5\n2,-60\n4,-101\n", 2 * MILLISECOND),
        ("0   -98.5\n1   -60\n2   -101\n", SECOND),
        ("dBm;Time (µs)\n-98,5;100\n-60;200\n-101;300\n", 100_000),
        ("time,rssi\n1700000000.001,-98.5\n1700000000.002,-60\n1700000000.003,-101\n", MILLISECOND),
        ("2020-01-01 10:00:00,-98.5\n2020-01-01 10:00:02,-60\n2020-01-01 10:00:04,-101\n", 2 * SECOND),
        ("10:00:00.000,-98.5\n10:00:00.002,-60\n10:00:00.004,-101\n", 2 * MILLISECOND),
        ("# time (ms) rssi (dBm)\n0 -98.5\n2 -60\n4 -101\n", 2 * MILLISECOND),
        ("time ms rssi dBm\n0 -98.5\n2 -60\n4 -101\n", 2 * MILLISECOND),
        ("Lab, 3 min\n0,-98.5\n2,-60\n4,-101\n", 2 * SECOND),
        (",time_us,rssi\n0,0,-98.5\n1,2,-60\n2,4,-101\nAverage,,-86.5\n", 2_000),
        ("time_ms,ch,rssi,note\n0,11,-98.5\n2,11,-60,oven on\n4,11,-101,\n", 2 * MILLISECOND),
        ("time_ms,rssi,note\nms,-,\n0,-98.5,a\n2,-60,b\n4,-101,c\n", 2 * MILLISECOND),
        ("0 ms,-98.5 dBm\n2 ms,-60 dBm\n4 ms,-101 dBm\n", 2 * MILLISECOND),
        ("-98.5 dBm\n-60 dBm\n-101 dBm\n", None),
        ("sample,rssi\n1,-98.5\n2,-60\n3,-101\n", None),
        (",rssi\n0,-98.5\n1,-60\n2,-101\n", None),
        ("t_ns,rssi\n1700000000000000001,-98.5\n1700000000000001001,-60\n1700000000000002001,-101\n", 1_000),
    ],
)
def test_noise_as_it_may_be_saved(content: str | bytes, sample_ns: int | None) -> None:
    path = write("n.txt", content)
    assert list(read_noise(path)) == [-98.5, -60, -101]
    assert read_noise_trace(path).sample_ns == sample_ns


TIME_TITLES = {
    1_000: "timeUs|uptimeus|time (µs)|t[us]|micros|TIMESTAMP_USEC|timeMicroSeconds",
    MILLISECOND: "timeMs|TimeMS|timems|tMs|time (ms)|time_in_ms|elapsedMillis|msTime|ms|Zeit [ms]|time/mS|"
    "timeInMillis|timeInMs|OFFSETMS",
    SECOND: "time|times|ts|Time (s)|timeSec|timestamp (UTC)|elapsed|Zeit",
    60 * SECOND: "timeMin|time (m)|minutes",
}


@pytest.mark.parametrize("unit_ns", TIME_TITLES)
def test_the_unit_in_a_title_of_times(unit_ns: int) -> None:
    for number, title in enumerate(TIME_TITLES[unit_ns].split("|")):
        path = write(f"{number}.csv", f"{title},rssi_dBm\n0,-98\n2,-60\n")
        assert read_noise_trace(path).sample_ns == 2 * unit_ns, title


def test_an_event_takes_the_spacing_of_its_readings() -> None:
    assert load_scenario(FILES / "noise-in-ms.yaml").events[0].action.sample_ns == 2 * MILLISECOND


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time (10 ms),rssi\n0,-98\n", "n.txt:2: time: 'time (10 ms)' names no clear unit"),
        ("channel,rssi\n11,-98\n12,-98\n", "n.txt:3: channel: changes here"),
        ("time,rssi_a,rssi_b\n0,-98,-97\n", "n.txt:2: expected a reading, or a time and a reading"),
        ("datetime,rssi\n43911.4167,-98\n", "n.txt:2: time: 43911.4167 may be a spreadsheet's count of days"),
        ("time,rssi\nn/a,-98\n1,-98\n", "n.txt:2: time: expected a number"),
        ("ticks,rssi\n0,-98\n", "n.txt:2: time: 'ticks' names no clear unit"),
        ("time [frames],rssi\n0,-98\n", "n.txt:2: time: 'time [frames]' names no clear unit"),
        ("timestamp,rssi\n1700000000001,-98\n", "n.txt:2: time: 1700000000001 is not in seconds"),
        ("rssi\n", "n.txt:1: expected readings"),
        ("time,rssi\n0,n/a\n1,-98\n", "n.txt:2: dBm: expected a number"),
        ("-98\nlost\n", "n.txt:2: dBm: expected a number"),
        ("-98\n98\n", "n.txt:2: dBm: 98 is out of range"),
        ("-98\n-9", "n.txt:2: the last reading looks cut short"),
        ("0,-98\n1\n", "n.txt:2: the row is cut short"),
        ("0,-98\n1,-98\n3,-98\n", "n.txt:3: time: the rows must be evenly spaced"),
        ("1,-98\n1,-98\n", "n.txt:2: time: 1 must be"),
        ("0,11,-98\n", "n.txt:1: expected a reading, or a time and a reading"),
    ],
)
def test_bad_noise(content: str, message: str) -> None:
    with pytest.raises(InputError) as raised:
        read_noise(write("n.txt", content))
    assert str(raised.value).startswith(message)


def test_a_missing_trace() -> None:
    with pytest.raises(InputError, match="cannot be read"):
        read_noise(Path("none.txt"))
