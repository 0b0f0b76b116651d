"""Files of readings, as people and loggers save them."""

import pytest

from testbed.basics import SECOND
from testbed.errors import InputError
from testbed.scenario.traces.readings import TEMPERATURE, read_readings


def read(tmp_path, text, column=None, until_s=1000):
    (tmp_path / "r.csv").write_text(text)
    readings = read_readings(tmp_path / "r.csv", column, TEMPERATURE, until_s * SECOND)
    return [
        (ns / SECOND, round(value, 6)) for ns, value in zip(readings.times_ns, readings.values, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "time,temperature\n0,20\n90,22.5\n",
        "0,20\n90,22.5",
        "time,temperature\n,-\n0,20\n90,22.5\n",
        "Logger 7, first floor\r\n\r\nRH (%);Zeit (min);Temp (°C)\r\n50;0;20\r\n\r\n51;1,5;22,5\r\n",
        "time_ms\ttempF\n0\t68\n90000\t72.5\n",
        "time,T,RH\ns,K,%\n0,293.15,50\n90,295.65,50\n",
        "# time value\n0s 20C\n90s 22.5C\n",
        ",timestamp,inside\n0,1736121600,20\n1,1736121690,22.5\n",
        "Date,Time,Temperature\n2025-01-06,23:59:00,20\n2025-01-07,00:00:30,22.5\n",
        "time,temperature,humidity\n10,20,\n50,,40\n90,21,\n90,22.5,\nAverage,21,40\n",
        "time,temperature\n-20,5\n-10,20\n90,22.5\n",
    ],
)
def test_each_spelling_gives_the_same_readings(tmp_path, text):
    assert read(tmp_path, text) == [(0, 20), (90, 22.5)]


def test_a_column_can_be_named(tmp_path):
    assert read(tmp_path, "time,inside,Outside (F)\n0,20,32\n", "outside") == [(0, 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("temperature\n20\n21\n", "1: the file has no times"),
        ("20,5\n21,0\n", "1: the file has no times"),
        ("temperature,humidity\n20,50\n", "1: the file has no times"),
        ("index,temperature\n0,20\n1,21\n", "1: the file has no times"),
        ("T,RH\n20,50\n", "1: which column is temperature"),
        ("time,humidity\n0,50\n", "1: which column is temperature"),
        ("time,inside,outside\n0,20,5\n", "1: which column is temperature"),
        ("time,node,temperature\n0,a,20\n0,b,21\n", "3: node: changes here"),
        ("time,temperature\n", "1: the file has no readings"),
        ("time,temperature\n5,20\n4,20\n", "3: time: 4 is before the row above"),
        ("time,temperature\n0,20\n,21\n", "3: time: expected a number"),
        ("time,temperature\n0,2150\n", "2: temperature: 2150 °C is out of range"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"r.csv:{cause}"):
        read(tmp_path, text)


def test_a_long_file_is_read_only_as_far_as_the_run_goes(tmp_path):
    text = "time,temperature\n" + "".join(f"{second},20\n" for second in range(50_000))
    assert read(tmp_path, text, until_s=12_000)[-1] == (12_001, 20)
