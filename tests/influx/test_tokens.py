"""Tokens, and the paths of InfluxDB 2 and 3. A stand-in checks them, before a real influxd 1."""

import os
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from influx.support import assert_complete
from support.forked import command
from support.runs import ROOT, line, run

from testbed.errors import InputError
from testbed.views.influx.client import Client
from testbed.views.influx.export import write_line_protocol

pytestmark = pytest.mark.xdist_group("influx")

FULL, WRITE_ONLY = "apiv3_Full-token==", "write_only=="


@pytest.fixture
def gate(influxd):
    """As version 2 does, it hides the retention period and says nothing of points from before it."""

    class Gate(BaseHTTPRequestHandler):
        def answer(self):
            url, given = httpx.URL(self.path), self.headers.get("Authorization")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path, parameters = url.path, url.params
            if path == "/api/v2/write" and parameters["org"] == "lab":
                path, parameters = "/write", {"db": parameters["bucket"]}
            if given != f"Token {FULL}" and (given, path) != (f"Token {WRITE_ONLY}", "/write"):
                status, text = 401, f"unauthorized: {given}"
            else:
                real = http.request(self.command, path, params=parameters, content=body)
                status, text = real.status_code, real.text.replace('"1h0m0s"', '"0s"')
                status, text = (204, "") if "beyond retention" in text else (status, text)
            self.send_response(status)
            self.send_header("X-Influxdb-Version", "v2.7.11")
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_POST = answer

    with (
        httpx.Client(base_url=influxd.url, trust_env=False) as http,
        HTTPServer(("127.0.0.1", 0), Gate) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("token", "database", "place"),
    [(FULL, "full", "?db=full"), (WRITE_ONLY, "blind", "/api/v2/write?org=lab&bucket=blind&precision=s")],
)
def test_a_token_streams_and_exports_and_is_written_nowhere(
    influxd, gate, tmp_path, monkeypatch, token, database, place
):
    influxd.query(f"CREATE DATABASE {database} WITH DURATION 1h")
    monkeypatch.setenv("INFLUX_TOKEN", f"{token}\n")
    result = run(tmp_path, line(1, "3s"), "--backend", "native", "--influx", gate + place)
    assert_complete(influxd, database, result)
    write_line_protocol(result.folder, gate + place)
    assert_complete(influxd, database, result)
    assert token not in result.stdout + result.stderr
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and token.encode() in path.read_bytes()
    ]


def test_an_old_run_arrives_under_a_new_label_if_the_token_cannot_look_for_it(
    influxd, gate, tmp_path, monkeypatch
):
    influxd.query("CREATE DATABASE old WITH DURATION 1h")
    folder = shutil.copytree(ROOT / "tests/formats/1", tmp_path / "out")
    os.utime(folder / "label.txt", (0, time.time() - 7200))
    monkeypatch.setenv("INFLUX_TOKEN", WRITE_ONLY)
    write_line_protocol(folder, f"{gate}?db=old")
    (found,) = influxd.query("SELECT count(text) FROM events GROUP BY run", "old").to_dict("records")
    assert found["count"] == 11
    assert found["run"].startswith((folder / "label.txt").read_text().strip() + "-")


def test_a_wrong_token_stops_a_run_before_it_starts_and_is_not_shown(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("INFLUX_TOKEN", "secret")
    result = run(tmp_path, line(1), "--influx", gate, expect=2)
    done = command("export", ROOT / "tests/formats/1", "--format", "influx", "--out", gate)
    assert (result.folder.exists(), done.returncode) == (False, 3)
    for said in (result.stderr, done.stderr):
        assert ("401" in said, "INFLUX_TOKEN" in said, "secret" in said) == (True, True, False)


@pytest.mark.parametrize(("token", "query"), [("secret\nmore", ""), ("secreté", ""), ("", "?token=secret")])
def test_a_misplaced_or_garbled_token_is_refused_and_not_shown(gate, monkeypatch, token, query):
    monkeypatch.setenv("INFLUX_TOKEN", token)
    with pytest.raises(InputError, match="INFLUX_TOKEN") as refusal:
        Client(gate + query)
    assert "secret" not in str(refusal.value)
