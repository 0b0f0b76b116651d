"""Streaming and exporting, against a real influxd."""

import json
import shutil
import socket
import time
from contextlib import closing

import pyarrow as pa
import pytest
from influx.support import assert_complete
from support.pages import api, serving
from support.runs import ROOT, Run, line, run, write_scenario

from testbed.errors import InputError
from testbed.views.influx.client import Client, InfluxError
from testbed.views.influx.export import write_line_protocol
from testbed.views.influx.lines import to_lines

pytestmark = pytest.mark.xdist_group("influx")


def test_a_run_streams_while_it_goes_and_an_outage_in_its_middle_loses_nothing(influxd, tmp_path):
    url = f"{influxd.url}?db=outage"
    options = ("--out", tmp_path / "out", "--backend", "native", "--influx", url, "--live", "--pace", "2")
    with (
        serving("run", write_scenario(tmp_path, line(1, "120s")), *options) as (process, page),
        api(page) as http,
    ):
        while influxd.query("SELECT count(size_bytes) FROM deliveries", "outage").empty:
            assert process.poll() is None
            http.get("api/state")
            time.sleep(0.1)
        influxd.stop()
        stopped_s = http.get("api/state").json()["run"]["now_s"]
        assert any("The run goes on" in text for text in process.stderr)
        while http.get("api/state").json()["run"]["now_s"] < stopped_s + 2:
            time.sleep(0.1)
        influxd.start()
        http.post("api/pace", json={"pace": None, "is_paused": False}).raise_for_status()
        assert "lacks" not in process.stderr.read()
        assert process.wait() == 0
    result = Run(tmp_path / "out", 0, "", "")
    assert_complete(influxd, "outage", result)
    write_line_protocol(result.folder, url)
    assert_complete(influxd, "outage", result)  # nothing is doubled


def test_export_fills_in_a_run_that_influxdb_missed(influxd, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}"
        result = run(tmp_path, line(1, "5s"), "--backend", "native", "--influx", down)
        with pytest.raises(InfluxError, match="does not answer"):
            write_line_protocol(result.folder, down)
    assert "--format influx" in result.stderr
    assert "secret" not in result.stderr
    write_line_protocol(result.folder, f"{influxd.url}?db=filled")
    assert_complete(influxd, "filled", result)

    write_line_protocol(result.folder, str(tmp_path / "run.lp"))
    with closing(Client(f"{influxd.url}?db=file")) as client:
        client.write((tmp_path / "run.lp").read_text().splitlines())
    assert_complete(influxd, "file", result)
    with pytest.raises(InputError, match="cannot write"):
        write_line_protocol(result.folder, str(tmp_path))


def test_the_export_of_a_run_that_broke_says_so(influxd, tmp_path, caplog):
    folder = shutil.copytree(ROOT / "tests/formats/1", tmp_path / "out")
    summary = Run(folder, 0, "", "").summary | {"status": "failed"}
    (folder / "summary.json").write_text(json.dumps(summary))
    write_line_protocol(folder, f"{influxd.url}?db=broken")
    assert "did not complete" in caplog.text
    assert list(influxd.query("SELECT status FROM flow_summary", "broken").status) == ["failed", "failed"]


def test_text_stays_text(influxd):
    texts = ['a "b", c=d 1', "ends in \\", "two\nlines x=1 2", "é #"]
    rows = pa.table({"node": texts, "text": texts, "share": [0.5, float("nan"), None, 1e-9]})
    with closing(Client(f"{influxd.url}?db=text")) as client:
        client.write(to_lines("notes", rows, ["node"], pa.array(range(len(texts)))))
    back = influxd.query("SELECT * FROM /.*/", "text")
    assert list(back.text) == [text.replace("\n", " ") for text in texts]
    assert list(back.node) == [text.replace("\n", "_").replace("\\", "_") for text in texts]
    assert list(back.share.dropna()) == [0.5, 1e-9]
