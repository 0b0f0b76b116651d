"""Only whoever was given the address reaches the page."""

import os
import pty
import signal
import stat
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from support.pages import api, await_pause, serving
from support.runs import TESTBED, line, write_scenario

pytestmark = pytest.mark.xdist_group("live")

READS = ("", "plotly.js", "static/page.js", "api/state", "api/radios", "api/collision", "api/console?node=n0")
CHANGES = {"api/inject": {"power_off": "n0"}, "api/pace": {"pace": None, "is_paused": False}}
# What clients offer: a WebSocket starts with a GET, and `curl --http2` offers HTTP/2 with a POST too.
UPGRADES = {
    "GET": {"Connection": "Upgrade", "Upgrade": "websocket"},
    "POST": {"Connection": "Upgrade", "Upgrade": "h2c"},
}


def assert_guarded(url):
    address, token = url.split("?token=")
    with httpx.Client(base_url=address, trust_env=False, timeout=90) as stranger:
        assert not stranger.get(url).raise_for_status().cookies
        for wrong in (None, "", "é", token[:-1], token + "0", token[::-1]):
            for path in (*READS, *CHANGES, "api/news", "missing"):
                method, body = ("POST", CHANGES[path]) if path in CHANGES else ("GET", None)
                query = {} if wrong is None else {"token": wrong}
                signed = {"Authorization": f"token {wrong}".strip().encode()}
                header = UPGRADES[method] if wrong is None else signed
                for answer in (
                    stranger.request(method, httpx.URL(path).copy_merge_params(query), json=body),
                    stranger.request(method, path, headers=header, json=body),
                ):
                    assert (answer.status_code, token in answer.text) == (403, False), (path, wrong)
    with api(url) as owner:
        for path in READS:
            owner.get(path).raise_for_status()


def test_every_route_of_a_run_and_of_its_replay_needs_a_token_that_no_result_holds(tmp_path):
    options = ("--out", tmp_path / "out", "--backend", "native", "--live", "--paused")
    with serving("run", write_scenario(tmp_path, line(1)), *options) as (process, url), api(url) as http:
        await_pause(http)
        assert_guarded(url)
        stay = {"pace": None, "is_paused": True}
        http.post("api/pace", headers=UPGRADES["POST"], json=stay).raise_for_status()
        assert http.get("api/state").json()["run"]["is_paused"]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    token = url.split("?token=")[1]
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and token.encode() in path.read_bytes()
    ]
    assert "live-1" not in (tmp_path / "out/scenario.yaml").read_text()
    with serving("view", tmp_path / "out") as (_, replay):
        assert token not in replay
        assert_guarded(replay)


def test_the_browser_is_started_on_a_private_file_that_leads_to_the_page(finished, browser, tmp_path):
    arguments = tmp_path / "arguments"
    os.mkfifo(arguments)
    program = tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$@" > {arguments}\n')
    program.chmod(0o700)
    desktop = {"DISPLAY": "none", "BROWSER": str(program), "TMPDIR": str(tmp_path)}
    terminal, its_end = pty.openpty()
    command = [*TESTBED, "view", finished.folder]
    with subprocess.Popen(
        command,
        env=os.environ | desktop,
        stderr=its_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            opened = arguments.read_text().strip()
            link = Path(opened.removeprefix("file://"))
            assert stat.S_IMODE(link.stat().st_mode) == 0o600
            with browser.new_page() as page:
                page.goto(opened, wait_until="commit")
                expect(page.locator("#status")).to_contain_text("completed")
                assert page.url.split("?token=")[1] not in opened
        finally:
            process.send_signal(signal.SIGINT)
    os.close(terminal)
    os.close(its_end)
    assert not link.exists()
